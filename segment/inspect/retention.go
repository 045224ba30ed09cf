package inspect

import (
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// RetentionReport says what the broker would delete, what stays, why, and until when.
type RetentionReport struct {
	Basis
	Totals
	// Baseline is the answer without the what-if. It is nil if there is none.
	Baseline *Baseline `json:"baseline,omitempty"`
	// WhatIf is nil unless settings or a change were given.
	WhatIf *Outcome `json:"whatIf,omitempty"`
	// Unread is ordered by the records lost.
	Unread []Unread `json:"unread"`
	// Coverage says which groups could be seen. Others may lose records too.
	Coverage   OffsetsCoverage      `json:"coverage"`
	Disks      []Disk               `json:"disks"`
	Partitions []PartitionRetention `json:"partitions,omitzero"`
}

// Totals are lengths of .log files, by what retention does to them.
type Totals struct {
	// ReclaimableBytes is what the broker would delete.
	ReclaimableBytes int64 `json:"reclaimableBytes"`
	// BlockedBytes has expired, and stays behind an older segment.
	BlockedBytes int64 `json:"blockedBytes"`
	// UnknownBytes has no verdict, for want of evidence.
	UnknownBytes int64 `json:"unknownBytes"`
}

// Baseline is what the broker would delete without a what-if: under the settings that were read
// and, if only the time was changed, when the snapshot was taken.
type Baseline struct {
	ReclaimableBytes int64 `json:"reclaimableBytes"`
}

// Retention gives every segment a verdict and a reason. If the options have settings or a time,
// the report also has the baseline without them.
func Retention(snap *facts.Snapshot, options Options) (*RetentionReport, error) {
	m, err := options.model(snap, facts.DetailVerdict)
	if err != nil {
		return nil, err
	}
	if !m.Overrides.Empty() {
		return new(Outcome).report(whatif.Cut(m, nil), m.Baseline()), nil
	}
	var baseline []*model.Replica
	if !options.Now.IsZero() {
		baseline = m.At(snap.TakenAt).Replicas()
	}
	return retentionOf(m, m.Replicas(), baseline, nil, nil), nil
}

// retentionOf reports on the replicas, beside the same ones without the what-if, if there is one.
// The outcome is nil unless that is a change.
func retentionOf(m *model.Model, replicas, baseline []*model.Replica, o *Outcome, findings []facts.Finding) *RetentionReport {
	report := &RetentionReport{WhatIf: o, Disks: convertAll(m.Disks(), diskOf)}
	report.Partitions = model.Map(replicas, func(r *model.Replica) PartitionRetention { return partitionRetentionOf(r, m) })
	if baseline != nil {
		report.Baseline = &Baseline{}
		for i, bytes := range model.Map(baseline, reclaimableBytesOf) {
			report.Partitions[i].Baseline = &Baseline{bytes}
			report.Baseline.ReclaimableBytes += bytes
		}
	}
	var moves []groups.Move
	for i, unchanged := range m.Replicas() {
		p := &report.Partitions[i]
		moves = append(moves, groups.Move{Replica: unchanged, From: unchanged.Offsets.LogStart, To: p.LogStartOffsetAfter})
		report.ReclaimableBytes += p.ReclaimableBytes
		report.BlockedBytes += p.BlockedBytes
		report.UnknownBytes += p.UnknownBytes
		findings, p.findings = append(findings, p.findings...), nil
	}
	view := groups.NewView(m)
	losses, coverage := view.Losses(moves), view.Coverage(nil)
	report.Unread, report.Coverage = convertAll(losses, unreadOf), OffsetsCoverage(coverage)
	anyway := losses
	if o != nil && len(losses) > 0 {
		anyway = view.Losses(model.Map(baseline, func(r *model.Replica) groups.Move {
			return groups.Move{Replica: r, From: r.Offsets.LogStart, To: r.Plan().LogStart}
		}))
		o.UnreadAnyway = convertAll(anyway, unreadOf)
	}
	unread := convertAll(losses, func(l groups.Loss) facts.Finding { return l.Finding(coverage, l.Within(anyway)) })
	report.Basis = basisOf(m, replicas, slices.Concat(findings, audit.Snapshot(m), unread, view.Damage()))
	return report
}

// Unread is the records of a topic that a group loses before it has read them. Consumers never
// hold retention back.
type Unread struct {
	Group string `json:"group"`
	Topic string `json:"topic"`
	// Records counts offsets, so it includes transaction markers and the gaps of compaction.
	Records int64 `json:"records"`
	// Doubtful is set if the group may be further on than the commit that was read.
	Doubtful bool `json:"doubtful,omitempty"`
}

func unreadOf(l groups.Loss) Unread { return Unread(l) }
