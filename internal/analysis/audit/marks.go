package audit

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// marked says what becomes of a topic under /admin/delete_topics, or what its deletion waits for.
func (c *zooKeeperCluster) marked(mark facts.Mark) facts.Finding {
	b := c.brokers[0]
	f := finding.New(finding.TopicMarkedForDeletion, "", "the topic was marked for deletion at "+text.Time(mark.Time))
	f.Topic = mark.Topic
	var stopped []*model.Replica
	for _, r := range c.replicas[mark.Topic] {
		if r.NotAssigned != "" {
			continue
		}
		if b, f.Bytes = r.Broker, f.Bytes+r.Bytes(); !model.Locked(b) {
			stopped = append(stopped, r)
		}
	}
	unmark := c.model.Tools(b).DeleteNode("/admin/delete_topics/" + mark.Topic)
	layout := c.model.Listing(b).Find(mark.Topic)
	if layout == nil {
		f.Severity = facts.Info
		f.Message += ", but it does not exist. A new topic of that name may be deleted at once"
		return finding.Advise(f, "This removes the mark:", unmark)
	}
	if !c.model.DeletesTopics(b) {
		return c.deletionOff(f, b, unmark)
	}
	away, moving := c.awaited(layout.Partitions)
	notRunning := model.NameBrokers(away) + ", which ZooKeeper does not show as running"
	advice := "Look in the controller's log for why it does not go on."
	switch {
	case moving > 0:
		f.Message += fmt.Sprintf(". Its deletion waits for the reassignment of %s to end",
			text.Count(moving, "partition"))
		advice = "Bring up every broker that the reassignment names, so that it can end."
		if len(away) > 0 {
			f.Message += ", and for " + notRunning
		}
	case len(away) > 0:
		f.Message += ". Its deletion waits for the replicas on " + notRunning
		advice = "Start " + model.NameBrokers(away) + ". If one is lost for good, start an empty broker with its id."
	case len(stopped) > 0:
		f.Code, advice = finding.TopicDeletedAtStart, ""
		f.Message += fmt.Sprintf(". At its next start the broker deletes all of it: %s in %s here",
			text.Bytes(f.Bytes), text.Count(len(stopped), "partition"))
	case len(b.Dirs) == 0:
		f.Code, advice = finding.TopicDeletedAtStart, ""
		f.Message += ". The brokers delete all of it as soon as they run"
	default:
		f.Message += ", and its deletion has not ended"
	}
	if f.Code != finding.TopicDeletedAtStart {
		f.Message += ". After that all of it goes"
	}
	if c.model.Settings(b).Get("delete.topic.enable").Assumed {
		f.Message += ", assuming that delete.topic.enable is true"
	}
	f = finding.Advise(f, advice)
	return finding.AdviseMore(f,
		"To keep the topic, copy its directories elsewhere, since other replicas may be gone already. "+
			"Then stop all brokers, leave ZooKeeper running, and take the mark back before any broker starts:", unmark)
}

// deletionOff explains a mark that delete.topic.enable=false holds up.
func (c *zooKeeperCluster) deletionOff(f facts.Finding, b *facts.Broker, unmark string) facts.Finding {
	f.Message += ", but it stays, since delete.topic.enable is false"
	if c.model.Settings(b).Get("delete.topic.enable").Assumed {
		f.Message += " (assumed: that is the default of this release)"
	}
	advice := "To delete the topic, set delete.topic.enable=true on every broker and restart them."
	if c.model.Version(b).AtLeast(0, 10, 2) {
		f.Message += ". The next controller drops the mark, unless it has that setting on"
		advice += " If the mark is gone by then, delete the topic again."
	}
	return finding.Advise(f, advice+" To keep the topic, take the mark back:", unmark)
}

// awaited returns the brokers with a replica that are neither registered nor among those read, and
// the number of partitions that are being reassigned.
func (c *zooKeeperCluster) awaited(partitions []facts.Assignment) (away []int32, moving int) {
	present := map[int32]bool{}
	for _, r := range c.Brokers {
		present[r.ID] = !r.Fenced
	}
	for _, b := range c.brokers {
		if id := c.model.NodeID(b); id != nil {
			present[*id] = true
		} else if len(c.Brokers) == 1 {
			present[c.Brokers[0].ID] = true
		}
	}
	for _, a := range partitions {
		if len(a.Adding)+len(a.Removing) > 0 {
			moving++
		}
		for _, id := range a.Replicas {
			if !present[id] {
				away, present[id] = append(away, id), true
			}
		}
	}
	slices.Sort(away)
	return away, moving
}
