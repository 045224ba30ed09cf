package partition

import (
	"context"

	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// SkipBytes returns the offset of the first batch behind the oldest n bytes of p's log, or of the
// segment that follows them, and how many bytes lie before it.
func SkipBytes(ctx context.Context, p *facts.Partition, n int64, options segment.Options) (offset, skipped int64) {
	segments := Segments(p)
	for i, s := range segments {
		if skipped >= n {
			return s.BaseOffset, skipped
		}
		if skipped+s.Bytes > n {
			end, found := max(s.BaseOffset, retention.OffsetsOf(p, retention.Policy{}).LogEnd), false
			if i+1 < len(segments) {
				end = segments[i+1].BaseOffset
			}
			// A segment that cannot be read is skipped whole.
			_ = ViewSegment(ctx, p, s.BaseOffset, options, func(c *segment.Cursor) error {
				if found = seekByte(c, s, end, n-skipped); found {
					offset, skipped = c.Batch().BaseOffset(), skipped+c.Position()
				}
				return nil
			})
			if found {
				return offset, skipped
			}
		}
		skipped += s.Bytes
	}
	return End, skipped
}

// seekByte moves to the first batch at or behind a position of s, whose offsets lie below end. It
// guesses that batch's offset from the average, and seeks further back until it lands before it.
func seekByte(c *segment.Cursor, s facts.Segment, end, position int64) (found bool) {
	const margin, growth = 1.1, 4
	for back := margin * float64(s.Bytes-position) / float64(s.Bytes); back < 1; back *= growth {
		if c.SeekOffset(end-1-int64(back*float64(end-s.BaseOffset))) && c.Position() <= position {
			break
		}
		c.SeekPosition(0)
	}
	for c.Next() || c.Resync() && c.Next() {
		if c.Position() >= position {
			return true
		}
	}
	return false
}
