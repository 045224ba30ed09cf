package verify

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// This file reads a damaged segment again the way a starting broker does, which sees less than the
// scan: it follows lengths blindly, takes any magic above 2 for 2, and believes every offset.

// imitateBroker fills s.loaded.
func (s *scan) imitateBroker(ctx context.Context, f *segment.File, settings Settings) error {
	sound := ending{bytes: s.bytes, next: s.next}
	s.loaded = loadable{
		path: s.log, base: s.base, bytes: s.bytes, end: s.end(), recovered: sound, trusted: sound,
		rebuilt: s.index == "" && !s.swap || s.txns.badBase,
		undated: s.times.padded && s.bytes > 0,
		harms:   s.harms(), oversized: s.oversized(settings),
	}
	roomy := s.surelyFits(settings)
	if roomy && len(s.damage) == 0 && !s.overflows() && s.offsets.problem == "" {
		return nil
	}
	if !s.damaged() && len(s.damage) == 1 && !s.trusted {
		if s.loaded.recovered.bytes, s.loaded.unfinished = s.damage[0].Position, true; roomy {
			return nil
		}
	}
	return f.View(ctx, func(c *segment.Cursor) (err error) {
		defer c.SeekPosition(0) // damage is no error here
		whole, err := s.follow(c, 0, func(record.BatchHeader, *header) (bool, error) { return true, nil })
		if err != nil {
			return err
		}
		s.loaded.unreplayable = whole.failure
		if s.loaded.trusted, err = s.trustedEnd(c); err != nil {
			return err
		}
		s.loaded.recovered, err = s.recover(c, settings, whole.next-1-s.base > math.MaxInt32)
		return err
	})
}

// follow visits the batches from a position by their lengths, while visit accepts them. Raw is set
// for a batch that the cursor cannot yield.
func (s *scan) follow(c *segment.Cursor, from int64, visit func(h record.BatchHeader, raw *header) (bool, error)) (ending, error) {
	e := ending{bytes: from, next: s.base}
	for s.bytes-e.bytes > atMagic+1 {
		h, raw, err := s.nextHeader(c, e.bytes)
		switch {
		case errors.Is(err, record.ErrSize):
			e.failure = &failure{position: e.bytes, cause: "the length of a batch is impossible"}
			return e, nil
		case errors.Is(err, record.ErrTruncated):
			return e, nil
		case err != nil:
			return e, err
		}
		if ok, err := visit(h, raw); !ok || err != nil {
			return e, err
		}
		e.bytes, e.next = e.bytes+int64(h.Size()), h.LastOffset()+1
	}
	return e, nil
}

func (s *scan) nextHeader(c *segment.Cursor, position int64) (h record.BatchHeader, raw *header, err error) {
	if c.SeekPosition(position); c.Next() {
		return c.Batch().BatchHeader, nil, nil
	}
	if _, damage := errors.AsType[*segment.CorruptionError](c.Err()); !damage {
		return h, nil, c.Err()
	}
	if raw, err = s.headerAt(position); err != nil {
		return h, nil, err
	}
	if raw.size() > s.bytes-position {
		return h, nil, record.ErrTruncated
	}
	h, err = raw.parse()
	return h, raw, err
}

// recover cuts the segment at the first batch that is incomplete or fails its CRC, and indexes the
// rest. If the last offset overflows the segment, the broker splits it instead of failing.
func (s *scan) recover(c *segment.Cursor, settings Settings, splits bool) (ending, error) {
	builder := index.NewBuilder(s.base, settings.interval())
	var refused error
	e, err := s.follow(c, 0, func(h record.BatchHeader, raw *header) (ok bool, err error) {
		if raw == nil {
			ok = c.Batch().ValidCRC()
		} else {
			ok, err = s.sumHolds(raw, c.Position(), raw.size(), raw.magic() < 2)
		}
		if !ok {
			return false, err
		}
		if refused = addIfRoom(builder, h, settings); splits && errors.Is(refused, index.ErrRange) {
			builder, refused = index.NewBuilder(h.BaseOffset(), settings.interval()), nil
		}
		return refused == nil, err
	})
	if e.failure = nil; refused == nil {
		_, _, refused = builder.Finish()
	}
	if errors.Is(refused, errIndexFull) {
		e.failure = noRoom(e.bytes, settings)
	} else if refused != nil {
		e.failure = &failure{
			position: e.bytes, cause: fmt.Sprintf("it cannot be indexed (%v)", refused),
			disorder: errors.Is(refused, index.ErrOrder),
		}
	}
	return e, err
}

// trustedEnd finds the end of the log as a broker does after a clean stop: it reads on from where
// the offset index has its last entry.
func (s *scan) trustedEnd(c *segment.Cursor) (ending, error) {
	target, from := s.base, int64(0)
	if entries := index.NewOffsets(s.offsets.data, s.base); !s.offsets.padded && entries.Len() > 0 {
		target = entries.Entry(entries.Len() - 1).Offset
		from = max(0, lookup(entries, target))
	}
	found := false
	e, err := s.follow(c, from, func(h record.BatchHeader, _ *header) (bool, error) {
		found = found || h.LastOffset() >= target
		return true, nil
	})
	if !found {
		e.next = s.base
	}
	return e, err
}

// lookup is Kafka's binary search, step for step, since on a disordered index the steps decide.
func lookup(entries index.Offsets, target int64) (position int64) {
	const warmEntries = 8192 / index.OffsetEntrySize
	low, high := 0, max(0, entries.Len()-1-warmEntries)
	if entries.Entry(high).Offset < target {
		low, high = high, entries.Len()-1
	} else if entries.Entry(0).Offset > target {
		return 0
	}
	for low < high {
		switch middle := (low + high + 1) / 2; {
		case entries.Entry(middle).Offset > target:
			high = middle - 1
		case entries.Entry(middle).Offset < target:
			low = middle
		default:
			low, high = middle, middle
		}
	}
	return entries.Entry(low).Position
}

// harms returns what each damage keeps from consumers. Damage that a broker cannot step over also
// hides the sound batches behind it, as far as the next index entry.
func (s *scan) harms() []harm {
	var harms []harm
	slot := 0
	for i := range s.damage {
		d := &s.damage[i]
		if d.Offsets == nil {
			continue
		}
		lost := *d.Offsets
		if d.blocks {
			lost.Last = s.end() - 1
			if slot = s.offsets.after(d.Position+d.Bytes, slot); slot < s.offsets.entries.Len() {
				lost.Last = max(d.Offsets.Last, min(lost.Last, s.offsets.entries.Entry(slot).Offset))
			}
		}
		harms = append(harms, harm{d.Position, lost})
	}
	return harms
}

// harm is the offsets that damage at a position makes unreadable.
type harm struct {
	position int64
	lost     facts.OffsetRange
}
