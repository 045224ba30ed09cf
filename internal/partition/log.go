package partition

import (
	"context"
	"errors"
	"math"

	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// View chooses the records that a [Log] yields.
type View uint8

// The views of a partition, which package logdir describes.
const (
	Disk View = iota
	Uncommitted
	Committed
)

// End is an offset behind every record.
const End int64 = math.MaxInt64

// ErrIncomplete means that a read stopped at something that it could not read.
// [ReadOptions.OnFinding] has been told what.
var ErrIncomplete = errors.New("read incomplete")

// ErrStop ends a read that has what it wanted.
var ErrStop = errors.New("the read has what it wanted")

// ReadOptions say how a [Log] is read. Package logdir describes them.
type ReadOptions struct {
	View                  View
	AtLogEnd, SkipDamaged bool
	OnFinding             func(facts.Finding)
	Segment               segment.Options
	// OnDamage, if set, takes every warning and error in place of OnFinding, and ends the read by
	// returning an error. The cause is a [*segment.CorruptionError], or else the file's failure.
	OnDamage func(f facts.Finding, cause error) error
	// Compacted says that the topic's settings explain gaps between segments.
	Compacted bool
	// SkipOpen makes the Committed view leave out the open transactions, where it would end at the first.
	SkipOpen bool
}

// Log reads one partition across its segments. It holds no open file between calls, and checks the
// CRC of every batch before it yields its records.
type Log struct {
	options ReadOptions
	p       *facts.Partition
	file    string  // the only file, if the log is no partition
	bases   []int64 // of the segments
	// Nothing outside floor and ceiling is yielded. They may be wider than bounds, so that damage
	// which hides the log end is met and reported.
	floor, ceiling int64
	// replicated is the ceiling before an open transaction lowered it.
	replicated int64
	bounds     Bounds
	// wantsListedBytes makes it a failure that a segment was cut between the listing and its turn.
	wantsListedBytes bool
}

// Bounds are the offsets of a [Log]. Package logdir describes them.
type Bounds struct{ Start, End, HighWatermark, LogEnd int64 }

// OpenLog returns the log of a partition whose facts were loaded. If only some segments were asked
// for, it yields only their records.
func OpenLog(ctx context.Context, p *facts.Partition, options ReadOptions) (*Log, error) {
	options.Segment = OptionsFor(p, options.Segment)
	return (&Log{options: options, p: p}).open(ctx)
}

// ReadBatches is [Log.Batches] on all that p has on disk, whichever of its segments were asked for.
// If fn returns [ErrStop], the read ends without an error.
func ReadBatches(ctx context.Context, p *facts.Partition, from, to int64, options ReadOptions, fn func(*Cursor) error) error {
	whole := *p
	whole.Only, options.View = nil, Disk
	log, err := OpenLog(ctx, &whole, options)
	if err == nil {
		err = log.Batches(ctx, from, to, fn)
	}
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// OpenFile returns a log of one file of batches, whatever its name: a .deleted, .swap or .cleaned
// segment, or a KRaft snapshot. All of it counts as replicated.
func OpenFile(ctx context.Context, path string, options ReadOptions) (*Log, error) {
	file, err := segment.Open(path, options.Segment)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	scan, err := file.Summarize(ctx, facts.DepthEnds)
	if err != nil {
		return nil, err
	}
	p := &facts.Partition{
		Number: -1, FS: options.Segment.FS,
		Segments: []facts.Segment{{BaseOffset: file.BaseOffset(), Bytes: file.Size(), Scan: &scan}},
	}
	return (&Log{options: options, p: p, file: path}).open(ctx)
}

func (l *Log) open(ctx context.Context) (*Log, error) {
	p, checkpoint := l.p, l.p.HighWatermark
	atEnd := l.options.AtLogEnd || p.IsMetadataLog() || checkpoint.State == facts.Missing || checkpoint.State == facts.Unreadable
	o := retention.OffsetsOf(p, retention.Policy{AtLogEnd: atEnd})
	l.bounds = Bounds{Start: o.LogStart, End: o.HighWatermark, HighWatermark: o.HighWatermark, LogEnd: o.LogEnd}
	l.floor, l.ceiling = o.LogStart, End
	l.bases = Bases(Segments(p))
	switch {
	case len(l.bases) == 0:
		return l, nil
	case l.options.View == Disk:
		l.floor, l.bounds.Start, l.bounds.End = math.MinInt64, l.bases[0], o.LogEnd
		return l, nil
	case !atEnd:
		l.ceiling = max(o.LogStart, checkpoint.Offset)
	}
	if l.replicated = l.ceiling; l.options.View == Committed && !l.options.SkipOpen {
		stable, err := l.lastStable(ctx)
		if err != nil {
			return nil, err
		}
		l.ceiling = max(l.floor, stable)
		l.bounds.End = min(l.bounds.End, l.ceiling)
	}
	return l, nil
}

// Bounds returns the offsets that the log had when it was loaded.
func (l *Log) Bounds() Bounds { return l.bounds }

// Read calls fn with the cursor at each record whose offset is at least from and below to, in
// order. It finds from through the indexes. An error of fn ends it, and is returned.
func (l *Log) Read(ctx context.Context, from, to int64, fn func(*Cursor) error) error {
	return l.read(ctx, from, to, eachRecord(fn))
}

// Batches is [Log.Read] for each batch, which it does not decompress. A batch may reach beyond the
// offsets. If fn moves the cursor on, the next call is for the batch after the one that it reached.
func (l *Log) Batches(ctx context.Context, from, to int64, fn func(*Cursor) error) error {
	return l.read(ctx, from, to, eachBatch(fn))
}

// Walk is [Log.Read] on all cores, under the rules that package logdir gives for work and merge.
func Walk[T any](ctx context.Context, l *Log, from, to int64, work func(*Cursor) T, merge func(T) error) error {
	return l.read(ctx, from, to, parallel[T]{work, merge})
}

func (l *Log) read(ctx context.Context, from, to int64, sink consumer) error {
	if err := l.reportGaps(from, to); err != nil {
		return err
	}
	from, to = max(from, l.floor), min(to, l.ceiling)
	if l.options.View == Committed {
		return l.readCommitted(ctx, from, to, sink)
	}
	return l.newReading(ctx, from, to, sink).run()
}

// OffsetAt returns the first offset at or after from whose record has a timestamp of at least ms,
// or [End] if the view has none.
func (l *Log) OffsetAt(ctx context.Context, ms, from int64) (int64, error) {
	found := End
	if err := l.reportGaps(from, End); err != nil {
		return End, err
	}
	r := l.newReading(ctx, max(from, l.floor), l.ceiling, eachRecord(func(c *Cursor) error {
		if c.Record().Timestamp < ms {
			return nil
		}
		found = c.Record().Offset
		return ErrStop
	}))
	r.dataOnly, r.since = false, &ms
	if err := r.run(); !errors.Is(err, ErrStop) {
		return End, err
	}
	return found, nil
}

func (l *Log) path(base int64) string {
	if l.file != "" {
		return l.file
	}
	return l.p.File(base, ".log")
}

// reportGaps reports what loading found at the two ends of the log, if it bears on the offsets from
// from to before to. A reading finds the gaps between segments itself.
func (l *Log) reportGaps(from, to int64) error {
	for _, gap := range l.p.Gaps {
		if gap.Kind == facts.GapBetween || to <= gap.Offsets.First || from > gap.Offsets.Last && gap.Kind == facts.GapAtStart {
			continue
		}
		if f, matters := GapFinding(l.p, gap, l.compaction()); matters {
			if err := l.onTrouble(trouble{Finding: f}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Log) compaction() Compaction { return Compaction{Configured: l.options.Compacted} }
