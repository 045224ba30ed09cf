package kafkacmd

import (
	"encoding/json"
	"fmt"
	"slices"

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

// AnyLogDir leaves a replica in its log directory, and lets the broker choose one for a new replica.
const AnyLogDir = "any"

// NewReassignment returns the document for some placements.
func NewReassignment(placements ...Placement) Reassignment {
	return Reassignment{1, append([]Placement{}, placements...)}
}

// JSON returns the document on one line.
func (r Reassignment) JSON() string {
	document, _ := json.Marshal(r) //nolint:errchkjson // strings and integers always encode
	return string(document)
}

// Filed is a reassignment and the file that has it. Without a file, a command holds the document itself.
type Filed struct {
	Reassignment
	File string
}

// In says which file has the document, if one does.
func (r Reassignment) In(file string) Filed { return Filed{r, file} }

// HasReassign reports whether the release's kafka-reassign-partitions works through a broker.
func (t Tools) HasReassign() bool { return t.Release.AtLeast(2, 6) }

// Reassign starts a reassignment at full speed.
func (t Tools) Reassign(placements ...Placement) string {
	return t.reassign(NewReassignment(placements...).In(""), "--execute")
}

// ExecuteReassignment starts a reassignment with a throttle in bytes a second, where the release has one.
func (t Tools) ExecuteReassignment(r Filed, throttle int64) string {
	words := []string{"--execute"}
	if t.Release.AtLeast(0, 10, 1) {
		words = append(words, fmt.Sprint("--throttle ", throttle))
	}
	if r.namesLogDirs() && t.Release.AtLeast(1, 1) {
		const slowBrokerMs = 60_000 // the tool waits for each new replica to exist, by default for 10 s
		words = append(words, fmt.Sprintf("--replica-alter-log-dirs-throttle %d --timeout %d", throttle, slowBrokerMs))
	}
	return t.reassign(r, words...)
}

// VerifyReassignment says whether a reassignment is complete, and then removes its throttles.
func (t Tools) VerifyReassignment(r Filed) string { return t.reassign(r, "--verify") }

// CancelReassignment stops a reassignment. It is empty if the release cannot.
func (t Tools) CancelReassignment(r Filed) string {
	if !t.HasReassign() {
		return ""
	}
	return t.reassign(r, "--cancel")
}

func (r Reassignment) namesLogDirs() bool {
	return slices.ContainsFunc(r.Partitions, func(p Placement) bool {
		return slices.ContainsFunc(p.LogDirs, func(dir string) bool { return dir != AnyLogDir })
	})
}

func (t Tools) reassign(r Filed, words ...string) string {
	const tool = "kafka-reassign-partitions"
	command := func(file string) string {
		words := append(slices.Clone(words), "--reassignment-json-file "+file)
		switch {
		case t.HasReassign():
			return t.viaBroker(tool, words...)
		case r.namesLogDirs() && t.Release.AtLeast(1, 1):
			return t.viaZooKeeper(tool, append(words, `--bootstrap-server "$BOOTSTRAP"`)...)
		}
		return t.viaZooKeeper(tool, words...)
	}
	if r.File != "" {
		return command(text.Path(r.File))
	}
	return t.fed(r.JSON(), command)
}

// AwaitReassignments returns once the cluster has no reassignment under way.
func (t Tools) AwaitReassignments() string {
	return "until " + t.viaBroker("kafka-reassign-partitions", "--list") +
		" | grep 'No partition reassignments'; do sleep 5; done"
}

// DescribeTopics lists the replicas, the ISR and the overrides of all topics.
func (t Tools) DescribeTopics() string { return t.viaBroker("kafka-topics", "--describe") }
