package finding

import "github.com/kseg/kseg/segment/facts"

var space = Area{10, "Space"}

// What fills a disk.
var (
	DiskFilling = space.declare("disk-filling", facts.Error,
		"At its present growth the disk is full within a week. It is a warning if the disk reaches 85% within 30 days.",
		"Run kseg doctor for the change that frees enough and loses least, or kseg forecast for limits that fit.")
	FutureTimestamp = space.declare("future-timestamp", facts.Error,
		"A record is dated after it was written, perhaps in micro- or nanoseconds. Its segment does not expire, and the "+
			"expired segments behind it stay too.",
		"Fix the producer's timestamps. Lowering retention.ms frees nothing. Run kseg doctor for a command that does.")
	LimitCannotFit = space.declare("limit-cannot-fit", facts.Warning,
		"retention.bytes applies to each partition, and this topic's partitions add up to more than the disk.",
		"Divide the space that the topic may take on this disk by its partitions here, and set retention.bytes to that.")
	TopicOverride = space.declare("topic-override", facts.Info,
		"A topic's own setting keeps, or will keep, more than the broker's limit would.",
		"If the override is unwanted, remove it. kseg doctor says what that frees.")
	SlowRoll = space.declare("slow-roll", facts.Info,
		"Kafka deletes a segment only when its newest record expires, and these span so long that records outlive "+
			"retention by half or more.",
		"Lower segment.ms on the topic.")
	NoLimit = space.declare("no-limit", facts.Warning,
		"A topic that has neither a time limit nor a size limit fills the disk.",
		"If its old records may be deleted, set retention.ms or retention.bytes. "+
			"kseg retention with --free or --set previews a limit.")
	RetentionOverdue = space.declare("retention-overdue", facts.Warning,
		"Expired segments are still there after several retention checks of a running broker.",
		"Ask the broker which settings are in force, and look for kafka-log-retention errors in its log.")
	HeldByHighWatermark = space.declare("held-by-high-watermark", facts.Warning,
		"Segments are past their limit, but Kafka deletes nothing that is not yet replicated.",
		"Bring the lagging replicas back into sync.")
	UploadPending = space.declare("upload-pending", facts.Warning,
		"Segments are past their local limit, but are not yet in remote storage.",
		"Look for copy errors in the leader's log, and at its metric RemoteCopyLagBytes.")
	Stray = space.declare("stray", facts.Warning,
		"The broker neither serves nor deletes this directory, or would set it aside at its next start.",
		"Stop the broker and run kseg prune --stray. It removes a directory only if the metadata shows that its topic "+
			"was deleted or its partition moved.")
	PendingDelete = space.declare("pending-delete", facts.Info,
		"The broker has renamed this directory to end in -delete, and should remove it soon.",
		"If it stays, look for errors in the broker's log. With the broker stopped, kseg prune removes it.")
	Leftovers = space.declare("leftovers", facts.Info,
		"There are .deleted, .cleaned or .swap files, or indexes without a log, from work that did not finish.",
		"The broker deals with them when it next starts.")
	TopicMarkedForDeletion = space.declare("topic-marked-for-deletion", facts.Warning,
		"The deletion of this topic has begun and has not ended.",
		"Deletion waits for every broker that holds a replica: bring them all up.")
	TopicNotListed = space.declare("topic-not-listed", facts.Warning,
		"The topic has directories here, but a listing of all topics does not name it.",
		"If the listing is complete and newer than the topic, stop the broker and move the directories away.")
	MetadataLogLarge = space.declare("metadata-log-large", facts.Info,
		"The KRaft metadata log is larger than its own size limit.",
		"Lower metadata.max.retention.bytes and metadata.log.segment.bytes. Never remove these files by hand.")
	ForeignBytes = space.declare("foreign-bytes", facts.Warning,
		"Files that are not Kafka's take much of the disk.",
		"Look for heap dumps, text logs and backups with du(1), and move them to another disk.")
	SpaceUnaccounted = space.declare("space-unaccounted", facts.Warning,
		"The file system counts much more space in use than its files take, perhaps for deleted files that are open.",
		"lsof +L1 lists deleted files that are open. Their space returns when the process that holds them stops.")
	LogDirInTmp = space.declare("log-dir-in-tmp", facts.Info,
		"A log directory lies under a temporary directory, where the system removes old files.",
		"Stop the broker, move the directory with its mtimes, and change log.dirs.")
)
