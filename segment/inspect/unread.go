package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/groups"
	"github.com/kseg/kseg/internal/judge"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const codeUnreadLoss facts.Code = "unread-loss"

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
func (r *RetentionReport) findUnread(j *judge.Judge) []facts.Finding {
	view := groups.NewView(j.Snapshot, j.Resolver)
	coverage := view.Coverage(nil)
	r.Coverage, r.Unread = OffsetsCoverage(coverage), []Unread{}

	type reader struct{ cluster, group, topic string }
	losses := map[reader]map[int32]groups.Loss{} // by partition, for the replica that loses most
	for i, replica := range j.Replicas() {
		after := r.Partitions[i].LogStartOffsetAfter
		if replica.State != facts.Live || after <= replica.Offsets.LogStart {
			continue
		}
		for _, loss := range view.Losses(replica.Broker, replica.Partition, replica.Offsets.LogStart, after) {
			who := reader{replica.Broker.ClusterID, loss.Group, replica.Topic}
			if losses[who] == nil {
				losses[who] = map[int32]groups.Loss{}
			}
			if loss.Records > losses[who][replica.Number].Records {
				losses[who][replica.Number] = loss
			}
		}
	}
	for who, partitions := range losses {
		unread := Unread{Group: who.group, Topic: who.topic}
		for _, loss := range partitions {
			unread.Records, unread.Doubtful = unread.Records+loss.Records, unread.Doubtful || loss.Doubtful
		}
		r.Unread = append(r.Unread, unread)
	}
	slices.SortFunc(r.Unread, compareUnread)

	var findings []facts.Finding
	for _, u := range r.Unread {
		findings = append(findings, facts.Finding{
			Code: codeUnreadLoss, Severity: facts.Warning, Topic: u.Topic,
			Message: fmt.Sprintf("group %q would lose %s that it has not read (%s)", u.Group, text.Count(u.Records, "record"), coverage),
			Remedy:  "Consumers never hold retention back: let the group catch up first, or raise the topic's limits.",
		})
	}
	return findings
}

func compareUnread(a, b Unread) int {
	return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic))
}
