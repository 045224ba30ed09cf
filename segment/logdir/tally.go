package logdir

import (
	"io/fs"
	"path/filepath"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

func sizeOf(info vfs.Info) facts.Size {
	if info.IsRegular() {
		return facts.Size{Apparent: info.Bytes, Allocated: info.Allocated}
	}
	return facts.Size{Allocated: info.Allocated}
}

// tally adds up space as du(1) does. It holds back files with several hard links, so that which
// of them is counted does not depend on the order in which goroutines finish.
type tally struct{ shared []sharedFile }

type sharedFile struct {
	vfs.Info
	into *facts.Size
}

func (t *tally) add(stat vfs.Info, into *facts.Size) {
	if stat.HardLink == (vfs.FileID{}) {
		*into = into.Add(sizeOf(stat))
	} else {
		t.shared = append(t.shared, sharedFile{stat, into})
	}
}

// addPath counts one entry, unless it has vanished.
func (t *tally) addPath(fsys fs.FS, path string, into *facts.Size) {
	if stat, err := vfs.Lstat(fsys, path); err == nil {
		t.add(stat, into)
	}
}

// addTree counts a directory with all that is in it.
func (r *reporter) addTree(t *tally, path string, depth int, into *facts.Size) {
	entries, ok := r.list(t, path, depth, into)
	if !ok {
		return
	}
	t.addPath(r.fsys, path, into)
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name); entry.IsDir() {
			r.addTree(t, child, depth+1, into)
		} else {
			t.addPath(r.fsys, child, into)
		}
	}
}

// countSharedOnce counts each file with several hard links where it was met first.
func countSharedOnce(tallies []*tally) {
	seen := map[vfs.FileID]bool{}
	for _, t := range tallies {
		for _, file := range t.shared {
			if !seen[file.HardLink] {
				seen[file.HardLink] = true
				*file.into = file.into.Add(sizeOf(file.Info))
			}
		}
	}
}
