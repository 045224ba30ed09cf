package finding

import "github.com/kseg/kseg/segment/facts"

var damage = Area{40, "Damage"}

// These codes are constants because package verify exports them.
const (
	BadCRC               facts.Code = "bad-crc"
	BadLength            facts.Code = "bad-length"
	BadMagic             facts.Code = "bad-magic"
	BadOffset            facts.Code = "bad-offset"
	BadRecords           facts.Code = "bad-records"
	CorruptBatch         facts.Code = "corrupt-batch"
	TornTail             facts.Code = "torn-tail"
	ZeroTail             facts.Code = "zero-tail"
	OffsetOutsideSegment facts.Code = "offset-outside-segment"
	OffsetOverflow       facts.Code = "offset-overflow"
	MissingOffsets       facts.Code = "missing-offsets"
	LogEndsEarly         facts.Code = "log-ends-early"
	SegmentsOverlap      facts.Code = "segments-overlap"
	BadLeaderEpoch       facts.Code = "bad-leader-epoch"
	MisnamedSegment      facts.Code = "misnamed-segment"
	UnfinishedSwap       facts.Code = "unfinished-swap"
	IndexWrong           facts.Code = "index-wrong"
	TxnIndexWrong        facts.Code = "txn-index-wrong"
	TimeIndexWrong       facts.Code = "time-index-wrong"
	TimeIndexPadded      facts.Code = "time-index-padded"
	TimeIndexMissing     facts.Code = "time-index-missing"
	IndexMissing         facts.Code = "index-missing"
	BadCheckpoint        facts.Code = "bad-checkpoint"
	BadProducerSnapshot  facts.Code = "bad-producer-snapshot"
	BadMetadataSnapshot  facts.Code = "bad-metadata-snapshot"
)

// Advice that the findings about damage share.
const (
	NoRecovery = "Do not force a log recovery, as deleting this segment's index would: it truncates the log here."
	// Refetch has its conditions because an emptied replica that is elected makes the others truncate to nothing.
	Refetch = "To restore the partition from another replica: (1) check with kafka-topics --describe that another " +
		"broker is in sync, and that unclean leader election is off; (2) stop this broker; (3) go on only if " +
		"another broker now leads, and this one is in neither the ISR nor the ELR; (4) move the partition's " +
		"directory out of the log directory, and keep it; (5) while that leader runs, start this broker, which " +
		"fetches the partition again."
	Restore = Refetch + " Without another replica, restore it from a backup."
)

const (
	salvage = NoRecovery + " " + Refetch + " Without another replica, copy the intact batches with kseg repair --output."
	rebuild = "Stop the broker, and run kseg repair on the partition to rebuild the index."
)

