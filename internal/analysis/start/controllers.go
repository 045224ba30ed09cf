package start

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// checkControllers finds the clusters whose controllers have lost what the brokers' metadata logs have.
func checkControllers(nodes []*Node) {
	clusters := map[string][]*Node{}
	for _, n := range nodes {
		if n.owner.ClusterID != "" && n.owner.ID != nil && n.kraft() {
			clusters[n.owner.ClusterID] = append(clusters[n.owner.ClusterID], n)
		}
	}
	for _, cluster := range clusters {
		checkQuorum(cluster)
	}
}

func checkQuorum(cluster []*Node) {
	var voters []int32
	var longest *Node // the broker with the longest copy
	for _, n := range cluster {
		if len(n.voters()) > len(voters) {
			voters = n.voters()
		}
		if own := n.owner.Metadata; own != nil && slices.ContainsFunc(n.disks, holdsTopics) && !n.startsEmpty() && !n.soleVoter() &&
			(longest == nil || own.EndOffset > longest.owner.Metadata.EndOffset) {
			longest = n
		}
	}
	if longest == nil {
		return
	}
	var lost []*Node
	controllers := 0
	for _, n := range cluster {
		if n.isController(voters, longest) {
			if controllers++; n.lacks(longest.owner.Metadata) != "" {
				lost = append(lost, n)
			}
		}
	}
	// A minority fetches the log again from the others.
	if 2*len(lost) > max(len(voters), controllers) {
		lost[0].reportLost(cluster, longest, len(voters) > 0)
	}
}

// isController goes by the voters or, in a dynamic quorum, by the role or a broker's last leader. Failing
// those, a controller is a node that holds no topics and has not registered as a broker.
func (n *Node) isController(voters []int32, broker *Node) bool {
	id := *n.owner.ID
	if len(voters) > 0 || n.settings.owner().Kind != "" {
		return slices.Contains(voters, id) || n.settings.isController()
	}
	if log := broker.ownLog(); log != nil && log.Quorum != nil && log.Quorum.Leader >= 0 {
		if log.Quorum.Leader == id || n.owner.Metadata == nil {
			return log.Quorum.Leader == id
		}
	}
	registered := slices.ContainsFunc(broker.owner.Metadata.Brokers, func(r facts.Registration) bool { return r.ID == id })
	return !registered && !slices.ContainsFunc(n.disks, holdsTopics)
}

// lacks says in a clause how a controller's metadata log falls short of a broker's copy, or returns "".
func (n *Node) lacks(other *facts.Metadata) string {
	own, log := n.owner.Metadata, n.ownLog()
	switch {
	case log == nil && (n.lacksDisk || n.layout == nil && slices.ContainsFunc(n.disks, holdsTopics)):
		return "" // it may lie in a directory that was not given
	case isEmpty(log):
		return "is missing or empty"
	case own == nil || own == other || own.Incomplete || own.Skipped > 0:
		return ""
	case len(own.Brokers) == 0 && len(other.Brokers) > 0:
		return "has never heard of a broker"
	}
	// A longer log may have forgotten, in a snapshot, a topic that it deleted. A running one may have
	// been read just before the topic was made.
	forgetful := slices.ContainsFunc(log.Snapshots, func(s facts.RaftSnapshot) bool { return s.EndOffset > 0 })
	if shorter := own.EndOffset < other.EndOffset; shorter && model.Locked(n.Broker) || !shorter && forgetful {
		return ""
	}
	known := map[string]bool{"": true}
	for _, topic := range own.Topics {
		known[topic.ID] = true
	}
	for _, topic := range other.Topics {
		if _, deleted := slices.BinarySearch(own.Deleted, topic.ID); !known[topic.ID] && !deleted {
			return "has never heard of the topic " + topic.Name
		}
	}
	return ""
}

func (n *Node) reportLost(cluster []*Node, longest *Node, allVotersKnown bool) {
	home, found := n.home()
	if !found {
		home = n.disks[0]
	}
	words := []string{"kseg repair --metadata", text.Path(home.Path)}
	for _, other := range cluster {
		if d, ok := other.home(); ok && other != n && !other.startsEmpty() {
			words = append(words, text.Path(d.Path))
		}
		other.unsure = other.unsure || !other.forgets
	}
	theirs := longest.owner.Metadata
	f := finding.New(finding.StartForgetsTopics, home.Path, fmt.Sprintf(
		"The metadata log of controller %d %s, but broker %d's copy has %s. If the nodes start like this, the brokers "+
			"truncate their copies to the controller's, and rename the partitions that it does not know to -stray.",
		*n.owner.ID, n.lacks(theirs), *longest.owner.ID, text.Count(len(theirs.Topics), "topic")))
	if !allVotersKnown {
		f.Message += " That does not happen if a majority of controllers, which kseg was not given, still have the log."
	}
	advice := "Do not start any node yet, and stop the controller if it runs. This dry run shows how to restore its log:"
	if n.model.Snapshot.Saved {
		advice, words = "Do not start any node yet, and stop the controller if it runs. Copy the brokers' __cluster_metadata-0 "+
			"to its machine, and restore its log with kseg repair --metadata.", nil
	}
	n.remarks = slices.DeleteFunc(n.remarks, func(f facts.Finding) bool { return f.Code == finding.StartForgetsTopics })
	n.remarks = append(n.remarks, finding.Advise(f, advice, strings.Join(words, " ")))
}
