package finding

import "github.com/kseg/kseg/segment/facts"

// Findings of kseg move, of kseg prune about the files themselves, and about copies of the metadata log.
var (
	MoveTargetUnused = changes.declare("move-target-unused", facts.Warning,
		"The directory given to kseg move --to is formatted, but no broker has started with it yet.",
		"Check that log.dirs names it before you start the broker, which would otherwise serve the partitions empty.")
)
