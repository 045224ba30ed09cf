package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kseg/kseg/internal/analysis/compaction"
	"github.com/kseg/kseg/internal/analysis/dump"
	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// fate says what retention and the cleaner do to the copies in one replica.
type fate struct {
	*model.Replica
	now  int64
	plan retention.Result
	// cleaner is nil unless the topic is compacted.
	cleaner *compaction.Status
}

func (s *search) fateIn(ctx context.Context, r *model.Replica) (*fate, error) {
	f := &fate{Replica: r, now: s.model.Now, plan: r.Plan()}
	if !r.Managed() || !r.Policy.Compact {
		return f, nil
	}
	settings := compaction.SettingsOf(r.Settings, r.Policy)
	evidence, err := compaction.ReadEvidence(ctx, r.Partition, settings, f.now, s.segment)
	if err != nil {
		evidence = nil // the search has reported what cannot be read
	}
	f.cleaner = new(compaction.Assess(r.Partition, settings, evidence, compaction.Clock{Now: f.now, AtWork: f.now}))
	return f, context.Cause(ctx)
}

// segmentOf returns the index of the segment that holds a copy, if one does.
func (f *fate) segmentOf(c *dump.Copy) (int, bool) {
	if c.State == dump.Leftover || c.State == dump.InSnapshot {
		return 0, false
	}
	base, _ := segment.ParseName(c.Path)
	return slices.BinarySearchFunc(f.Segments, base, func(s facts.Segment, base int64) int { return cmp.Compare(s.BaseOffset, base) })
}

func (f *fate) of(c *dump.Copy) RecordCopy {
	row := copyOf(c)
	if i, ok := f.segmentOf(c); ok {
		d := &f.plan.Segments[i]
		row.Verdict, row.Reason, row.DeletableAt = &d.Verdict, d.Reason, d.DeletableAt
		if f.cleaner != nil {
			row.Compaction = f.cleanerWaitsFor(c)
		}
	}
	return row
}

func (f *fate) cleanerWaitsFor(c *dump.Copy) string {
	mapped := c.Offset // the offset that a pass must reach
	switch {
	case c.State == dump.Undecided:
		return string(compaction.OpenTransaction)
	case c.State == dump.Aborted, !c.Keyed:
	case c.SupersededBy > 0:
		mapped = c.SupersededBy
	case !c.Tombstone:
		return "latest-value"
	case c.Offset < f.cleaner.FirstUncleanable && (c.DeleteHorizon == 0 || c.DeleteHorizon > f.now):
		return "tombstone"
	}
	switch stop := f.cleaner.Stop; {
	case stop == compaction.CleanerOff, stop == compaction.Undecided, stop == compaction.NotManaged, stop == compaction.CorruptBatch:
		return string(stop)
	case mapped >= f.cleaner.FirstUncleanable:
		return string(f.cleaner.Limit)
	case !f.cleaner.Eligible && f.cleaner.DirtyBytes == 0:
		return string(compaction.NothingDirty)
	case !f.cleaner.Eligible:
		return string(compaction.DirtyRatio)
	}
	return "next-pass"
}

// erasure works out the log start offset that takes the copies' segments away, and tries it.
func (f *fate) erasure(copies []dump.Copy) *Erasure {
	last, e := -1, &Erasure{Tiered: f.Policy.Tiering != nil}
	for c := range copies {
		if i, ok := f.segmentOf(&copies[c]); ok {
			last, e.HideBefore = max(last, i), max(e.HideBefore, copies[c].Offset+1)
		}
	}
	if last < 0 {
		return nil
	}
	e.Due = last < f.plan.Deleted
	if last+1 < len(f.Segments) {
		e.DeleteBefore = new(f.Segments[last+1].BaseOffset)
		e.OffsetsLost = max(0, *e.DeleteBefore-f.Offsets.LogStart)
	}
	e.Obstacle = f.obstacle(last, e.DeleteBefore)
	return e
}

func (f *fate) obstacle(last int, before *int64) string {
	if !f.Managed() {
		return string(retention.NotManaged)
	}
	after, err := retention.DeleteRecords(f.Partition, f.Policy, *cmp.Or(before, new(int64(-1))))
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
	if d := retention.Plan(after, f.Policy, f.now).Segments[last]; d.Verdict != retention.Delete {
		return string(d.Reason)
	}
	return ""
}

// erasingCommand joins the cuts of all replicas. Theirs may differ, since each rolls on its own.
func (s *search) erasingCommand() string {
	var cuts []kafkacmd.Cut
	known := map[string]int{}
	for _, p := range s.report.Partitions {
		if p.Erasure == nil || p.Obstacle != "" || p.Due || p.Partition < 0 {
			continue
		}
		if i, ok := known[p.Name()]; ok {
			cuts[i].Offset = max(cuts[i].Offset, *p.DeleteBefore)
			continue
		}
		known[p.Name()] = len(cuts)
		cuts = append(cuts, kafkacmd.Cut{Topic: p.Topic, Partition: int32(p.Partition), Offset: *p.DeleteBefore})
	}
	if len(cuts) == 0 {
		return ""
	}
	tools := s.holders[0].Tools
	if !tools.HasDeleteRecords() {
		s.findings = append(s.findings, whatif.NoDeleteRecords(cuts[0].Topic))
	}
	return tools.DeleteRecords(cuts...)
}
