package dump

import (
	"context"
	"errors"
	"slices"

	"github.com/kseg/kseg/segment/logdir"
)

// stepper moves a cursor to the next match, and returns the offset that stands for it.
type stepper func(*logdir.Cursor, *scratch) (offset int64, ok bool)

// offsetsPerResult bounds what a core collects before it hands over.
const offsetsPerResult = 1 << 20

// keepTail raises from to the n-th match before the end. It counts backwards, in stretches that
// grow, so its time follows the distance to that match and not the length of the log.
func (s *session) keepTail(ctx context.Context, n int, next stepper) error {
	s.quiet = true
	defer func() { s.quiet = false }()
	bounds := s.log.Bounds()
	floor, start, to := max(s.from, bounds.Start), min(s.to, bounds.End), s.to
	first := logdir.End // the earliest match so far
	for length := int64(n); n > 0 && to > s.from; length = min(length, logdir.End/4) * 4 {
		if start-floor > length {
			start -= length
		} else {
			start = s.from
		}
		offsets, err := s.lastMatches(ctx, start, to, n+1, next)
		if err != nil {
			return err
		}
		// A batch that lies in two stretches counts once.
		offsets = slices.DeleteFunc(offsets, func(offset int64) bool { return offset >= first })
		if offsets = offsets[max(0, len(offsets)-n):]; len(offsets) > 0 {
			first = offsets[0]
		}
		n, to = n-len(offsets), start
	}
	if n == 0 || !s.troubled { // or else damage before the first match is still to be reported
		s.from = max(s.from, min(first, s.to))
	}
	return nil
}

// lastMatches returns the offsets of at least the last n matches between two offsets.
func (s *session) lastMatches(ctx context.Context, from, to int64, n int, next stepper) ([]int64, error) {
	var last []int64
	err := logdir.Walk(ctx, s.log, from, to, func(c *logdir.Cursor) (offsets []int64) {
		var room scratch
		for len(offsets) < offsetsPerResult {
			offset, ok := next(c, &room)
			if !ok {
				break
			}
			offsets = append(offsets, offset)
		}
		return offsets
	}, func(offsets []int64) error {
		if last = append(last, offsets...); len(last)/2 > n {
			last = slices.Delete(last, 0, len(last)-n)
		}
		return nil
	})
	if errors.Is(err, logdir.ErrIncomplete) {
		err = nil // the pass that writes meets the same, and reports it
	}
	return last, err
}
