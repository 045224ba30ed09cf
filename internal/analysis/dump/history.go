package dump

import (
	"context"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// classify gives each copy in a partition's segments its state.
func classify(ctx context.Context, s *session, copies []Copy, compacted bool) error {
	whole, options, lostMarker := *s.Partition, s.query.Read, false
	whole.Only = nil
	options.OnFinding = func(f facts.Finding) { lostMarker = lostMarker || f.Severity == facts.Error }
	h := newKeyHistory(copies, compacted)
	options.View = partition.Uncommitted
	if h.needed() {
		options.View = partition.Committed
	}
	log, err := partition.OpenLog(ctx, &whole, options)
	if err != nil {
		return err
	}
	bounds := log.Bounds()
	if err := h.replay(ctx, log, math.MinInt64, true); err != nil {
		return err
	}
	if compacted { // a later record supersedes one before consumers can see it
		options.View, options.OnFinding = partition.Disk, nil
		if log, err = partition.OpenLog(ctx, &whole, options); err != nil {
			return err
		}
		if err := h.replay(ctx, log, bounds.End, false); err != nil {
			return err
		}
	}
	for i := range copies {
		copies[i].State = stateOf(&copies[i], bounds, h.committed[copies[i].Offset], lostMarker)
	}
	return nil
}

func stateOf(c *Copy, bounds partition.Bounds, committed, lostMarker bool) State {
	switch hidden := c.transactional && !committed; {
	case c.Offset < bounds.Start:
		return BelowStart
	case c.Offset >= bounds.HighWatermark:
		return Unreplicated
	case hidden && (c.Offset >= bounds.End || lostMarker):
		return Undecided
	case hidden:
		return Aborted
	case c.SupersededBy > 0:
		return Superseded
	}
	return Current
}

// keyHistory finds out what became of some copies, from the records at and behind them.
type keyHistory struct {
	from, to int64
	// asked has the offsets of the transactional copies, and committed those that a consumer gets.
	asked, committed map[int64]bool
	// byKey has the copies that no record has superseded so far, by offset.
	byKey map[string]*[]*Copy
}

func newKeyHistory(copies []Copy, compacted bool) *keyHistory {
	h := &keyHistory{from: partition.End, asked: map[int64]bool{}, committed: map[int64]bool{}, byKey: map[string]*[]*Copy{}}
	for i := range copies {
		c := &copies[i]
		if c.transactional {
			h.asked[c.Offset] = true
			h.from, h.to = min(h.from, c.Offset), max(h.to, c.Offset+1)
		}
		if compacted && c.Keyed {
			if h.byKey[c.key] == nil {
				h.byKey[c.key] = new([]*Copy)
			}
			*h.byKey[c.key] = append(*h.byKey[c.key], c)
			h.from, h.to = min(h.from, c.Offset), partition.End
		}
	}
	return h
}

func (h *keyHistory) needed() bool { return h.from < h.to }

// sighting is a record that bears on a copy.
type sighting struct {
	offset  int64
	sameKey *[]*Copy
}

// replay reads a log from an offset on. Transactional records count only if they are known to be
// committed.
func (h *keyHistory) replay(ctx context.Context, log *partition.Log, from int64, committed bool) error {
	return partition.Walk(ctx, log, max(from, h.from), h.to, func(c *partition.Cursor) (seen []sighting) {
		for len(seen) < matchesPerResult && c.Next() {
			r := c.Record()
			s := sighting{offset: r.Offset}
			if r.Key != nil {
				s.sameKey = h.byKey[string(r.Key)]
			}
			if (s.sameKey != nil || h.asked[r.Offset]) && (committed || !c.Batch().Transactional()) {
				seen = append(seen, s)
			}
		}
		return seen
	}, func(seen []sighting) error {
		for _, s := range seen {
			h.note(s)
		}
		return nil
	})
}

func (h *keyHistory) note(s sighting) {
	if h.asked[s.offset] {
		h.committed[s.offset] = true
	}
	if s.sameKey == nil {
		return
	}
	older := slices.IndexFunc(*s.sameKey, func(c *Copy) bool { return c.Offset >= s.offset })
	if older < 0 {
		older = len(*s.sameKey)
	}
	for _, c := range (*s.sameKey)[:older] {
		c.SupersededBy = s.offset
	}
	*s.sameKey = (*s.sameKey)[older:]
}
