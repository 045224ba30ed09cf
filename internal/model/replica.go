package model

import (
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Replica is one partition directory with all that judging it takes.
type Replica struct {
	Broker *facts.Broker
	Dir    *facts.Dir
	// Partition has the state Stray also if only the metadata log shows that it is one.
	*facts.Partition
	// Disowned says why a broker would set this directory aside as a stray, if its name does not
	// show that yet.
	Disowned string
	// Unwanted is the evidence that the cluster has given up a stray's records. Without any, the
	// stray may be their only copy.
	Unwanted string
	// NotAssigned says why ZooKeeper does not give the partition to this broker, if it does not.
	NotAssigned string
	// Assignment is where the cluster has the partition, or nil, and Role this replica's part in it.
	Assignment *facts.Assignment
	Role       Role
	Settings   *config.Settings
	Policy     retention.Policy
	Offsets    retention.Offsets
	Now        int64
	// Tools write the commands for its broker's release.
	Tools kafkacmd.Tools
	// Assumes has the codes of the assumptions that the verdicts rest on.
	Assumes []string
}

// Plan returns the verdicts. They are not kept, since a fleet has millions.
func (r *Replica) Plan() retention.Result { return retention.Plan(r.Partition, r.Policy, r.Now) }

// Timestamp returns the time by which the broker ages the i-th segment.
func (r *Replica) Timestamp(i int) (int64, retention.Source) {
	return retention.Timestamp(r.Partition, i, r.Policy.Version)
}

// End returns the offset after the i-th segment.
func (r *Replica) End(i int) int64 {
	if i+1 < len(r.Segments) {
		return r.Segments[i+1].BaseOffset
	}
	return r.Offsets.LogEnd
}

// Managed reports whether a broker applies topic settings to the directory.
func (r *Replica) Managed() bool {
	return !r.IsMetadataLog() && (r.State == facts.Live || r.State == facts.Future) && !r.Policy.Abandoned()
}

// Cut returns the replica as it is after its records below offset were deleted.
func (r *Replica) Cut(offset int64) (*Replica, error) {
	p, err := retention.DeleteRecords(r.Partition, r.Policy, offset)
	if err != nil {
		return nil, err
	}
	after := *r
	after.Partition, after.Offsets = p, retention.OffsetsOf(p, r.Policy)
	return &after, nil
}

func (m *Model) resolve(r *Replica) {
	if r.Disowned = m.whyDisowned(r); r.Disowned != "" {
		stray := *r.Partition
		stray.State = facts.Stray
		r.Partition = &stray
	}
	r.Settings, r.Tools = m.TopicSettings(r.Broker, r.Topic), m.Tools(r.Broker)
	r.Assignment = m.Assignment(r.Broker, r.Topic, r.TopicID, r.Number)
	r.Role = RoleOf(r.Assignment, r.Broker)
	r.Unwanted = m.whyUnwanted(r)
	r.Policy = r.Settings.Policy()
	r.NotAssigned, r.Policy.MarkedForDeletion = m.inTree(r.Broker, r.Dir, r.Partition)
	r.Policy.NotAssigned, r.Policy.NegativeMs = r.NotAssigned != "", m.mayTakeForLimit(r)
	hw := m.Options.HighWatermark
	r.Policy.AtLogEnd = hw == AtLogEnd || hw == "" && r.HighWatermark.State == facts.Missing
	if r.Policy.Tiering != nil {
		r.Policy.Tiering.Uploaded = m.uploadedOffset(r)
	}
	r.Offsets = retention.OffsetsOf(r.Partition, r.Policy)
	r.Assumes = m.assumptionsOf(r)
}

// whyDisowned compares a directory with the metadata log, as a starting KRaft broker does.
func (m *Model) whyDisowned(r *Replica) string {
	metadata := m.Metadata(r.Broker)
	kraft := r.Dir.Meta != nil && r.Broker.ID != nil && (r.Dir.Meta.Version == 1 || m.Settings(r.Broker).Get(keys.ProcessRoles).Value != "")
	if !kraft || metadata == nil || metadata.Chroot != nil || metadata.Incomplete || r.State != facts.Live ||
		r.IsMetadataLog() || r.TopicIDFile == facts.Unreadable {
		return ""
	}
	if len(r.Segments) > 0 && r.Segments[0].ModTime > metadata.LastWrite && !m.reset[r.Dir] && !r.Marker.Clean() {
		return "" // it may be younger than what was read of the metadata log
	}
	return WhyNotPlaced(metadata, r)
}

// WhyNotPlaced says why the metadata does not place a replica on its broker, or returns "".
func WhyNotPlaced(metadata *facts.Metadata, r *Replica) string {
	i, found := slices.BinarySearchFunc(metadata.Topics, r.Topic, compareName)
	switch {
	case !found:
		return "the cluster has no such topic"
	case r.TopicIDFile == facts.Missing && (r.Bytes() == 0 || r.Dir.Locked):
		return "" // a running broker writes that file a moment after the directory
	case r.TopicIDFile == facts.Missing:
		return "it has no partition.metadata to show which topic it belongs to"
	case metadata.Topics[i].ID != r.TopicID:
		if _, deleted := slices.BinarySearch(metadata.Deleted, r.TopicID); !deleted {
			return "its partition.metadata has another id than the topic of that name"
		}
		return "it belongs to a deleted topic of the same name"
	}
	if !RoleOf(findPartition(metadata.Topics[i].Partitions, r.Number), r.Broker).Assigned() {
		return "the partition is not assigned to this broker"
	}
	return ""
}

func compareName(t facts.Topic, name string) int { return strings.Compare(t.Name, name) }

// uploadedOffset returns a tiered partition's highest uploaded offset, or nil if it is not known.
func (m *Model) uploadedOffset(r *Replica) *int64 {
	var highest *int64
	for b := range m.Snapshot.Brokers {
		broker := &m.Snapshot.Brokers[b]
		if broker != r.Broker && (broker.ClusterID == "" || broker.ClusterID != r.Broker.ClusterID) {
			continue
		}
		for u := range broker.Uploads {
			upload := &broker.Uploads[u]
			if upload.Topic == r.Topic && upload.Partition == r.Number && upload.TopicID == r.TopicID {
				if offset := upload.Highest(r.Partition); highest == nil || offset > *highest {
					highest = &offset
				}
			}
		}
	}
	if offset, given := m.uploaded[r.Name()]; given && highest == nil {
		return &offset
	}
	return highest
}

// TimeLimit returns the retention time that applies to the replica's local segments, if one does.
func (r *Replica) TimeLimit() (int64, bool) {
	ms, _ := r.Policy.Limits()
	return ms.Value()
}

// Expired reports whether the time limit has passed for a timestamp.
func (r *Replica) Expired(timestamp int64) bool {
	limit, limited := r.TimeLimit()
	return limited && r.Now-timestamp > limit
}

// Ages returns each segment's timestamp. One in the future gives way to that of the next segment,
// which was written after it.
func (r *Replica) Ages() []int64 {
	ages, next := make([]int64, len(r.Segments)), r.Now
	for i := range slices.Backward(r.Segments) {
		if timestamp, source := r.Timestamp(i); source != "" && timestamp <= r.Now {
			next = timestamp
		}
		ages[i] = next
	}
	return ages
}
