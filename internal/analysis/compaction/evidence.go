package compaction

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/infile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/txn"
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
// usable snapshot and the batch headers after it.
func ReadEvidence(ctx context.Context, p *facts.Partition, s Settings, now int64, options segment.Options) (*Evidence, error) {
	v := newView(p, s)
	r := replay{Evidence: &Evidence{Complete: !p.Incomplete, Unreplicated: math.MaxInt64, producers: map[int64]producer{}}, view: v}
	if len(p.Segments) == 0 {
		return r.Evidence, nil
	}
	from, err := r.loadSnapshot(now)
	for i := v.holding(from); err == nil && i < len(p.Segments) && s.Policy.Version.AtLeast(0, 11); i++ {
		if from < v.offsets.LogEnd || !v.offsets.EndKnown {
			err = r.segment(ctx, i, from, options)
		}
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
	tracker *txn.Tracker
	markers record.Reader
}

// loadSnapshot starts from the newest snapshot within the log, and returns its offset. A broker
// writes one at each roll, and one when it stops.
func (r *replay) loadSnapshot(now int64) (int64, error) {
	var offsets []int64
	for i := range r.Segments {
		offsets = append(offsets, r.Segments[i].BaseOffset)
	}
	if r.Producers != nil {
		offsets = append(offsets, r.Producers.Offset)
	}
	offsets = append(offsets, r.offsets.LogEnd)
	slices.Sort(offsets)
	for _, offset := range slices.Backward(offsets) {
		if offset <= r.offsets.LogStart || offset > r.offsets.LogEnd {
			continue
		}
		snapshot, ok, err := r.snapshot(offset)
		if err != nil {
			return 0, err
		} else if !ok {
			continue
		}
		for p := range snapshot.All() {
			if state := (producer{p.LastOffset, p.Timestamp, p.Epoch}); p.TxnFirstOffset >= 0 || !r.expired(state, now) {
				r.producers[p.ID] = state
			}
		}
		r.tracker = txn.NewTracker(snapshot.Open())
		return offset, nil
	}
	r.tracker = new(txn.Tracker)
	return r.offsets.LogStart, nil
}

func (r *replay) segment(ctx context.Context, i int, from int64, options segment.Options) error {
	err := r.read(ctx, i, options, func(c *segment.Cursor) error {
		if from > r.Segments[i].BaseOffset && !c.SeekOffset(from) {
			return nil
		}
		for c.Next() {
			if batch := c.Batch(); batch.ProducerID() >= 0 {
				if err := r.apply(batch); err != nil {
					return c.Locate(err)
				}
			}
		}
		return nil
	})
	if damage, ok := errors.AsType[*segment.CorruptionError](err); ok {
		r.Complete = r.Complete && r.endsLog(i, damage)
		return nil
	}
	return err
}

func (r *replay) apply(batch record.Batch) error {
	event, err := txn.Read(batch, &r.markers)
	if err != nil || batch.Control() && event.Kind == txn.None {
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
		err := r.read(ctx, i, options, func(c *segment.Cursor) error {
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

// snapshot reads the producer snapshot at offset. A broker passes over one that is missing or corrupt.
func (v view) snapshot(offset int64) (snapshot statefile.Snapshot, ok bool, err error) {
	data, err := infile.Read(v.File(offset, ".snapshot"), limits.ProducerSnapshotBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return snapshot, false, err
	}
	snapshot, err = statefile.ParseSnapshot(data)
	return snapshot, err == nil, nil
}

// read lends fn a cursor on one segment.
func (v view) read(ctx context.Context, i int, options segment.Options, fn func(*segment.Cursor) error) error {
	file, err := segment.Open(v.File(v.Segments[i].BaseOffset, ".log"), options)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.View(ctx, fn)
}

// endsLog reports whether what stopped a cursor in segment i hides nothing that a broker would
// serve: the zeros of preallocation, or a write that was under way.
func (v view) endsLog(i int, damage *segment.CorruptionError) bool {
	return damage.Tail == facts.TailZeros || damage.Tail == facts.TailTorn && i == v.active()
}
