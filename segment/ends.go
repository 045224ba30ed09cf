package segment

import (
	"cmp"
	"context"
	"math"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// smallLog is the length up to which one read of the whole log beats opening its indexes.
	smallLog = 16 << 10
	// tailRead covers the batches behind the last index entry, at the default index interval.
	tailRead = 5 << 10
)

// summarizeEnds is Summarize at [facts.DepthEnds]. With sound indexes it reads a few KiB of any
// log. Of a long zero tail it reads only the two ends.
func (f *File) summarizeEnds(ctx context.Context) (s facts.Scan, err error) {
	var confirmed bool
	if f.size > smallLog {
		err = f.view(ctx, Pread, func(c *Cursor) error {
			c.sampleZeros = true
			s, confirmed = c.scanEnds()
			c.SeekPosition(0) // damage is for the full scan to find
			return c.indexes().err
		})
	}
	if err == nil && !confirmed {
		access := f.options.Access
		if f.size <= smallLog {
			access = Pread
		}
		err = f.view(ctx, access, func(c *Cursor) (err error) {
			c.sampleZeros, c.ahead = true, smallLog/2
			s, err = c.scan(facts.DepthEnds)
			return err
		})
	}
	if err != nil {
		return facts.Scan{}, err
	}
	s.Batches, s.Records, s.MinTimestamp = 0, 0, facts.NoTimestamp
	return s, nil
}

// scanEnds scans from the last entry of the offset index, and takes the largest timestamp before
// that from the time index. It reports whether the log confirmed both.
func (c *Cursor) scanEnds() (s facts.Scan, confirmed bool) {
	header, ok := c.peek()
	if !ok {
		return s, false
	}
	first, h := headerFacts(header), c.indexes()
	i := h.lastOffsetSlot(func(index.OffsetEntry) bool { return true })
	if i < 0 {
		return s, false
	}
	h.offsets.n = i + 1 // spares later searches the padding
	last := h.offsetEntry(i)
	if _, c.err = c.from(last.Position, tailRead); c.err != nil {
		return s, false
	}
	if _, ok := c.confirmOffset(last); !ok {
		return s, false
	}
	c.SeekPosition(last.Position)
	s, err := c.scan(facts.DepthEnds)
	if err != nil || s.Batches == 0 || s.Tail == facts.TailCorrupt {
		return s, false
	}
	earlier, ok := c.maxBefore(last.Position, s)
	s.First, s.MaxTimestamp = first, max(s.MaxTimestamp, earlier)
	return s, ok && first.MaxTimestamp <= earlier
}

// maxBefore returns a timestamp of the log that none before the tail, which starts at pos, passes.
func (c *Cursor) maxBefore(pos int64, tail facts.Scan) (ms int64, confirmed bool) {
	h := c.indexes()
	written := h.lastTimeSlot(func(index.TimeEntry) bool { return true })
	if written < 0 {
		// Only a log without timestamps has an empty time index beside offset entries.
		return facts.NoTimestamp, h.times.file != nil && tail.MaxTimestamp == facts.NoTimestamp
	}
	// A time index that was copied after the log runs ahead of it.
	h.times.n = written + 1
	i := h.lastTimeSlot(func(e index.TimeEntry) bool { return e.Offset < tail.NextOffset })
	if i < 0 {
		return 0, false
	}
	e := h.timeEntry(i)
	if !c.confirmTime(e, math.MaxInt64) {
		return 0, false
	}
	// The broker writes the largest timestamp so far with every offset entry, if it has risen. So
	// the time entry holds up to the tail, however far back it lies, unless entries are missing:
	// those just dropped, or one that the tail's first batch would have caused.
	if c.pos >= pos || i == written && tail.First.MaxTimestamp <= e.Timestamp {
		return e.Timestamp, true
	}
	c.end = pos
	between, err := c.scan(facts.DepthEnds)
	c.err = cmp.Or(c.err, err)
	return between.MaxTimestamp, err == nil && between.ValidBytes == pos
}
