package dump

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kseg/kseg/internal/analysis/compaction"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Erasure says what deleting records would do for a partition's copies. Package inspect explains the fields.
type Erasure struct {
	HideBefore   int64
	DeleteBefore *int64
	OffsetsLost  int64
	Obstacle     string
	Due, Tiered  bool
}

// Cleanup says what retention and the cleaner do to the copies in one replica.
type Cleanup struct {
	*model.Replica
	plan retention.Result
	// cleaner is nil unless the topic is compacted.
	cleaner *compaction.Status
}

// CleanupOf reads the tail of a compacted log to find that out. It fails only if ctx ends.
func CleanupOf(ctx context.Context, r *model.Replica, options segment.Options) (*Cleanup, error) {
	k := &Cleanup{Replica: r, plan: r.Plan()}
	if !r.Managed() || !r.Policy.Compact {
		return k, nil
	}
	settings := compaction.SettingsOf(r.Settings, r.Policy)
	evidence, err := compaction.ReadEvidence(ctx, r.Partition, settings, k.Now, options)
	if err != nil {
		evidence = nil // the search has reported what cannot be read
	}
	k.cleaner = new(compaction.Assess(r.Partition, settings, evidence, compaction.Clock{Now: k.Now, AtWork: k.Now}))
	return k, context.Cause(ctx)
}

// segmentOf returns the index of the segment that holds a copy, if one does.
func (k *Cleanup) segmentOf(c *Copy) (int, bool) {
	if c.State == Leftover || c.State == InSnapshot {
		return 0, false
	}
	base, _ := segment.ParseName(c.Path)
	return slices.BinarySearchFunc(k.Segments, base, func(s facts.Segment, base int64) int { return cmp.Compare(s.BaseOffset, base) })
}

// Of returns retention's decision on the segment that holds a copy, or nil if it is in another file,
// and what the cleaner waits for, if the topic is compacted.
func (k *Cleanup) Of(c *Copy) (decision *retention.Decision, cleaner string) {
	i, found := k.segmentOf(c)
	if !found {
		return nil, ""
	} else if k.cleaner != nil {
		cleaner = k.cleanerWaitsFor(c)
	}
	return &k.plan.Segments[i], cleaner
}

func (k *Cleanup) cleanerWaitsFor(c *Copy) string {
	mapped := c.Offset // the offset that a pass must reach
	switch {
	case c.State == Undecided:
		return string(compaction.OpenTransaction)
	case c.State == Aborted, !c.Keyed:
	case c.SupersededBy > 0:
		mapped = c.SupersededBy
	case !c.Tombstone:
		return "latest-value"
	case c.Offset < k.cleaner.FirstUncleanable && (c.DeleteHorizon == 0 || c.DeleteHorizon > k.Now):
		return "tombstone"
	}
	switch stop := k.cleaner.Stop; {
	case stop == compaction.CleanerOff, stop == compaction.Undecided, stop == compaction.NotManaged, stop == compaction.CorruptBatch:
		return string(stop)
	case mapped >= k.cleaner.FirstUncleanable:
		return string(k.cleaner.Limit)
	case !k.cleaner.Eligible && k.cleaner.DirtyBytes == 0:
		return string(compaction.NothingDirty)
	case !k.cleaner.Eligible:
		return string(compaction.DirtyRatio)
	}
	return "next-pass"
}

// Erasure works out the log start offset that takes the copies' segments away, and tries it.
func (k *Cleanup) Erasure(copies []Copy) *Erasure {
	last, e := -1, &Erasure{Tiered: k.Policy.Tiering != nil}
	for c := range copies {
		if i, ok := k.segmentOf(&copies[c]); ok {
			last, e.HideBefore = max(last, i), max(e.HideBefore, copies[c].Offset+1)
		}
	}
	if last < 0 {
		return nil
	}
	e.Due = last < k.plan.Deleted
	if last+1 < len(k.Segments) {
		e.DeleteBefore = new(k.Segments[last+1].BaseOffset)
		e.OffsetsLost = max(0, *e.DeleteBefore-k.Offsets.LogStart)
	}
	e.Obstacle = k.obstacle(last, e.DeleteBefore)
	return e
}

func (k *Cleanup) obstacle(last int, before *int64) string {
	if !k.Managed() {
		return string(retention.NotManaged)
	}
	after, err := retention.DeleteRecords(k.Partition, k.Policy, *cmp.Or(before, new(int64(-1))))
	switch {
	case errors.Is(err, retention.ErrInternalTopic):
		return "internal-topic"
	case errors.Is(err, retention.ErrPolicyViolation):
		return string(retention.CompactOnly)
	case before == nil:
		return string(compaction.ActiveSegment)
	case err != nil:
		return string(retention.HighWatermark)
	}
	if d := retention.Plan(after, k.Policy, k.Now).Segments[last]; d.Verdict != retention.Delete {
		return string(d.Reason)
	}
	return ""
}
