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
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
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
			jobs = append(jobs, &logReader{partition: p, files: listed(p), log: &b.Groups[n], options: options.Segment})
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

// share orders the jobs by size, and gives each its part of the budget.
func share(jobs []*logReader, budget int64) {
	slices.SortStableFunc(jobs, func(a, b *logReader) int { return cmp.Compare(totalBytes(a.files), totalBytes(b.files)) })
	for i, job := range jobs {
		job.budget = budget / int64(len(jobs)-i)
		budget -= min(totalBytes(job.files), job.budget)
	}
}

// logReader feeds the newest part of one offsets log to a replay.
type logReader struct {
	partition *facts.Partition
	files     []logFile
	log       *facts.OffsetsLog
	options   segment.Options
	// skip is how many of the oldest bytes are still to be passed over to keep to the budget.
	budget, skip int64
	replay       *replay
}

// read starts again if a running broker's cleaner merges segments meanwhile.
func (r *logReader) read(ctx context.Context) error {
	const attempts = 4
	for range attempts {
		if moved := r.readOnce(ctx); !moved || ctx.Err() != nil {
			break
		}
		files, err := listAgain(r.partition.Path)
		if err != nil {
			break
		}
		r.files = files
	}
	if r.partition.Incomplete {
		r.damaged(r.partition.Path, 0, errors.New("not every segment could be listed"))
	}
	r.log.Groups, r.replay = r.replay.facts(), nil
	return context.Cause(ctx)
}

// readOnce reports whether a file was gone or cut. All up to that file then counts as skipped.
func (r *logReader) readOnce(ctx context.Context) (moved bool) {
	*r.log = facts.OffsetsLog{Path: r.partition.Path, Number: r.partition.Number, Bytes: totalBytes(r.files), LeaderEpoch: -1}
	r.replay, r.skip = newReplay(), max(0, r.log.Bytes-r.budget)
	for i, f := range r.files {
		r.log.EndOffset = max(r.log.EndOffset, f.base)
		if r.skip >= f.bytes {
			r.skip -= f.bytes
			r.log.SkippedBytes += f.bytes
			continue
		}
		path := filepath.Join(r.partition.Path, f.name)
		switch err := r.readSegment(ctx, path, i); {
		case ctx.Err() != nil:
			return false
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, segment.ErrShrunk):
			moved, r.replay, r.log.SkippedBytes = true, newReplay(), totalBytes(r.files[:i+1])
		case err != nil:
			r.damaged(path, 0, err)
		}
		r.skip = 0
	}
	return moved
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
	f := r.files[i]
	next := max(f.base, retention.OffsetsOf(r.partition, retention.Policy{}).LogEnd)
	if i+1 < len(r.files) {
		next = r.files[i+1].base
	}
	const margin, growth = 1.1, 4
	for back := margin * float64(f.bytes-r.skip) / float64(f.bytes); back < 1; back *= growth {
		if c.SeekOffset(next-1-int64(back*float64(next-f.base))) && c.Position() <= r.skip {
			break
		}
		c.SeekPosition(0)
	}
	position := c.Position()
	for position < r.skip {
		switch {
		case c.Next():
			position = c.Position() + int64(c.Batch().Size())
		case c.Resync():
			position = c.Position()
		default:
			position = f.bytes
		}
	}
	r.log.SkippedBytes += position
}

// readBatches reads up to the next damage, and reports whether sound batches follow it.
func (r *logReader) readBatches(c *segment.Cursor, path string, i int) bool {
	active := i == len(r.files)-1
	for c.Next() {
		b := c.Batch()
		if err := b.CheckCRC(); err != nil {
			r.damaged(path, c.Position(), err)
			return c.Resync()
		}
		if !active && b.BaseOffset() >= r.files[i+1].base {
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
