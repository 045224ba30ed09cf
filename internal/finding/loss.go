package finding

import "github.com/kseg/kseg/segment/facts"

var loss = Area{20, "Data that is deleted too early"}

// Records that are deleted sooner than someone expects.
var (
	UnreadLoss = loss.declare("unread-loss", facts.Warning,
		"A consumer group would lose records that it has not read.",
		"Kafka does not wait for consumers. If the broker is running, raise the topic's retention now, until the "+
			"group has caught up. If it is stopped, copy the topic's directories before you start it, because "+
			"retention runs within about 30 s of the start. kseg dump reads the records from the copy.")
	TimestampSeconds = loss.declare("timestamp-seconds", facts.Warning,
		"Records are stamped in seconds, so Kafka dates them in 1970 and they have expired on arrival.",
		"Have the producer stamp milliseconds, or set message.timestamp.type=LogAppendTime.")
	TimestampBackdated = loss.declare("timestamp-backdated", facts.Info,
		"A record is dated over a day before those that precede it.",
		"Retention counts from a record's timestamp. To count from its arrival, set message.timestamp.type=LogAppendTime.")
	TimestampMissing = loss.declare("timestamp-missing", facts.Info,
		"Records have no timestamp, so the broker may age their segment by the file's modification time.",
		"Keep modification times when you copy or move these files.")
	ArrivedExpired = loss.declare("arrived-expired", facts.Info,
		"Segments were already past their time limit when they were written.",
		"If producers stamp old event times, set message.timestamp.type=LogAppendTime.")
	StateTopicExpires = loss.declare("state-topic-expires", facts.Warning,
		"Retention deletes from a topic that, by its name, holds the state of a tool such as Kafka Connect.",
		"Give the topic the policy that its tool asks for.")
	OverridesRevived = loss.declare("overrides-revived", facts.Warning,
		"Through a fault in Kafka, a restart gives this topic the overrides of a deleted one of the same name.",
		"Before the broker restarts, set each of these keys on the topic to the value that it should have.")
)
