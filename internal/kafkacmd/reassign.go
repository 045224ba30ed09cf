package kafkacmd

import (
	"encoding/json"

	"github.com/kseg/kseg/internal/text"
)

// Placement is where a partition's replicas are to be. The first is its preferred leader.
type Placement struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Replicas  []int32 `json:"replicas"`
	// LogDirs, if any, has a log directory or "any" for each of Replicas.
	LogDirs []string `json:"log_dirs,omitempty"`
}

// Reassignment is the document that kafka-reassign-partitions takes.
type Reassignment struct {
	Version    int         `json:"version"`
	Partitions []Placement `json:"partitions"`
}

// HasReassign reports whether the release's kafka-reassign-partitions works through a broker.
func (t Tools) HasReassign() bool { return t.Release.AtLeast(2, 6) }

// Reassign starts a reassignment. The document goes through a pipe, which needs no free space.
func (t Tools) Reassign(placements ...Placement) string {
	document, _ := json.Marshal(Reassignment{1, placements}) //nolint:errchkjson // strings and integers always encode
	return "echo " + text.Quote(string(document)) + " | " +
		t.viaBroker("kafka-reassign-partitions", "--execute --reassignment-json-file /dev/stdin")
}

// AwaitReassignments returns once the cluster has no reassignment under way.
func (t Tools) AwaitReassignments() string {
	return "until " + t.viaBroker("kafka-reassign-partitions", "--list") +
		" | grep 'No partition reassignments'; do sleep 5; done"
}

// DescribeTopics lists the replicas, the ISR and the overrides of all topics.
func (t Tools) DescribeTopics() string { return t.viaBroker("kafka-topics", "--describe") }
