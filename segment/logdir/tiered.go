package logdir

import (
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// addTiered takes the folders of tiered segments that the search has passed. Those with one parent
// are listed together.
func (f *finder) addTiered() {
	parents := map[string]*logDir{}
	for _, at := range f.tiered {
		base := filepath.Base(vfs.Abs(f.FS, at.path))
		name, named := statefile.ParseTieredDirName(base)
		if !named {
			name = statefile.DirName{Topic: base, Number: -1, State: facts.Tiered}
		}
		parent := filepath.Join(at.path, "..")
		if parents[parent] == nil {
			parents[parent] = &logDir{dir: facts.Dir{Path: parent, Partial: true}, used: true}
			f.logDirs = append(f.logDirs, parents[parent])
		}
		f.found++
		parents[parent].add(facts.Partition{
			Path: at.path, Topic: name.Topic, Number: name.Number, State: name.State,
			Only: slices.Sorted(slices.Values(at.only)), SegmentIDs: f.segmentIDs(at.path),
		})
	}
}

// segmentIDs takes the longest where several copies start at one offset, as after a failed upload or
// a change of leader.
func (f *finder) segmentIDs(dir string) map[int64]string {
	ids, sizes := map[int64]string{}, map[int64]int64{}
	entries, _ := vfs.ReadDir(f.FS, dir) // reading the partition meets any failure
	for _, entry := range entries {
		name, id, ok := statefile.ParseTieredName(entry.Name)
		if !ok || name.Kind != statefile.Log {
			continue
		}
		path := filepath.Join(dir, entry.Name)
		info, _ := vfs.Stat(f.FS, path)
		earlier := facts.Partition{Path: dir, SegmentIDs: ids}
		_, repeated := ids[name.Offset]
		if !repeated || info.Bytes > sizes[name.Offset] {
			path = earlier.File(name.Offset, ".log")
			ids[name.Offset], sizes[name.Offset] = id, info.Bytes
		}
		if repeated {
			f.report(notRead(path, "this segment starts at the same offset as another copy that is no "+
				"shorter, and was left out",
				"To see its records: kseg dump "+text.Path(path)))
		}
	}
	return ids
}
