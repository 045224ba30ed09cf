package limits

const (
	// ZooKeeperRecordBytes bounds one node or transaction. ZooKeeper's own default bound is 1 MiB.
	ZooKeeperRecordBytes = 64 << 20

	// ZooKeeperSnapshotBytes bounds a snapshot after decompression.
	ZooKeeperSnapshotBytes = 4 << 30

	// ZooKeeperTreeBytes bounds the memory for Kafka's nodes of one tree: about a million partitions.
	ZooKeeperTreeBytes = 256 << 20

	// ZooKeeperHistoryBytes is how much is read of the transaction logs that are older than the tree
	// needs, to tell when offsets and settings changed.
	ZooKeeperHistoryBytes = 1 << 30

	// ZooKeeperChanges bounds the changes of retention that are kept for one topic or broker.
	ZooKeeperChanges = 8
)
