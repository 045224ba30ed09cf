package verify

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// chunk is a stretch of a log, reduced to what the checks need. Chunks are read on all cores, where
// the CRCs take the time, and then judged in order.
type chunk struct {
	entries []entry
	// events and flaws belong, in order, to the entries of their kind.
	events []partition.TxnEvent
	flaws  []flaw
	// undecoded counts the batches that inflate beyond the limit.
	undecoded int64
	markers   record.Reader
}

// entry is a batch whose CRC holds, or else stands for a flaw. Batches that follow each other with
// nothing to check between them share an entry, since small ones come by the million.
type entry struct {
	first, last, maxTimestamp int64
	size, count               int64
	batches, epoch            int32
	kind                      entryKind
}

type entryKind uint8

const (
	plain entryKind = iota
	transactional
	flawed
)

// flaw is a stretch of bytes that holds no sound batch.
type flaw struct {
	end   int64
	cause error
	// code is empty if the cause has yet to be diagnosed.
	code facts.Code
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

func readChunk(c *segment.Cursor, how *reading) *chunk {
	ch := chunks.Get().(*chunk)
	ch.entries, ch.events, ch.flaws, ch.undecoded = ch.entries[:0], ch.events[:0], ch.flaws[:0], 0
	for {
		ch.readBatches(c, how)
		damage, ok := errors.AsType[*segment.CorruptionError](c.Err())
		switch {
		case !ok:
			return ch
		case damage.Tail == facts.TailZeros:
			c.SeekPosition(1 << 62)
			ch.addFlaw(flaw{c.Position(), damage.Err, CodeZeros})
		default:
			c.Resync()
			ch.addFlaw(flaw{end: c.Position(), cause: damage.Err})
		}
	}
}

func (ch *chunk) readBatches(c *segment.Cursor, how *reading) {
	stops := how.stopsFrom(c.Position())
	next := int64(-1)
	for more := c.Next(); more; {
		b := c.Batch()
		if !b.ValidCRC() {
			cause := b.CheckCRC()
			c.Resync()
			ch.addFlaw(flaw{end: c.Position(), cause: cause})
			next, more = -1, c.Next()
			continue
		}
		first, last, count := b.BaseOffset(), b.LastOffset(), int64(b.Count())
		usual := first == next && count > 0 && count == last-first+1 && last < math.MaxInt64
		ch.entries = append(ch.entries, entry{first, last, b.MaxTimestamp(), int64(b.Size()), count, 1, b.LeaderEpoch(), plain})
		e, inside := &ch.entries[len(ch.entries)-1], b.Transactional() || b.Wrapper()
		if inside || how.deep {
			ch.addInside(c, e, how.deep)
		}
		if usual && !inside && e.kind == plain && !how.singly {
			stops.pass(c.Position(), first)
			more = e.extend(c, &stops)
		} else {
			more = c.Next()
		}
		next = e.last + 1
	}
}

// extend adds to e the sound batches that simply follow it, up to a stop. It reports whether the
// cursor is at a batch that it has left, which may be sound too. Most batches meet no other code.
func (e *entry) extend(c *segment.Cursor, stops *stops) bool {
	for c.Next() {
		b := c.Batch()
		if b.Magic() < 2 {
			if b.Wrapper() || !e.leadsTo(b.BaseOffset(), b.LastOffset(), 1, -1) {
				return true
			}
		} else if len(b.Bytes()) < record.HeaderSize || b.Transactional() ||
			!e.leadsTo(b.BaseOffset(), b.LastOffset(), b.Count(), b.LeaderEpoch()) {
			return true
		}
		last, maxTimestamp := b.LastOffset(), b.MaxTimestamp()
		if c.Position() >= stops.position || e.last >= stops.offset || !b.ValidCRC() {
			return true
		}
		if stops.deep {
			r, offset := c.Records(), e.last
			for offset += int64(r.SkipConsecutive(offset + 1)); r.Next(); {
				if offset++; r.Record().Offset != offset {
					return true
				}
			}
			if offset != last || r.Err() != nil || r.Warning() != nil {
				return true
			}
		}
		e.count, e.last, e.maxTimestamp = e.count+last-e.last, last, max(e.maxTimestamp, maxTimestamp)
		e.size, e.batches = e.size+int64(len(b.Bytes())), e.batches+1
	}
	return false
}

// leadsTo reports whether a batch with this header goes on where e ends, and lacks no record.
func (e *entry) leadsTo(first, last int64, count, epoch int32) bool {
	return first == e.last+1 && count > 0 && int64(count) == last-first+1 && last < math.MaxInt64 && epoch == e.epoch
}

func (ch *chunk) addInside(c *segment.Cursor, e *entry, deep bool) {
	if code, err := ch.lookInside(c, e, deep); err != nil {
		e.kind = flawed
		ch.flaws = append(ch.flaws, flaw{c.Position() + e.size, err, code})
	}
}

func (ch *chunk) addFlaw(f flaw) {
	ch.entries, ch.flaws = append(ch.entries, entry{kind: flawed}), append(ch.flaws, f)
}

// lookInside reads what a header does not tell: a wrapper's first offset, a marker's type, and with
// deep whether all records decode.
func (ch *chunk) lookInside(c *segment.Cursor, e *entry, deep bool) (facts.Code, error) {
	b := c.Batch()
	if deep || b.Wrapper() {
		code, err := decode(c.Records(), e, b.Wrapper())
		if err != nil && !errors.Is(err, record.ErrInflateLimit) {
			return code, err
		} else if err != nil {
			ch.undecoded++
		}
	}
	if !b.Transactional() {
		return "", nil
	}
	event, err := partition.ReadTxnEvent(b, &ch.markers)
	if event.Kind != partition.NoTxn {
		e.kind, ch.events = transactional, append(ch.events, event)
	}
	return CodeRecords, err
}

func decode(r *record.Reader, e *entry, wrapper bool) (facts.Code, error) {
	count := int64(r.SkipConsecutive(e.first))
	next := e.first + count
	if count > 0 && next-1 > e.last {
		count = max(0, e.last-e.first+1)
		return CodeRecords, fmt.Errorf("record %d has offset %d, outside %[2]d-%d", count, e.first+count, e.last)
	}
	for ; r.Next(); count++ {
		offset := r.Record().Offset
		if wrapper && count == 0 {
			e.first, next = offset, offset
		}
		if offset < next || offset > e.last && !wrapper {
			return CodeRecords, fmt.Errorf("record %d has offset %d, outside %d-%d", count, offset, next, e.last)
		}
		next = offset + 1
	}
	if r.Err() != nil || r.Warning() != nil {
		return CodeRecords, errors.Join(r.Err(), r.Warning())
	}
	if e.count = count; wrapper && next != e.last+1 {
		return CodeOffset, fmt.Errorf("the batch has offset %d, but its last message has %d", e.last, next-1)
	}
	return "", nil
}
