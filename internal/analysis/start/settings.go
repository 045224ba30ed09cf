package start

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/segment/facts"
)

const (
	logDirsKey     = "log.dirs"
	metadataDirKey = "metadata.log.dir"
)

// settings are a node's static settings. The zero value knows none.
type settings struct{ all *config.Settings }

// get returns a setting, whose Value is empty unless a file gives it.
func (s settings) get(key string) config.Setting {
	if s.all == nil {
		return config.Setting{Assumed: true}
	}
	got := s.all.Get(key)
	if got.Problem != "" || strings.Contains(got.Value, "${") {
		return config.Setting{Assumed: true}
	} else if got.Source == config.SourceDefault {
		got.Value = ""
	}
	return got
}

func (s settings) list(key string) (items []string) {
	for item := range strings.SplitSeq(s.get(key).Value, ",") {
		if item = keys.Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// known reports whether the sources prove the values of these keys, or their absence.
func (s settings) known(names ...string) bool {
	return !slices.ContainsFunc(names, func(key string) bool { return s.get(key).Assumed })
}

func (s settings) isController() bool {
	return slices.Contains(s.list(keys.ProcessRoles), "controller")
}

func parseID(text string) *int32 {
	if id, err := strconv.ParseInt(text, 10, 32); err == nil && id >= 0 {
		return new(int32(id))
	}
	return nil
}

func (s settings) owner() identity.Owner {
	o := identity.Owner{NodeID: parseID(s.get(keys.NodeID).Value)}
	if o.NodeID == nil {
		o.NodeID = parseID(s.get(keys.BrokerID).Value)
	}
	if s.get(keys.ProcessRoles).Value != "" {
		o.Kind = identity.KRaft
	} else if s.get(keys.ZooKeeperConnect).Value != "" && s.get(keys.ZooKeeperMigration).Value != "true" {
		o.Kind = identity.ZooKeeper
	}
	return o
}

func (s settings) voters() (ids []int32) {
	for _, voter := range s.list(keys.QuorumVoters) {
		if id := parseID(voter); id != nil {
			ids = append(ids, *id)
		}
	}
	return ids
}

// checkSettings finds the settings that Kafka refuses before it looks at a disk.
func (n *Node) checkSettings() {
	s, owner := n.settings, n.settings.owner()
	if s.all == nil {
		return
	}
	n.checkValues()
	nodeID, brokerID, roles, voters := s.get(keys.NodeID), s.get(keys.BrokerID), s.get(keys.ProcessRoles), s.get(keys.QuorumVoters)
	votes := owner.NodeID != nil && slices.Contains(s.voters(), *owner.NodeID)
	rolesKnown := s.known(keys.NodeID, keys.ProcessRoles, keys.QuorumVoters)
	switch {
	case parseID(nodeID.Value) != nil && parseID(brokerID.Value) != nil && nodeID.Value != brokerID.Value:
		n.stop(s.known(keys.NodeID, keys.BrokerID), brokerID.Path,
			fmt.Sprintf("node.id is %s, but broker.id is %s", nodeID.Value, brokerID.Value), "Remove the one that is wrong.")
	case owner.Kind == identity.ZooKeeper && n.model.Options.KafkaVersion[0] >= 4:
		n.stop(s.known(keys.ProcessRoles), s.get(keys.ZooKeeperConnect).Path,
			"Kafka 4.0 and later do not run under ZooKeeper", "Migrate the cluster to KRaft on Kafka 3.9 first.")
	case owner.Kind == "" && voters.Value != "" && s.get(keys.ZooKeeperConnect).Value == "" && n.inPlace:
		n.stop(rolesKnown, voters.Path, "the settings have no process.roles", "Set process.roles to broker, controller or both.")
	case owner.Kind != identity.KRaft:
	case owner.NodeID == nil:
		// A file that serves several nodes leaves the id to something else.
		if n.inPlace && s.known(keys.NodeID, keys.BrokerID) {
			n.stop(true, roles.Path, "the settings have no node.id", "Set node.id to the one in meta.properties.")
		}
	case s.isController() && len(s.voters()) > 0 && !votes:
		n.stop(rolesKnown, voters.Path,
			fmt.Sprintf("node %d is a controller, but controller.quorum.voters does not list it", *owner.NodeID),
			"Correct node.id or controller.quorum.voters.")
	case !s.isController() && votes:
		n.stop(rolesKnown, voters.Path, fmt.Sprintf("controller.quorum.voters lists node %d, which has no controller role", *owner.NodeID),
			"Correct process.roles or controller.quorum.voters.")
	}
}

// checkValues takes the errors in the node's files as obstacles. Those of a file that describes
// several nodes may be another's.
func (n *Node) checkValues() {
	id := n.settings.owner().NodeID
	ours := func(s facts.ConfigSection) bool {
		return s.Layer == facts.LayerStatic && (s.Broker == nil || id != nil && *s.Broker == *id)
	}
	for _, file := range n.model.Snapshot.Configs {
		for _, f := range file.Findings {
			refused := f.Code == finding.ConfigInvalidValue || f.Code == finding.ConfigTrailingComment
			switch {
			case !refused || f.Severity != facts.Error || !slices.ContainsFunc(file.Sections, ours):
			case len(file.Sections) == 1:
				n.obstacles = append(n.obstacles, f)
			default:
				n.doubt(f)
			}
		}
	}
	for _, f := range n.model.Settings(n.owner).Findings() {
		if f.Code == finding.ConfigInvalidValue {
			n.obstacles = append(n.obstacles, f)
		}
	}
}
