package groups

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// idleAfter is how long a group without members must be silent to count as dead.
const idleAfter = text.Day

// Summary is one group as a whole. A nil field is not known.
type Summary struct {
	ClusterID string          `json:"clusterId,omitempty"`
	Group     string          `json:"group"`
	Kind      facts.GroupKind `json:"kind,omitempty"`
	State     State           `json:"state"`
	Members   *int            `json:"members"`
	// OffsetsPartition is the partition of __consumer_offsets that the name hashes to.
	OffsetsPartition *int32 `json:"offsetsPartition"`
	// LastActive is the time of the latest commit or change of state.
	LastActive *int64 `json:"lastActive"`
	// Dead is set if the group has no members, and has been silent for a day.
	Dead bool `json:"dead"`
	// ExpiresAt is when the first of its offsets expires, and Expired says whether that has passed.
	ExpiresAt *int64 `json:"expiresAt,omitempty"`
	Expired   bool   `json:"expired,omitempty"`
}

// Summaries returns the groups of the given rows of [View.Offsets] and, unless the query chooses
// partitions, the groups that exist without any offset. It is never nil.
func (v *View) Summaries(rows []Offset, q Query) []Summary {
	type key struct{ cluster, group string }
	all, index := []Summary{}, map[key]int{}
	counts := map[string]int32{}
	for _, c := range v.clusters {
		counts[c.id], _ = v.partitionCount(c)
	}
	add := func(clusterID, name string, g *facts.Group, l *offsetsLog) *Summary {
		i, seen := index[key{clusterID, name}]
		if !seen {
			i, index[key{clusterID, name}] = len(all), len(all)
			all = append(all, Summary{ClusterID: clusterID, Group: name, State: Unknown})
			if n := counts[clusterID]; n > 0 {
				all[i].OffsetsPartition = new(PartitionFor(name, n))
			}
		}
		if g != nil && all[i].State == Unknown {
			all[i].describe(g, l, q.Now)
		}
		return &all[i]
	}
	for _, row := range rows {
		s := add(row.ClusterID, row.Group, row.position.group, row.position.log)
		if row.ExpiresAt != nil && (s.ExpiresAt == nil || *row.ExpiresAt < *s.ExpiresAt) {
			s.ExpiresAt, s.Expired = row.ExpiresAt, q.Now >= *row.ExpiresAt
		}
	}
	for _, c := range v.clusters {
		for _, l := range c.logs {
			for i := range l.Groups {
				if g := &l.Groups[i]; q.Partition == nil && g.Kind != "" && q.wantsGroup(g.Name) {
					add(c.id, g.Name, g, l)
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(a.Group, b.Group))
	})
	return all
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

// Usage is what fills one partition of __consumer_offsets.
type Usage struct {
	Partition int32  `json:"partition"`
	Path      string `json:"path"`
	Bytes     int64  `json:"bytes"`
	// ReadBytes is the newest part of Bytes, which Groups divide among them.
	ReadBytes int64 `json:"readBytes"`
	// Groups are ordered by bytes, and include deleted ones.
	Groups []Share `json:"groups"`
}

// Share is one group's part of an offsets partition.
type Share struct {
	Group string `json:"group"`
	Bytes int64  `json:"bytes"`
	// Commits counts records, of which a commit writes one for each partition.
	Commits int64 `json:"commits"`
	// CommitsPerSecond is their rate where compaction has not thinned them, or nil for too few.
	CommitsPerSecond *float64 `json:"commitsPerSecond"`
}

// UsageOf returns what fills p, a partition of b, or nil if p is no offsets partition that was read.
func UsageOf(b *facts.Broker, p *facts.Partition) *Usage {
	for i := range b.Groups {
		if b.Groups[i].Path == p.Path {
			return new(usageOf(&b.Groups[i], Query{}))
		}
	}
	return nil
}

// Usages returns the offsets partitions that hold any chosen group, the largest first. It is never nil.
func (v *View) Usages(q Query) []Usage {
	all := []Usage{}
	for _, c := range v.clusters {
		for _, l := range c.logs {
			if u := usageOf(l.OffsetsLog, q); len(u.Groups) > 0 {
				all = append(all, u)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Usage) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return all
}

func usageOf(l *facts.OffsetsLog, q Query) Usage {
	u := Usage{Partition: l.Number, Path: l.Path, Bytes: l.Bytes, ReadBytes: max(0, l.Bytes-l.SkippedBytes)}
	for i := range l.Groups {
		if g := &l.Groups[i]; q.wantsGroup(g.Name) {
			u.Groups = append(u.Groups, Share{g.Name, g.Bytes, g.Commits, commitRate(g)})
		}
	}
	slices.SortStableFunc(u.Groups, func(a, b Share) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return u
}

func commitRate(g *facts.Group) *float64 {
	const fewest = 10
	span := g.LastCommit - g.RecentFrom
	if g.Recent < fewest || span <= 0 {
		return nil
	}
	return new(float64(g.Recent) * float64(text.Second) / float64(span))
}
