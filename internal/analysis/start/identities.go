package start

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/segment/facts"
)

func metaFile(d identity.Disk) string { return filepath.Join(d.Path, statefile.MetaFile) }

// checkIdentities holds each meta.properties against the settings, the other directories and the metadata.
func (n *Node) checkIdentities() {
	said := n.settings.owner()
	if said.Kind == "" && (n.kraft() || n.owner.ID == nil && n.owner.Metadata != nil) {
		said.Kind = identity.KRaft
	}
	// Without settings, the directories were joined by their own ids.
	sure := n.inPlace && n.settings.known(logDirsKey, keys.NodeID) || n.layout == nil && n.settings.owner().Kind == ""
	for _, clash := range identity.Clashes(said, n.disks) {
		n.stop(sure, metaFile(clash.Disk), clash.Why,
			"Check that these are this node's disks and settings. Restore the file only if they are: "+
				"a changed id can make every partition a stray.")
	}
	for _, d := range n.disks {
		file := metaFile(d)
		unread := slices.ContainsFunc(n.model.Snapshot.Findings, func(f facts.Finding) bool { return f.Path == file })
		switch {
		case d.Meta != nil:
			n.checkRegistration(d)
		case slices.Contains(d.Malformed, statefile.MetaFile):
		case unread:
			n.unsure = true
		case n.kraft() && (n.layout != nil || n.owner.ID != nil):
			n.stop(sure, file, "a directory has no meta.properties", formatRemedy)
		}
	}
}

// checkRegistration finds a directory that the cluster knows as another broker's, as after a change of
// node.id. The controller refuses to register a second broker with it.
func (n *Node) checkRegistration(d identity.Disk) {
	metadata := n.model.Metadata(n.owner)
	if metadata == nil || n.owner.ID == nil || !n.loads(d) || n.startsEmpty() {
		return
	}
	for _, r := range metadata.Brokers {
		if r.ID != *n.owner.ID && slices.Contains(r.LogDirs, d.ID()) && d.Broker == n.owner {
			n.stop(n.soleVoter() && n.inPlace, metaFile(d),
				fmt.Sprintf("the cluster has this directory registered as broker %d's, and refuses it to broker %d", r.ID, *n.owner.ID),
				fmt.Sprintf("Give the node its old id, %d, in the settings and in every meta.properties.", r.ID))
		}
	}
}

// loads reports whether the node loads partitions from a directory.
func (n *Node) loads(d identity.Disk) bool {
	return (n.layout == nil || slices.Contains(n.layout.LogDirs, d.Path)) && !slices.Contains(d.Malformed, statefile.MetaFile)
}
