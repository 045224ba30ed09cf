package finding

import "github.com/kseg/kseg/segment/facts"

// What an export for another cluster leaves out.
var (
	CopyLeftOut = reading.declare("copy-left-out", facts.Warning,
		"With --best-replica, a copy of a partition was not read although it may hold records that the chosen copy lacks.",
		"To get those records, run kseg dump on that directory alone.")
	CopiesDiffer = reading.declare("copies-differ", facts.Warning,
		"The copies of a partition hold different records from some offset on, and --best-replica reads only one of them.",
		"kseg replicas shows both histories. To read the other one, leave out the directory that was chosen.")
	SetAsideCopy = reading.declare("set-aside-copy", facts.Warning,
		"The only copy of a partition is one that its broker had set aside as stray or deleted, or was still moving.",
		"Add the directory of a broker that served the partition, if there is one.")
	OpenTransactionSkipped = reading.declare("open-transaction-skipped", facts.Warning,
		"A transaction has no marker yet, so its records are left out as if it had been aborted.",
		"To see them, run kseg dump with --view uncommitted and --producer-id.")
	RestoreDiffers = reading.declare("restore-differs", facts.Warning,
		"A topic that is restored with this plan may differ from the old one in its settings, partitions or groups.",
		"Add the directories that are missing, or edit the plan before you run it.")
)
