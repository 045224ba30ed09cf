package model

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// Partition is the replicas of one partition that were read.
type Partition struct {
	ClusterID, Topic, TopicID string
	Number                    int32
	// Replicas are the directories that are named as live ones, also if a start would set them aside.
	Replicas []*Replica
}

// Partitions returns the partitions by cluster, topic and number, without the metadata log. A topic
// that was deleted and created again has another id, and its replicas stay apart. The result is shared.
func (m *Model) Partitions() []*Partition { return m.partitions() }

func (m *Model) groupReplicas() []*Partition {
	type name struct {
		cluster, topic string
		number         int32
	}
	var all []*Partition
	byName, only := map[name][]*Partition{}, onlyCluster(m.Snapshot)
	for _, r := range m.Replicas() {
		if r.State != facts.Live && r.Disowned == "" || r.IsMetadataLog() {
			continue
		}
		n := name{cmp.Or(r.Broker.ClusterID, only), r.Topic, r.Number}
		i := slices.IndexFunc(byName[n], func(p *Partition) bool { return sameTopic(p.TopicID, r.TopicID) })
		if i < 0 {
			all = append(all, &Partition{ClusterID: n.cluster, Topic: r.Topic, Number: r.Number})
			i, byName[n] = len(byName[n]), append(byName[n], all[len(all)-1])
		}
		p := byName[n][i]
		p.TopicID, p.Replicas = cmp.Or(p.TopicID, r.TopicID), append(p.Replicas, r)
	}
	slices.SortStableFunc(all, func(a, b *Partition) int {
		return cmp.Or(cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	})
	return all
}

func sameTopic(id, other string) bool { return id == other || id == "" || other == "" }

// onlyCluster returns the id of the snapshot's cluster if it has just one. A partition that was
// copied without its meta.properties is taken to belong to it.
func onlyCluster(snap *facts.Snapshot) (id string) {
	for i := range snap.Brokers {
		other := snap.Brokers[i].ClusterID
		if id != "" && other != "" && other != id {
			return ""
		}
		id = cmp.Or(id, other)
	}
	return id
}

// Assignment returns where b's cluster has the replicas of a partition, or nil if that is not known.
// The topic's id may be empty. Describe output outranks the metadata.
func (m *Model) Assignment(b *facts.Broker, topic, topicID string, number int32) *facts.Assignment {
	if layout := m.Listing(b).Find(topic); layout != nil && sameTopic(layout.ID, topicID) {
		return findPartition(layout.Partitions, number)
	}
	return nil
}

func findPartition(all []facts.Assignment, number int32) *facts.Assignment {
	i, found := slices.BinarySearchFunc(all, number, func(a facts.Assignment, n int32) int { return cmp.Compare(a.Number, n) })
	if !found {
		return nil
	}
	return &all[i]
}

// Role is what the cluster last recorded of one replica. A higher one is nearer to leading.
type Role uint8

// The roles.
const (
	Unassigned  Role = iota + 1 // the partition has no replica on this broker
	OutOfSync                   // in neither the ISR nor, as far as is known, the ELR
	Eligible                    // outside the ISR, and among the eligible leader replicas
	InSync                      // a follower in the ISR
	Leader                      // the leader
	UnknownRole Role = 0        // nothing that was read lists the partition, or the broker has no id
)

// RoleOf returns the role that an assignment, which may be nil, gives to a broker.
func RoleOf(a *facts.Assignment, b *facts.Broker) Role {
	switch {
	case a == nil || b.ID == nil:
		return UnknownRole
	case a.Leader == *b.ID && slices.Contains(a.ISR, *b.ID):
		return Leader
	case slices.Contains(a.ISR, *b.ID):
		return InSync
	case slices.Contains(a.ELR, *b.ID), slices.Contains(a.LastKnownELR, *b.ID):
		return Eligible
	case slices.Contains(a.Replicas, *b.ID):
		return OutOfSync
	}
	return Unassigned
}

// Assigned reports whether the broker is known to be among the partition's replicas.
func (r Role) Assigned() bool { return r >= OutOfSync }

// Replicated reports whether other brokers hold the partition too. Where no assignment was seen, the
// broker's default replication factor decides.
func (r *Replica) Replicated() bool {
	if r.Assignment != nil {
		return r.Managed() && len(r.Assignment.Replicas) > 1
	}
	return r.Managed() && r.Settings.Int("default.replication.factor") > 1
}

// ReassignedAway reports whether the copy is left from a reassignment whose replicas are all in sync.
func (r *Replica) ReassignedAway() bool {
	return r.Role == Unassigned && (r.State == facts.Live || r.Disowned != "") &&
		len(r.Assignment.ISR) == len(r.Assignment.Replicas)
}

// Lags reports whether the replica is known to be out of sync while another is in sync or eligible,
// so that its offsets may be long out of date.
func (r *Replica) Lags() bool {
	if r.Role == UnknownRole || r.Role >= InSync {
		return false
	}
	return len(r.Assignment.ISR) > 0 || r.Role < Eligible && len(r.Assignment.ELR) > 0
}

// LogStart returns the lowest log start offset among one partition's replicas, leaving out the stale
// ones: those that lag, and those that lack committed records.
func LogStart(replicas []*Replica) int64 {
	foremost := Foremost(replicas)
	start := foremost.Offsets.LogStart
	for _, r := range replicas {
		if r.Lags() == foremost.Lags() && r.Disowned == foremost.Disowned && r.Offsets.LogEnd >= foremost.Offsets.HighWatermark {
			start = min(start, r.Offsets.LogStart)
		}
	}
	return start
}

// BytesFrom returns the length of the replica's log from an offset on. The segment that holds the
// offset is divided as if its records were all of one size.
func (r *Replica) BytesFrom(offset int64) (bytes int64) {
	for i, s := range slices.Backward(r.Segments) {
		s.Bytes = partition.Written(s)
		if end := r.End(i); s.BaseOffset < offset {
			share := float64(max(end-offset, 0)) / float64(max(end-s.BaseOffset, 1))
			return bytes + int64(share*float64(s.Bytes))
		}
		bytes += s.Bytes
	}
	return bytes
}

// Foremost returns the replica that stands for the leader among some of one partition.
func Foremost(replicas []*Replica) *Replica { return slices.MaxFunc(replicas, CompareReplicas) }

// CompareReplicas ranks those that are served and do not lag highest, and then goes by high watermark.
func CompareReplicas(a, b *Replica) int {
	return cmp.Or(compareServed(a, b), cmp.Compare(a.Offsets.HighWatermark, b.Offsets.HighWatermark), cmp.Compare(a.Role, b.Role))
}

// Longest is [Foremost] by the log end, for counting what was written whether it is committed or not.
func Longest(replicas []*Replica) *Replica {
	return slices.MaxFunc(replicas, func(a, b *Replica) int {
		return cmp.Or(compareServed(a, b), cmp.Compare(a.Offsets.LogEnd, b.Offsets.LogEnd), cmp.Compare(a.Bytes(), b.Bytes()))
	})
}

func compareServed(a, b *Replica) int {
	return cmp.Or(Prefer(a.Disowned == "", b.Disowned == ""), Prefer(!a.Lags(), !b.Lags()))
}

// Prefer orders false before true, for ranking replicas.
func Prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
