package finding

import "github.com/kseg/kseg/segment/facts"

var groups = Area{70, "Consumer groups"}

// What the committed offsets show.
var (
	GroupRewind = groups.declare("group-rewind", facts.Warning,
		"A group's committed offset went backwards, so it read records again.",
		"Unless someone reset it, look in its consumers' logs at that time for an offset out of range.")
	GroupOutOfRange = groups.declare("group-out-of-range", facts.Warning,
		"A group's committed offset lies outside the log, so its consumers start where auto.offset.reset says.",
		"With the consumers stopped, move the offset into the log with kafka-consumer-groups --reset-offsets.")
	GroupFillsOffsets = groups.declare("group-fills-offsets", facts.Warning,
		"One group writes most of a large partition of __consumer_offsets.",
		"Have the group commit every few seconds, not after every record. "+
			"Run kseg compaction to learn why old commits are still there.")
	GroupDead = groups.declare("group-dead", facts.Info,
		"A group has had no members and no commits for a day. The broker will forget its offsets in time.",
		"If it must resume where it stopped, raise offsets.retention.minutes.")
	OffsetsUnreadable = groups.declare("offsets-unreadable", facts.Error,
		"Damage in __consumer_offsets hides commits, so the offsets shown may be old or missing.",
		"Add another replica of this partition, or the output of kafka-consumer-groups with --groups. kseg verify shows "+
			"the damage.")
)