// Bytes that are not as the broker wrote them.
var (
	_ = damage.declare(BadCRC, facts.Error,
		"A batch does not match its checksum, so consumers fail when they reach it.",
		salvage)
	_ = damage.declare(BadLength, facts.Error,
		"A batch's length, which no checksum covers, is wrong.",
		salvage)
	_ = damage.declare(BadMagic, facts.Error,
		"A batch's format version, which no checksum covers, is wrong.",
		salvage)
	_ = damage.declare(BadOffset, facts.Error,
		"A batch's base offset, which no checksum covers, does not fit the batches around it.",
		salvage)
	_ = damage.declare(BadRecords, facts.Error,
		"The records inside a batch cannot be decoded.",
		salvage)
	_ = damage.declare(CorruptBatch, facts.Error,
		"A log holds bytes that are not a batch.",
		salvage)
	_ = damage.declare(TornTail, facts.Error,
		"A log ends within a batch. That is normal only in the active segment of a running or crashed broker.",
		salvage)
	_ = damage.declare(ZeroTail, facts.Error,
		"A log ends in zeros. That is normal only in the active segment of a running or crashed broker.",
		salvage)
	_ = damage.declare(OffsetOutsideSegment, facts.Error,
		"A batch has offsets that do not belong in its segment file.",
		salvage)
	_ = damage.declare(OffsetOverflow, facts.Warning,
		"An offset is too far above its segment's base offset to fit in an index.",
		"You need not do anything: the broker splits the segment when it next cleans or recovers it.")
	_ = damage.declare(MissingOffsets, facts.Error,
		"Offsets are missing from the middle of a log that is not compacted.",
		Restore)
	_ = damage.declare(LogEndsEarly, facts.Error,
		"The log ends before an offset that a checkpoint or another file says it had reached.",
		Restore)
	_ = damage.declare(SegmentsOverlap, facts.Warning,
		"Two segments hold the same offsets.",
		"Compare the partition with another replica.")
	_ = damage.declare(BadLeaderEpoch, facts.Warning,
		"The leader epochs in a log go down, or contradict leader-epoch-checkpoint.",
		"Run kseg replicas to compare the partition with another replica.")
	_ = damage.declare(MisnamedSegment, facts.Warning,
		"A segment file does not have the name under which the broker would open it.",
		"Move it out of the partition, or name it with 20 digits and .log if it is a segment.")
	_ = damage.declare(UnfinishedSwap, facts.Error,
		"At the next start, a half-written .swap file would replace an intact segment.",
		"Before the next start, move this segment's .swap files out of the partition.")
	_ = damage.declare(IndexWrong, facts.Error,
		"An offset index contradicts its log, so a consumer that seeks may fail or skip records.",
		rebuild)
	_ = damage.declare(TxnIndexWrong, facts.Error,
		"A transaction index contradicts its log, so read_committed consumers get aborted records or miss committed ones.",
		rebuild)
	_ = damage.declare(TimeIndexWrong, facts.Error,
		"A time index contradicts its log, so look-ups by time and retention go by the wrong time.",
		rebuild)
	_ = damage.declare(TimeIndexPadded, facts.Error,
		"A closed segment's time index ends in zeros, so the broker ages it by another time than its records have.",
		rebuild)
	_ = damage.declare(TimeIndexMissing, facts.Error,
		"A segment has no time index, so the broker ages it by another time than its records have.",
		rebuild)
	_ = damage.declare(IndexMissing, facts.Info,
		"A segment has no offset index.",
		"You need not do anything: the broker rebuilds it when it next starts.")
	_ = damage.declare(BadCheckpoint, facts.Error,
		"A checkpoint file is malformed.",
		"Run kseg repair on the log directory. It says what can be rebuilt, and what removing the file would do.")
	BadIdentity = damage.declare("bad-identity", facts.Error,
		"meta.properties or partition.metadata is malformed.",
		"Run kseg repair on the log directory. It says what can be rebuilt, and what removing the file would do.")
	_ = damage.declare(BadProducerSnapshot, facts.Info,
		"A snapshot of a partition's producers is damaged.",
		"You need not do anything: the broker drops it, and reads the log again.")
	_ = damage.declare(BadMetadataSnapshot, facts.Error,
		"A snapshot of the KRaft metadata log is damaged.",
		"Let the node fetch the metadata log again from a healthy quorum, or restore it from a backup.")
	MetadataSnapshotUnusable = damage.declare("metadata-snapshot-unusable", facts.Error,
		"A snapshot of the KRaft metadata log could not be used, so kseg skipped it.",
		"Compare it with another node's copy before the broker next starts.")
	ForeignDirectory = damage.declare("foreign-directory", facts.Error,
		"A log directory holds a directory that is not a partition, such as lost+found. A broker does not start with it.",
		"Move it out of the log directory. For lost+found, point log.dirs at a subdirectory of the mount.")
	ForeignFile = damage.declare("foreign-file", facts.Error,
		"A file is named like one of a segment's, but not after an offset. A broker does not start with it.",
		"Move it out of the log directory.")
)
