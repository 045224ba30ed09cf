package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// step deletes one more segment of a replica.
type step struct {
	r     *model.Replica
	index int
	// age orders the steps: the newest timestamp up to and including this segment. What has
	// expired already, and is only blocked, comes before all else.
	age int64
}

// Free returns the gentlest change after which retention deletes goal bytes in all: the oldest data
// goes first, whatever its topic, and compacted and internal topics stay unless they were named.
// Where some disks are short of space, only theirs counts.
// It also returns the most that could be freed. If that is below the goal, nothing is changed.
func Free(m *model.Model, goal int64) (p *Proposal, most int64) {
	relieves := m.Relieves()
	byCut := topicsToCut(m, relieves)
	var steps []step
	var freed int64
	for _, r := range m.Replicas() {
		if !relieves(r.Dir) {
			continue
		}
		plan := r.Plan()
		freed += plan.ReclaimableBytes
		if mayShrink(m, r) {
			steps = append(steps, stepsOf(r, plan, byCut[r.Topic])...)
		}
	}
	most = freed
	for _, s := range steps {
		most += s.r.Segments[s.index].Bytes
	}
	if most < goal {
		p = Cut(m, nil)
		p.Findings = append(p.Findings, facts.Finding{
			Code: finding.GoalOutOfReach, Severity: facts.Error, Bytes: goal - most,
			Message: fmt.Sprintf("no change can free %s. Emptying every topic whose records may be deleted frees only %s",
				text.Bytes(goal), text.Bytes(most)),
			Remedy: "Ask for less, or name a compacted or internal topic with --topic. kseg du shows what else fills the disk.",
		})
		p.Findings = append(p.Findings, FreedOn(m)...)
		return p, most
	}

	together := func(a, b step) int { return cmp.Or(cmp.Compare(a.age, b.age), cmp.Compare(a.r.Topic, b.r.Topic)) }
	slices.SortStableFunc(steps, together)
	n := 0
	for ; n < len(steps) && (freed < goal || n > 0 && together(steps[n-1], steps[n]) == 0); n++ {
		freed += steps[n].r.Segments[steps[n].index].Bytes
	}
	p = propose(m, steps[:n], byCut)
	p.Findings = append(p.Findings, FreedOn(m)...)
	return p, most
}

// FreedOn says on which disks an amount to free is counted, if not on all.
func FreedOn(m *model.Model) []facts.Finding {
	var names []string
	for _, disk := range m.ShortOfSpace() {
		names = append(names, disk.Name())
	}
	if names == nil {
		return nil
	}
	return []facts.Finding{finding.New(finding.FreedOnFullDisks, "",
		"--free counts only the space on "+text.List(names, 3)+", since no other disk is known to be 85% full")}
}

func mayShrink(m *model.Model, r *model.Replica) bool {
	guarded := r.Policy.Compact || config.IsInternal(r.Topic)
	return r.Managed() && r.Number >= 0 && (r.Policy.Delete || r.Policy.Compact) && (!guarded || named(m, r))
}

// topicsToCut returns the topics for which a lower retention.ms is the wrong tool: it would spare a
// partition that a future timestamp blocks, or shorten one that lies only on disks with room.
func topicsToCut(m *model.Model, relieves func(*facts.Dir) bool) map[string]bool {
	topics := map[string]bool{}
	for _, p := range m.Partitions() {
		elsewhere := !slices.ContainsFunc(p.Replicas, func(r *model.Replica) bool { return relieves(r.Dir) })
		for _, r := range p.Replicas {
			// A cut of a tiered topic would delete its remote data too.
			if r.Managed() && r.Policy.Delete && r.Policy.Tiering == nil && (elsewhere || holdsFuture(r)) {
				topics[r.Topic] = true
			}
		}
	}
	return topics
}

func holdsFuture(r *model.Replica) bool {
	for i := range len(r.Segments) - 1 {
		if ms, _ := r.Timestamp(i); ms-timestamp.Skew > r.Now && r.End(i) > r.Offsets.LogStart {
			return true
		}
	}
	return false
}

// stepsOf returns a step for each segment that could go beyond those that go anyway.
func stepsOf(r *model.Replica, plan retention.Result, byCut bool) []step {
	ages := r.Ages()
	var steps []step
	var expired []int // those of the steps that only wait behind a blocker
	age := int64(math.MinInt64)
	for i := range reach(r, byCut) {
		if i >= plan.Deleted {
			age = max(age, ages[i])
			if byCut && r.Expired(age) {
				expired = append(expired, len(steps))
			}
			steps = append(steps, step{r, i, age})
		}
	}
	for _, s := range expired { // all at once, and the largest of such runs first
		steps[s].age = math.MinInt64/2 - plan.BlockedBytes
	}
	return steps
}

// reach returns how many of a replica's segments the harshest change deletes.
func reach(r *model.Replica, byCut bool) int {
	if len(r.Segments) == 0 {
		return 0
	}
	if byCut {
		after, err := r.Cut(min(r.Offsets.HighWatermark, r.Segments[len(r.Segments)-1].BaseOffset))
		if err != nil || r.State != facts.Live {
			return 0
		}
		return after.Plan().Deleted
	}
	policy := r.Policy
	policy.Delete, policy.Ms = true, retention.At(0)
	if policy.Tiering != nil {
		tiering := *policy.Tiering
		tiering.LocalMs, policy.Tiering = retention.At(0), &tiering
	}
	return retention.Plan(r.Partition, policy, r.Now).Deleted
}

// propose turns the chosen steps, which are in order, into settings and cuts.
func propose(m *model.Model, steps []step, byCut map[string]bool) *Proposal {
	offsets := map[partitionID]int64{}
	last := map[string]step{}
	for _, s := range steps {
		id := partitionID{s.r.Topic, s.r.Number}
		if timestamp, _ := s.r.Timestamp(s.index); !byCut[s.r.Topic] {
			last[s.r.Topic] = s
		} else if !s.r.Expired(timestamp) { // what has expired follows by itself
			offsets[id] = max(offsets[id], s.r.End(s.index))
		}
	}
	var values []config.TopicValue
	for _, topic := range slices.Sorted(maps.Keys(last)) {
		s, key := last[topic], "retention.ms"
		if tiering := s.r.Policy.Tiering; tiering != nil && !tiering.CopyDisabled {
			key = "local.retention.ms" // the records stay in remote storage
		}
		values = append(values, config.TopicValue{Topic: topic, Key: key, Value: strconv.FormatInt(m.Now-s.age-1, 10)})
		if !s.r.Policy.Delete {
			values = append(values, config.TopicValue{Topic: topic, Key: "cleanup.policy", Value: "compact,delete"})
		}
	}
	var cuts []kafkacmd.Cut
	for id, offset := range offsets {
		cuts = append(cuts, kafkacmd.Cut{Topic: id.topic, Partition: id.number, Offset: offset})
	}
	return Cut(m.With(m.Overrides.With(values...)), cuts)
}

// Unblock returns the offset to cut at so that all that has expired behind a future timestamp goes,
// and no segment that has truly not expired. It is false if there is none.
func Unblock(r *model.Replica, plan retention.Result) (offset int64, ok bool) {
	for _, s := range stepsOf(r, plan, true) {
		if timestamp, _ := r.Timestamp(s.index); s.age < math.MinInt64/4 && !r.Expired(timestamp) {
			offset, ok = r.End(s.index), true
		}
	}
	return offset, ok
}
