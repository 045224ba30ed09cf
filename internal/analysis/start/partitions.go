package start

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// checkPartitions finds the partitions whose records the node does not serve after its start.
func (n *Node) checkPartitions() {
	if n.forgets || model.Locked(n.Broker) {
		return
	}
	metadata := n.model.Metadata(n.owner)
	if metadata != nil && !metadata.Incomplete && n.kraft() {
		n.checkOwnership(metadata)
	}
	if !n.lacksDisk && !n.partial() && len(n.obstacles) == 0 {
		n.checkGone(metadata)
	}
}

// checkOwnership corrects the model where a start goes further. The model allows for a copy whose
// metadata log is older than its partitions, and it goes by a topic's name, where Kafka goes by the id.
func (n *Node) checkOwnership(metadata *facts.Metadata) {
	var byID map[string]*facts.Topic
	final := n.inPlace && n.soleVoter()
	for _, p := range n.Broker.Partitions() {
		r := n.replicas[p.Path]
		if final && r.Disowned == "" && r.Broker == n.owner && r.State == facts.Live && !r.IsMetadataLog() && r.TopicID != "" {
			n.disowned[p.Path] = model.WhyNotPlaced(metadata, r)
		}
		if r.Disowned == "" && n.disowned[p.Path] == "" {
			continue
		}
		if byID == nil {
			byID = map[string]*facts.Topic{}
			for i := range metadata.Topics {
				byID[metadata.Topics[i].ID] = &metadata.Topics[i]
			}
		}
		other := byID[p.TopicID]
		if other == nil || other.Name == p.Topic ||
			!model.RoleOf(n.model.Assignment(n.owner, other.Name, other.ID, p.Number), n.owner).Assigned() {
			continue
		}
		n.disowned[p.Path] = ""
		f := finding.New(finding.StartServesEmpty, filepath.Join(p.Path, statefile.TopicIDFile),
			"This file has the id of the topic "+other.Name+", so the broker loads the partition but does not serve it.")
		f.Remedy = "If the directory is a backup, move it out of the log directory. " +
			"Otherwise copy the file from another partition of its own topic."
		n.remarks = append(n.remarks, f.In(p))
	}
}

// checkGone finds the partitions that the node has held, and that are in none of its directories.
func (n *Node) checkGone(metadata *facts.Metadata) {
	here, listedIn := map[statefile.TopicPartition]bool{}, map[statefile.TopicPartition]identity.Disk{}
	for _, d := range slices.Concat(n.disks, n.unused) {
		used := slices.Contains(n.disks, d)
		for i := range d.Partitions {
			// One in a directory that is no longer named has a finding already.
			if p := &d.Partitions[i]; p.State != facts.Delete && (used || !slices.ContainsFunc(n.disks, d.CopyOf)) {
				here[statefile.TopicPartition{Topic: p.Topic, Number: p.Number}] = true
			}
		}
		for _, e := range d.Gone {
			if used {
				listedIn[statefile.TopicPartition{Topic: e.Topic, Number: e.Number}] = d
			}
		}
	}
	if metadata == nil {
		n.reportListed(here)
		return
	}
	for _, topic := range metadata.Topics {
		for i := range topic.Partitions {
			a, key := &topic.Partitions[i], statefile.TopicPartition{Topic: topic.Name, Number: topic.Partitions[i].Number}
			if !model.RoleOf(a, n.owner).Assigned() || here[key] {
				continue
			}
			if d, listed := listedIn[key]; listed {
				n.reportGone(d, key, "the checkpoints list it")
			} else if n.hasHeld(a) {
				n.reportGone(n.disks[0], key, "the metadata log places it on this broker")
			}
		}
	}
}

// reportListed goes by the checkpoints alone, which are exact only after a clean stop.
func (n *Node) reportListed(here map[statefile.TopicPartition]bool) {
	for _, d := range n.disks {
		for _, e := range d.Gone {
			if key := (statefile.TopicPartition{Topic: e.Topic, Number: e.Number}); n.layout != nil && d.Marker.Clean() && !here[key] {
				n.reportGone(d, key, "the checkpoints list it")
			}
		}
	}
}

// hasHeld tells a replica that the node has had from one that was assigned to it while it was down.
func (n *Node) hasHeld(a *facts.Assignment) bool {
	if i := slices.Index(a.Replicas, *n.owner.ID); i >= 0 && i < len(a.Directories) && a.Directories[i] != "" &&
		!slices.ContainsFunc(n.disks, func(d identity.Disk) bool { return d.ID() == a.Directories[i] }) {
		return true
	}
	return model.RoleOf(a, n.owner) >= model.Eligible && (n.inPlace || n.disks[0].Marker.Clean())
}

func (n *Node) reportGone(d identity.Disk, key statefile.TopicPartition, evidence string) {
	p := &facts.Partition{Topic: key.Topic, Number: key.Number}
	f := finding.New(finding.StartServesEmpty, filepath.Join(d.Path, p.Name()),
		fmt.Sprintf("The partition's directory is gone, although %s. The broker makes it again, empty.", evidence))
	n.remarks = append(n.remarks, f.In(p))
}
