package finding

import "github.com/kseg/kseg/segment/facts"

// The findings about a planned reassignment.
var (
	BrokerNotEmptied = changes.declare("broker-not-emptied", facts.Error,
		"No other broker can take some replicas of one that is to be removed, with room and without losing a rack.",
		"Keep that broker running. Add another with --add-broker, or lower the topics' replication factor.")
	AssignmentGuessed = changes.declare("assignment-guessed", facts.Warning,
		"Nothing lists the partitions' replicas, so the plan takes them to be the copies that kseg read.",
		"Give the output of kafka-topics --describe with --config, and any racks with --rack, and plan again.")
	NotBalanced = changes.declare("not-balanced", facts.Info,
		"The plan leaves out a partition or a broker that cannot be reassigned now, or was not read.",
		"Plan again when all brokers are up and no reassignment is under way, with the directories of each.")
	LeadersUneven = changes.declare("leaders-uneven", facts.Info,
		"With the disks even, too few partitions have a follower elsewhere for the leaders to stay as even as they are.",
		"Watch that broker's load after the reassignment.")
	LogDirsUnnamed = changes.declare("log-dirs-unnamed", facts.Warning,
		"A reassignment must name log directories as their broker does, and these were read under other paths.",
		"Add the output of kafka-log-dirs --describe as a PATH, or each broker's server.properties with --config.")
	DiskStaysFull = changes.declare("disk-stays-full", facts.Warning,
		"No reassignment brings a disk to 85% or less.",
		"Add a broker with --add-broker, or run kseg retention with --free to find a lower limit.")
)
