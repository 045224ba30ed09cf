package logdir

import (
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

// Cursor moves over the records of a [Log]. It, its batch and its record are valid only within the
// function that it is lent to, on that goroutine, and until it moves.
type Cursor struct {
	*selection
	spot
	segment *segment.Cursor
	records *record.Reader // of the current batch, once started
	until   int64          // the position at which the cursor pauses
	first   int64          // the base offset of the first batch, or End
	wary    bool           // batches are checked before they are loaded
	halt    halt
	cause   error // of haltDamaged, if the batch is whole
}

// selection says which batches and records of one file are yielded.
type selection struct {
	path     string
	from, to int64
	// high is the base offset of the following segment.
	high     int64
	dataOnly bool
	aborted  aborted
	// since, if set, leaves out the batches that are wholly older.
	since *int64
	// disordered is set once the offsets have proved unreliable.
	disordered bool
}

// spot is how far a cursor has come: enough for another to continue.
type spot struct {
	pos  int64 // of the current batch if inside, or else of the one to come
	next int64 // the offset behind the batches before pos
	// inside is set while a batch is current, and taken counts the records read from it.
	inside bool
	taken  int
}

// halt says why a cursor has stopped. It has then not passed the batch at fault.
type halt uint8

const (
	running       halt = iota
	haltPaused         // at until
	haltEnd            // of the file or chunk
	haltBeyond         // all further offsets are at or above to
	haltMisplaced      // the offsets do not fit the batch before, or the file
	haltDamaged
)

// Next moves to the following record, in this batch or a later one.
func (c *Cursor) Next() bool {
	for c.records != nil || c.startRecords() {
		for c.records.Next() {
			c.taken++
			if offset := c.records.Record().Offset; offset >= c.from && offset < c.to {
				return true
			}
		}
		if c.cause = c.records.Err(); c.cause != nil {
			c.records, c.halt = nil, haltDamaged
			return false
		}
		c.SkipBatch()
	}
	return false
}

func (c *Cursor) startRecords() bool {
	if c.halt != running || !c.inside && !c.NextBatch() {
		return false
	}
	c.records = c.segment.Records()
	for range c.taken {
		c.records.Next()
	}
	return true
}

// NextBatch moves to the following batch without decompressing it; Next then yields its records.
// The batch may be empty, and may reach beyond the offsets that were asked for.
func (c *Cursor) NextBatch() bool {
	for c.halt == running {
		c.SkipBatch()
		if c.halt = c.load(); c.halt != running {
			break
		}
		c.inside = true
		if c.wanted(c.segment.Batch()) {
			return true
		}
	}
	return false
}

// SkipBatch passes over the remaining records of the current batch.
func (c *Cursor) SkipBatch() {
	if c.inside && c.halt == running {
		b := c.segment.Batch()
		c.spot, c.records = spot{pos: c.pos + int64(b.Size()), next: b.LastOffset() + 1}, nil
	}
}

// load reads and checks the batch at pos.
func (c *Cursor) load() halt {
	switch {
	case c.next >= c.to && !c.disordered:
		return haltBeyond
	case c.pos >= c.until:
		return haltPaused
	case c.wary && !c.soundAhead():
		return haltDamaged
	case !c.segment.Next():
		if c.segment.Err() != nil {
			return haltDamaged
		}
		return haltEnd
	}
	b := c.segment.Batch()
	c.first = min(c.first, b.BaseOffset())
	if !b.ValidCRC() {
		c.cause = b.CheckCRC()
		return haltDamaged
	}
	switch {
	case c.disordered:
	case b.BaseOffset() < c.next || b.LastOffset() >= c.high:
		return haltMisplaced
	case b.BaseOffset() >= c.to && !b.Wrapper(): // a wrapper states only its last offset
		return haltBeyond
	}
	return running
}

// soundAhead reports whether the CRC of the batch at pos holds, in a time that does not grow with
// the size which its header claims.
func (c *Cursor) soundAhead() bool {
	c.segment.SeekPosition(c.pos - 1)
	c.segment.Resync()
	if c.segment.Position() != c.pos {
		c.cause = record.ErrChecksum
	}
	return c.cause == nil
}

func (s *selection) wanted(b record.Batch) bool {
	switch {
	case b.LastOffset() < s.from, b.BaseOffset() >= s.to && !b.Wrapper():
		return false
	case s.since != nil:
		return b.MaxTimestamp() >= *s.since
	}
	return !s.dataOnly || !b.Control() && !s.aborted.holds(b)
}

// moveTo continues at a place that this cursor or another has reached.
func (c *Cursor) moveTo(p spot) {
	c.segment.SeekPosition(p.pos)
	c.spot, c.records, c.halt, c.cause = p, nil, running, nil
	if p.inside && !c.segment.Next() {
		c.halt = haltDamaged
	}
}

// Record returns the record that Next moved to.
func (c *Cursor) Record() *record.Record { return c.records.Record() }

// Batch returns the current batch.
func (c *Cursor) Batch() record.Batch { return c.segment.Batch() }

// Path returns the file that holds the current batch.
func (c *Cursor) Path() string { return c.path }

// Position returns where the current batch starts in its file.
func (c *Cursor) Position() int64 { return c.pos }
