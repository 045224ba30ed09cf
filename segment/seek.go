package segment

import (
	"cmp"
	"errors"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/record"
)

// SeekPosition makes Next read at pos, which should be the start of a batch. Like every seek it
// clears a [*CorruptionError], and no other error.
func (c *Cursor) SeekPosition(pos int64) {
	if c.failed() {
		return
	}
	pos = min(max(pos, 0), c.file.size)
	c.pos, c.next, c.batch, c.err = pos, pos, record.Batch{}, nil
}

// SeekOffset makes Next yield the first batch whose last offset is at least offset, and reports
// whether there is one. That batch may begin with lower offsets. After false, see Err.
func (c *Cursor) SeekOffset(offset int64) bool {
	_, ok := c.findOffset(offset)
	return ok
}

// SeekTime makes Next yield the first batch whose largest timestamp is at least ms, and reports
// whether there is one. Earlier timestamps may occur in that batch and after it. After false, see
// Err.
func (c *Cursor) SeekTime(ms int64) bool {
	if c.failed() {
		return false
	}
	h := c.indexes()
	i := h.lastTimeSlot(func(e index.TimeEntry) bool { return e.Timestamp <= ms })
	// One step back gets past an entry that is merely ahead of the log. More could each cost a
	// scan from the start.
	if i < 0 || !c.confirmTime(h.timeEntry(i), ms) && (i == 0 || !c.confirmTime(h.timeEntry(i-1), ms)) {
		c.SeekPosition(0)
	}
	c.err = cmp.Or(h.err, c.err)
	_, ok := c.skipTo(func(b record.BatchHeader) bool { return b.MaxTimestamp() >= ms })
	return ok
}

// failed reports whether the cursor has an error that no seek can clear.
func (c *Cursor) failed() bool { return c.err != nil && damageOf(c.err) == nil }

func damageOf(err error) *CorruptionError {
	damage, _ := errors.AsType[*CorruptionError](err)
	return damage
}

// skipTo moves on until the batch to come is one that is wanted, and returns its header.
func (c *Cursor) skipTo(wanted func(record.BatchHeader) bool) (record.BatchHeader, bool) {
	for {
		h, ok := c.peek()
		if !ok || wanted(h) {
			return h, ok
		}
		c.next += int64(h.Size())
	}
}

func (c *Cursor) findOffset(offset int64) (record.BatchHeader, bool) {
	if c.failed() {
		return record.BatchHeader{}, false
	}
	h, start := c.indexes(), int64(0)
	i := h.lastOffsetSlot(func(e index.OffsetEntry) bool { return e.Offset <= offset })
	for step := 1; i >= 0 && !c.failed(); i, step = i-step, 2*step {
		e := h.offsetEntry(i)
		if first, ok := c.confirmOffset(e); ok && first <= offset {
			start = e.Position
			break
		}
	}
	c.SeekPosition(start)
	c.err = cmp.Or(h.err, c.err)
	return c.skipTo(func(b record.BatchHeader) bool { return b.LastOffset() >= offset })
}

// confirmOffset reports whether a batch starts where e points, and returns its base offset.
func (c *Cursor) confirmOffset(e index.OffsetEntry) (baseOffset int64, ok bool) {
	if e.Position <= 0 || e.Position > c.file.size-minBatch || c.failed() {
		return 0, false
	}
	rest, err := c.from(e.Position, record.HeaderSize)
	if err != nil {
		c.err = err
		return 0, false
	}
	h, err := record.ParseBatchHeader(rest, c.file.size-e.Position)
	if err != nil || h.BaseOffset() < c.file.base || h.BaseOffset() > e.Offset && !h.Wrapper() {
		return 0, false
	}
	// A magic 2 header with the very offset is no accident. Older brokers index other offsets,
	// and stray bytes easily look like a legacy header, so there the CRC decides.
	baseOffset = h.BaseOffset()
	if h.Magic() == 2 && h.LastOffset() == e.Offset {
		return baseOffset, true
	}
	ok, err = claimOf(h, e.Position).holds(&c.window)
	c.err = cmp.Or(err, c.err)
	return baseOffset, ok
}

// confirmTime moves to the batch that e names, and reports whether it has e's timestamp, and
// whether that is at most ms.
func (c *Cursor) confirmTime(e index.TimeEntry, ms int64) bool {
	h, ok := c.findOffset(e.Offset)
	return ok && e.Timestamp <= ms && h.MaxTimestamp() == e.Timestamp && (h.BaseOffset() <= e.Offset || h.Wrapper())
}
