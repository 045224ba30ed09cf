package logdir

import (
	"context"
	"slices"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/segment/facts"
)

// readDeletions adds the topics that were deleted before a metadata log's newest snapshot, which has
// no trace of them. Only strays need that evidence, so without one the older segments stay unread.
func (l *loader) readDeletions(ctx context.Context, brokers []facts.Broker) {
	hasStrays := map[string]bool{}
	for i := range brokers {
		for _, p := range brokers[i].Partitions() {
			hasStrays[brokers[i].ClusterID] = hasStrays[brokers[i].ClusterID] || p.State == facts.Stray
		}
	}
	for i := range brokers {
		b := &brokers[i]
		for _, p := range b.Internal(facts.MetadataTopic) {
			if hasStrays[b.ClusterID] && b.Metadata != nil && b.Metadata.Path == p.Path && len(p.Snapshots) > 0 {
				deleted := slices.Concat(b.Metadata.Deleted, l.deletedBefore(ctx, p, p.Snapshots[len(p.Snapshots)-1].EndOffset))
				b.Metadata.Deleted = slices.Compact(slices.Sorted(slices.Values(deleted)))
			}
		}
	}
}

// deletedBefore passes over what it cannot read: less evidence only keeps a stray.
func (l *loader) deletedBefore(ctx context.Context, p *facts.Partition, end int64) []string {
	log, err := OpenLog(ctx, p, ReadOptions{SkipDamaged: true, Segment: l.Segment})
	if err != nil {
		return nil
	}
	replay := kraft.NewScopedReplay(&kraft.Scope{})
	_ = log.Read(ctx, 0, end, func(c *Cursor) error {
		if !c.Batch().Control() {
			_ = replay.Apply(c.Record().Value)
		}
		return nil
	})
	return replay.Metadata().Deleted
}
