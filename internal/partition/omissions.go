package partition

import (
	"fmt"
	"path/filepath"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/segment/facts"
)

// Omissions stands in for a caller who takes no findings, so that a read which left something out
// does not end as if it were complete.
type Omissions struct{ first error }

// Omits reports whether a finding of a read means that it left records out. A warning that a
// healthy log can cause, as by compaction, does not count.
func Omits(f facts.Finding) bool {
	lost := f.DataLost != nil && *f.DataLost || f.Code == finding.SegmentVanished || f.Code == finding.Unreadable
	return f.Severity == facts.Error || f.Severity == facts.Warning && lost
}

// Note takes a finding of a read.
func (o *Omissions) Note(f facts.Finding) {
	if o.first == nil && Omits(f) {
		o.first = fmt.Errorf("%w: %s: %s", ErrIncomplete, f.Path, f.Message)
	}
}

// Err returns the first omission as an [ErrIncomplete], or nil.
func (o *Omissions) Err() error { return o.first }

// Hiding returns the findings of loading that mean records may be missing. A checkpoint that does
// not parse counts if the offsets in it are needed.
func Hiding(snap *facts.Snapshot, needsOffsets bool) (hiding []facts.Finding) {
	incomplete := map[string]bool{}
	for b := range snap.Brokers {
		for _, p := range snap.Brokers[b].Partitions() {
			incomplete[p.Path] = p.Incomplete
		}
	}
	for _, f := range snap.Findings {
		name := filepath.Base(f.Path)
		offsets := name == statefile.HighWatermarkFile || name == statefile.LogStartFile
		inLog := f.Topic == "" && !offsets || incomplete[f.Path] || incomplete[filepath.Dir(f.Path)]
		if f.Code == finding.NotRead || f.Code == finding.ArchiveDamaged || f.Code == finding.ArchiveLink ||
			f.Code == finding.Unreadable && inLog || offsets && needsOffsets {
			hiding = append(hiding, f)
		}
	}
	return hiding
}
