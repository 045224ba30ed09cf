package facts

// Metadata is the cluster's state as a KRaft metadata log or ZooKeeper's tree records it. It holds no
// secrets: of the settings, only those of a list of harmless keys are kept.
type Metadata struct {
	// Path is the metadata log's directory, or ZooKeeper's.
	Path string
	// EndOffset is the first offset that was not replayed, or ZooKeeper's first such zxid.
	EndOffset int64
	// LastWrite is the newest timestamp in the log, by the controller's clock.
	LastWrite int64
	// Incomplete is set if part of the history is missing or damaged, so that the absence of a
	// topic or a setting proves nothing.
	Incomplete bool
	// Abridged is set if some topics have only their name and id. None of them has a replica on a
	// broker that was read.
	Abridged bool `json:",omitempty"`
	// Level is the metadata.version feature level, or 0 if the log does not give it.
	Level int16
	// Skipped counts the records of unknown types and versions.
	Skipped int
	// Topics are ordered by name.
	Topics []Topic
	// Deleted are the ids, in order, of the topics whose deletion was read. A snapshot has none.
	Deleted []string `json:",omitempty"`
	// ClusterDefaults are the dynamic settings of all brokers.
	ClusterDefaults map[string]string
	// BrokerSettings are the dynamic settings of single brokers, by node id.
	BrokerSettings map[int32]map[string]string
	// Brokers are the registered ones, by node id. It is nil if they are not known.
	Brokers []Registration `json:",omitempty"`
	// History is nil if the times of the changes are not known.
	History *History `json:",omitempty"`
	// Chroot is nil unless the state comes from ZooKeeper.
	Chroot *Chroot `json:",omitempty"`
}

// Registration is what the cluster knows of one broker, which need not have been read.
type Registration struct {
	ID   int32
	Rack string
	// Fenced is set if the broker was not serving: it had stopped, fallen silent or not yet caught up.
	Fenced bool
	// LogDirs are the ids of its log directories that are online, from Kafka 3.7.
	LogDirs []string
}

// Topic is a topic in the cluster's metadata.
type Topic struct {
	Name string
	// ID is empty, and Partitions too, if an incomplete log gives settings for the name but has lost
	// the topic's creation.
	ID string
	// Settings are the topic's overrides.
	Settings map[string]string
	// Revived are overrides of a deleted topic of the same name, which a fault in Kafka's replay of
	// this log gives to this topic when the broker starts.
	Revived map[string]string
	// Partitions are ordered by number.
	Partitions []Assignment
}

// Assignment says where a partition's replicas are.
type Assignment struct {
	Number        int32
	Replicas, ISR []int32
	// Leader is -1 if there is none.
	Leader      int32
	LeaderEpoch int32
	// ELR are the eligible leader replicas: outside the ISR, and still elected as if they had every
	// committed record. It is nil if they are not known, and empty if there are none.
	ELR []int32 `json:",omitzero"`
	// LastKnownELR left the ELR by an unclean stop. One of them leads if no other replica can.
	LastKnownELR []int32 `json:",omitempty"`
	// Adding and Removing are those of Replicas that a reassignment under way adds and removes.
	Adding, Removing []int32 `json:",omitempty"`
	// Directories has the id of the log directory of each of Replicas, from Kafka 3.7. An id is empty
	// until the broker has reported it.
	Directories []string `json:",omitempty"`
}

// Upload says which offsets of a tiered partition have a finished copy in remote storage.
type Upload struct {
	Topic, TopicID string
	Partition      int32
	// Copied is ordered by offset. It leaves out copies that are unfinished or being deleted, and
	// those whose offsets a later leader has written anew.
	Copied []Copied
}

// Copied is the offsets from First to Last, both included, as the leader of one epoch wrote them.
type Copied struct {
	Epoch       int32
	First, Last int64
}

// Highest returns the highest offset up to which all that the replica p still serves has been
// copied, or -1. A copy beyond a gap does not count. Where p.Epochs is filled, neither does one
// whose epoch the replica has not at those offsets.
func (u *Upload) Highest(p *Partition) int64 {
	var next int64 // the first offset that is not known to be safe
	if len(p.Segments) > 0 {
		next = p.Segments[0].BaseOffset
	}
	if p.LogStart.State == Present {
		next = max(next, p.LogStart.Offset)
	}
	highest := int64(-1)
	for _, c := range u.Copied {
		if c = c.within(p.Epochs); c.First > c.Last {
			continue
		}
		if c.First > max(next, highest+1) {
			break
		}
		highest = max(highest, c.Last)
	}
	return highest
}

// within returns the part of c that agrees with a replica's leader epochs, which may be empty.
func (c Copied) within(epochs []Epoch) Copied {
	if len(epochs) == 0 {
		return c
	}
	for i, e := range epochs {
		if e.Epoch != c.Epoch {
			continue
		}
		c.First = max(c.First, e.StartOffset)
		if i+1 < len(epochs) {
			c.Last = min(c.Last, epochs[i+1].StartOffset-1)
		}
		return c
	}
	return Copied{Last: -1}
}
