package inspect

import (
	"context"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// MetadataReplicas is the copies of one cluster's KRaft metadata log side by side.
type MetadataReplicas struct {
	ClusterID string `json:"clusterId,omitempty"`
	// Verdict is as for a partition.
	Verdict  string         `json:"verdict"`
	Replicas []MetadataCopy `json:"replicas"`
}

// MetadataCopy is one node's copy of the metadata log.
type MetadataCopy struct {
	NodeID     *int32 `json:"nodeId"`
	Path       string `json:"path"`
	Controller bool   `json:"controller"`
	// LogStartOffset and LogEndOffset bound the batches before any damage.
	LogStartOffset int64 `json:"logStartOffset"`
	LogEndOffset   int64 `json:"logEndOffset"`
	LastEpoch      int32 `json:"lastEpoch"`
	// Reference is set on the copy with which the others are compared: the longest unbroken one on a
	// broker, if there is one. FirstDifference is the first offset at which this copy differs from it.
	Reference       bool   `json:"reference"`
	FirstDifference *int64 `json:"firstDifference,omitempty"`
	// Broken says why the copy is not one unbroken history.
	Broken string `json:"broken,omitempty"`
}

// addMetadata compares the copies of the metadata log.
func (r *ReplicasReport) addMetadata(ctx context.Context, m *model.Model, read ReadOptions) error {
	logs, err := replica.CompareMetadata(ctx, m, read.SegmentOptions())
	r.MetadataLogs = []MetadataReplicas{}
	for _, l := range logs {
		r.Findings = facts.SortFindings(append(r.Findings, l.Findings()...))
		copies := convertAll(l.Copies, func(c *replica.MetadataCopy) MetadataCopy {
			return MetadataCopy{
				NodeID: c.Broker.ID, Path: c.Path, Controller: c.Controller, LogStartOffset: c.Start, LogEndOffset: c.End,
				LastEpoch: c.LastEpoch, Reference: c == l.Longest, FirstDifference: c.FirstDifference, Broken: c.Broken,
			}
		})
		r.MetadataLogs = append(r.MetadataLogs, MetadataReplicas{l.ClusterID, string(l.Verdict), copies})
	}
	return err
}
