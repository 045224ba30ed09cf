package inspect

import (
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// SegmentsReport lists the segments of every partition.
type SegmentsReport struct {
	Basis
	Partitions []PartitionSegments `json:"partitions,omitzero"`
}

// PartitionSegments is the segments of one partition.
type PartitionSegments struct {
	Log
	// Segments are ordered by base offset. They are nil under [Options.Brief].
	Segments []Segment `json:"segments,omitzero"`

	replica *model.Replica
	detail  facts.Detail
}

// Expand returns p with its Segments, which [Options.Brief] leaves out.
func (p PartitionSegments) Expand() PartitionSegments {
	if r := p.replica; p.Segments == nil && r != nil {
		p.Segments = rowsOf(r, func(i int) Segment { return segmentOf(r, i, p.detail) })
	}
	return p
}

// Segments returns the base offset, size and timestamps of each segment. For a snapshot of
// [facts.DetailDeep], it adds what their batches show.
func Segments(snap *facts.Snapshot, options Options) (*SegmentsReport, error) {
	m, err := options.model(snap, facts.DetailVerdict)
	if err != nil {
		return nil, err
	}
	replicas := m.Replicas()
	findings := model.Map(replicas, func(r *model.Replica) []facts.Finding { return audit.Replica(r, r.Plan()) })
	return &SegmentsReport{
		Basis: basisOf(m, replicas, append(audit.Snapshot(m), slices.Concat(findings...)...)),
		Partitions: model.Map(replicas, func(r *model.Replica) PartitionSegments {
			p := PartitionSegments{Log: logOf(r), replica: r, detail: snap.Detail}
			if options.Brief {
				return p
			}
			return PartitionSegments{Log: p.Log, Segments: p.Expand().Segments}
		}),
	}, nil
}
