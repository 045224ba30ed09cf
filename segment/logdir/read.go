package logdir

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

// The views of a partition.
const (
	// Disk is every record in the segments, with transaction markers and other control records.
	Disk View = iota
	// Uncommitted is what a read_uncommitted consumer gets: the data records from the log start
	// offset to the high watermark.
	Uncommitted
	// Committed is what a read_committed consumer gets: aborted transactions are left out, and so
	// is everything from the start of the oldest open one. The markers in the log decide; the
	// transaction indexes are not read.
	Committed
)

// End is an offset behind every record.
const End int64 = math.MaxInt64

// ErrIncomplete means that a read stopped at something that it could not read.
// [ReadOptions.OnFinding] has been told what.
var ErrIncomplete = errors.New("read incomplete")

// ReadOptions say how a [Log] is read. The zero value reads all that is on disk, and stops at damage.
type ReadOptions struct {
	View View
	// AtLogEnd takes the log end as the high watermark. That is done in any case where no
	// checkpoint can give one.
	AtLogEnd bool
	// SkipDamaged resumes after damage at the next batch whose CRC holds. It also passes over
	// files that cannot be opened, and batches that inflate beyond the limit.
	SkipDamaged bool
	// OnFinding, if set, is told of damage and of whatever else is left out, on the caller's
	// goroutine. The unfinished tail of a running broker's active segment is of severity info.
	OnFinding func(facts.Finding)
	Segment   segment.Options
}

// Log reads one partition across its segments. It holds no open file between calls, and checks the
// CRC of every batch before it yields its records.
type Log struct {
	options ReadOptions
	p       *facts.Partition
	file    string // the only file, if the log is no partition
	// Nothing outside floor and ceiling is yielded. They may be wider than bounds, so that damage
	// which hides the log end is met and reported.
	floor, ceiling int64
	// replicated is the ceiling before an open transaction lowered it.
	replicated int64
	bounds     Bounds
}

// Bounds are the offsets of a [Log].
type Bounds struct {
	// Start is the first offset of the view, and End the one after its last.
	Start, End int64
	// HighWatermark is above End if an open transaction cuts the view short.
	HighWatermark int64
	// LogEnd follows the last whole batch on disk.
	LogEnd int64
}

// OpenLog returns the log of a partition that [Load] has read. If only some segments were asked
// for, it yields only their records.
func OpenLog(ctx context.Context, p *facts.Partition, options ReadOptions) (*Log, error) {
	return (&Log{options: options, p: p}).open(ctx)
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
	p := &facts.Partition{Number: -1, Segments: []facts.Segment{{BaseOffset: file.BaseOffset(), Bytes: file.Size(), Scan: &scan}}}
	return (&Log{options: options, p: p, file: path}).open(ctx)
}

func (l *Log) open(ctx context.Context) (*Log, error) {
	p, checkpoint := l.p, l.p.HighWatermark
	atEnd := l.options.AtLogEnd || p.IsMetadataLog() || checkpoint.State == facts.Missing || checkpoint.State == facts.Unreadable
	o := retention.OffsetsOf(p, retention.Policy{AtLogEnd: atEnd})
	l.bounds = Bounds{Start: o.LogStart, End: o.HighWatermark, HighWatermark: o.HighWatermark, LogEnd: o.LogEnd}
	l.floor, l.ceiling = o.LogStart, End
	switch {
	case len(p.Segments) == 0:
		return l, nil
	case l.options.View == Disk:
		l.floor, l.bounds.Start, l.bounds.End = math.MinInt64, p.Segments[0].BaseOffset, o.LogEnd
		return l, nil
	case !atEnd:
		l.ceiling = max(o.LogStart, checkpoint.Offset)
	}
	if l.options.View == Committed {
		l.replicated = l.ceiling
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
	return l.read(ctx, from, to, inOrder(fn))
}

// Walk is [Log.Read] on all cores. It calls work on stretches of the log at once, and passes the
// results to merge in order, on the caller's goroutine. An error of merge ends it, and is returned.
//
// Work moves the cursor at least once, and returns when the cursor stops or when its result is
// large enough; a further call then continues behind the last record that it took. A result may be
// dropped, so work must have no other effect, and the result must hold no bytes of the cursor.
func Walk[T any](ctx context.Context, l *Log, from, to int64, work func(*Cursor) T, merge func(T) error) error {
	return l.read(ctx, from, to, parallel[T]{work, merge})
}

func (l *Log) read(ctx context.Context, from, to int64, sink consumer) error {
	from, to = max(from, l.floor), min(to, l.ceiling)
	if l.options.View == Committed {
		return l.readCommitted(ctx, from, to, sink)
	}
	return l.newReading(ctx, from, to, sink).run()
}

// OffsetAt returns the first offset at or after from whose record has a timestamp of at least ms,
// or [End] if the view has none. As in Kafka's ListOffsets, markers and aborted records count.
// No segment is passed over on the word of a time index that its log does not confirm.
func (l *Log) OffsetAt(ctx context.Context, ms, from int64) (int64, error) {
	found := End
	r := l.newReading(ctx, max(from, l.floor), l.ceiling, inOrder(func(c *Cursor) error {
		if c.Record().Timestamp < ms {
			return nil
		}
		found = c.Record().Offset
		return errFinished
	}))
	r.dataOnly, r.since = false, &ms
	if err := r.run(); !errors.Is(err, errFinished) {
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

func (l *Log) report(f facts.Finding) {
	if l.options.OnFinding != nil {
		l.options.OnFinding(f.In(l.p))
	}
}
