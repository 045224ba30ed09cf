package groups

import (
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// idleAfter is how long a group without members must be silent to count as dead.
const idleAfter = text.Day

// Summary is one group as a whole. A nil field is not known.
type Summary struct {
	ClusterID string
	Group     string
	Kind      facts.GroupKind
	State     State
	Members   *int
	// OffsetsPartition is the partition of __consumer_offsets that the name hashes to.
	OffsetsPartition *int32
	// OffsetsBrokers are the brokers that hold that partition.
	OffsetsBrokers []int32
	// LastActive is the time of the latest commit or change of state.
	LastActive *int64
	// Dead is set if the group has no members, and has been silent for a day.
	Dead bool
	// ExpiresAt is when the first of its offsets expires, and Expired says whether that has passed.
	ExpiresAt *int64
	Expired   bool
}

// Summaries returns the groups of the chosen commits, the groups that the query names
// and, unless it chooses partitions, those that exist without any offset. It is never nil.
func (v *View) Summaries(q Query) []Summary {
	all := []Summary{}
	for _, c := range v.clusters {
		byName := c.summaries(q)
		count, _ := v.partitionCount(c)
		all = slices.Grow(all, len(byName))
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			s := byName[name]
			v.locate(c, s, count)
			all = append(all, *s)
		}
	}
	return all
}

func (c *cluster) summaries(q Query) map[string]*Summary {
	byName := map[string]*Summary{}
	add := func(name string, g *facts.Group, l *offsetsLog) *Summary {
		s := byName[name]
		if s == nil {
			s = &Summary{ClusterID: c.id, Group: name, State: Unknown}
			byName[name] = s
		}
		if g != nil && (s.State == Unknown || s.Kind != g.Kind && s.LastActive != nil && g.LastCommit > *s.LastActive) {
			s.describe(g, l, q.Now)
		}
		return s
	}
	for i := range c.positions {
		if p := &c.positions[i]; q.wants(p) {
			add(p.name, p.group, p.log).include(p, q.Now)
		}
	}
	for _, l := range c.allLogs() {
		for i := range l.Groups {
			g := &l.Groups[i]
			if exists := g.Kind != "" || len(g.Offsets) > 0; exists && q.wantsGroup(g.Name) && (q.Partition == nil || len(q.Groups) > 0) {
				add(g.Name, g, l)
			}
		}
	}
	for _, name := range q.Groups {
		if byName[name] == nil {
			add(name, nil, nil).State = Absent
		}
	}
	return byName
}

func (s *Summary) include(p *position, now int64) {
	if p.log == nil {
		return
	}
	if at, expires := expiry(p, p.log.retentionMs); expires && (s.ExpiresAt == nil || at < *s.ExpiresAt) {
		s.ExpiresAt, s.Expired = new(at), now >= at
	}
}

// locate says where the group's records belong. It is absent only if all of that log was read.
func (v *View) locate(c *cluster, s *Summary, partitions int32) {
	if partitions == 0 || s.Kind == facts.ZooKeeperGroup {
		return
	}
	number := coordinator.PartitionFor(s.Group, partitions)
	s.OffsetsPartition = &number
	if a := v.model.Assignment(c.brokers[0], facts.OffsetsTopic, "", number); a != nil {
		s.OffsetsBrokers = a.Replicas
	}
	if s.State == Absent &&
		!slices.ContainsFunc(c.logs, func(l *offsetsLog) bool { return l.Number == number && l.Whole() && !l.lagging }) {
		s.State = Unknown
	}
}

func (s *Summary) describe(g *facts.Group, l *offsetsLog, now int64) {
	s.Kind, s.State, s.Dead = g.Kind, stateOf(g, l), isDead(g, l, now)
	if s.State != Unknown && (g.Kind == facts.ClassicGroup || l.Whole()) {
		s.Members = new(g.Members)
	}
	if last := max(g.LastCommit, g.StateTime); last > 0 {
		s.LastActive = &last
	}
}

func isDead(g *facts.Group, l *offsetsLog, now int64) bool {
	if state := stateOf(g, l); state != Empty && state != Standalone {
		return false
	}
	last := max(g.LastCommit, g.StateTime)
	return last > 0 && now-last >= idleAfter
}
