package finding

import "github.com/kseg/kseg/segment/facts"

// What the settings, the identities and the metadata log mean for the next start.
var (
	StartInDoubt = start.declare("start-in-doubt", facts.Warning,
		"Something would stop the broker, but the files may be copies, or the settings only a part, so kseg cannot be sure.",
		"Run kseg verify on the broker's own directories, with all of its settings as --config.")
	StartDirNotGiven = start.declare("start-dir-not-given", facts.Warning,
		"The broker has a log directory that kseg was not given, so the next start cannot be predicted.",
		"Give every directory of log.dirs and metadata.log.dir in one run.")
	StartDirNotNamed = start.declare("start-dir-not-named", facts.Warning,
		"A directory holds this broker's data, but log.dirs does not name it. The broker neither serves nor deletes that data.",
		"If the data is needed, add the directory to log.dirs before the next start. Otherwise remove it.")
	StartServesEmpty = start.declare("start-serves-empty", facts.Warning,
		"A partition is assigned to this broker, but the broker will not find its records.",
		"Restore the partition before the next start. Or else make sure that another replica leads it and has "+
			"every record: if the empty one is elected, the others truncate to it.")
	StartForgetsTopics = start.declare("start-forgets-topics", facts.Error,
		"The controller's metadata log is gone, or lacks topics that the brokers hold. A start renames their partitions "+
			"to -stray, and truncates the brokers' copies of the metadata log.",
		"Do not start any node yet. Restore __cluster_metadata-0 from another node or a backup; see kseg repair --metadata.")
)
