package model

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Brokers returns the snapshot's brokers. If only ZooKeeper was read, it returns for its cluster a
// stand-in without id or directories, of which the cluster's settings and topics can be asked.
func (m *Model) Brokers() []*facts.Broker {
	brokers := slices.Clone(m.standIns)
	for b := range m.Snapshot.Brokers {
		brokers = append(brokers, &m.Snapshot.Brokers[b])
	}
	return brokers
}

// NeedsCluster returns an error if only ZooKeeper was read, and it has not exactly one cluster that fits.
func (m *Model) NeedsCluster() error {
	if len(m.Snapshot.Brokers)+len(m.standIns) > 0 || len(m.Snapshot.ZooKeepers) == 0 {
		return nil
	}
	why := m.resolver.NoStandIn()[0]
	for _, f := range m.Snapshot.Findings {
		if f.Code == finding.ZooKeeperIncomplete && why.Code == finding.ZooKeeperOtherCluster {
			why = f // the cluster may be in the files that are missing
		}
	}
	return errkind.Newf(errkind.ErrNoMatch, "%s: %s. %s", why.Path, why.Message, why.Remedy)
}

// Tree returns the metadata of b's cluster if that comes from ZooKeeper, or else nil.
func (m *Model) Tree(b *facts.Broker) *facts.Metadata {
	if metadata := m.Metadata(b); metadata != nil && metadata.Chroot != nil {
		return metadata
	}
	return nil
}

// TreeFindings says why ZooKeeper's data is not used for b or is stale, and which of its nodes are bad.
func (m *Model) TreeFindings(b *facts.Broker) []facts.Finding { return m.resolver.TreeFindings(b) }

// NodeID returns b's id, which before Kafka 0.9 only its settings have, or nil.
func (m *Model) NodeID(b *facts.Broker) *int32 {
	if b.ID != nil || len(b.Dirs) == 0 || len(m.Snapshot.Brokers) > 1 {
		return b.ID
	}
	if id, err := strconv.ParseInt(m.Settings(b).Get(keys.BrokerID).Value, 10, 32); err == nil && id >= 0 {
		return new(int32(id))
	}
	return nil
}

// DeletesTopics reports whether the controller acts on a mark for deletion. All brokers are taken to
// agree with b on that, since any of them may become the controller.
func (m *Model) DeletesTopics(b *facts.Broker) bool { return m.Settings(b).Bool("delete.topic.enable") }

// inTree says why ZooKeeper does not give a directory's partition to its broker, if it does not, and
// whether the cluster is about to delete its topic.
func (m *Model) inTree(b *facts.Broker, dir *facts.Dir, p *facts.Partition) (notAssigned string, marked bool) {
	tree := m.Tree(b)
	if tree == nil || p.State != facts.Live && p.State != facts.Future || p.IsMetadataLog() || p.Number < 0 {
		return "", false
	}
	if !tree.Incomplete && !m.writtenAfter(dir, p, tree) {
		notAssigned = m.whyNotAssigned(b, p)
	}
	byTopic := func(mark facts.Mark, topic string) int { return cmp.Compare(mark.Topic, topic) }
	_, marked = slices.BinarySearchFunc(tree.Chroot.Marks, p.Topic, byTopic)
	return notAssigned, marked && notAssigned == "" && m.DeletesTopics(b)
}

func (m *Model) whyNotAssigned(b *facts.Broker, p *facts.Partition) string {
	layout := m.Listing(b).Find(p.Topic)
	if layout == nil {
		return "ZooKeeper has no topic of this name"
	}
	switch assignment, id := findPartition(layout.Partitions, p.Number), m.NodeID(b); {
	case layout.PartitionCount == 0, len(layout.Partitions) < int(layout.PartitionCount): // not all of it was seen
	case !sameTopic(layout.ID, p.TopicID):
		return "the topic of this name in ZooKeeper has another id"
	case assignment == nil:
		return "the topic in ZooKeeper has only " + text.Count(layout.PartitionCount, "partition")
	case id != nil && !slices.Contains(assignment.Replicas, *id):
		return "ZooKeeper assigns it to " + NameBrokers(assignment.Replicas)
	}
	return ""
}

// writtenAfter reports whether a broker appended to the partition after the tree's last change. It
// then serves the partition, and the tree is the older of the two.
func (m *Model) writtenAfter(dir *facts.Dir, p *facts.Partition, tree *facts.Metadata) bool {
	return !m.reset[dir] && slices.ContainsFunc(p.Segments, func(s facts.Segment) bool {
		return s.Bytes > 0 && s.ModTime > tree.LastWrite+text.Second
	})
}

// NameBrokers returns "broker 1" or "brokers 1 and 2".
func NameBrokers(ids []int32) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.Itoa(int(id))
	}
	switch len(ids) {
	case 0:
		return "no broker"
	case 1:
		return "broker " + names[0]
	}
	return "brokers " + text.List(names, 10)
}

// landmarks are nodes that a broker creates as it starts, each with the last release that does not.
var landmarks = map[string]retention.Version{
	"/brokers/seqid":              line(0, 8),
	"/latest_producer_id_block":   line(0, 10),
	"/log_dir_event_notification": line(0, 11),
	"/config/brokers":             line(1, 0),
	"/config/ips":                 line(2, 7),
}

// seeTree narrows the releases by the nodes that no broker has made. One that is there may be
// another broker's work, so it tells only in a cluster of one.
func (r *versionRange) seeTree(tree *facts.Metadata) {
	if tree == nil || tree.Chroot.Migrated {
		return
	}
	r.until(line(3, 9))
	if tree.Incomplete {
		return
	}
	if tree.Chroot.ClusterID != "" && len(tree.Brokers) == 1 {
		r.since(retention.Version{0, 10, 1})
	}
	for path, last := range landmarks {
		// Where the disk shows a later release, someone has removed the node.
		if !slices.Contains(tree.Chroot.Landmarks, path) && last.AtLeast(r.oldest[:]...) {
			r.until(last)
		}
	}
	if tree.Chroot.ClusterID == "" && !r.oldest.AtLeast(0, 10, 1) {
		r.until(retention.Version{0, 10, 0, 99})
	}
	if len(tree.Brokers) == 1 && slices.Contains(tree.Chroot.Landmarks, "/log_dir_event_notification") {
		r.since(retention.Version{1, 0})
	}
}
