package finding

import "github.com/kseg/kseg/segment/facts"

var compaction = Area{60, "Compaction and transactions"}

// Why a compacted topic does not shrink.
var (
	CleanerOff = compaction.declare("cleaner-off", facts.Error,
		"A topic is compacted, but the broker's log cleaner is switched off, so the topic grows without bound.",
		"Switch the cleaner on. Do not change the topic to cleanup.policy=delete: that loses live keys.")
	CleanerDead = compaction.declare("cleaner-dead", facts.Error,
		"A partition has long been eligible for compaction and was not cleaned, so the cleaner has probably failed.",
		"Read the broker's log-cleaner.log and its metrics DeadThreadCount and uncleanable-partitions-count.")
	CleanerPending = compaction.declare("cleaner-pending", facts.Info,
		"A partition is eligible for compaction, and has not been cleaned yet.",
		"You need not do anything, unless this lasts while the broker runs.")
	CompactionUnbounded = compaction.declare("compaction-unbounded", facts.Info,
		"Records have waited a week for compaction, and no setting forces it to happen.",
		"If they must be erased by a deadline, set max.compaction.lag.ms below it.")
	Uncleanable = compaction.declare("uncleanable", facts.Error,
		"The cleaner fails on a batch of this partition, and then gives the partition up.",
		"See what kseg verify says of the partition, and replace or repair this replica.")
	CompactionHidesDamage = compaction.declare("compaction-hides-damage", facts.Error,
		"The cleaner would copy damaged bytes and give them a valid checksum.",
		"Replace or repair this replica before it is compacted. kseg verify shows the damage.")
	CompactionUnknown = compaction.declare("compaction-unknown", facts.Warning,
		"A setting or a file that decides whether this partition is compacted cannot be read.",
		"Give the settings with --config, or see what kseg verify says of the partition.")
	StaleCleanerCheckpoint = compaction.declare("stale-cleaner-checkpoint", facts.Warning,
		"An entry of cleaner-offset-checkpoint was left behind by a move between disks, or lies past the log's end.",
		"Stop the broker, remove the entry, and lower the count in the file's second line.")
	DedupeBuffer = compaction.declare("dedupe-buffer", facts.Info,
		"The keys that await compaction do not fit in the cleaner's buffer, so it needs several passes.",
		"Raise log.cleaner.dedupe.buffer.size.")
	OpenTransaction = compaction.declare("open-transaction", facts.Error,
		"A transaction was never ended. It holds up compaction and read_committed consumers.",
		"Check that the leader has it open too, and then abort it, which discards its records.")
	ProducerIDBloat = compaction.declare("producer-id-bloat", facts.Warning,
		"A partition remembers very many producer ids, which take the broker's memory.",
		"Have clients keep one producer instead of making one for each request. A lower producer.id.expiration.ms forgets"+
			" idle ones sooner.")
)
