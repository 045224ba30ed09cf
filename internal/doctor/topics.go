package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// topicCauses returns the causes that only the diagnosis looks for.
func (e *diagnosis) topicCauses() []Cause {
	var causes []Cause
	for _, name := range slices.Sorted(maps.Keys(e.topics)) {
		replicas := e.topics[name]
		found := []Cause{e.override(replicas), e.slowRoll(replicas), stateExpires(replicas), e.halfDeleted(replicas)}
		if found[0].Bytes == 0 { // otherwise the override is why there is no limit
			found = append(found, e.noLimit(replicas))
		}
		for _, cause := range found {
			if cause.Code != "" {
				cause.Topic = name
				causes = append(causes, cause)
			}
		}
	}
	return append(causes, fold(slices.Concat(model.Map(e.model.Replicas(), e.waiting)...))...)
}

// override finds a topic that keeps more than the broker's own limit would.
func (e *diagnosis) override(replicas []*model.Replica) Cause {
	first := replicas[0]
	if !first.Policy.Delete || first.Policy.Tiering != nil || first.Policy.ExpiresAll() || config.IsInternal(first.Topic) {
		return Cause{}
	}
	byTime, bySize := e.overrideOf(replicas, "retention.ms"), e.overrideOf(replicas, "retention.bytes")
	if byTime.Code == "" || bySize.Bytes > byTime.Bytes {
		return bySize
	}
	return byTime
}

func (e *diagnosis) overrideOf(replicas []*model.Replica, key string) Cause {
	first := replicas[0]
	broker := func(r *model.Replica) *config.Settings { return e.model.Settings(r.Broker) }
	own := first.Settings.Get(key)
	if own.Source != config.SourceTopic && own.Source != config.SourceListed {
		return Cause{}
	}
	if ours, theirs := first.Settings.Int(key), broker(first).Int(key); theirs < 0 || ours >= 0 && ours <= theirs {
		return Cause{}
	}
	inherited := broker(first).Get(key)
	change := e.effectOf(replicas, func(r *model.Replica) *model.Replica { return withLimit(r, key, broker(r).Int(key)) })
	cause := Cause{Finding: facts.Finding{
		Code: finding.TopicOverride, Severity: facts.Info, Bytes: change.frees,
		Message: fmt.Sprintf("an override keeps %s, where the broker has %s (%s)", text.Setting(key, own.Value), text.Setting(key, inherited.Value), inherited.Origin),
	}}
	unset := first.Tools.Alter(first.Topic, kafkacmd.Unset(key))
	if change.frees == 0 {
		cause.Message += "; nothing is beyond that yet"
		cause.Finding = finding.Advise(cause.Finding,
			"If the override is unwanted, this lets the broker's value apply at once (--config shows which):", unset)
		return cause
	}
	step := Step{Command: unset}
	if inherited.Assumed { // removing the override would let a value apply that nobody has seen
		step.Text = "The broker's own value is assumed, so set it rather than remove the override:"
		step.Command = first.Tools.Alter(first.Topic, kafkacmd.Set(key, inherited.Value))
	}
	cause.Plans = []Plan{{
		Steps: []Step{step}, FreesBytes: change.frees, Loses: "All that is beyond the broker's limit, on every partition. " + change.unread,
		Takes: retentionDelay(first), Check: "kseg config shows the new value, and kseg du the smaller topic.",
		Undo: first.Tools.Alter(first.Topic, kafkacmd.Set(key, own.Value)),
	}}
	cause.Avoid = "Lowering the broker's or the cluster's default: that cuts the other topics and spares this one."
	return cause
}

// withLimit returns the replica under another retention.ms or retention.bytes.
func withLimit(r *model.Replica, key string, value int64) *model.Replica {
	changed := *r
	if key == "retention.ms" {
		changed.Policy.Ms = retention.At(value)
	} else {
		changed.Policy.Bytes = retention.At(value)
	}
	return &changed
}

// noLimit finds a topic that nothing bounds. It counts only on a disk that fills.
func (e *diagnosis) noLimit(replicas []*model.Replica) Cause {
	first := replicas[0]
	if ms, bytes := first.Policy.Limits(); first.Policy.Compact || first.Policy.Unresolved || ms != (retention.Limit{}) || bytes != (retention.Limit{}) {
		return Cause{}
	}
	f := finding.New(finding.NoLimit, "", "the topic has neither a time nor a size limit, so it only grows")
	f.Severity, f.Bytes = facts.Info, bytesOf(replicas)
	return Cause{Finding: finding.Advise(f, "If its old records may go, this previews the gentlest limit that frees half of it:",
		e.command("retention", first, text.Flag("--topic", first.Topic), fmt.Sprint("--free ", max(f.Bytes/2, 1))))}
}

// stateTopics are the ends of the names under which well-known tools keep their state.
var stateTopics = []string{"_schemas", "kafkasql-journal", "connect-configs", "connect-offsets", "connect-status", "connect-statuses", "-changelog"}

func stateExpires(replicas []*model.Replica) Cause {
	first := replicas[0]
	ms, bytes := first.Policy.Limits()
	holdsState := slices.ContainsFunc(stateTopics, func(end string) bool { return strings.HasSuffix(first.Topic, end) })
	if !holdsState || first.Policy.Compact || first.Settings.AssumesOverrides() || ms == (retention.Limit{}) && bytes == (retention.Limit{}) {
		return Cause{}
	}
	f := finding.New(finding.StateTopicExpires, "",
		"by its name this topic holds a tool's state, yet retention deletes from it: after a quiet spell the state is gone")
	return Cause{Finding: finding.Advise(f, "Give it the policy that its tool asks for. This keeps all of it meanwhile:",
		first.Tools.Alter(first.Topic, kafkacmd.SetInt("retention.ms", -1), kafkacmd.SetInt("retention.bytes", -1)))}
}

// halfDeleted compares a topic's directories with what kafka-topics --describe lists.
func (e *diagnosis) halfDeleted(replicas []*model.Replica) Cause {
	first := replicas[0]
	listing := e.model.Listing(first.Broker)
	f := facts.Finding{Severity: facts.Warning, Bytes: bytesOf(replicas), Path: first.Path}
	switch layout := listing.Find(first.Topic); {
	case e.model.Tree(first.Broker) != nil && !e.model.Tree(first.Broker).Incomplete: // ZooKeeper's data says more
	case layout != nil && layout.MarkedForDeletion:
		f.Code, f.Message = finding.TopicMarkedForDeletion, "the topic is marked for deletion, and its directories are still here"
		f.Remedy = "Deletion waits for every broker that holds a replica: bring them all up."
		if !first.Settings.Bool("delete.topic.enable") {
			f.Remedy = "Set delete.topic.enable=true on every broker, and restart them."
		}
		return Cause{Finding: f, Avoid: "Removing the directories or the ZooKeeper nodes by hand under a running broker: it keeps the files open."}
	case layout == nil && listing.Full && !config.IsInternal(first.Topic) && first.Number >= 0 && e.model.Metadata(first.Broker) == nil:
		f.Code = finding.TopicNotListed
		f.Message = "the topic is not in the listing of all topics, so its directories are left from a deletion; a broker never expires a log that is not assigned to it"
		f.Remedy = "If the listing is whole and newer than the topic, stop the broker and move the directories out of the log directory."
		return Cause{Finding: f}
	}
	return Cause{}
}

func bytesOf(replicas []*model.Replica) (bytes int64) {
	for _, r := range replicas {
		bytes += r.Bytes()
	}
	return bytes
}
