// Package limits holds every bound that kseg puts on its input. Input past a bound is refused
// quickly, with a message that names it.
package limits

const (
	// InflatedBatchBytes is the default bound on the records of one batch after decompression.
	InflatedBatchBytes = 256 << 20

	// ConfigBytes bounds a settings file. A broker's log, the largest form, rolls well below it.
	ConfigBytes = 256 << 20

	// CheckpointBytes bounds an offset checkpoint, a leader epoch checkpoint, meta.properties
	// and partition.metadata: over 200,000 partitions with the longest topic names.
	CheckpointBytes = 64 << 20

	// ProducerSnapshotBytes bounds a producer snapshot: over five million producer ids.
	ProducerSnapshotBytes = 256 << 20

	// MetadataPartitions is how many partitions of a metadata log du and doctor keep before they leave
	// out the topics that have no replica on the brokers that were read.
	MetadataPartitions = 20_000

	// DirectoryDepth bounds how far below a given path log directories are looked for.
	DirectoryDepth = 64
)
