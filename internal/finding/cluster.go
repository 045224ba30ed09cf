package finding

import "github.com/kseg/kseg/segment/facts"

// The findings about a cluster's disks, and the replicas on them.
var (
	FreedOnFullDisks = changes.declare("freed-on-full-disks", facts.Info,
		"Some disks are at least 85% full and others are not, so --free counts only what it frees on the full ones.",
		"To free space on another disk, give only its log directory.")
)
