package segment

import (
	"context"
	"errors"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// Summarize reads as much of the log as depth asks for. Damage is part of the result; an error
// means that the log could not be read. The result has the depth that was asked for, even if a
// small log or a doubtful index made Summarize read more.
func (f *File) Summarize(ctx context.Context, depth facts.Depth) (facts.Scan, error) {
	if noted := f.file.Digest(); noted != nil && noted.Scan.Depth >= depth && f.options.OnBatch == nil {
		return f.summarizeNoted(ctx, noted.Scan, depth)
	}
	if depth == facts.DepthEnds {
		return f.summarizeEnds(ctx)
	}
	total := f.emptyScan(depth)
	err := Walk(ctx, f, 0,
		func(c *Cursor) (facts.Scan, error) { return c.scan(depth) },
		func(part facts.Scan) error {
			extend(&total, part)
			return nil
		})
	if err != nil {
		return facts.Scan{}, err
	}
	return total, nil
}

func (f *File) emptyScan(depth facts.Depth) facts.Scan {
	return facts.Scan{Depth: depth, NextOffset: f.base, MinTimestamp: facts.NoTimestamp, MaxTimestamp: facts.NoTimestamp}
}

// extend adds to s the part of the log that follows it.
func extend(s *facts.Scan, part facts.Scan) {
	s.ValidBytes, s.Tail = part.ValidBytes, part.Tail
	if part.Batches == 0 {
		return
	}
	if s.First == nil {
		s.First, s.MinTimestamp = part.First, part.MinTimestamp
	}
	s.MinTimestamp = min(s.MinTimestamp, part.MinTimestamp)
	if s.BadCRCs == 0 {
		s.FirstBadCRC = part.FirstBadCRC
	}
	s.NextOffset, s.MaxTimestamp = part.NextOffset, max(s.MaxTimestamp, part.MaxTimestamp)
	s.Batches += part.Batches
	s.Records += part.Records
	s.BadCRCs += part.BadCRCs
}

// scan summarises the batches from the cursor on.
func (c *Cursor) scan(depth facts.Depth) (facts.Scan, error) {
	s := c.file.emptyScan(depth)
	if h, ok := c.peek(); ok {
		s.First, s.MinTimestamp = headerFacts(h), max(h.MaxTimestamp(), facts.NoTimestamp)
	}
	if depth == facts.DepthFull || depth == facts.DepthHeaders && c.file.options.OnBatch != nil {
		if err := c.scanBatches(&s); err != nil {
			return s, err
		}
	} else {
		for h, ok := c.peek(); ok; h, ok = c.peek() {
			count(&s, h, int64(h.Count()))
			c.next += int64(h.Size())
		}
	}
	s.ValidBytes = c.pos
	if damage := damageOf(c.err); damage != nil {
		s.Tail, c.err = damage.Tail, nil
	}
	return s, c.err
}

func (c *Cursor) scanBatches(s *facts.Scan) error {
	checks, onBatch := s.Depth == facts.DepthFull, c.file.options.OnBatch
	for c.Next() {
		if onBatch != nil {
			onBatch(c)
		}
		b := c.batch
		records, sound := int64(b.Count()), !checks || b.ValidCRC()
		if !sound {
			if s.BadCRCs++; s.BadCRCs == 1 {
				s.FirstBadCRC = c.pos
			}
		} else if checks && b.Wrapper() {
			r := c.Records()
			for records = 0; r.Next(); {
				records++
			}
			if errors.Is(r.Err(), record.ErrInflateLimit) {
				return c.Locate(r.Err())
			}
		}
		count(s, b.BatchHeader, records)
	}
	return nil
}

func count(s *facts.Scan, h record.BatchHeader, records int64) {
	s.Batches++
	s.Records += max(records, 0)
	s.NextOffset = h.LastOffset() + 1
	ms := max(h.MaxTimestamp(), facts.NoTimestamp)
	s.MinTimestamp, s.MaxTimestamp = min(s.MinTimestamp, ms), max(s.MaxTimestamp, ms)
}

func headerFacts(h record.BatchHeader) *facts.BatchHeader {
	return &facts.BatchHeader{BaseOffset: h.BaseOffset(), MaxTimestamp: h.MaxTimestamp(), Magic: h.Magic()}
}
