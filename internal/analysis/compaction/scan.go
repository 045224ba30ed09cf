package compaction

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
)

// logPosition is where a batch starts.
type logPosition struct {
	segment  int
	position int64
}

// scan is one reading of a run of segments. Batches are decoded on several cores, and visited in
// order on the caller's goroutine.
type scan struct {
	from logPosition
	// end is the first segment that is not read.
	end      int
	checkCRC bool
	// lookUp sets each record's superseded from the table, which must not change meanwhile.
	lookUp bool
	// fills says that visit puts the keys into the table.
	fills bool
	// only, if set, leaves out the records whose keys lie outside a share.
	only *share
	// visit may end the scan with errStop.
	visit func(segment int, b *batch, records []entry) error

	// next is the offset behind the last batch that was visited in this segment.
	next int64
}

var (
	errStop    = errors.New("the scan has what it needs")
	errSwap    = errors.New("a .log.swap file, or an index of one, is about to be put in place")
	errOrder   = errors.New("the offsets are out of order; see kseg verify")
	errChanged = errors.New("the segment was replaced while it was being read; a broker is cleaning it")
)

// prefetchRecords is how many slots are fetched at once. They stay in the first-level cache.
const prefetchRecords = 128

func (r *run) scan(ctx context.Context, s scan) error {
	for i, position := s.from.segment, s.from.position; i < s.end; i, position = i+1, 0 {
		if err := r.scanSegment(ctx, &s, i, position); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) scanSegment(ctx context.Context, s *scan, i int, position int64) error {
	file, err := partition.OpenSegment(r.Partition, r.Segments[i].BaseOffset, r.options.Segment)
	if err != nil {
		return err
	}
	defer file.Close()
	if i < r.active() && file.Size() != r.Segments[i].Bytes {
		return fmt.Errorf("%s: %w", file.Path(), errChanged)
	}
	s.next = r.Segments[i].BaseOffset
	defer r.pieces.reclaim()
	work := func(c *segment.Cursor) (*piece, error) {
		p := r.pieces.take()
		err := r.decode(c, s, p, math.MaxInt64)
		if err == nil && p.full() && c.Next() {
			p.rest = c.Position()
			for more := true; more; {
				more = c.Next()
			}
			p.restEnd = c.Position()
		}
		return p, err
	}
	err = segment.Walk(ctx, file, position, work, func(p *piece) error {
		defer r.pieces.give(p)
		if err := r.deliver(s, i, p); err != nil || p.restEnd == 0 {
			return err
		}
		return file.View(ctx, func(c *segment.Cursor) error { return r.deliverRest(c, s, i, p) })
	})
	damage, ok := errors.AsType[*segment.CorruptionError](err)
	if ok && (partition.Unfinished(r.Partition, i == r.active(), damage.Tail) || damage.Pos >= r.size(i)) {
		return nil
	}
	return err
}

// decode fills p with the cursor's next batches, up to position end.
func (r *run) decode(c *segment.Cursor, s *scan, p *piece, end int64) (err error) {
	p.batches, p.records = p.batches[:0], p.records[:0]
	for reached := int64(0); err == nil && reached < end && !p.full() && c.Next(); {
		reached = c.Position() + int64(c.Batch().Size())
		err = p.add(c, r.aborted, s)
	}
	for records := p.records; s.lookUp && len(records) > 0; {
		block := records[:min(len(records), prefetchRecords)]
		p.touched += r.table.prefetch(block)
		for i := range block {
			if e := &block[i]; e.keyed && r.table.share.has(e.class) {
				found := r.table.find(e.digest())
				e.superseded = found.count > 0 && found.latest > e.offset
			}
		}
		records = records[len(block):]
	}
	return err
}

// deliverRest reads what did not fit into a piece, one piece at a time.
func (r *run) deliverRest(c *segment.Cursor, s *scan, i int, p *piece) error {
	c.SeekPosition(p.rest)
	for p.rest < p.restEnd {
		failure := r.decode(c, s, p, p.restEnd)
		if err := r.deliver(s, i, p); err != nil {
			return err
		}
		if failure != nil || len(p.batches) == 0 {
			return failure
		}
		last := &p.batches[len(p.batches)-1]
		p.rest = last.position + last.size
	}
	return nil
}

func (r *run) deliver(s *scan, i int, p *piece) error {
	at, fetched := 0, 0
	for j := range p.batches {
		b := &p.batches[j]
		if b.baseOffset < s.next || i < r.active() && b.lastOffset >= r.Segments[i+1].BaseOffset {
			return fmt.Errorf("%s: byte %d: %w", r.File(r.Segments[i].BaseOffset, ".log"), b.position, errOrder)
		}
		s.next = b.lastOffset + 1
		end := at + int(b.records)
		if s.fills && end > fetched {
			next := min(max(end, fetched+prefetchRecords), len(p.records))
			p.touched += r.table.prefetch(p.records[fetched:next])
			fetched = next
		}
		if err := s.visit(i, b, p.records[at:end]); err != nil {
			return err
		}
		at = end
	}
	return nil
}

// piecePool recycles pieces. Unlike a sync.Pool it drops none, so it leaves no garbage.
type piecePool struct {
	mu        sync.Mutex
	all, free []*piece
}

func (pool *piecePool) take() *piece {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if len(pool.free) == 0 {
		p := new(piece)
		if len(pool.all) < 2*maxJobs+1 { // a wrong index makes a walk drop any number of them
			pool.all = append(pool.all, p)
		}
		return p
	}
	p := pool.free[len(pool.free)-1]
	pool.free, p.rest, p.restEnd = pool.free[:len(pool.free)-1], 0, 0
	return p
}

func (pool *piecePool) give(p *piece) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.free = append(pool.free, p)
}

// reclaim takes back the pieces that a walk had decoded in vain. No walk may be running.
func (pool *piecePool) reclaim() { pool.free = append(pool.free[:0], pool.all...) }
