package whatif

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Outcome is what a proposal does. Package inspect explains the fields, here and in their types.
type Outcome struct {
	Topics            []TopicChange
	CheckMs, UnlinkMs int64
	Findings          []facts.Finding
}

// TopicChange is what a proposal does to one topic.
type TopicChange struct {
	Topic, Check     string
	Settings         []SettingChange
	Before, After    Kept
	HiddenRecords    int64
	UnseenPartitions *int
	Apply, Undo      []string
}

// SettingChange is a topic setting with a new value.
type SettingChange struct{ Key, Before, After string }

// Kept is the bytes that retention leaves of a topic, and about when the oldest of them were written.
type Kept struct{ Bytes, Since int64 }

// Outcome compares the proposal with the same replicas without it.
func (p *Proposal) Outcome(baseline []*model.Replica) Outcome {
	m, o := p.Model, Outcome{Findings: p.Findings}
	byTopic := map[string][]int{}
	for i, r := range baseline {
		if r.Managed() {
			byTopic[r.Topic] = append(byTopic[r.Topic], i)
		}
	}
	cuts := map[string][]kafkacmd.Cut{}
	for _, cut := range p.Cuts {
		cuts[cut.Topic] = append(cuts[cut.Topic], cut)
	}
	for topic, members := range byTopic {
		before, after := baseline[members[0]], p.Replicas[members[0]]
		change := TopicChange{Topic: topic}
		if change.compareSettings(before.Settings, after.Settings); len(change.Settings) == 0 && cuts[topic] == nil {
			continue
		}
		commands := CommandsFor(before, after, cuts[topic])
		change.Apply, change.Undo, change.Check = commands.Apply, commands.Undo, commands.Check
		o.Findings = append(o.Findings, commands.Findings...)
		change.measure(m, members, baseline, p.Replicas)
		if change.After.Bytes < change.Before.Bytes && (before.Policy.Compact || config.IsInternal(topic)) {
			o.Findings = append(o.Findings, losesState(change))
		}
		o.Topics = append(o.Topics, change)
		o.CheckMs = max(o.CheckMs, after.Settings.Int("log.retention.check.interval.ms"))
		o.UnlinkMs = max(o.UnlinkMs, after.Settings.Int("file.delete.delay.ms"))
	}
	slices.SortFunc(o.Topics, func(a, b TopicChange) int {
		return cmp.Or(cmp.Compare(b.Before.Bytes-b.After.Bytes, a.Before.Bytes-a.After.Bytes), cmp.Compare(a.Topic, b.Topic))
	})
	return o
}

func losesState(change TopicChange) facts.Finding {
	f := facts.Finding{
		Code: finding.ChangeLosesState, Severity: facts.Warning, Topic: change.Topic, Bytes: change.Before.Bytes - change.After.Bytes,
		Message: "the change deletes old segments of a topic that holds state. Any key whose latest value lies in them is lost",
		Remedy:  "Run kseg compaction first, to learn why the topic does not shrink by itself.",
	}
	if change.Topic == facts.OffsetsTopic {
		f.Message += ". All looks well until the next restart, when idle groups are found to have lost their offsets"
	}
	return f
}

// compareSettings notes the settings that differ.
func (c *TopicChange) compareSettings(before, after *config.Settings) {
	for _, key := range ChangedKeys(before, after) {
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
func (h *Kept) add(r *model.Replica) (firstKept int64) {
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
