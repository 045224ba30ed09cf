package start

import (
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// checkZooKeeper finds the nodes on which a broker refuses to start. Old releases read only the
// settings of the topics that they hold, so another topic's node leaves the start in doubt.
func (n *Node) checkZooKeeper() {
	tree := n.model.Tree(n.owner)
	if tree == nil {
		return
	}
	for _, f := range n.model.TreeFindings(n.owner) {
		switch {
		case f.Code != finding.ZooKeeperBadNode || f.Severity != facts.Error:
		case !tree.Incomplete && n.serves(f.Topic):
			n.obstacles = append(n.obstacles, f)
		default:
			n.doubt(f)
		}
	}
}

func (n *Node) serves(topic string) bool {
	for _, p := range n.Broker.Partitions() {
		if p.Topic == topic && p.State == facts.Live && n.replicas[p.Path].NotAssigned == "" {
			return true
		}
	}
	return false
}
