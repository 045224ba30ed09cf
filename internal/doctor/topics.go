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
		Message: fmt.Sprintf("the topic's own %s keeps more than the broker's limit would. It is %s, and the "+
			"broker's is %s (%s)",
			key, text.Setting(key, own.Value), text.Setting(key, inherited.Value), inherited.Origin),
	}}
	unset := first.Tools.Alter(first.Topic, kafkacmd.Unset(key))
	if change.frees == 0 {
		cause.Message += ". Nothing exceeds the broker's limit yet"
		cause.Finding = finding.Advise(cause.Finding,
			"If the override is unwanted, remove it. The broker's value then applies at once, so check it first "+
				"with kseg config:", unset)
		return cause
	}
	step := Step{Text: "If the topic need not keep that much, remove its override:", Command: unset}
	if inherited.Assumed { // removing the override would let a value apply that nobody has seen
		step.Text = "If the topic need not keep that much, lower its limit. kseg had to assume the broker's value, " +
			"so this sets one instead of removing the override:"
		step.Command = first.Tools.Alter(first.Topic, kafkacmd.Set(key, inherited.Value))
	}
	cause.Plans = []Plan{{
		Steps: []Step{step}, FreesBytes: change.frees,
		Loses: "Every partition loses the records that exceed the broker's limit. " + change.unread,
		Takes: retentionDelay(first), Check: "kseg config shows the new value, and kseg du the smaller topic.",
		Undo: first.Tools.Alter(first.Topic, kafkacmd.Set(key, own.Value)),
	}}
	cause.Avoid = "Do not lower the broker's or the cluster's default. That deletes from the other topics and not " +
		"from this one."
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
	if ms, bytes := first.Policy.Limits(); first.Policy.Compact || first.Policy.Unresolved ||
		ms != (retention.Limit{}) || bytes != (retention.Limit{}) {
		return Cause{}
	}
	f := finding.New(finding.NoLimit, "", "the topic has neither a time nor a size limit, so it only grows")
	f.Severity, f.Bytes = facts.Info, bytesOf(replicas)
	return Cause{Finding: finding.Advise(f, "If its old records may go, this previews a limit that frees half of "+
		"the topic, and changes nothing:",
		e.command("retention", first, text.Flag("--topic", first.Topic), fmt.Sprint("--free ", max(f.Bytes/2, 1))))}
}

// stateTopics are the ends of the names under which well-known tools keep their state.
var stateTopics = []string{
	"_schemas", "kafkasql-journal", "connect-configs", "connect-offsets",
	"connect-status", "connect-statuses", "-changelog",
}

func stateExpires(replicas []*model.Replica) Cause {
	first := replicas[0]
	ms, bytes := first.Policy.Limits()
	holdsState := slices.ContainsFunc(stateTopics, func(end string) bool { return strings.HasSuffix(first.Topic, end) })
	if !holdsState || first.Policy.Compact || first.Settings.AssumesOverrides() ||
		ms == (retention.Limit{}) && bytes == (retention.Limit{}) {
		return Cause{}
	}
	f := finding.New(finding.StateTopicExpires, "",
		"retention deletes from this topic, although its name suggests that it holds an application's state. State "+
			"that is not written again in time will be lost")
	return Cause{Finding: finding.Advise(f, "Give the topic the cleanup.policy that its application asks for. "+
		"Until then, this keeps all of its records:",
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
		f.Remedy = "Start every broker that holds a replica, because the deletion waits for all of them."
		if !first.Settings.Bool("delete.topic.enable") {
			f.Remedy = "Set delete.topic.enable=true on every broker, and restart them."
		}
		return Cause{Finding: f, Avoid: "Do not remove the directories or the ZooKeeper nodes by hand while the " +
			"broker runs. It keeps the files open."}
	case layout == nil && listing.Full && !config.IsInternal(first.Topic) && first.Number >= 0 && e.model.Metadata(first.Broker) == nil:
		f.Code = finding.TopicNotListed
		f.Message = "the topic is missing from the output of kafka-topics, so its directories are left over from a " +
			"deletion. A broker never applies retention to a log that is not assigned to it"
		f.Remedy = "If that output is complete and newer than the topic, stop the broker and move the directories " +
			"out of the log directory."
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
