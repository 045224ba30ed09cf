package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Outcome is what a change does, and how to make it.
type Outcome struct {
	// Goal is nil unless space was asked for.
	Goal *Goal `json:"goal,omitempty"`
	// Topics are those that the change touches, by the bytes that it frees.
	Topics []TopicChange `json:"topics"`
	// Cuts are the requests for kafka-delete-records, without those that Kafka would refuse.
	Cuts []Cut `json:"cuts"`
	// CheckMs is the longest wait for the broker's next retention check, and UnlinkMs the wait
	// from then until the space is back.
	CheckMs  int64 `json:"checkMs"`
	UnlinkMs int64 `json:"unlinkMs"`
	// DeleteTopic is nil unless that was asked for.
	DeleteTopic *TopicDeletion `json:"deleteTopic,omitempty"`
}

// Goal is an amount of space to free.
type Goal struct {
	Bytes int64 `json:"bytes"`
	// Reached is false if not even MostBytes is enough. Nothing is proposed then.
	Reached bool `json:"reached"`
	// MostBytes is what emptying every topic that may be cut would free.
	MostBytes int64 `json:"mostBytes"`
}

// Cut deletes a partition's records below an offset.
type Cut struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// TopicChange is what a change does to one topic.
type TopicChange struct {
	Topic    string          `json:"topic"`
	Settings []SettingChange `json:"settings"`
	// Before and After are what stays once retention has run, without and with the change.
	Before History `json:"before"`
	After  History `json:"after"`
	// HiddenRecords counts the offsets that a cut takes from consumers and leaves on the disk.
	HiddenRecords int64 `json:"hiddenRecords"`
	// UnseenPartitions counts the topic's partitions that were not read, and that a setting acts on
	// too. It is nil if the topic's size is not known.
	UnseenPartitions *int `json:"unseenPartitions"`
	// Check shows the settings in force. It is given if they were not seen, so that Undo is a guess.
	Check string `json:"check,omitempty"`
	// Apply and Undo are shell commands that take the broker's address from $BOOTSTRAP, or for an old
	// release ZooKeeper's from $ZOOKEEPER. Undo restores settings, not records. What Kafka would
	// refuse has no command, and a finding says why.
	Apply []string `json:"apply"`
	Undo  []string `json:"undo"`
}

// SettingChange is a topic setting with a new value. Values are as Kafka prints them.
type SettingChange struct {
	Key    string `json:"key"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// History is the data that a topic keeps in the directories that were read.
type History struct {
	Bytes int64 `json:"bytes"`
	// Since is about when its oldest record was written. It is absent if no record stays.
	Since int64 `json:"since,omitempty"`
}

// report completes the outcome of a proposal, beside the same replicas without it.
func (o *Outcome) report(proposal *whatif.Proposal, baseline []*model.Replica) *RetentionReport {
	m := proposal.Model
	byTopic := map[string][]int{}
	for i, r := range baseline {
		if r.Managed() {
			byTopic[r.Topic] = append(byTopic[r.Topic], i)
		}
	}
	cuts := map[string][]kafkacmd.Cut{}
	o.Topics, o.Cuts = []TopicChange{}, []Cut{}
	for _, cut := range proposal.Cuts {
		cuts[cut.Topic], o.Cuts = append(cuts[cut.Topic], cut), append(o.Cuts, Cut(cut))
	}
	findings := proposal.Findings
	for topic, members := range byTopic {
		before, after := baseline[members[0]], proposal.Replicas[members[0]]
		change := TopicChange{Topic: topic, Settings: []SettingChange{}}
		if change.compareSettings(before.Settings, after.Settings); len(change.Settings) == 0 && cuts[topic] == nil {
			continue
		}
		commands := whatif.CommandsFor(before, after, cuts[topic])
		change.Apply, change.Undo, change.Check = commands.Apply, commands.Undo, commands.Check
		findings = append(findings, commands.Findings...)
		change.measure(m, members, baseline, proposal.Replicas)
		if change.After.Bytes < change.Before.Bytes && (before.Policy.Compact || config.IsInternal(topic)) {
			findings = append(findings, losesState(change))
		}
		o.Topics = append(o.Topics, change)
		o.CheckMs = max(o.CheckMs, after.Settings.Int("log.retention.check.interval.ms"))
		o.UnlinkMs = max(o.UnlinkMs, after.Settings.Int("file.delete.delay.ms"))
	}
	slices.SortFunc(o.Topics, func(a, b TopicChange) int {
		return cmp.Or(cmp.Compare(b.Before.Bytes-b.After.Bytes, a.Before.Bytes-a.After.Bytes), cmp.Compare(a.Topic, b.Topic))
	})
	report := retentionOf(m, proposal.Replicas, baseline, findings)
	report.WhatIf = o
	return report
}

func losesState(change TopicChange) facts.Finding {
	f := facts.Finding{
		Code: finding.ChangeLosesState, Severity: facts.Warning, Topic: change.Topic, Bytes: change.Before.Bytes - change.After.Bytes,
		Message: "the change deletes old segments of a topic that holds state: a key whose latest value lies in them is gone",
		Remedy:  "kseg compaction says why the topic does not shrink by itself.",
	}
	if change.Topic == facts.OffsetsTopic {
		f.Message += ". All looks well until the next restart, when idle groups are found to have lost their offsets"
	}
	return f
}

// compareSettings notes the settings that differ.
func (c *TopicChange) compareSettings(before, after *config.Settings) {
	for _, key := range whatif.ChangedKeys(before, after) {
		c.Settings = append(c.Settings, SettingChange{Key: key, Before: before.Get(key).Value, After: after.Get(key).Value})
	}
}

func (c *TopicChange) measure(m *model.Model, members []int, before, after []*model.Replica) {
	hidden := map[int32]int64{} // by partition, for the replica that keeps most
	for _, i := range members {
		c.Before.add(before[i])
		r := after[i]
		firstKept := c.After.add(r)
		hidden[r.Number] = max(hidden[r.Number], r.Offsets.LogStart-max(firstKept, before[i].Offsets.LogStart))
	}
	for _, offsets := range hidden {
		c.HiddenRecords += offsets
	}
	c.UnseenPartitions = unseenPartitions(m, before[members[0]], len(hidden))
}

func unseenPartitions(m *model.Model, r *model.Replica, seen int) *int {
	if layout := m.Listing(r.Broker).Find(r.Topic); layout != nil && layout.PartitionCount > 0 {
		return new(max(0, int(layout.PartitionCount)-seen))
	}
	return nil
}

// add counts what retention leaves of r, and returns the first offset that stays on the disk.
func (h *History) add(r *model.Replica) (firstKept int64) {
	plan := r.Plan()
	kept := r.Bytes() - plan.ReclaimableBytes
	if h.Bytes += kept; kept == 0 {
		return math.MaxInt64
	}
	// The oldest record that stays was written after the last segment that goes.
	since, _ := r.Timestamp(plan.Deleted)
	if plan.Deleted > 0 {
		last, _ := r.Timestamp(plan.Deleted - 1)
		since = min(since, last)
	} else if r.Oldest != nil && r.Oldest.MaxTimestamp > 0 {
		since = r.Oldest.MaxTimestamp
	}
	if since > 0 && (h.Since == 0 || since < h.Since) {
		h.Since = since
	}
	return r.Segments[plan.Deleted].BaseOffset
}
