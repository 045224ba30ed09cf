package compaction

import (
	"io/fs"
	"math"

	"github.com/kseg/kseg/internal/vfs"
)

// group merges the rewritten segments as the cleaner does, by their sizes before the pass, and notes
// in each remainder where it ends up. It returns the size of the largest segment that is written.
func (v view) group(remainders []Remainder, checkpoint, firstUncleanable int64) (largest int64) {
	rewritten := v.below(checkpoint)
	var into, written int64
	var sizes [3]int64
	for i := range remainders {
		base := v.Segments[i].BaseOffset
		if i >= rewritten {
			remainders[i].Into = base
			continue
		}
		last := firstUncleanable - 1
		if i+1 < rewritten {
			last = v.Segments[i+1].BaseOffset - 1
		}
		own := [3]int64{v.size(i), fileSize(v.FS, v.File(base, ".index")), fileSize(v.FS, v.File(base, ".timeindex"))}
		sizes = [3]int64{sizes[0] + own[0], sizes[1] + own[1], sizes[2] + own[2]}
		fits := sizes[0] <= v.settings.SegmentBytes && max(sizes[1], sizes[2]) <= v.settings.IndexBytes
		inRange := last-into <= math.MaxInt32 || own[0] == 0 && v.settings.Policy.Version.AtLeast(3)
		if i == 0 || !fits || !inRange {
			into, sizes, written = base, own, 0
		}
		remainders[i].Into = into
		written += remainders[i].Bytes
		largest = max(largest, written)
	}
	return largest
}

// fileSize returns the length of an index. A broker makes an empty one where it is missing.
func fileSize(fsys fs.FS, path string) int64 {
	info, err := vfs.Stat(fsys, path)
	if err != nil {
		return 0
	}
	return info.Bytes
}
