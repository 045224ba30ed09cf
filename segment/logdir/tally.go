package logdir

import (
	"path/filepath"

	"github.com/kseg/kseg/segment/facts"
)

// fileStat is what kseg needs of stat(2).
type fileStat struct {
	bytes, allocated, modTime int64
	regular                   bool
	// shared identifies a file with several hard links. It is zero for any other.
	shared fileID
}

type fileID struct{ device, inode uint64 }

func (s fileStat) size() facts.Size {
	if s.regular {
		return facts.Size{Apparent: s.bytes, Allocated: s.allocated}
	}
	return facts.Size{Allocated: s.allocated}
}

// tally adds up space as du(1) does. It holds back files with several hard links, so that which
// of them is counted does not depend on the order in which goroutines finish.
type tally struct{ shared []sharedFile }

type sharedFile struct {
	fileStat
	into *facts.Size
}

func (t *tally) add(stat fileStat, into *facts.Size) {
	if stat.shared == (fileID{}) {
		*into = into.Add(stat.size())
	} else {
		t.shared = append(t.shared, sharedFile{stat, into})
	}
}

// addPath counts one entry, unless it has vanished.
func (t *tally) addPath(path string, into *facts.Size) {
	if stat, err := lstat(path); err == nil {
		t.add(stat, into)
	}
}

// addTree counts a directory with all that is in it.
func (r *reporter) addTree(t *tally, path string, depth int, into *facts.Size) {
	entries, ok := r.list(t, path, depth, into)
	if !ok {
		return
	}
	t.addPath(path, into)
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); entry.IsDir() {
			r.addTree(t, child, depth+1, into)
		} else {
			t.addPath(child, into)
		}
	}
}

// countSharedOnce counts each file with several hard links where it was met first.
func countSharedOnce(tallies []*tally) {
	seen := map[fileID]bool{}
	for _, t := range tallies {
		for _, file := range t.shared {
			if !seen[file.shared] {
				seen[file.shared] = true
				*file.into = file.into.Add(file.size())
			}
		}
	}
}
