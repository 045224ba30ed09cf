package start

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// home returns the directory in which the node looks for its metadata log, if that was read.
func (n *Node) home() (identity.Disk, bool) {
	i := slices.IndexFunc(n.disks, func(d identity.Disk) bool {
		if n.layout != nil {
			return d.Path == n.layout.MetadataDir
		}
		return metadataLog(d) != nil
	})
	if i < 0 {
		return identity.Disk{}, false
	}
	return n.disks[i], true
}

// ownLog returns the metadata log that the node starts on, or nil.
func (n *Node) ownLog() *facts.Partition {
	if home, ok := n.home(); ok {
		return metadataLog(home)
	}
	return nil
}

// voters returns the controllers' ids, which a dynamic quorum keeps in neither place.
func (n *Node) voters() []int32 {
	if voters, log := n.settings.voters(), n.ownLog(); voters != nil || log == nil || log.Quorum == nil {
		return voters
	}
	return n.ownLog().Quorum.Voters
}

// soleVoter reports whether the node is the cluster's only controller, so that its own log is the truth.
func (n *Node) soleVoter() bool {
	voters := n.voters()
	return len(voters) == 1 && hasID(n.owner, &voters[0])
}

// startsEmpty reports whether the place of the node's metadata log was read, and has no records.
func (n *Node) startsEmpty() bool {
	_, read := n.home()
	return read && isEmpty(n.ownLog())
}

func isEmpty(log *facts.Partition) bool {
	return log == nil || !log.Incomplete && log.Bytes() == 0 &&
		!slices.ContainsFunc(log.Snapshots, func(s facts.RaftSnapshot) bool { return s.EndOffset > 0 })
}

func (n *Node) checkMetadataLog() {
	home, ok := n.home()
	if !n.kraft() || !ok {
		return
	}
	for _, d := range n.disks {
		if log := metadataLog(d); log != nil && d != home && d.Meta != nil {
			n.stop(n.inPlace && n.settings.known(logDirsKey, metadataDirKey) || metadataLog(home) != nil, log.Path,
				"the metadata log belongs only in "+home.Path+", which is metadata.log.dir or else the first of log.dirs",
				"Set metadata.log.dir to the directory with the current metadata log, and move any other copy out of the log directories.")
		}
	}
	if log := metadataLog(home); log != nil && log.TopicID != "" && log.TopicID != identity.MetadataTopicID {
		n.stop(true, filepath.Join(log.Path, statefile.TopicIDFile), "this file has a topic's id, not that of the metadata log",
			"Remove the file. The node writes it again.")
	}
	if home.BadBootstrap {
		n.stop(n.settings.isController() || n.soleVoter(), filepath.Join(home.Path, statefile.BootstrapFile),
			"this file is malformed", "Restore it from another node. Once the metadata log has records, it can be removed.")
	}
	n.checkRelease()
	if n.startsEmpty() && slices.ContainsFunc(n.disks, holdsTopics) {
		n.checkEmptyStart(home)
	}
}

// checkRelease holds the release that was asked about against the log's metadata.version.
func (n *Node) checkRelease() {
	if first, tooNew := n.model.NeedsRelease(n.owner); tooNew {
		n.stop(true, n.model.Metadata(n.owner).Path,
			fmt.Sprintf("the cluster's metadata.version needs Kafka %d.%d or later, and %s cannot read it",
				first[0], first[1], n.model.Options.KafkaVersion),
			"Stay on the newer release, or correct --kafka-version. Kafka cannot lower metadata.version across a change of its records.")
	}
}

// checkEmptyStart reports a node with partitions whose metadata log is gone, unless it can fetch that again.
func (n *Node) checkEmptyStart(home identity.Disk) {
	const effect = "starts with no topics and renames every partition to -stray (Kafka 3.6 and older delete them)."
	f := finding.New(finding.StartForgetsTopics, filepath.Join(home.Path, facts.MetadataTopic+"-0"), "")
	cause := "The metadata log is missing or empty"
	fromZooKeeper := identity.OfDisks(n.owner).Kind == identity.ZooKeeper
	if fromZooKeeper {
		cause = "The data was written under ZooKeeper, but the settings are for KRaft"
		f.Remedy = "Do not start it with these settings. Go back to those for ZooKeeper, and follow Kafka's steps for a migration."
	}
	switch {
	case n.soleVoter() && (n.layout == nil || n.inPlace && n.settings.known(logDirsKey, metadataDirKey, keys.QuorumVoters)):
		n.forgets, f.Message = true, cause+". This node is the only controller, so it "+effect
	case n.soleVoter():
		f.Severity, f.Message = facts.Warning, cause+". If that is so on the node itself, which is the only controller, it "+effect
	case fromZooKeeper:
		f.Severity, f.Message = facts.Warning, cause+". Unless the cluster's metadata was migrated, the broker "+effect
	case n.settings.isController() && n.voters() == nil:
		f.Severity, f.Message = facts.Warning, cause+". Unless another controller has it, the cluster has lost its topics."
		n.unsure = true
	default:
		return
	}
	if f.Severity == facts.Error {
		for _, p := range n.Broker.Partitions() {
			f.Bytes += p.Bytes()
		}
		f.Message += " They hold " + text.Bytes(f.Bytes) + "."
	}
	n.remarks = append(n.remarks, f)
}
