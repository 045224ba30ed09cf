package groups

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Usage is what fills one partition of __consumer_offsets.
type Usage struct {
	Partition int32
	Path      string
	Bytes     int64
	// ReadBytes is the newest part of Bytes, which Groups divide among them.
	ReadBytes int64
	// Groups are ordered by bytes, and include deleted ones.
	Groups []Share
}

// Share is one group's part of an offsets partition.
type Share struct {
	Group string
	Bytes int64
	// Commits counts records, of which a commit writes one for each partition.
	Commits int64
	// CommitsPerSecond is their rate where compaction has not thinned them, or nil for too few.
	CommitsPerSecond *float64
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

// Usages returns the chosen offsets partitions that hold any chosen group, the largest first.
func (v *View) Usages(q Query) []Usage {
	all := []Usage{}
	for _, c := range v.clusters {
		for _, l := range c.logs {
			if q.Partition != nil && !q.Partition(facts.OffsetsTopic, l.Number) {
				continue
			}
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
