package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// Request says what a prune removes. The zero value is what the broker itself would.
type Request struct {
	// Free adds the oldest segments until this many bytes go in all.
	Free int64
	// BeforeOffset takes the segments below an offset, and no others; -1 is the high watermark.
	BeforeOffset *int64
	// Stray adds the directories that are named -stray, if the cluster is seen to have given them up.
	Stray bool
	// Reassigned adds the copies that describe output shows to be reassigned away.
	Reassigned bool
	// Select, if set, chooses among the snapshot's partitions.
	Select func(*model.Replica) bool
}

// Plan is what a prune removes. Its sizes are lengths of .log files; their companions go too.
type Plan struct {
	// Bytes leaves out HardLinkedBytes, the logs that another name keeps on the disk.
	Bytes           int64 `json:"bytes"`
	HardLinkedBytes int64 `json:"hardLinkedBytes,omitempty"`
	// BeyondBytes is the part that the broker would keep. It needs --beyond-retention.
	BeyondBytes int64 `json:"beyondRetentionBytes"`
	// ThenBytes is what retention deletes by itself once the broker runs again.
	ThenBytes int64 `json:"thenReclaimableBytes"`
	// Goal is nil unless an amount was asked for. If it is out of reach, nothing is added for it.
	Goal *inspect.Goal `json:"goal,omitempty"`
	// Unconfirmed are the topics that lose segments by settings which only this disk shows. They
	// need --settings-unchanged.
	Unconfirmed []string `json:"unconfirmedTopics"`
	// Partitions and Skipped are ordered by bytes.
	Partitions []Removal `json:"partitions"`
	Skipped    []Skip    `json:"skipped"`
}

// Removal is what goes from one partition directory.
type Removal struct {
	inspect.Identity
	Bytes           int64 `json:"bytes"`
	HardLinkedBytes int64 `json:"hardLinkedBytes,omitempty"`
	// Directory is set if all of it goes, and Reassigned if that is since other brokers have it now.
	Directory  bool `json:"directory,omitempty"`
	Reassigned bool `json:"reassigned,omitempty"`
	// Segments are the oldest ones, in order.
	Segments []RemovedSegment `json:"segments,omitempty"`
	// KeptFrom is the base offset of the first segment that stays, if any go.
	KeptFrom int64 `json:"keptFrom,omitempty"`
	// Leftovers name the files that a starting broker would remove, and LeftoverBytes counts their logs.
	Leftovers     []string `json:"leftovers,omitempty"`
	LeftoverBytes int64    `json:"leftoverBytes,omitempty"`

	from *candidate
}

// RemovedSegment is a segment that goes.
type RemovedSegment struct {
	BaseOffset int64 `json:"baseOffset"`
	Bytes      int64 `json:"bytes"`
	// Reason is start-offset, size, time, before or free.
	Reason retention.Reason `json:"reason"`
	// Beyond is set if the broker would keep it.
	Beyond bool `json:"beyondRetention"`
}

// The reasons that retention does not have.
const (
	ByBefore retention.Reason = "before"
	ByFree   retention.Reason = "free"
)

// PlanPrune plans from the facts alone, and touches no file. [Session.Prune] then reads the
// batches, and may skip further partitions.
func PlanPrune(m *model.Model, request Request) *Plan {
	p := newPlanner(m, request)
	p.choose()
	return p.plan()
}

func (p *planner) plan() *Plan {
	plan := &Plan{Goal: p.goal, Unconfirmed: []string{}, Partitions: []Removal{}, Skipped: []Skip{}}
	for _, c := range p.candidates {
		if c.skip != nil && c.worthNaming() {
			skip := *c.skip
			skip.Identity, skip.Bytes = identityOf(c.Replica), c.skippedBytes()
			plan.Skipped = append(plan.Skipped, skip)
		}
		plan.ThenBytes += c.thenBytes()
		if !c.whole && c.count == 0 && len(c.leftovers) == 0 {
			continue
		}
		removal := c.removal()
		plan.Partitions, plan.Bytes = append(plan.Partitions, removal), plan.Bytes+removal.Bytes
		plan.HardLinkedBytes += removal.HardLinkedBytes
		plan.BeyondBytes += c.oldestBytes(c.count) - c.oldestBytes(min(c.count, c.own.Deleted))
		if c.count > 0 && !c.Settings.Confirmed() {
			plan.Unconfirmed = append(plan.Unconfirmed, c.Topic)
		}
	}
	slices.Sort(plan.Unconfirmed)
	plan.Unconfirmed = slices.Compact(plan.Unconfirmed)
	slices.SortStableFunc(plan.Partitions, func(a, b Removal) int { return cmp.Compare(b.Bytes, a.Bytes) })
	slices.SortStableFunc(plan.Skipped, func(a, b Skip) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.Reason, b.Reason))
	})
	return plan
}

func (c *candidate) removal() Removal {
	r := Removal{Identity: identityOf(c.Replica), Bytes: c.freed(), Directory: c.whole, Reassigned: c.reassigned, from: c}
	if r.HardLinkedBytes = c.bytes() - r.Bytes; c.whole {
		return r
	}
	for _, leftover := range c.leftovers {
		r.Leftovers = append(r.Leftovers, leftover.Name)
	}
	r.LeftoverBytes = logBytes(c.leftovers)
	r.Segments = slices.Grow(r.Segments, c.count)
	for i, s := range c.Segments[:c.count] {
		r.Segments = append(r.Segments, RemovedSegment{s.BaseOffset, s.Bytes, c.reason(i), i >= c.own.Deleted})
		r.KeptFrom = c.End(i)
	}
	return r
}

func (c *candidate) reason(i int) retention.Reason {
	switch {
	case i < c.own.Deleted:
		return c.own.Segments[i].Reason
	case c.before != nil:
		return ByBefore
	case i < c.asked.Deleted:
		return c.asked.Segments[i].Reason
	}
	return ByFree
}

func (c *candidate) thenBytes() int64 {
	if c.reassigned {
		return 0
	} else if c.count == 0 {
		return c.own.ReclaimableBytes
	}
	rest := *c.Partition
	rest.Segments = rest.Segments[c.count:]
	return retention.Plan(&rest, c.own.policy, c.Now).ReclaimableBytes
}

// GoesBeyond reports whether any segment goes that the broker would keep.
func (p *Plan) GoesBeyond() bool {
	return slices.ContainsFunc(p.Partitions, func(r Removal) bool { return len(r.Segments) > 0 && r.Segments[len(r.Segments)-1].Beyond })
}

// Reassigned names the partitions whose copies go because other brokers have them now.
func (p *Plan) Reassigned() (names []string) {
	for _, r := range p.Partitions {
		if r.Reassigned {
			names = append(names, r.Name())
		}
	}
	return names
}

// Flags returns those that --apply needs for this plan.
func (p *Plan) Flags() []string {
	var flags []string
	if len(p.Unconfirmed)+len(p.Reassigned()) > 0 {
		flags = append(flags, "--settings-unchanged")
	}
	if p.GoesBeyond() {
		flags = append(flags, "--beyond-retention")
	}
	return flags
}

func identityOf(r *model.Replica) inspect.Identity {
	return inspect.Identity{
		Path: r.Path, BrokerID: r.Broker.ID, Topic: r.Topic, TopicID: r.TopicID, Partition: inspect.Number(r.Number), State: r.State,
	}
}
