package segment

import (
	"context"
	"errors"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// longestTear is the longest torn tail that is taken for one batch, and not for a wrong length.
const longestTear = 2 << 20

// summarizeNoted is Summarize for a log that was summarised as it went by in an archive.
func (f *File) summarizeNoted(ctx context.Context, s facts.Scan, depth facts.Depth) (facts.Scan, error) {
	if depth == facts.DepthEnds {
		// The index may lead past the damage at which that reading stopped, as it leads a broker.
		if s.Tail == facts.TailCorrupt || s.Tail == facts.TailTorn && f.size-s.ValidBytes > longestTear {
			if ends, err := f.summarizeEnds(ctx); !errors.Is(err, vfs.ErrOnePass) {
				return ends, err
			}
		}
		s.Batches, s.Records, s.MinTimestamp = 0, 0, facts.NoTimestamp
	}
	if s.Depth = depth; depth < facts.DepthFull {
		s.BadCRCs, s.FirstBadCRC = 0, 0
	}
	return s, nil
}
