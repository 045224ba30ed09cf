package verify

import (
	"math"

	"github.com/kseg/kseg/index"
)

// Brokers of different releases and roles index the same log differently, so an index is not
// compared with a rebuilt one. It is asked only what a look-up relies on.

// offsetCheck steps through the .index beside the log.
type offsetCheck struct {
	indexFile
	entries index.Offsets // those that are in order
	done    int
	due     int64 // the position of the entry to come
}

func (x *offsetCheck) open(s *scan) {
	x.read(s, s.index, index.OffsetEntrySize)
	x.dropZeroSlot()
	x.checkLength()
	all := index.NewOffsets(x.data, s.base)
	if x.entries = all.Valid(math.MaxInt64); x.entries.Len() < all.Len() {
		e := all.Entry(x.entries.Len())
		x.fail(x.entries.Len(), "the entry for offset %d at byte %d of the log is out of order", e.Offset, e.Position)
	}
	x.advance(0)
}

func (x *offsetCheck) advance(to int) {
	if x.done, x.due = to, math.MaxInt64; to < x.entries.Len() {
		x.due = x.entries.Entry(to).Position
	}
}

// reach checks the entries that point at or before the batch to come. An entry may name a later
// offset than its batch has, but then the next entry must lie beyond that offset.
func (x *offsetCheck) reach(s *scan) {
	for ; x.due <= s.position; x.advance(x.done + 1) {
		switch e := x.entries.Entry(x.done); {
		case e.Position != s.position:
			x.fail(x.done, "the entry for offset %d points at byte %d of the log, where no batch starts", e.Offset, e.Position)
		case e.Offset < s.next:
			x.fail(x.done, "the entry for offset %d points at byte %d of the log, which is past that offset", e.Offset, e.Position)
		case x.done > 0 && x.entries.Entry(x.done-1).Offset >= s.next:
			x.fail(x.done-1, "the entry names offset %d, which lies beyond the next entry", x.entries.Entry(x.done-1).Offset)
		}
	}
}

func (x *offsetCheck) finish(s *scan) {
	soundEnd := s.bytes
	if d := s.trailingDamage(); d != nil {
		soundEnd = d.Position
	}
	if x.done < x.entries.Len() {
		if e := x.entries.Entry(x.done); e.Position < soundEnd || e.Offset < s.next {
			x.fail(x.done, "the entry for offset %d points at byte %d of the log, where no batch starts", e.Offset, e.Position)
		}
	}
	if n := x.entries.Len(); n > 0 && x.problem == "" && x.entries.Entry(n-1).Offset >= s.next {
		x.ahead = true
		x.fail(n-1, "its last entry names offset %d, but the log ends before %d", x.entries.Entry(n-1).Offset, s.next)
	}
}

// after returns the first entry that points at or behind a position.
func (x *offsetCheck) after(position int64, from int) (slot int) {
	for slot = from; slot < x.entries.Len() && x.entries.Entry(slot).Position < position; {
		slot++
	}
	return slot
}

func (x *offsetCheck) release() { x.data, x.entries = nil, index.Offsets{} }

// timeCheck steps through the .timeindex beside the log.
type timeCheck struct {
	indexFile
	entries index.Times // those that are in order
	done    int
	due     int64 // the offset of the entry to come
}

func (x *timeCheck) open(s *scan) {
	x.read(s, s.timeIndex, index.TimeEntrySize)
	x.checkLength()
	all := index.NewTimes(x.data, s.base)
	x.entries = all.Valid(math.MaxInt64)
	if n := x.entries.Len(); n < all.Len() && !allZero(x.data) {
		x.fail(n, "the entry for timestamp %d at offset %d is out of order", all.Entry(n).Timestamp, all.Entry(n).Offset)
	}
	x.advance(0)
}

func (x *timeCheck) advance(to int) {
	if x.done, x.due = to, math.MaxInt64; to < x.entries.Len() {
		x.due = x.entries.Entry(to).Offset
	}
}

// reach checks the entries up to the last offset of the current batch.
func (x *timeCheck) reach(s *scan, last int64) {
	for ; x.due <= last; x.advance(x.done + 1) {
		if e := x.entries.Entry(x.done); e.Timestamp < s.maxTimestamp || e.Timestamp > s.maxTimestamp && !s.stripped {
			x.fail(x.done, "it gives %d as the largest timestamp up to offset %d, but the batches have %d",
				e.Timestamp, e.Offset, s.maxTimestamp)
		}
	}
}

func (x *timeCheck) finish(s *scan) {
	n, closing := x.entries.Len(), int64(-1)
	switch {
	case n > 0:
		closing = x.entries.Entry(n - 1).Timestamp
	case len(x.data) > 0 && s.maxTimestamp == 0:
		closing = 0
	default:
		x.dropZeroSlot()
	}
	switch {
	case x.path == "" || x.problem != "":
	case x.done < n:
		x.ahead = true
		x.fail(n-1, "its last entry names offset %d, but the log ends before %d", x.entries.Entry(n-1).Offset, s.next)
	case !x.padded && closing < s.maxTimestamp:
		x.behind = true
		x.fail(n, "it lacks the segment's largest timestamp, %d", s.maxTimestamp)
	}
}

func (x *timeCheck) release() { x.data, x.entries = nil, index.Times{} }
