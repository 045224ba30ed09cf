package compaction

import (
	"sort"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// view is a partition as a broker has it after loading.
type view struct {
	*facts.Partition
	settings Settings
	offsets  retention.Offsets
}

func newView(p *facts.Partition, s Settings) view {
	return view{p, s, retention.OffsetsOf(p, s.Policy)}
}

func (v view) active() int { return len(v.Segments) - 1 }

// below returns the number of segments whose base is below offset.
func (v view) below(offset int64) int {
	return sort.Search(len(v.Segments), func(i int) bool { return v.Segments[i].BaseOffset >= offset })
}

// holding returns the segment that holds offset, or the first if it lies before them all.
func (v view) holding(offset int64) int { return max(0, v.below(plus(offset, 1))-1) }

// size returns the bytes that the broker counts for a segment: not the zeros of preallocation, nor
// a tail that recovery cuts off.
func (v view) size(i int) int64 {
	s := &v.Segments[i]
	if s.Scan != nil && (s.Scan.Tail == facts.TailZeros || v.recovers(i)) {
		return s.Scan.ValidBytes
	}
	return s.Bytes
}

func (v view) recovers(i int) bool {
	return retention.Rescans(v.Partition, i, v.settings.Policy.Version)
}

// bytes returns the size of the segments from i up to, but not including, j.
func (v view) bytes(i, j int) (total int64) {
	for ; i < j; i++ {
		total += v.size(i)
	}
	return total
}

func (v view) timestamp(i int) (int64, retention.Source) {
	return retention.Timestamp(v.Partition, i, v.settings.Policy.Version)
}
