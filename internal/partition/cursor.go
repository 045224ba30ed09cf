package partition

import (
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

// Cursor moves over the records of a [Log]. It, its batch and its record are valid only within the
// function that it is lent to, on that goroutine, and until it moves.
type Cursor struct {
	*selection
	progress
	segment *segment.Cursor
	records *record.Reader // of the current batch, once started
	until   int64          // the position at which the cursor pauses
	first   int64          // the base offset of the first batch, or End
	// end and last are the position behind the current batch, and its last offset.
	end, last int64
	wary      bool // batches are checked before they are loaded
	halt      halt
	cause     error // of haltDamaged, if the batch is whole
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

// progress is how far a cursor has come: enough for another to continue.
type progress struct {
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
func (c *Cursor) Next() bool { return c.find(nil, false) }

// NextWithKey is Next for the records with one key, which is faster than testing each. An empty
// key does not match a null one.
func (c *Cursor) NextWithKey(key []byte) bool {
	return c.find(nonNil(key), false)
}

// NextWithKeyOrSchema is [Cursor.NextWithKey] that also stops where [MayNameSchema] holds for the key.
func NextWithKeyOrSchema(c *Cursor, key []byte) bool { return c.find(nonNil(key), true) }

// MayNameSchema rules out quickly that a record's key or value comes with a schema registry's id,
// which is in a header or follows a first byte of 0 or 1.
func MayNameSchema(data []byte, r *record.Record) bool {
	return mayStartWithID(data) || r.HeaderCount() > 0
}

// mayStartWithID is small enough to be inlined into the loop of a search, which MayNameSchema is not.
func mayStartWithID(data []byte) bool { return len(data) > 0 && data[0] <= 1 }

func nonNil(key []byte) []byte {
	if key == nil {
		return []byte{}
	}
	return key
}

// find moves to the following record that has the key, or to any if that is nil.
func (c *Cursor) find(key []byte, orSchema bool) bool {
	if c.records == nil && !c.startRecords() {
		return false
	}
	records, r, taken := c.records, c.records.Record(), c.taken
	for {
		for records.Next() {
			taken++
			wanted := key == nil || sameKey(r.Key, key) || orSchema && (mayStartWithID(r.Key) || r.HeaderCount() > 0)
			if wanted && r.Offset >= c.from && r.Offset < c.to {
				c.taken = taken
				return true
			}
		}
		if err := records.Err(); err != nil {
			c.records, c.taken, c.halt, c.cause = nil, taken, haltDamaged, err
			return false
		}
		if !c.NextBatch() {
			return false
		}
		c.records, taken = c.segment.Records(), 0 // the same reader
	}
}

// sameKey tries the last bytes first, since the keys of a topic tend to begin alike.
func sameKey(a, b []byte) bool {
	n := len(b)
	return len(a) == n && (n == 0 && a != nil || n > 0 && a[n-1] == b[n-1] && string(a) == string(b))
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
		if c.next >= c.to || c.pos >= c.until || c.wary {
			if c.halt = c.haltAhead(); c.halt != running {
				break
			}
		}
		if !c.segment.Next() {
			if c.halt = haltEnd; c.segment.Err() != nil {
				c.halt = haltDamaged
			}
			break
		}
		b := c.segment.Batch()
		base, last := b.BaseOffset(), b.LastOffset()
		c.first, c.end, c.last = min(c.first, base), c.pos+int64(len(b.Bytes())), last
		if !b.ValidCRC() {
			c.halt, c.cause = haltDamaged, b.CheckCRC()
			break
		}
		plain := base >= c.next && last < c.high && base < c.to && last >= c.from
		if c.inside = true; (plain || c.inRange(b)) && (!c.dataOnly && c.since == nil || c.wanted(b)) {
			return true
		}
	}
	return false
}

// SkipBatch passes over the remaining records of the current batch.
func (c *Cursor) SkipBatch() {
	if c.inside && c.halt == running {
		c.pos, c.next, c.inside, c.taken, c.records = c.end, c.last+1, false, 0, nil
	}
}

// haltAhead says whether the cursor has to stop before it loads the batch at pos.
func (c *Cursor) haltAhead() halt {
	switch {
	case c.next >= c.to && !c.disordered:
		return haltBeyond
	case c.pos >= c.until:
		return haltPaused
	case c.wary && !c.soundAhead():
		return haltDamaged
	}
	return running
}

// inRange reports whether a batch may have offsets that were asked for. It stops the cursor before
// one that is misplaced, or that ends the range.
func (c *Cursor) inRange(b record.Batch) bool {
	beyond := b.BaseOffset() >= c.to && !b.Wrapper() // a wrapper states only its last offset
	switch {
	case c.disordered:
	case b.BaseOffset() < c.next || b.LastOffset() >= c.high:
		c.halt, c.inside = haltMisplaced, false
	case beyond:
		c.halt, c.inside = haltBeyond, false
	}
	return c.inside && !beyond && b.LastOffset() >= c.from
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
	if s.since != nil {
		return b.MaxTimestamp() >= *s.since
	}
	return !b.Control() && !s.aborted.holds(b)
}

// moveTo continues where this cursor or another has come.
func (c *Cursor) moveTo(p progress) {
	c.segment.SeekPosition(p.pos)
	c.progress, c.records, c.halt, c.cause = p, nil, running, nil
	switch {
	case !p.inside:
	case c.segment.Next():
		c.end, c.last = p.pos+int64(c.Batch().Size()), c.Batch().LastOffset()
	default:
		c.halt = haltDamaged
	}
}

// Record returns the record that Next moved to.
func (c *Cursor) Record() *record.Record { return c.records.Record() }

// Records starts a reader on all records of the current batch, in place of Next. Check its Err.
func (c *Cursor) Records() *record.Reader { return c.segment.Records() }

// Locate adds the file and position to an error of the current batch.
func (c *Cursor) Locate(err error) error { return c.segment.Locate(err) }

// Batch returns the current batch.
func (c *Cursor) Batch() record.Batch { return c.segment.Batch() }

// Path returns the file that holds the current batch.
func (c *Cursor) Path() string { return c.path }

// Position returns where the current batch starts in its file.
func (c *Cursor) Position() int64 { return c.pos }
