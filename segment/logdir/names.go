package logdir

import (
	"strings"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/segment/facts"
)

func isSegmentFile(kind statefile.Kind) bool {
	return kind == statefile.Log || kind == statefile.Index || kind == statefile.TimeIndex || kind == statefile.TxnIndex
}

// isMisnamed reports whether a starting broker fails on the name for want of a number in it.
func isMisnamed(name statefile.FileName) bool {
	current := name.Suffix == statefile.NoSuffix && (isSegmentFile(name.Kind) || name.Kind == statefile.ProducerSnapshot)
	return !name.Numbered && (current || name.Suffix == statefile.Cleaned || name.Suffix == statefile.Swap)
}

// ownFileSize returns where a file at the top of a log directory is counted.
func ownFileSize(usage *facts.Usage, name string) *facts.Size {
	stem, temporary := strings.CutSuffix(name, ".tmp")
	switch {
	case !source.MarksLogDir(stem) && stem != statefile.LockFile && stem != statefile.BootstrapFile:
		return &usage.Foreign
	case temporary:
		return &usage.Leftovers
	}
	return &usage.Bookkeeping
}

// partitionFileSize returns where a file in a partition is counted.
func partitionFileSize(usage *facts.Usage, name statefile.FileName, leftover bool) *facts.Size {
	switch {
	case leftover:
		return &usage.Leftovers
	case name.Kind == statefile.Bookkeeping:
		return &usage.Bookkeeping
	case !name.Canonical:
		return &usage.Foreign
	case name.Kind == statefile.Log:
		return &usage.Logs
	case isSegmentFile(name.Kind):
		return &usage.Indexes
	}
	return &usage.Snapshots
}
