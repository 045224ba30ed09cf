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
