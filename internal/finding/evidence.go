package finding

import "github.com/kseg/kseg/segment/facts"

// Sources of settings that the disk, or a fault in Kafka, speaks against.
var (
	ConfigOtherCluster = settings.declare("config-other-cluster", facts.Warning,
		"A settings file names another cluster id, topic id or kind of node than the disk has, so kseg does not rely on it.",
		"Give the files and the describe output of the cluster whose disk this is.")
	MetadataLeftOver = settings.declare("metadata-left-over", facts.Warning,
		"The directory has a __cluster_metadata-0 that the broker does not run on, so kseg does not use it.",
		"Give the directory that metadata.log.dir names, the broker's settings, or the output of kafka-configs --describe --all.")
	StaticTimeDropped = settings.declare("static-time-dropped", facts.Warning,
		"In Kafka 2.6.0 to 3.8.0, any dynamic log setting of a broker resets log.retention.hours, log.retention.minutes and "+
			"log.roll.hours to the default of 7 days, while kafka-configs still shows the intended value (KAFKA-17584).",
		"Give the time in milliseconds, as log.retention.ms or log.roll.ms, or upgrade.")
)
