package limits

const (
	// OffsetsLogBytes is how much of __consumer_offsets is read, in all, for an answer that is not
	// about groups. The rest is left out, and the answer says so.
	OffsetsLogBytes = 16 << 20

	// GroupsFileBytes bounds saved output of kafka-consumer-groups: over 200,000 rows.
	GroupsFileBytes = 64 << 20

	// GroupsLineBytes bounds a line of it. Kafka limits each of a row's names to 32 KiB.
	GroupsLineBytes = 256 << 10

	// RemovedCommits bounds the deleted and expired commits that are remembered for one partition
	// of __consumer_offsets, to notice a group that then starts again from further back.
	RemovedCommits = 1 << 16

	// Rewinds bounds the rewinds that are kept for one group in one partition. All are counted.
	Rewinds = 8
)
