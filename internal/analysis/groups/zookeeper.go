package groups

import "github.com/kseg/kseg/segment/facts"

// The places in which a group keeps its offsets.
const (
	InKafka     = "kafka"
	InZooKeeper = "zookeeper"
)

// zooKeeperLog returns the offsets under /consumers as one more log of the cluster, or nil.
func (v *View) zooKeeperLog(c *cluster) *offsetsLog {
	for _, b := range c.brokers {
		if tree := v.model.Tree(b); tree != nil {
			log := &facts.OffsetsLog{Path: tree.Path, Number: -1, Groups: tree.Chroot.Groups}
			return &offsetsLog{OffsetsLog: log, broker: b, lagging: tree.Incomplete}
		}
	}
	return nil
}

// addZooKeeper adds the offsets under /consumers. A group that has moved to Kafka's own store, or
// commits to both, has two in a partition. Both are shown, and the later one says what it has read.
func (c *cluster) addZooKeeper() {
	if c.zooKeeper == nil {
		return
	}
	for i := range c.zooKeeper.Groups {
		g := &c.zooKeeper.Groups[i]
		for _, commit := range g.Offsets {
			p := &position{Commit: commit, name: g.Name, group: g, log: c.zooKeeper}
			other := c.find(p)
			if other == nil {
				c.add(p)
				continue
			}
			p.superseded, other.superseded = p.Time <= other.Time, p.Time > other.Time
			c.readers[topicPartition{p.Topic, p.Partition}][p.name+"\x00"+InZooKeeper] = p
		}
	}
}

// store returns where the commit is kept, or "" if it comes from a file.
func (p *position) store() string {
	switch {
	case p.group == nil:
		return ""
	case p.group.Kind == facts.ZooKeeperGroup:
		return InZooKeeper
	}
	return InKafka
}
