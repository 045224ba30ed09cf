package model

import (
	"slices"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// The codes of the assumptions.
const (
	BrokerSettings  = "broker-settings"
	TopicOverrides  = "topic-overrides"
	SettingsInForce = "settings-in-force"
	HighWatermark   = "high-watermark"
	KafkaVersion    = "kafka-version"
	ModTime         = "mtime"
)

// Assumptions lists the codes in the order in which they are shown.
var Assumptions = []string{BrokerSettings, TopicOverrides, SettingsInForce, HighWatermark, KafkaVersion, ModTime}

// cause says why a replica rests on an assumption, where the code alone does not. A space ends it.
func (m *Model) cause(code string, r *Replica) string {
	switch tree := m.Tree(r.Broker); {
	case code != BrokerSettings && code != TopicOverrides:
		return ""
	case code == TopicOverrides && r.Settings.Revives():
		return "A restart would change them: kseg explain overrides-revived says why. "
	case tree != nil && tree.Incomplete:
		return "ZooKeeper's data is incomplete, so it may lack the latest settings. "
	case code == TopicOverrides:
		return "No metadata log, ZooKeeper data or describe output shows them as they are now. "
	case len(m.droppedTimes()[r.Broker]) > 0:
		return "A bug in Kafka may make the broker ignore one of them: kseg explain static-time-dropped says why. "
	case len(m.Snapshot.Configs) > 0:
		return "The files that you gave do not show all of them. "
	}
	return ""
}

// explain says what was assumed under a code, why, and how to settle it.
func explain(code, causes string) string {
	return map[string]string{
		BrokerSettings: "kseg does not have all of the broker's settings, and took Kafka's defaults in their place. " +
			"If the broker runs on others, this answer may be wrong. " + causes +
			"To be sure, give the output of kafka-configs --describe --all with --config. " +
			"The broker's server.properties is enough beside a metadata log or complete ZooKeeper data. " +
			"You can also state values with --set.",
		SettingsInForce: "kseg took the settings that you gave for those that the broker runs on. That is in doubt, " +
			"because the broker has kept data that they would delete (see retention-overdue). To be sure, add " +
			"--config with the output of kafka-configs --describe --all, or state cleanup.policy, retention.ms " +
			"and retention.bytes with --set.",
		TopicOverrides: "kseg does not know the topic's own settings for certain. " + causes +
			"To be sure, give the output of kafka-configs --describe with --config, or " +
			"state cleanup.policy, retention.ms and retention.bytes with --set.",
		HighWatermark: "There is no replication-offset-checkpoint file, so kseg took every record to be replicated. " +
			"The broker deletes nothing above the high watermark. Add --high-watermark end to confirm that, or " +
			"--high-watermark checkpoint to do as a broker that starts without the file would.",
		KafkaVersion: "The disk does not show exactly which Kafka release wrote it, and the possible releases would " +
			"delete different segments. Name the broker's release with --kafka-version.",
		ModTime: "The broker ages some of these segments by their files' modification times, and copying seems to " +
			"have reset those. Copy the directory again with tar or cp -a, or add --trust-mtime if the times " +
			"are right.",
	}[code]
}

func (m *Model) assumptionsOf(r *Replica) []string {
	codes := []string{}
	if r.Policy.Abandoned() && m.dependsOnVersion(r) {
		return append(codes, KafkaVersion)
	} else if !r.Managed() {
		return codes
	}
	holds := map[string]bool{
		BrokerSettings: r.Settings.AssumesBroker(),
		TopicOverrides: r.Settings.AssumesOverrides(),
		HighWatermark:  m.Options.HighWatermark == "" && r.HighWatermark.State == facts.Missing,
		KafkaVersion:   m.dependsOnVersion(r) || m.mayDropTime(r),
		ModTime:        m.reset[r.Dir] && !m.Options.TrustModTime && agedByModTime(r),
	}
	holds[SettingsInForce] = !holds[BrokerSettings] && !holds[TopicOverrides] && m.contradicted(r)
	return slices.DeleteFunc(append(codes, Assumptions...), func(code string) bool { return !holds[code] })
}

// agedByModTime reports whether the time rule goes by the mtime of any segment.
func agedByModTime(r *Replica) bool {
	if _, limited := r.TimeLimit(); !limited {
		return false
	}
	for i := range r.Segments {
		emptyActive := i == len(r.Segments)-1 && r.Segments[i].Bytes == 0
		if _, source := r.Timestamp(i); source == retention.FromModTime && !emptyActive {
			return true
		}
	}
	return false
}
