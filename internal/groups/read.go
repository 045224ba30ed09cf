// Package groups tells from __consumer_offsets where consumer groups stand.
//
// [Read] replays the offsets logs into facts, and [ParseFile] reads what Kafka's tools print. A
// [View] answers from those facts alone, so it serves a scan file as well as a disk.
package groups

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Everything is the budget that leaves nothing out.
const Everything int64 = math.MaxInt64

// ReadOptions tune [Read].
type ReadOptions struct {
	// Budget bounds the bytes of log that are read in all. Zero means [limits.OffsetsLogBytes].
	Budget int64
	// Segment says how .log files are read. Its Jobs bounds the logs read at once.
	Segment segment.Options
}

// Read fills the Groups of every broker of snap, whose paths must be on this machine. Small logs
// are read whole, and the others share the rest of the budget, each for its newest bytes. Damage
// becomes a fact, so the only error is that of ctx.
func Read(ctx context.Context, snap *facts.Snapshot, options ReadOptions) error {
	var jobs []*logReader
	for i := range snap.Brokers {
		b := &snap.Brokers[i]
		partitions := b.Internal(facts.OffsetsTopic)
		slices.SortStableFunc(partitions, func(x, y *facts.Partition) int { return cmp.Compare(x.Number, y.Number) })
		b.Groups = slices.Grow([]facts.OffsetsLog(nil), len(partitions))[:len(partitions)]
		for n, p := range partitions {
			b.Groups[n] = facts.OffsetsLog{Path: p.Path, Number: p.Number, Bytes: p.Bytes(), LeaderEpoch: -1}
			jobs = append(jobs, &logReader{partition: p, log: &b.Groups[n], options: options.Segment})
		}
	}
	share(jobs, cmp.Or(options.Budget, limits.OffsetsLogBytes))
	var group errgroup.Group
	group.SetLimit(cmp.Or(max(options.Segment.Jobs, 0), runtime.GOMAXPROCS(0)))
	for _, job := range slices.Backward(jobs) {
		group.Go(func() error { return job.read(ctx) })
	}
	return group.Wait()
}

// share orders the jobs by size, and decides how much each must skip.
func share(jobs []*logReader, budget int64) {
	slices.SortStableFunc(jobs, func(a, b *logReader) int { return cmp.Compare(a.log.Bytes, b.log.Bytes) })
	for i, job := range jobs {
		allowed := min(job.log.Bytes, budget/int64(len(jobs)-i))
		job.skip, budget = job.log.Bytes-allowed, budget-allowed
	}
}

// logReader feeds the newest part of one offsets log to a replay.
type logReader struct {
	partition *facts.Partition
	log       *facts.OffsetsLog
	options   segment.Options
	// skip is how many of the oldest bytes are still to be passed over.
	skip   int64
	replay *replay
}

func (r *logReader) read(ctx context.Context) error {
	r.replay = newReplay()
	for i, s := range r.partition.Segments {
		r.log.EndOffset = max(r.log.EndOffset, s.BaseOffset)
		if r.skip >= s.Bytes {
			r.skip -= s.Bytes
			r.log.SkippedBytes += s.Bytes
			continue
		}
		path := r.partition.File(s.BaseOffset, ".log")
		if err := r.readSegment(ctx, path, i); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			r.damaged(path, 0, err)
		}
		r.skip = 0
	}
	if r.partition.Incomplete {
		r.damaged(r.partition.Path, 0, errors.New("not every segment could be listed"))
	}
	r.log.Groups, r.replay = r.replay.facts(), nil
	return nil
}

func (r *logReader) readSegment(ctx context.Context, path string, i int) error {
	f, err := segment.Open(path, r.options)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.View(ctx, func(c *segment.Cursor) error {
		if r.skip > 0 {
			r.passOver(c, i)
		}
		for r.readBatches(c, path, i) {
		}
		return nil
	})
}

// passOver moves to the first batch after the bytes to skip. It guesses that batch's offset from
// the segment's average, and seeks further back until it lands before it.
func (r *logReader) passOver(c *segment.Cursor, i int) {
	s := &r.partition.Segments[i]
	next := s.BaseOffset
	if i+1 < len(r.partition.Segments) {
		next = r.partition.Segments[i+1].BaseOffset
	} else if s.Scan != nil {
		next = s.Scan.NextOffset
	}
	const margin, growth = 1.1, 4
	for back := margin * float64(s.Bytes-r.skip) / float64(s.Bytes); back < 1; back *= growth {
		if c.SeekOffset(next-1-int64(back*float64(next-s.BaseOffset))) && c.Position() <= r.skip {
			break
		}
		c.SeekPosition(0)
	}
	position := c.Position()
	for position < r.skip {
		if c.Next() {
			position = c.Position() + int64(c.Batch().Size())
		} else if c.Resync() {
			position = c.Position()
		} else {
			position = s.Bytes
		}
	}
	r.log.SkippedBytes += position
}

// readBatches reads up to the next damage, and reports whether sound batches follow it.
func (r *logReader) readBatches(c *segment.Cursor, path string, i int) bool {
	segments := r.partition.Segments
	active := i == len(segments)-1
	for c.Next() {
		b := c.Batch()
		if err := b.CheckCRC(); err != nil {
			r.damaged(path, c.Position(), err)
			return c.Resync()
		}
		if !active && b.BaseOffset() >= segments[i+1].BaseOffset {
			continue // a copy made while the cleaner swaps segments has these twice
		}
		if err := r.replay.apply(b, c.Records()); err != nil {
			r.damaged(path, c.Position(), err)
		}
		r.log.EndOffset, r.log.LeaderEpoch = b.LastOffset()+1, b.LeaderEpoch()
	}
	bad, ok := errors.AsType[*segment.CorruptionError](c.Err())
	if !ok {
		return false
	}
	// A torn last write was never acknowledged, and a starting broker drops it.
	more := c.Resync()
	if more || bad.Tail != facts.TailZeros && (bad.Tail != facts.TailTorn || !active) {
		r.damaged(path, bad.Pos, bad.Err)
	}
	return more
}

func (r *logReader) damaged(path string, position int64, err error) {
	r.replay.distrust()
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if r.log.Damage == nil {
		r.log.Damage = &facts.Damage{Path: path, Position: position, Cause: err.Error()}
	}
}
