package compaction

import (
	"context"
	"errors"
	"math"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Evidence is what the log shows beyond the facts.
type Evidence struct {
	// Open are the transactions that have no marker, oldest first.
	Open []facts.Transaction
	// Complete is false if damage hides a part of the log that may hold their markers.
	Complete bool
	// Damage is the first that the replay met, unless the facts already show some.
	Damage *facts.Finding
	// Unreplicated is where the oldest transaction begins whose marker is not below the high
	// watermark, or math.MaxInt64.
	Unreplicated int64
	// Coordinators has the view of each open transaction's coordinator, by producer id.
	Coordinators map[int64]CoordinatorView
	// FirstTimestamps has the timestamp of the first batch of each dirty segment, by base offset,
	// if max.compaction.lag.ms is set.
	FirstTimestamps map[int64]int64

	producers map[int64]producer
}

// producer is what the cleaner asks about a producer id.
type producer struct {
	// lastOffset is that of its last data batch, or negative if none is on record.
	lastOffset, timestamp int64
	epoch                 int16
}

// ReadEvidence rebuilds the state of p's producers as a starting broker does: from the newest
// usable snapshot and the batches after it.
func ReadEvidence(ctx context.Context, p *facts.Partition, s Settings, now int64, options segment.Options) (*Evidence, error) {
	v := newView(p, s)
	r := replay{Evidence: &Evidence{Complete: !p.Incomplete, Unreplicated: math.MaxInt64, producers: map[int64]producer{}}, view: v}
	if len(p.Segments) == 0 {
		return r.Evidence, nil
	}
	from, err := r.loadSnapshot(now)
	if err == nil && s.Policy.Version.AtLeast(0, 11) && (from < v.offsets.LogEnd || !v.offsets.EndKnown) {
		err = r.replayFrom(ctx, from, options)
	}
	if err != nil {
		return nil, err
	}
	r.Open = r.tracker.Open()
	r.expire(now)
	if err := r.readFirstTimestamps(ctx, options); err != nil {
		return nil, err
	}
	return r.Evidence, nil
}

type replay struct {
	*Evidence
	view
	tracker *partition.Transactions
	markers record.Reader
}

// loadSnapshot starts from the newest snapshot within the log, and returns its offset.
func (r *replay) loadSnapshot(now int64) (int64, error) {
	snapshot, err := partition.ReplayFrom(r.Partition, r.offsets.LogStart, r.offsets.LogEnd)
	if snapshot.Offset == r.offsets.LogStart {
		snapshot.Snapshot = statefile.Snapshot{} // a broker forgets all that lies below the log start
	}
	for p := range snapshot.All() {
		if state := (producer{p.LastOffset, p.Timestamp, p.Epoch}); p.TxnFirstOffset >= 0 || !r.expired(state, now) {
			r.producers[p.ID] = state
		}
	}
	r.tracker = partition.NewTransactions(snapshot.Open())
	return snapshot.Offset, err
}

func (r *replay) replayFrom(ctx context.Context, from int64, options segment.Options) error {
	known := partition.Damage(r.Partition, partition.Compaction{Configured: r.settings.Policy.Compact})
	read := r.pastDamage(options, func(f facts.Finding) {
		if r.Complete = false; r.Damage == nil && len(known) == 0 {
			r.Damage = &f
		}
	})
	return partition.ReadBatches(ctx, r.Partition, from, partition.End, read, func(c *partition.Cursor) error {
		if batch := c.Batch(); batch.ProducerID() >= 0 && r.apply(batch) != nil {
			r.Complete = false
		}
		return nil
	})
}

func (r *replay) apply(batch record.Batch) error {
	event, err := partition.ReadTxnEvent(batch, &r.markers)
	if err != nil || batch.Control() && event.Kind == partition.NoTxn {
		return err
	}
	p, known := r.producers[batch.ProducerID()]
	if !known || p.epoch != batch.ProducerEpoch() {
		p.lastOffset = -1
	}
	if !batch.Control() {
		p.lastOffset = batch.LastOffset()
	}
	p.epoch, p.timestamp = batch.ProducerEpoch(), batch.MaxTimestamp()
	r.producers[batch.ProducerID()] = p
	if span, ended := r.tracker.Apply(event); ended && span.LastOffset >= r.offsets.HighWatermark {
		r.Unreplicated = min(r.Unreplicated, span.FirstOffset)
	}
	return nil
}

func (r *replay) expired(p producer, now int64) bool {
	return p.timestamp <= now-r.settings.ProducerExpiryMs
}

// expire forgets the producers that are idle and have no open transaction.
func (r *replay) expire(now int64) {
	open := make(map[int64]bool, len(r.Open))
	for _, t := range r.Open {
		open[t.ProducerID] = true
	}
	for id, p := range r.producers {
		if !open[id] && r.expired(p, now) {
			delete(r.producers, id)
		}
	}
}

func (r *replay) readFirstTimestamps(ctx context.Context, options segment.Options) error {
	if r.settings.MaxLagMs == math.MaxInt64 {
		return nil
	}
	r.FirstTimestamps, options.Access = map[int64]int64{}, segment.Pread
	for i := r.holding(r.firstDirty()); i < r.active(); i++ {
		err := partition.ViewSegment(ctx, r.Partition, r.Segments[i].BaseOffset, options, func(c *segment.Cursor) error {
			if c.Next() {
				r.FirstTimestamps[r.Segments[i].BaseOffset] = c.Batch().MaxTimestamp()
			}
			return nil
		})
		if _, damaged := errors.AsType[*segment.CorruptionError](err); err != nil && !damaged {
			return err
		}
	}
	return nil
}

// pastDamage returns the options of a read that notes damage and goes on, but fails on a file that
// cannot be read.
func (v view) pastDamage(options segment.Options, note func(facts.Finding)) partition.ReadOptions {
	onDamage := func(f facts.Finding, cause error) error {
		if _, damaged := errors.AsType[*segment.CorruptionError](cause); !damaged {
			return cause
		}
		note(f)
		return nil
	}
	return partition.ReadOptions{Segment: options, Compacted: v.settings.Policy.Compact, OnDamage: onDamage}
}
