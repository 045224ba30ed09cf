package inspect

import (
	"fmt"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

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

// findUnread names the groups that lose records as the partitions' starts move from where the
// unchanged replicas have them.
func (r *RetentionReport) findUnread(m *model.Model) []facts.Finding {
	view := groups.NewView(m)
	coverage := view.Coverage(nil)
	r.Coverage, r.Unread = OffsetsCoverage(coverage), []Unread{}

	var moves []groups.Move
	for i, replica := range m.Replicas() {
		moves = append(moves, groups.Move{
			Broker: replica.Broker, Partition: replica.Partition, From: replica.Offsets.LogStart, To: r.Partitions[i].LogStartOffsetAfter,
		})
	}
	var findings []facts.Finding
	for _, u := range view.Losses(moves) {
		r.Unread = append(r.Unread, Unread(u))
		findings = append(findings, facts.Finding{
			Code: finding.UnreadLoss, Severity: facts.Warning, Topic: u.Topic,
			Message: fmt.Sprintf("group %q would lose %s that it has not read (%s)", u.Group, text.Count(u.Records, "record"), coverage),
			Remedy:  "Consumers never hold retention back: let the group catch up first, or raise the topic's limits.",
		})
	}
	return findings
}
