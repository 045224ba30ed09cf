package config

import "github.com/kseg/kseg/internal/config/keys"

const metadataTopic = "__cluster_metadata"

// builtIn is an override that Kafka gives a topic of its own as it creates it: a fixed value,
// or that of a broker key.
type builtIn struct{ value, brokerKey string }

var internalTopics = map[string]map[string]builtIn{
	"__consumer_offsets": {
		keys.CleanupPolicy: {value: "compact"},
		keys.SegmentBytes:  {brokerKey: "offsets.topic.segment.bytes"},
		"compression.type": {value: "producer"},
	},
	"__transaction_state": {
		keys.CleanupPolicy:               {value: "compact"},
		keys.SegmentBytes:                {brokerKey: "transaction.state.log.segment.bytes"},
		"compression.type":               {value: "uncompressed"},
		"min.insync.replicas":            {brokerKey: "transaction.state.log.min.isr"},
		"unclean.leader.election.enable": {value: "false"},
	},
	"__share_group_state": {
		keys.CleanupPolicy:    {value: "delete"},
		keys.RetentionMs:      {value: "-1"},
		keys.SegmentBytes:     {brokerKey: "share.coordinator.state.topic.segment.bytes"},
		"compression.type":    {value: "producer"},
		"min.insync.replicas": {brokerKey: "share.coordinator.state.topic.min.isr"},
	},
	"__remote_log_metadata": {
		keys.CleanupPolicy: {value: "delete"},
		keys.RetentionMs:   {value: "-1"},
		keys.RemoteStorage: {value: "false"},
	},
	metadataTopic: {},
}

// IsInternal reports whether topic is one in which Kafka keeps its own state.
func IsInternal(topic string) bool { return internalTopics[topic] != nil }
