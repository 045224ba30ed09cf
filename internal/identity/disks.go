package identity

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// MetadataTopicID is the topic id of every KRaft metadata log.
const MetadataTopicID = "AAAAAAAAAAAAAAAAAAAAAQ"

// Disk is a log directory with the broker that its own meta.properties names.
type Disk struct {
	*facts.Dir
	Broker *facts.Broker
}

// ID returns the directory's id, which is empty before Kafka 3.7.
func (d Disk) ID() string {
	if d.Meta == nil {
		return ""
	}
	return d.Meta.DirectoryID
}

// Clash is a reason why a node refuses a directory's meta.properties. Why is a clause.
type Clash struct {
	Disk Disk
	Why  string
}

// Clashes compares the directories of one node with its settings and with each other, as a starting
// node does. It passes over those without a readable meta.properties.
func Clashes(settings Owner, disks []Disk) (clashes []Clash) {
	disks = slices.DeleteFunc(slices.Clone(disks), func(d Disk) bool { return d.Meta == nil })
	for i, d := range disks {
		if why := d.clash(settings, disks[:i]); why != "" {
			clashes = append(clashes, Clash{d, why})
		}
	}
	return clashes
}

func (d Disk) clash(settings Owner, earlier []Disk) string {
	own := Owner{ClusterID: d.Broker.ClusterID, NodeID: d.Broker.ID}
	switch conflicts := (Owner{NodeID: settings.NodeID}).Against(own); {
	case len(conflicts) > 0:
		return fmt.Sprintf("this file has the node id %s, but the settings have %s", conflicts[0].Disk, conflicts[0].Said)
	case settings.Kind == ZooKeeper && d.Meta.Version > 0:
		return "this file is a KRaft node's, but the settings have zookeeper.connect and no process.roles"
	case settings.Kind == KRaft && own.NodeID == nil:
		return "this file has no node id, or lacks the line version=1"
	case settings.Kind == KRaft && own.ClusterID == "":
		return "this file has no cluster id"
	case reserved(d.ID()):
		return "this file has a directory.id that Kafka reserves for itself"
	}
	for _, other := range earlier {
		if settings.NodeID != nil {
			own.NodeID = nil // the one that differs from the settings has been named
		}
		if conflicts := own.Against(Owner{ClusterID: other.Broker.ClusterID, NodeID: other.Broker.ID}); len(conflicts) > 0 {
			c := conflicts[0]
			return fmt.Sprintf("this file has the %s %s, but %s has %s", c.What, c.Said, other.Path, c.Disk)
		}
		if d.ID() != "" && d.ID() == other.ID() {
			return "this file has the same directory.id as " + other.Path
		}
	}
	return ""
}

// reserved reports whether a directory id is among the first hundred.
func reserved(id string) bool {
	raw, err := base64.RawURLEncoding.DecodeString(id)
	return err == nil && len(raw) == 16 && binary.BigEndian.Uint64(raw) == 0 && binary.BigEndian.Uint64(raw[8:]) < 100
}

// CopyOf reports whether d looks like a backup of another directory: it has that one's id or,
// where neither has an id, all the same partitions.
func (d Disk) CopyOf(other Disk) bool {
	if d.Broker != other.Broker || d.ID() != other.ID() {
		return false
	}
	return d.ID() != "" || d.SamePartitions(other)
}

// SamePartitions reports whether two directories hold partitions, and all of the same names.
func (d Disk) SamePartitions(other Disk) bool {
	same := func(a, b facts.Partition) bool { return a.Topic == b.Topic && a.Number == b.Number }
	return len(d.Partitions) > 0 && slices.EqualFunc(d.Partitions, other.Partitions, same)
}

// HoldsTopics reports whether any of the directories has a partition other than the metadata log.
func HoldsTopics(dirs ...facts.Dir) bool {
	return slices.ContainsFunc(dirs, func(d facts.Dir) bool {
		return slices.ContainsFunc(d.Partitions, func(p facts.Partition) bool { return !p.IsMetadataLog() })
	})
}
