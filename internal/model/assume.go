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

// Explain says what was assumed under a code, and how to settle it.
func Explain(code string) string {
	return map[string]string{
		BrokerSettings: "Kafka's defaults stand in for broker settings that were not seen. Settle it with --config " +
			"(server.properties beside a metadata log, or the output of kafka-configs --describe --all) or --set.",
		SettingsInForce: "The settings that were given are taken to be those that the broker runs on, although it has kept data " +
			"that they would delete (retention-overdue). Settle it with --config (the output of kafka-configs --describe --all), " +
			"or --set of cleanup.policy, retention.ms and retention.bytes.",
		TopicOverrides: "No metadata log, ZooKeeper data or describe output shows the topic's overrides, so it is taken to have none; or a restart " +
			"would change them (overrides-revived). Settle it with " +
			"--config (the output of kafka-configs --describe), or --set of cleanup.policy, retention.ms and retention.bytes.",
		HighWatermark: "There is no replication-offset-checkpoint, so all records are taken as replicated. " +
			"Settle it with --high-watermark checkpoint or --high-watermark end.",
		KafkaVersion: "The verdicts differ between the Kafka releases that could have written this disk. Settle it with --kafka-version.",
		ModTime: "The broker would go by a file's mtime, and this copy looks as if it reset them. " +
			"Copy again with tar or cp -a, or settle it with --trust-mtime.",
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
