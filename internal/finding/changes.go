package finding

import "github.com/kseg/kseg/segment/facts"

var changes = Area{30, "Previews and changes"}

// What a preview, prune or repair cannot do, or does at a price.
var (
	GoalOutOfReach = changes.declare("goal-out-of-reach", facts.Error,
		"No change that is allowed frees as much as --free asks for.",
		"Ask for less. kseg du shows what else fills the disk.")
	CutRefused = changes.declare("cut-refused", facts.Warning,
		"Kafka would refuse to delete records up to this offset, so the request is left out.",
		"Check the offset against the high watermark, and the topic's cleanup.policy.")
	CutInexact = changes.declare("cut-inexact", facts.Warning,
		"Records can only be deleted from the start of a log, so some that are older than the given time stay.",
		"Give an offset instead of a time if those must go too.")
	CutUnseen = changes.declare("cut-unseen", facts.Info,
		"A request to delete records names a partition that was not read, so its effect is not shown.",
		"Add a log directory that holds the partition.")
	ChangeLosesState = changes.declare("change-loses-state", facts.Warning,
		"The change deletes from a compacted or internal topic, and so loses the latest value of some keys.",
		"Run kseg compaction first, to learn why the topic does not shrink by itself.")
	ChangeRefused = changes.declare("change-refused", facts.Warning,
		"A broker of this release would refuse the change, or has no tool for it, so no command is given.",
		"Change the values. If the brokers run another release, name it with --kafka-version.")
	ChangeRejectsBatches = changes.declare("change-rejects-batches", facts.Warning,
		"The new settings put segment.bytes below max.message.bytes, and a broker refuses a batch larger than a segment.",
		"Keep segment.bytes at or above max.message.bytes.")
	PartitionSkipped = changes.declare("partition-skipped", facts.Warning,
		"kseg prune or kseg repair leaves a partition alone, because it cannot be sure that the change is safe.",
		"Do what the finding's message asks for, and run the command again.")
	StrayStillAssigned = changes.declare("stray-still-assigned", facts.Warning,
		"A stray directory may hold the only copy of a partition that is still assigned to this broker.",
		"Compare it with the partition first, or keep it with --move-to.")
	MoveFreesNothing = changes.declare("move-frees-nothing", facts.Warning,
		"The directory given to --move-to is on the same disk as the log directory.",
		"Give --move-to a directory on another disk.")
	SalvageLosesRecords = changes.declare("salvage-loses-records", facts.Warning,
		"The salvaged copy lacks the records of the damaged batches.",
		"If another replica is in sync, it still has these records, so prefer it to the salvaged copy. "+Refetch)
	SalvageMayLoseMarker = changes.declare("salvage-may-lose-marker", facts.Warning,
		"The marker that ended a transaction may have been in the damaged bytes.",
		"Prefer another replica. Otherwise check that producer's records with kseg dump --view committed.")
)
