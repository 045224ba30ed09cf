package logdir

import (
	"context"
	"math"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// View chooses the records that a [Log] yields.
type View uint8

// The views of a partition.
const (
	// Disk is every record in the segments, with transaction markers and other control records.
	Disk = View(partition.Disk)
	// Uncommitted is what a read_uncommitted consumer gets: the data records from the log start
	// offset to the high watermark.
	Uncommitted = View(partition.Uncommitted)
	// Committed is what a read_committed consumer gets: aborted transactions are left out, and so
	// is everything from the start of the oldest open one. The markers in the log decide; the
	// transaction indexes are not read.
	Committed = View(partition.Committed)
)

// End is an offset behind every record.
const End int64 = math.MaxInt64

// ErrIncomplete means that a read stopped at something that it could not read.
// [ReadOptions.OnFinding] has been told what.
var ErrIncomplete = partition.ErrIncomplete

// ReadOptions say how a [Log] is read. The zero value reads all that is on disk, and stops at damage.
type ReadOptions struct {
	View View
	// AtLogEnd takes the log end as the high watermark. That is done in any case where no
	// checkpoint can give one.
	AtLogEnd bool
	// SkipDamaged resumes after damage at the next batch whose CRC holds. It also passes over
	// files that cannot be opened, and batches that inflate beyond the limit.
	SkipDamaged bool
	// OnFinding, if set, is told of damage, of missing offsets and of whatever else is left out, on
	// the caller's goroutine. The unfinished tail of a running broker's active segment is of
	// severity info.
	OnFinding func(facts.Finding)
	Segment   segment.Options
}

func (o ReadOptions) internal() partition.ReadOptions {
	return partition.ReadOptions{
		View: partition.View(o.View), AtLogEnd: o.AtLogEnd, SkipDamaged: o.SkipDamaged, OnFinding: o.OnFinding, Segment: o.Segment,
	}
}

// Log reads one partition across its segments. It holds no open file between calls, and checks the
// CRC of every batch before it yields its records.
type Log struct{ log *partition.Log }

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
	return logOf(partition.OpenLog(ctx, p, options.internal()))
}

// OpenFile returns a log of one file of batches, whatever its name: a .deleted, .swap or .cleaned
// segment, or a KRaft snapshot. All of it counts as replicated.
func OpenFile(ctx context.Context, path string, options ReadOptions) (*Log, error) {
	return logOf(partition.OpenFile(ctx, path, options.internal()))
}

func logOf(log *partition.Log, err error) (*Log, error) {
	if err != nil {
		return nil, err
	}
	return &Log{log}, nil
}

// Bounds returns the offsets that the log had when it was loaded.
func (l *Log) Bounds() Bounds { return Bounds(l.log.Bounds()) }

// Read calls fn with the cursor at each record whose offset is at least from and below to, in
// order. It finds from through the indexes. An error of fn ends it, and is returned. The record is
// only lent: [Log.Records] yields ones to keep.
func (l *Log) Read(ctx context.Context, from, to int64, fn func(*Cursor) error) error {
	lent := new(Cursor)
	return l.log.Batches(ctx, from, to, func(c *partition.Cursor) (err error) {
		for lent.cursor = c; err == nil && c.Next(); {
			err = fn(lent)
		}
		return err
	})
}

// Walk is [Log.Read] on all cores. It calls work on stretches of the log at once, and passes the
// results to merge in order, on the caller's goroutine. An error of merge ends it, and is returned.
//
// Work moves the cursor at least once, and returns when the cursor stops or when its result is
// large enough; a further call then continues behind the last record that it took. A result may be
// dropped, so work must have no other effect, and the result must hold no bytes of the cursor.
func Walk[T any](ctx context.Context, l *Log, from, to int64, work func(*Cursor) T, merge func(T) error) error {
	return partition.Walk(ctx, l.log, from, to, func(c *partition.Cursor) T { return work(&Cursor{c}) }, merge)
}

// OffsetAt returns the first offset at or after from whose record has a timestamp of at least ms,
// or [End] if the view has none. As in Kafka's ListOffsets, markers and aborted records count.
// No segment is passed over on the word of a time index that its log does not confirm.
func (l *Log) OffsetAt(ctx context.Context, ms, from int64) (int64, error) {
	return l.log.OffsetAt(ctx, ms, from)
}

// Cursor moves over the records of a [Log]. It, its batch and its record are valid only within the
// function that it is lent to, on that goroutine, and until it moves.
type Cursor struct{ cursor *partition.Cursor }

// Next moves to the following record, in this batch or a later one.
func (c *Cursor) Next() bool { return c.cursor.Next() }

// NextWithKey is Next for the records with one key, which is faster than testing each. An empty
// key does not match a null one.
func (c *Cursor) NextWithKey(key []byte) bool { return c.cursor.NextWithKey(key) }

// NextBatch moves to the following batch without decompressing it; Next then yields its records.
// The batch may be empty, and may reach beyond the offsets that were asked for.
func (c *Cursor) NextBatch() bool { return c.cursor.NextBatch() }

// SkipBatch passes over the remaining records of the current batch.
func (c *Cursor) SkipBatch() { c.cursor.SkipBatch() }

// Record returns the record that Next moved to.
func (c *Cursor) Record() *record.Record { return c.cursor.Record() }

// Batch returns the current batch.
func (c *Cursor) Batch() record.Batch { return c.cursor.Batch() }

// Path returns the file that holds the current batch.
func (c *Cursor) Path() string { return c.cursor.Path() }

// Position returns where the current batch starts in its file.
func (c *Cursor) Position() int64 { return c.cursor.Position() }
