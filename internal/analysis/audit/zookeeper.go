package audit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// zooKeeperCluster is a cluster in ZooKeeper, with those of its brokers that were read.
type zooKeeperCluster struct {
	*facts.Metadata
	model   *model.Model
	brokers []*facts.Broker
	// replicas are the live directories of each topic.
	replicas map[string][]*model.Replica
}

func zooKeeperClusters(m *model.Model) (clusters []*zooKeeperCluster) {
	byTree := map[*facts.Metadata]*zooKeeperCluster{}
	for _, b := range m.Brokers() {
		tree := m.Tree(b)
		if tree == nil || tree.Chroot.Migrated {
			continue
		}
		if byTree[tree] == nil {
			byTree[tree] = &zooKeeperCluster{Metadata: tree, model: m, replicas: map[string][]*model.Replica{}}
			clusters = append(clusters, byTree[tree])
		}
		byTree[tree].brokers = append(byTree[tree].brokers, b)
	}
	if len(clusters) == 0 {
		return nil
	}
	for _, r := range m.Replicas() {
		if c := byTree[m.Tree(r.Broker)]; c != nil && r.State == facts.Live {
			c.replicas[r.Topic] = append(c.replicas[r.Topic], r)
		}
	}
	return clusters
}

func (c *zooKeeperCluster) selected(topic string) bool {
	patterns := c.model.Snapshot.Topics
	return len(patterns) == 0 || topic == "" || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, topic) // the patterns were checked on loading
		return matches
	})
}

// history returns the marks for deletion and the changes of retention that ZooKeeper shows.
func history(m *model.Model) (found []facts.Finding) {
	for _, c := range zooKeeperClusters(m) {
		found = slices.Concat(found, c.marks(), c.changes())
	}
	return found
}

// DeletedAtStart names the topics that a broker's next start deletes because ZooKeeper marks them.
func DeletedAtStart(m *model.Model) (found []facts.Finding) {
	for _, c := range zooKeeperClusters(m) {
		found = append(found, c.marks()...)
	}
	return slices.DeleteFunc(found, func(f facts.Finding) bool { return f.Code != finding.TopicDeletedAtStart })
}

func (c *zooKeeperCluster) marks() (found []facts.Finding) {
	for _, mark := range c.Chroot.Marks {
		if c.selected(mark.Topic) {
			found = append(found, c.marked(mark))
		}
	}
	return found
}

// changes returns one finding for each topic, and one for the brokers.
func (c *zooKeeperCluster) changes() (found []facts.Finding) {
	const mostShown = 3
	byTopic := map[string][]string{}
	for _, change := range slices.Backward(c.Chroot.Changes) {
		if c.selected(change.Topic) {
			byTopic[change.Topic] = append(byTopic[change.Topic], describeChange(change))
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		changes := byTopic[topic]
		f := finding.New(finding.RetentionChanged, "",
			strings.Join(changes[:min(len(changes), mostShown)], "; before that, "))
		if f.Topic, f.Remedy = topic, ""; len(changes) > mostShown {
			f.Message += "; and " + text.Count(len(changes)-mostShown, "earlier change")
		}
		found = append(found, f)
	}
	return found
}

func describeChange(c facts.SettingChange) string {
	what := c.Key
	if c.Broker != nil {
		what += fmt.Sprintf(" of broker %d", *c.Broker)
	} else if c.Topic == "" {
		what += " of all brokers"
	}
	show := func(value string) string { return text.Setting(strings.TrimPrefix(c.Key, "log."), value) }
	switch {
	case c.From == "":
		return fmt.Sprintf("%s was set to %s at %s", what, show(c.To), text.Time(c.Time))
	case c.To == "":
		return fmt.Sprintf("%s, which had been %s, was removed at %s", what, show(c.From), text.Time(c.Time))
	}
	return fmt.Sprintf("%s was changed from %s to %s at %s", what, show(c.From), show(c.To), text.Time(c.Time))
}

// OrphanSettings returns the settings that ZooKeeper still has for topics that are gone.
func OrphanSettings(m *model.Model) (found []facts.Finding) {
	for _, c := range zooKeeperClusters(m) {
		for _, orphan := range c.Chroot.Orphans {
			if c.Incomplete || !c.selected(orphan.Name) {
				continue
			}
			var settings []string
			for _, key := range slices.Sorted(maps.Keys(orphan.Settings)) {
				settings = append(settings, key+"="+orphan.Settings[key])
			}
			node := "/config/topics/" + orphan.Name
			f := finding.New(finding.OrphanTopicSettings, "",
				fmt.Sprintf("the topic is gone from ZooKeeper, but its settings are still in %s (%s)",
					c.Chroot.Path+node, cmp.Or(text.List(settings, 3), "no overrides")))
			if f.Topic = orphan.Name; len(c.replicas[orphan.Name]) > 0 {
				f.Remedy = "Leave the node until the topic's directories are gone: an old broker applies it to them."
			} else {
				f = finding.Advise(f, "If no broker has a directory of the topic left, this removes the node:",
					m.Tools(c.brokers[0]).DeleteNode(node))
			}
			found = append(found, f)
		}
	}
	return found
}

// notAssigned returns the finding for a directory that ZooKeeper does not give to its broker.
func notAssigned(r *model.Replica) facts.Finding {
	f := finding.New(finding.NotAssigned, "", r.NotAssigned+", so the broker does not serve this directory")
	if f.Bytes = r.Bytes(); r.Managed() {
		f.Message += ". This release still applies retention to it"
	} else {
		f.Message += " and never deletes any of it"
	}
	if r.Assignment == nil {
		f.Remedy = "This may be the only copy of the partition. " + f.Remedy
	}
	return f.In(r.Partition)
}

// ZooKeeperFiles names the snapshots and transaction logs that ZooKeeper no longer needs.
func ZooKeeperFiles(snap *facts.Snapshot) (found []facts.Finding) {
	const much = 1 << 30
	for _, server := range snap.ZooKeepers {
		for _, dir := range server.Dirs {
			var old []string
			if n := dir.OldSnapshots.Count; n > 0 {
				old = append(old, text.Count(n, "old snapshot"))
			}
			if n := dir.OldLogs.Count; n > 0 {
				old = append(old, text.Count(n, "old transaction log"))
			}
			if len(old) == 0 {
				continue
			}
			bytes := dir.OldSnapshots.Allocated + dir.OldLogs.Allocated
			f := finding.New(finding.ZooKeeperOldFiles, dir.Path, fmt.Sprintf(
				"ZooKeeper keeps %s (%s) beyond its newest three snapshots and their logs", strings.Join(old, " and "),
				text.Bytes(bytes)))
			disk := dir.FileSystem
			if bytes >= much || disk != nil && bytes >= max(disk.AvailableBytes, disk.TotalBytes/20) {
				f.Severity = facts.Warning
			}
			f.Bytes = bytes
			found = append(found, f)
		}
	}
	return found
}

// expiresAll warns of the meaning that Kafka 0.8 gives to retention.ms=-1.
func expiresAll(r *model.Replica, plan retention.Result) []facts.Finding {
	if !r.Managed() || !r.Policy.ExpiresAll() {
		return nil
	}
	f := finding.New(finding.NoLimitDeletesAll, "",
		"retention.ms is -1, with which Kafka 0.8 deletes every record at each retention check")
	f.Bytes = plan.ReclaimableBytes
	f = finding.Advise(f, "To keep the records, set the longest time instead. It needs only ZooKeeper to be running:",
		r.Tools.Alter(r.Topic, kafkacmd.SetInt("retention.ms", math.MaxInt64)))
	return []facts.Finding{f.In(r.Partition)}
}
