package verify

import (
	"cmp"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
)

// files are the paths of one segment. A path is empty if there is no such file.
type files struct {
	base                            int64
	bytes                           int64
	log, index, timeIndex, txnIndex string
	// swap is set if the log is a .swap file.
	swap bool
}

// listing is a partition directory.
type listing struct {
	// segments and swaps have a log, and orphans only indexes. Each is ordered by base offset.
	// Swaps are only those that a starting broker would put in place.
	segments, swaps, orphans []files
	snapshots, raftSnapshots []numbered
	// misnamed are the logs with a number that a broker does not read.
	misnamed []string
}

type numbered struct {
	offset int64
	path   string
}

func list(dir string) (listing, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return listing{}, err
	}
	var l listing
	usual, swaps := map[int64]*files{}, map[int64]*files{}
	firstCleaned := int64(math.MaxInt64)
	for _, e := range entries {
		name, path := statefile.ParseFileName(e.Name()), filepath.Join(dir, e.Name())
		switch {
		case e.IsDir(), !name.Numbered:
		case name.Suffix == statefile.Cleaned:
			firstCleaned = min(firstCleaned, name.Offset)
		case !name.Canonical:
			if name.Kind == statefile.Log && name.Suffix == statefile.NoSuffix {
				l.misnamed = append(l.misnamed, path)
			}
		case name.Suffix == statefile.Swap:
			addFile(swaps, name, path)
		case name.Suffix != statefile.NoSuffix:
		case name.Kind == statefile.ProducerSnapshot:
			l.snapshots = append(l.snapshots, numbered{name.Offset, path})
		case name.Kind == statefile.RaftSnapshot:
			l.raftSnapshots = append(l.raftSnapshots, numbered{name.Offset, path})
		default:
			addFile(usual, name, path)
		}
	}
	maps.DeleteFunc(swaps, func(base int64, _ *files) bool { return base >= firstCleaned })
	l.arrange(usual, swaps)
	return l, nil
}

func addFile(segments map[int64]*files, name statefile.FileName, path string) {
	f := segments[name.Offset]
	if f == nil {
		f = &files{base: name.Offset, swap: name.Suffix == statefile.Swap}
		segments[name.Offset] = f
	}
	switch name.Kind { //nolint:exhaustive // The other kinds are no part of a segment.
	case statefile.Log:
		f.log, f.bytes = path, sizeOf(os.Stat(path))
	case statefile.Index:
		f.index = path
	case statefile.TimeIndex:
		f.timeIndex = path
	case statefile.TxnIndex:
		f.txnIndex = path
	}
}

// sizeOf leaves a failure to the reading of the file, which reports it.
func sizeOf(info fs.FileInfo, err error) int64 {
	if err != nil {
		return 0
	}
	return info.Size()
}

func (l *listing) arrange(usual, swaps map[int64]*files) {
	for _, base := range slices.Sorted(maps.Keys(swaps)) {
		swap := swaps[base]
		if f := usual[base]; swap.log != "" {
			l.swaps = append(l.swaps, *swap)
		} else if f != nil { // the log was renamed, and its indexes not yet
			f.index, f.timeIndex = cmp.Or(swap.index, f.index), cmp.Or(swap.timeIndex, f.timeIndex)
			f.txnIndex = cmp.Or(swap.txnIndex, f.txnIndex)
		}
	}
	for _, base := range slices.Sorted(maps.Keys(usual)) {
		if f := usual[base]; f.log != "" {
			l.segments = append(l.segments, *f)
		} else if swaps[base] == nil {
			l.orphans = append(l.orphans, *f)
		}
	}
}
