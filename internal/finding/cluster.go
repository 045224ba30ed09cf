package finding

import "github.com/kseg/kseg/segment/facts"

// The findings about a cluster's disks, and the replicas on them.
var (
	FreedOnFullDisks = changes.declare("freed-on-full-disks", facts.Info,
		"Some disks are at least 85% full and others are not, so --free counts only what it frees on the full ones.",
		"To free space on another disk, give only its log directory.")
	ReplicaStartsLate = replicas.declare("replica-starts-late", facts.Warning,
		"One copy lacks old records that retention still keeps on the others, as after a prune beyond retention. "+
			"Followers take their leader's log start, so electing it deletes those records on every broker.",
		"If the records matter, reassign the partition away from that broker before it starts, and back afterwards. "+
			"Do not remove its directory: an empty copy can be elected too.")
	LogDirOffline = space.declare("log-dir-offline", facts.Error,
		"A write to a log directory failed, usually on a full disk. The broker gave the directory up and ran on with "+
			"its others. The replicas in it stay offline until the broker restarts.",
		"Look for the I/O error in the broker's log. Make room on the disk or replace it, and restart the broker.")
	CatchUpCannotFit = space.declare("catch-up-cannot-fit", facts.Error,
		"A stopped broker's disk has less room than its replicas must fetch from their leaders, so it would fill again.",
		"Make room before the start. kseg doctor gives the way that loses least.")
)

// FreeSpace is the remedy of a start that a full disk prevents. Doctor replaces it with its plan.
const FreeSpace = "Free space on it. kseg doctor, given all of the broker's directories, finds the way that loses least."
