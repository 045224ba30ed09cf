package finding

import "github.com/kseg/kseg/segment/facts"

var start = Area{50, "The next start"}

// These codes are constants because package verify exports them.
const (
	StartRefused         facts.Code = "start-refused"
	StartOffline         facts.Code = "start-offline"
	StartDestroysRecords facts.Code = "start-destroys-records"
	StartPastEnd         facts.Code = "start-past-end"
	StartWrongLogEnd     facts.Code = "start-wrong-log-end"
	StartSetsAside       facts.Code = "start-sets-aside"
	StartNoIdentity      facts.Code = "start-no-identity"
	StartManyMappings    facts.Code = "start-many-mappings"
)

// What the broker will do when it next starts.
var (
	_ = start.declare(StartRefused, facts.Error,
		"The broker will stop during its next start.",
		"Run kseg verify. It names the file that stops the broker, and says what to do with it.")
	_ = start.declare(StartOffline, facts.Error,
		"The broker will start, but will take a log directory offline.",
		"Run kseg verify. It names the file at fault, and says what to do with it.")
	_ = start.declare(StartDestroysRecords, facts.Error,
		"The broker's recovery will truncate the log at the damage, and so delete the intact records that follow.",
		"Do not start the broker yet. Copy the partition's directory to a safe place, "+
			"and then repair the damage that kseg verify reports in it.")
	_ = start.declare(StartPastEnd, facts.Error,
		"The checkpointed start offset is past the end of the log, so the broker will delete every segment.",
		"If the entry is wrong, correct it before the next start. If segments are missing, restore them.")
	_ = start.declare(StartWrongLogEnd, facts.Error,
		"The broker will misjudge the log's end, and reuse offsets or append where nobody can read.",
		"Do not start the broker yet. Run kseg repair on the partition.")
	_ = start.declare(StartSetsAside, facts.Error,
		"The broker will rename a partition's directory to end in -stray, and no longer serve its records.",
		"Before the next start, copy partition.metadata from another partition of the same topic.")
	_ = start.declare(StartNoIdentity, facts.Warning,
		"A log directory has no meta.properties. A KRaft broker does not start without it.",
		"Restore the file. It must hold the cluster's id and this node's id.")
	StartRescans = start.declare("start-rescans", facts.Info,
		"The broker will read part of its logs again, as it does after a crash, so the start takes longer.",
		"Allow for that in any start-up timeout: a broker that is killed meanwhile begins again.")
	_ = start.declare(StartManyMappings, facts.Warning,
		"The broker maps two indexes for each segment, and their number nears the limit vm.max_map_count.",
		"Raise that limit, or raise segment.ms and segment.bytes on the topics with the most segments.")
)
