package logdir

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// ErrNotOnePartition means that the path given to [Open] holds several partitions, or none.
var ErrNotOnePartition = errors.New("not one partition")

// Open returns the log of the partition directory at path, which may lie in an archive or in
// options.Segment.FS. The high watermark and the log start offset come from the log directory
// around it, if there is one. A Log needs no closing.
func Open(ctx context.Context, path string, options ReadOptions) (*Log, error) {
	snap, err := Load(ctx, []string{path}, Options{Segment: options.Segment})
	if err != nil {
		return nil, err
	} else if err := source.NeedRecords(source.OfSnapshot(snap)...); err != nil {
		return nil, err
	}
	var all []*facts.Partition
	for b := range snap.Brokers {
		for _, p := range snap.Brokers[b].Partitions() {
			all = append(all, p)
		}
	}
	if len(all) != 1 {
		return nil, fmt.Errorf("%s: %w, but %d; give a directory such as orders-0", path, ErrNotOnePartition, len(all))
	}
	report, omissions := options.OnFinding, new(partition.Omissions)
	if report == nil {
		report = omissions.Note
	}
	for _, f := range partition.Hiding(snap, options.View != Disk) {
		report(f)
	}
	if err := omissions.Err(); err != nil && !options.SkipDamaged {
		return nil, err
	}
	return OpenLog(ctx, all[0], options)
}

// Records yields the records whose offset is at least from and below to, in order. They are the
// caller's to keep. An error comes last, with a nil record. Damage, and a file that shrinks or
// fails, give one that wraps [ErrIncomplete] and the cause. Unless [ReadOptions] has OnFinding or
// SkipDamaged, so do offsets that are missing without a reason, after the records that are there.
//
// No file is mapped, whatever the options say. [Log.Read] is faster, and lends its records.
func (l *Log) Records(ctx context.Context, from, to int64) iter.Seq2[*record.Record, error] {
	return l.log.OwnedRecords(ctx, from, to)
}

// Batches is [Log.Records] for whole batches, whose CRC holds and which are not decompressed. The
// first and the last may reach beyond the offsets. A [record.Reader] yields their records.
func (l *Log) Batches(ctx context.Context, from, to int64) iter.Seq2[record.Batch, error] {
	return l.log.OwnedBatches(ctx, from, to)
}
