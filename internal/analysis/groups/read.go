// Package groups tells from __consumer_offsets where consumer groups stand.
//
// [Read] replays the offsets logs into facts, and [ParseFile] reads what Kafka's tools print. A
// [View] answers from those facts alone, so it serves a scan file as well as a disk.
package groups

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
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
			jobs = append(jobs, &logReader{partition: p, log: &b.Groups[n], options: options.Segment})
		}
	}
	share(jobs, cmp.Or(options.Budget, limits.OffsetsLogBytes))
	var group errgroup.Group
	group.SetLimit(partition.Jobs(options.Segment))
	for _, job := range slices.Backward(jobs) {
		group.Go(func() error { return job.read(ctx) })
	}
	return group.Wait()
}

// share orders the jobs by size, and gives each its part of the budget.
func share(jobs []*logReader, budget int64) {
	slices.SortStableFunc(jobs, func(a, b *logReader) int { return cmp.Compare(logBytes(a.partition), logBytes(b.partition)) })
	for i, job := range jobs {
		job.budget = budget / int64(len(jobs)-i)
		budget -= min(logBytes(job.partition), job.budget)
	}
}

func logBytes(p *facts.Partition) (total int64) {
	for _, s := range partition.Segments(p) {
		total += s.Bytes
	}
	return total
}

// logReader feeds the newest part of one offsets log to a replay.
type logReader struct {
	partition *facts.Partition
	log       *facts.OffsetsLog
	options   segment.Options
	budget    int64
	replay    *replay
	// changed is set once a file was gone or cut, and endLost if the newest commits are missing.
	changed, endLost bool
}

// read starts again if a running broker's cleaner merges segments meanwhile.
func (r *logReader) read(ctx context.Context) error {
	const attempts = 4
	r.readOnce(ctx, r.partition)
	for i := 1; i < attempts && r.changed && ctx.Err() == nil; i++ {
		r.readOnce(ctx, partition.Relist(r.partition))
	}
	if r.partition.Incomplete {
		r.damaged(r.partition.Path, 0, errors.New("not every segment could be listed"))
	}
	if r.endLost {
		r.replay.distrust()
	}
	r.log.Groups, r.replay = r.replay.facts(), nil
	return context.Cause(ctx)
}

func (r *logReader) readOnce(ctx context.Context, p *facts.Partition) {
	*r.log = facts.OffsetsLog{Path: p.Path, Number: p.Number, Bytes: logBytes(p), LeaderEpoch: -1}
	r.replay, r.changed, r.endLost = newReplay(), false, false
	var from int64
	if r.log.Bytes > r.budget {
		from, r.log.SkippedBytes = partition.SkipBytes(ctx, p, r.log.Bytes-r.budget, r.options)
	}
	options := partition.ReadOptions{Segment: r.options, OnDamage: func(f facts.Finding, cause error) error {
		r.note(p, f, cause)
		return nil
	}}
	_ = partition.ReadBatches(ctx, p, from, partition.End, options, r.apply) // only ctx can end it
	if n := len(p.Segments); n > 0 {
		r.log.EndOffset = max(r.log.EndOffset, p.Segments[n-1].BaseOffset)
	}
}

func (r *logReader) apply(c *partition.Cursor) error {
	b := c.Batch()
	if err := r.replay.apply(b, c.Records()); err != nil {
		r.damaged(c.Path(), c.Position(), err)
	}
	r.log.EndOffset, r.log.LeaderEpoch = b.LastOffset()+1, b.LeaderEpoch()
	return nil
}

// note takes what the reading could not read. All up to a file that has gone counts as skipped.
func (r *logReader) note(p *facts.Partition, f facts.Finding, cause error) {
	if bad, ok := errors.AsType[*segment.CorruptionError](cause); ok {
		r.endLost = r.endLost || f.Code == finding.LogEndsEarly
		r.damaged(bad.Path, bad.Pos, bad.Err)
		return
	}
	if !partition.Changed(cause) {
		r.damaged(f.Path, 0, vfs.Cause(cause))
		return
	}
	r.changed, r.replay, r.log.SkippedBytes = true, newReplay(), 0
	for _, s := range partition.Segments(p) {
		if f.Offsets == nil || s.BaseOffset <= f.Offsets.Last {
			r.log.SkippedBytes += s.Bytes
		}
	}
}

func (r *logReader) damaged(path string, position int64, err error) {
	r.replay.distrust()
	if r.log.Damage == nil {
		r.log.Damage = &facts.Damage{Path: path, Position: position, Cause: err.Error()}
	}
}
