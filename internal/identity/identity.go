// Package identity compares who a disk belongs to with what other disks and settings say: cluster
// id, node id, kind of cluster, topic id, and metadata version against release. What one side does
// not state contradicts nothing.
package identity

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// Kind is how a cluster keeps its metadata. It is empty if that is not known.
type Kind string

// The kinds of cluster.
const (
	ZooKeeper Kind = "ZooKeeper"
	KRaft     Kind = "KRaft"
)

// Owner is whom a disk or a source of settings belongs to, as far as it says.
type Owner struct {
	ClusterID string
	NodeID    *int32
	Kind      Kind
}

// OfDisks returns the owner of a broker's directories. Version 0 of meta.properties beside a metadata
// log has no kind: a migration to KRaft leaves that behind, and so does one that was rolled back.
func OfDisks(b *facts.Broker) Owner {
	o := Owner{ClusterID: b.ClusterID, NodeID: b.ID}
	hasVersion := func(version int) bool {
		return slices.ContainsFunc(b.Dirs, func(d facts.Dir) bool { return d.Meta != nil && d.Meta.Version == version })
	}
	if hasVersion(1) {
		o.Kind = KRaft
	} else if hasVersion(0) && len(b.Internal(facts.MetadataTopic)) == 0 {
		o.Kind = ZooKeeper
	}
	return o
}

// Conflict is a part of an identity on which two sides disagree.
type Conflict struct {
	// What is one of the constants below.
	What       string
	Said, Disk string
}

// The parts of an identity.
const (
	ClusterID     = "cluster id"
	NodeID        = "node id"
	KindOfCluster = "kind of cluster"
	TopicID       = "topic id"
)

// String returns a clause about the source, such as "its node id is 2, but the disk's is 1".
func (c Conflict) String() string {
	return fmt.Sprintf("its %s is %s, but the disk's is %s", c.What, c.Said, c.Disk)
}

// Against returns where o contradicts the owner of a disk.
func (o Owner) Against(disk Owner) (conflicts []Conflict) {
	if o.ClusterID != "" && disk.ClusterID != "" && o.ClusterID != disk.ClusterID {
		conflicts = append(conflicts, Conflict{ClusterID, o.ClusterID, disk.ClusterID})
	}
	if o.NodeID != nil && disk.NodeID != nil && *o.NodeID != *disk.NodeID {
		conflicts = append(conflicts, Conflict{NodeID, fmt.Sprint(*o.NodeID), fmt.Sprint(*disk.NodeID)})
	}
	if o.Kind != "" && disk.Kind != "" && o.Kind != disk.Kind {
		conflicts = append(conflicts, Conflict{KindOfCluster, string(o.Kind), string(disk.Kind)})
	}
	return conflicts
}
