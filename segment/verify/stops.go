package verify

import (
	"math"
	"sort"

	"github.com/kseg/kseg/index"
)

// reading is what all the chunks of a segment share. It does not change.
type reading struct {
	deep bool
	// singly gives every batch an entry of its own.
	singly  bool
	offsets index.Offsets
	times   index.Times
}

// stops are where an entry of a chunk must end, because an index has to be checked there: before
// the batch at position, and after the one that holds offset.
type stops struct {
	*reading
	position, offset     int64
	offsetSlot, timeSlot int
}

func (r *reading) stopsFrom(position int64) stops {
	slot := sort.Search(r.offsets.Len(), func(i int) bool { return r.offsets.Entry(i).Position > position })
	return stops{reading: r, position: -1, offset: -1, offsetSlot: slot}
}

// pass moves on to the stops of an entry that starts at this position and offset.
func (s *stops) pass(position, offset int64) {
	for ; s.position <= position; s.offsetSlot++ {
		if s.position = math.MaxInt64; s.offsetSlot < s.offsets.Len() {
			s.position = s.offsets.Entry(s.offsetSlot).Position
		}
	}
	if s.offset == -1 {
		s.timeSlot = sort.Search(s.times.Len(), func(i int) bool { return s.times.Entry(i).Offset >= offset })
	}
	for ; s.offset < offset; s.timeSlot++ {
		if s.offset = math.MaxInt64; s.timeSlot < s.times.Len() {
			s.offset = s.times.Entry(s.timeSlot).Offset
		}
	}
}
