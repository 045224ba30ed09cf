package dump

import (
	"context"
	"slices"

	"github.com/kseg/kseg/internal/partition"
)

// matchesPerResult bounds what a core collects before it hands over.
const matchesPerResult = 1 << 16

// match is a record or batch that would be written.
type match struct {
	// A read from the offset from still finds it. Last is its last offset.
	from, last int64
}

// keepTail raises from to the n-th match before the end. It counts backwards, in stretches that
// grow, so its time follows the distance to that match and not the length of the log.
func (r *renderer) keepTail(ctx context.Context, n int) error {
	log, err := r.open(ctx, true) // the pass that writes meets whatever damage lies in the tail
	if err != nil {
		return err
	}
	r.quiet = true
	defer func() { r.quiet = false }()
	bounds := r.log.Bounds()
	floor, start, to := max(r.from, bounds.Start), min(r.to, bounds.End), r.to
	first := match{partition.End, partition.End} // the earliest so far
	for length := int64(n); n > 0 && to > r.from; length = min(length, partition.End/4) * 4 {
		if start > floor && start-floor > length {
			start -= length
		} else {
			start = r.from
		}
		matches, err := r.lastMatches(ctx, log, start, to, n+1)
		if err != nil {
			return err
		}
		// A batch that lies in two stretches counts once.
		matches = slices.DeleteFunc(matches, func(m match) bool { return m.last >= first.last })
		if matches = matches[max(0, len(matches)-n):]; len(matches) > 0 {
			first = matches[0]
		}
		n, to = n-len(matches), start
	}
	if n == 0 || !r.troubled { // or else damage before the first match is still to be reported
		r.from = max(r.from, min(first.from, r.to))
	}
	return nil
}

// lastMatches returns at least the last n matches between two offsets.
func (r *renderer) lastMatches(ctx context.Context, log *partition.Log, from, to int64, n int) ([]match, error) {
	var last []match
	err := partition.Walk(ctx, log, from, to, func(c *partition.Cursor) (matches []match) {
		var room scratch
		for len(matches) < matchesPerResult && r.next(c, &room) {
			matches = append(matches, r.matchAt(c, to))
		}
		return matches
	}, func(matches []match) error {
		if last = append(last, matches...); len(last)/2 > n {
			last = slices.Delete(last, 0, len(last)-n)
		}
		return nil
	})
	return last, err
}

func (r *renderer) matchAt(c *partition.Cursor, to int64) match {
	switch last := c.Batch().LastOffset(); {
	case !r.options.Batches:
		return match{c.Record().Offset, c.Record().Offset}
	case r.readsRecords():
		return match{c.Record().Offset, last}
	default:
		return match{min(last, to-1), last}
	}
}
