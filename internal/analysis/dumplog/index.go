package dumplog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// dumpIndex opens an offset or time index and its log, and has dump compare them.
func (d *dumper) dumpIndex(ctx context.Context, path string, dump func(indexFile, *segment.Cursor) error) error {
	base, stem, err := baseOffset(path)
	if err != nil {
		return err
	}
	log, err := segment.Open(stem+".log", d.Segment)
	if err != nil {
		return fmt.Errorf("an index is checked against its log: %w", err)
	}
	file, err := d.openIndex(path, base)
	if err != nil {
		return cmp.Or(err, log.Close())
	}
	err = log.View(ctx, func(c *segment.Cursor) error {
		defer c.SeekPosition(0) // damage that dump has accepted is not to fail the view
		return dump(file, c)
	})
	return cmp.Or(err, file.Close(), log.Close())
}

func (d *dumper) dumpOffsets(f indexFile, c *segment.Cursor) error {
	if f.Size() < index.OffsetEntrySize {
		d.println(f.Path() + " is empty.")
		return nil
	}
	if d.IndexSanityCheck {
		ends, err := f.ends(index.OffsetEntrySize)
		if err != nil {
			return err
		}
		return d.checkSanity(f, index.OffsetEntrySize, index.NewOffsets(ends, f.base).Entry(1).Offset)
	}
	check := offsetCheck{dumper: d, path: f.Path(), c: c}
	return f.eachSlot(index.OffsetEntrySize, func(i int64, slot []byte) error {
		e := index.NewOffsets(slot, f.base).Entry(0)
		if e.Offset == f.base && i > 0 {
			return errEnough
		}
		if e == (index.OffsetEntry{Offset: f.base}) {
			// Padding. Kafka lists it as an entry, if the log has a batch.
			if !c.Next() {
				return errEnough
			}
		} else if err := check.entry(e); err != nil {
			return err
		}
		if d.VerifyIndexOnly {
			return nil
		}
		return d.writeLine(d.newLine().int("offset: ", e.Offset).int(" position: ", e.Position))
	})
}

// offsetCheck raises an alarm for an entry from which a scan would not find its offset. Kafka also
// expects the last offset of the very batch pointed at, which many healthy indexes do not have.
type offsetCheck struct {
	*dumper
	path string
	c    *segment.Cursor
	// reached is the position of the batch that held the offset of the latest sound entry.
	reached int64
	// ended is set once a scan has met the end of the log, so that no other goes that far.
	ended bool
}

func (k *offsetCheck) entry(e index.OffsetEntry) error {
	c := k.c
	if c.SeekPosition(e.Position); e.Position < 0 || !c.Next() {
		cause := cmp.Or(c.Err(), errors.New("that is outside the log"))
		return fmt.Errorf("%s: offset %d points at byte %d, where no whole batch starts: %w", k.path, e.Offset, e.Position, cause)
	}
	first := c.Batch()
	if first.Size() > int(k.MaxMessageSize) {
		return fmt.Errorf("%s: offset %d points at a batch of %d bytes; raise --max-message-size", k.path, e.Offset, first.Size())
	}
	lastOffset, found := first.LastOffset(), holds(first, e.Offset)
	if lastOffset < e.Offset && e.Position >= k.reached && !k.ended {
		found = advance(c, e.Offset)
		k.reached, k.ended = c.Position(), !found
	}
	if !found {
		k.alarms.add(offsetMismatch, k.path, pair{e.Offset, lastOffset})
	}
	return nil
}

// holds reports whether a batch covers an offset. A wrapper does not state its first one.
func holds(b record.Batch, offset int64) bool {
	return offset <= b.LastOffset() && (b.BaseOffset() <= offset || b.Wrapper())
}

// advance moves on to the first later batch that ends at or after offset.
func advance(c *segment.Cursor, offset int64) bool {
	for c.Next() {
		if c.Batch().LastOffset() >= offset {
			return true
		}
	}
	return false
}

func (d *dumper) dumpTimes(f indexFile, c *segment.Cursor) error {
	if d.IndexSanityCheck {
		return d.checkTimeSanity(f)
	}
	check := timeCheck{dumper: d, path: f.Path(), c: c, previous: facts.NoTimestamp}
	return f.eachSlot(index.TimeEntrySize, func(i int64, slot []byte) error {
		e := index.NewTimes(slot, f.base).Entry(0)
		if e.Offset == f.base && i > 0 {
			return errEnough
		}
		if padding := (index.TimeEntry{Offset: f.base}); e != padding {
			if err := check.entry(e); err != nil {
				return err
			}
		}
		if d.VerifyIndexOnly {
			return nil
		}
		return d.writeLine(d.newLine().int("timestamp: ", e.Timestamp).int(" offset: ", e.Offset))
	})
}

// timeCheck compares a time index with its log in one pass over both. An entry may name any offset
// of its batch, as brokers up to 3.6 wrote them.
type timeCheck struct {
	*dumper
	path     string
	c        *segment.Cursor
	onBatch  bool
	previous int64
}

func (k *timeCheck) entry(e index.TimeEntry) error {
	c := k.c
	if !k.onBatch || c.Batch().LastOffset() < e.Offset {
		k.onBatch = advance(c, e.Offset)
	}
	switch {
	case c.Err() != nil && !errors.Is(c.Err(), record.ErrTruncated) && !errors.Is(c.Err(), segment.ErrZeroTail):
		return c.Err()
	case !k.onBatch:
		k.alarms.add(offsetNotFound, k.path, pair{e.Offset, -1})
	case !holds(c.Batch(), e.Offset):
		k.alarms.add(offsetNotFound, k.path, pair{e.Offset, c.Batch().LastOffset()})
	case c.Batch().MaxTimestamp() != e.Timestamp:
		k.alarms.add(timestampMismatch, k.path, pair{e.Timestamp, c.Batch().MaxTimestamp()})
	}
	if e.Timestamp <= k.previous {
		k.alarms.add(timestampDisorder, k.path, pair{e.Timestamp, k.previous})
	}
	k.previous = e.Timestamp
	return nil
}

func (d *dumper) checkTimeSanity(f indexFile) error {
	ends, err := f.ends(index.TimeEntrySize)
	if err != nil {
		return err
	}
	if ends == nil {
		return d.checkSanity(f, index.TimeEntrySize, f.base)
	}
	times := index.NewTimes(ends, f.base)
	switch first, last := times.Entry(0), times.Entry(1); {
	case last.Timestamp >= first.Timestamp:
		return d.checkSanity(f, index.TimeEntrySize, last.Offset)
	case last == index.TimeEntry{Offset: f.base}:
		return fmt.Errorf("%s fails the sanity check: it ends in zeros, as an active segment's index normally does", f.Path())
	default:
		return fmt.Errorf("%s fails the sanity check: its last timestamp %d is below its first, %d",
			f.Path(), last.Timestamp, first.Timestamp)
	}
}

// checkSanity makes the checks that both kinds of index share.
func (d *dumper) checkSanity(f indexFile, slotBytes, lastOffset int64) error {
	switch {
	case lastOffset < f.base:
		return fmt.Errorf("%s fails the sanity check: its last offset %d is below the base offset", f.Path(), lastOffset)
	case f.Size()%slotBytes != 0:
		return fmt.Errorf("%s fails the sanity check: its length %d is no multiple of %d", f.Path(), f.Size(), slotBytes)
	}
	d.println(f.Path() + " passed sanity check.")
	return nil
}
