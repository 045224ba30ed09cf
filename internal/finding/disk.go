package finding

import "github.com/kseg/kseg/segment/facts"

// Findings of kseg move, of kseg prune about the files themselves, and about copies of the metadata log.
var (
	MoveTargetUnused = changes.declare("move-target-unused", facts.Warning,
		"The directory given to kseg move --to is formatted, but no broker has started with it yet.",
		"Check that log.dirs names it before you start the broker, which would otherwise serve the partitions empty.")
	HardLinkFreesNothing = changes.declare("hard-link-frees-nothing", facts.Warning,
		"Files that go have other hard links, as a backup made with cp -al has, so their space stays in use.",
		"Remove the other names too, or free the space elsewhere.")
)
