package facts

// OffsetsLog is what one replica of a partition of __consumer_offsets says of consumer groups.
// It leaves out the commits' metadata strings and the members' identities.
type OffsetsLog struct {
	Path   string
	Number int32
	// Bytes is the length of the .log files, and SkippedBytes how much of that was not read.
	// What is skipped is always the oldest part, so a commit that was read is the latest of its
	// partition, but groups that have been quiet since are missing.
	Bytes, SkippedBytes int64
	// EndOffset follows the last batch that was read, and LeaderEpoch is that batch's, or -1.
	EndOffset   int64
	LeaderEpoch int32
	// Damage is the first place that could not be read, or nil.
	Damage *Damage
	// Groups are ordered by name.
	Groups []Group
}

// Whole reports whether every record of the log was read.
func (l *OffsetsLog) Whole() bool { return l.SkippedBytes == 0 && l.Damage == nil }

// Damage is a place in a file that could not be read.
type Damage struct {
	Path     string
	Position int64
	Cause    string
}

// GroupKind is the protocol by which a group's members share their work.
type GroupKind string

// The kinds of group. A group that only commits offsets may have none.
const (
	ClassicGroup  GroupKind = "classic"
	ConsumerGroup GroupKind = "consumer" // the protocol that is new in Kafka 4.0
	ShareGroup    GroupKind = "share"
	StreamsGroup  GroupKind = "streams"
)

// Group is what the records that were read say of one group. A deleted group has only its counts.
type Group struct {
	Name string
	// Kind is empty if no record of the group's state is in force.
	Kind GroupKind
	// ProtocolType is that of a classic group, such as "consumer" or "connect".
	ProtocolType string
	// StateTime is when a classic group became Empty or Stable, or NoTimestamp.
	StateTime int64
	Members   int
	// Topics are those that the members subscribe to, in order, if Subscribed.
	Topics     []string
	Subscribed bool

	// Bytes is the group's share of the batches. Commits counts its commit records, superseded
	// ones too, and LastCommit is the time of the latest.
	Bytes, Commits, LastCommit int64
	// Recent counts the commit records after the time RecentFrom, in the newest stretch of the
	// log that compaction has not thinned.
	Recent, RecentFrom int64
	// Offsets are the commits in force, by topic and partition.
	Offsets []Commit
}

// Commit is the offset from which a group resumes in one partition.
type Commit struct {
	Topic     string
	Partition int32
	// TopicID is recorded by Kafka 4.1 and later.
	TopicID      string
	Offset, Time int64
	// Expires is the commit's own time of expiry, as before Kafka 2.1, or NoTimestamp.
	Expires int64
	// Pending is set if an open transaction holds a further commit.
	Pending bool
	// BeforeDamage is set if a later commit may lie in bytes that could not be read.
	BeforeDamage bool
	// RewindCount is how often the offset went backwards. Rewinds are the longest few, by time.
	RewindCount int64
	Rewinds     []Rewind
}

// Rewind is a commit below the one before it.
type Rewind struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	Time int64 `json:"time"`
	// AfterRemoval is set if the former commit had expired or been deleted in between.
	AfterRemoval bool `json:"afterRemoval,omitempty"`
}

// GroupsFile is the saved output of kafka-consumer-groups --describe or of ConsumerOffsetChecker.
type GroupsFile struct {
	Path string
	// Rows are in the order of the file.
	Rows []GroupRow
}

// GroupRow is one committed offset in a GroupsFile.
type GroupRow struct {
	// Group is empty if the output does not name it, as up to Kafka 2.2.
	Group, Topic string
	Partition    int32
	Offset       int64
	// LogEnd is the end of the partition when the output was made, or nil.
	LogEnd *int64
}
