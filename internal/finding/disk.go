package finding

import "github.com/kseg/kseg/segment/facts"

// Findings of kseg move, of kseg prune about the files themselves, and about copies of the metadata log.
var (
	MoveTargetUnused = changes.declare("move-target-unused", facts.Warning,
		"The directory given to kseg move --to is formatted, but no broker has started with it yet.",
		"Check that log.dirs names it before you start the broker, which would otherwise serve the partitions empty.")
	HardLinkFreesNothing = changes.declare("hard-link-frees-nothing", facts.Warning,
		"The files to be removed have other hard links, as a backup made with cp -al has, so their space stays in use.",
		"Remove the other names too, or free the space elsewhere.")
	MetadataDiverged = replicas.declare("metadata-diverged", facts.Error,
		"Two nodes' copies of the KRaft metadata log hold different records from some offset on.",
		"Do not start the nodes: the brokers would give up their copies for the controller's. If the controller was formatted again, "+
			"run kseg repair --metadata on the directories of all nodes.")
	MetadataControllerBehind = replicas.declare("metadata-controller-behind", facts.Error,
		"The only controller has less of the metadata log than a broker, as after it was restored from a backup.",
		"Unless the copies were taken at different times, run kseg repair --metadata on the directories of all nodes before they start.")
	MetadataMayBeStale = changes.declare("metadata-may-be-stale", facts.Warning,
		"The copy of the metadata log from which a controller is restored may not be the newest. Newer topics would become strays.",
		"Give the log directories of every broker.")
)
