package facts

// Metadata is the cluster's state as a KRaft metadata log records it. It holds no secrets: of the
// settings, only those of a list of harmless keys are kept.
type Metadata struct {
	// Path is the metadata log's directory.
	Path string
	// EndOffset is the first offset that was not replayed.
	EndOffset int64
	// LastWrite is the newest timestamp in the log, by the controller's clock.
	LastWrite int64
	// Incomplete is set if part of the history is missing or damaged, so that the absence of a
	// topic or a setting proves nothing.
	Incomplete bool
	// Level is the metadata.version feature level, or 0 if the log does not give it.
	Level int16
	// Skipped counts the records of unknown types and versions.
	Skipped int
	// Topics are ordered by name.
	Topics []Topic
	// ClusterDefaults are the dynamic settings of all brokers.
	ClusterDefaults map[string]string
	// BrokerSettings are the dynamic settings of single brokers, by node id.
	BrokerSettings map[int32]map[string]string
}

// Topic is a topic in the cluster's metadata.
type Topic struct {
	Name, ID string
	// Settings are the topic's overrides.
	Settings map[string]string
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
}
