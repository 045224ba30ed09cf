package finding

import "github.com/kseg/kseg/segment/facts"

var settings = Area{90, "Settings"}

// Mistakes in the settings, and in the files that give them.
var (
	ConfigTrailingComment = settings.declare("config-trailing-comment", facts.Error,
		"A comment follows a value. Kafka takes it as part of the value and does not start; kseg leaves it off.",
		"Move the comment to a line of its own.")
	ConfigInvalidValue = settings.declare("config-invalid-value", facts.Error,
		"A broker does not start with this value. If the key affects retention, kseg cannot say what would be deleted.",
		"Correct the value.")
	ConfigPlaceholder = settings.declare("config-placeholder", facts.Warning,
		"The value is a ${...} placeholder, so kseg does not know it.",
		"Give the real value with --set, or the broker's log with --config.")
	ConfigWrongLevel = settings.declare("config-wrong-level", facts.Warning,
		"A topic's key is in a broker's file, where the broker ignores it.",
		"Use the broker's name for the key, or set it on the topic.")
	ConfigUnknownKey = settings.declare("config-unknown-key", facts.Warning,
		"Kafka does not know this key, which looks misspelt, and ignores it.",
		"Correct the key.")
	ConfigByteOrderMark = settings.declare("config-byte-order-mark", facts.Warning,
		"The file begins with a byte order mark, so a broker would ignore its first key. kseg uses that key.",
		"Save the file without the mark.")
	ConfigConflict = settings.declare("config-conflict", facts.Warning,
		"Two sources give different values for one key.",
		"Leave out the source that is out of date, or state the right value with --set.")
	ConfigOtherBroker = settings.declare("config-other-broker", facts.Warning,
		"A settings file is for a broker whose data is not here.",
		"Give the settings of the broker whose data this is, or take the id out of the file.")
	SetUnknownTopic = settings.declare("set-unknown-topic", facts.Warning,
		"--set names a topic that has no partition here, so it changes nothing.",
		"Check the topic's name.")
	ConfigOutranked = settings.declare("config-outranked", facts.Info,
		"A key has no effect because a synonym wins, as log.retention.ms does over log.retention.hours.",
		"Keep only one of the two.")
	ConfigDuplicateKey = settings.declare("config-duplicate-key", facts.Info,
		"A key is set twice in one file, and the last value wins.",
		"Keep only one of the two.")
	ConfigPartial = settings.declare("config-partial", facts.Info,
		"The source may not list every setting, so a key that is absent from it may still be set.",
		"Give the output of kafka-configs --describe --all, the broker's log (docker logs, kubectl logs), or the "+
			"server.properties that the broker runs on. For Compose, the output of docker compose config may do.")
	ConfigEmpty = settings.declare("config-empty", facts.Info,
		"The settings file holds only comments.",
		"Check that it is the file that the broker runs on.")
	ConfigNearby = settings.declare("config-nearby", facts.Info,
		"A server.properties lies beside the data, and was not read.",
		"If the broker runs on it, give it with --config.")
	RetentionIgnored = settings.declare("retention-ignored", facts.Warning,
		"A limit has no effect: retention.* on a topic that is only compacted, or local.retention.* without remote "+
			"storage.",
		"Remove the limit, or switch on what it needs.")
	InternalTopicPolicy = settings.declare("internal-topic-policy", facts.Warning,
		"__consumer_offsets or __transaction_state has another cleanup.policy than compact.",
		"Set cleanup.policy=compact on the topic.")
	RollOutlastsRetention = settings.declare("roll-outlasts-retention", facts.Info,
		"segment.ms is longer than the retention time, so records may stay much longer than that time.",
		"Lower segment.ms.")
	SegmentExceedsRetention = settings.declare("segment-exceeds-retention", facts.Info,
		"segment.bytes is larger than the size limit, so a partition grows well past that limit.",
		"Lower segment.bytes, but never below max.message.bytes.")
)
