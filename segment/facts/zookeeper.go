package facts

// ZooKeeper is the data of one ZooKeeper server. It holds no credentials.
type ZooKeeper struct {
	// Dirs are its version-2 folders: the one under dataDir, and then any under dataLogDir.
	Dirs []ZooKeeperDir
	// Clusters are the Kafka clusters in its tree, ordered by chroot. Each has a Chroot.
	Clusters []Metadata
}

// ZooKeeperDir is a folder with ZooKeeper's snapshots, its transaction logs, or both.
type ZooKeeperDir struct {
	Path       string
	FileSystem *FileSystem
	// Snapshots and Logs are all that it holds. OldSnapshots and OldLogs are those of them that
	// ZooKeeper's own purge removes when it keeps three snapshots.
	Snapshots, Logs, OldSnapshots, OldLogs Files
}

// Files counts some files and their space.
type Files struct {
	Count int `json:"count"`
	Size
}

// Chroot is what only ZooKeeper's tree tells of a cluster, beside its [Metadata].
type Chroot struct {
	// Path is the chroot, as zookeeper.connect ends in it. It is empty for the root of the tree.
	Path string
	// ClusterID is there from Kafka 0.10.1. Created is when the first broker made its nodes.
	ClusterID string
	Created   int64
	// Migrated is set if a KRaft controller has begun to take the cluster over.
	Migrated bool
	// Landmarks are those present of the nodes that brokers create from some release on, such as
	// /brokers/seqid.
	Landmarks []string
	// Marks are the topics under /admin/delete_topics, by name.
	Marks []Mark
	// Orphans are the settings under /config/topics that have no topic, by name.
	Orphans []Topic
	// Announced are those of Orphans that a notice under /config/changes still names.
	Announced []string
	// BadNodes are the nodes whose content is not as Kafka writes it, by path.
	BadNodes []BadNode
	// Groups are those with offsets under /consumers, by name.
	Groups []Group
	// Changes are the latest changes of retention in the transaction logs, by time.
	Changes []SettingChange
	// Configured has, by topic, when its settings or its assignment were last written. The dynamic
	// settings of brokers are under the empty name.
	Configured map[string]int64
	// HistoryFrom is the time of the oldest transaction that was read, or 0.
	HistoryFrom int64
}

// ZooKeeperGroup is the kind of a group that keeps its members and offsets under /consumers.
const ZooKeeperGroup GroupKind = "zookeeper"

// Mark is the request to delete a topic.
type Mark struct {
	Topic string
	Time  int64
}

// SettingChange is a change to one setting of a topic, of a broker or, if it names neither, of all brokers.
type SettingChange struct {
	Topic  string `json:",omitempty"`
	Broker *int32 `json:",omitempty"`
	Key    string
	// From and To are empty where the key was not set.
	From, To string
	Time     int64
}

// BadNode is a node that was damaged, most likely by an edit by hand.
type BadNode struct {
	// Path is below the chroot. Topic is set if the node holds that topic's overrides.
	Path, Topic string
	Fault       NodeFault
}

// NodeFault says what is wrong with the content of a node.
type NodeFault string

// The faults of a node.
const (
	NodeNotJSON    NodeFault = "not-json"    // it does not parse, or lacks what Kafka looks for
	NodeStrayBytes NodeFault = "stray-bytes" // it has bytes beside its JSON, which only some releases pass over
	NodeNotText    NodeFault = "not-text"    // a setting's value is no JSON string
)
