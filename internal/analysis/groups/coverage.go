package groups

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Coverage says how much of a cluster's committed offsets was seen.
type Coverage struct {
	// Partitions is how many the offsets topic has. It is assumed if no metadata lists the topic.
	Partitions        int32 `json:"partitions"`
	PartitionsAssumed bool  `json:"partitionsAssumed"`
	// Seen counts those that were read. Of them, Partial were read only at their newest end,
	// Damaged have bytes that cannot be read, and Lagging are replicas out of sync.
	Seen    int32 `json:"seen"`
	Partial int32 `json:"partial"`
	Damaged int32 `json:"damaged"`
	Lagging int32 `json:"lagging"`
	// SkippedBytes is what was left out of the partial ones.
	SkippedBytes int64 `json:"skippedBytes"`
	// Files counts the lists of offsets that were given besides.
	Files int `json:"files"`
	// ZooKeeper is set if the offsets under /consumers were read too.
	ZooKeeper bool `json:"zookeeper,omitempty"`
}

// Complete reports whether every group that keeps its offsets in Kafka was seen.
func (c Coverage) Complete() bool {
	return c.Seen >= c.Partitions && c.Partial+c.Damaged+c.Lagging == 0
}

// String returns a clause such as "only 17 of the 50 partitions of __consumer_offsets were read".
func (c Coverage) String() string {
	var clauses []string
	switch {
	case c.Partitions == 0:
		clauses = append(clauses, "the cluster has no "+facts.OffsetsTopic+" topic")
	case c.Seen == 0:
		clauses = append(clauses, "no partition of "+facts.OffsetsTopic+" was read")
	case c.Seen < c.Partitions:
		clauses = append(clauses, fmt.Sprintf("only %d of the %d partitions of %s %s read",
			c.Seen, c.Partitions, facts.OffsetsTopic, was(c.Seen)))
	default:
		clauses = append(clauses, "every partition of "+facts.OffsetsTopic+" was read")
	}
	if c.Partial > 0 {
		clauses = append(clauses, fmt.Sprintf("the oldest %s of %s was skipped (kseg groups reads it all)",
			text.Bytes(c.SkippedBytes), text.Count(c.Partial, "partition")))
	}
	if c.Damaged > 0 {
		clauses = append(clauses, fmt.Sprintf("%d of them %s damaged", c.Damaged, was(c.Damaged)))
	}
	if c.Lagging > 0 {
		clauses = append(clauses, fmt.Sprintf("%d of them %s out of sync with the leader", c.Lagging, was(c.Lagging)))
	}
	return strings.Join(clauses, ", but ") + c.others()
}

func was(count int32) string {
	if count == 1 {
		return "was"
	}
	return "were"
}

// others names the sources beside the offsets topic.
func (c Coverage) others() string {
	var sources []string
	if c.Files > 0 {
		sources = append(sources, text.Count(c.Files, "--groups file"))
	}
	if c.ZooKeeper {
		sources = append(sources, "ZooKeeper")
	}
	if len(sources) == 0 {
		return ""
	}
	return "; the offsets in " + strings.Join(sources, " and in ") + " were read"
}

// Caveat returns a sentence on why groups may be missing, or nothing if all were read.
func (c Coverage) Caveat() string {
	if c.Complete() {
		return ""
	}
	return "Some consumer groups may be missing or out of date: " + c.String() + "."
}

// Coverage returns how much was seen of the offsets of b's cluster or, if b is nil, of all clusters.
func (v *View) Coverage(b *facts.Broker) Coverage {
	total := Coverage{Files: len(v.model.Snapshot.GroupsFiles)}
	for _, c := range v.clusters {
		if b != nil && b.ClusterID != c.id {
			continue
		}
		count, assumed := v.partitionCount(c)
		total.Partitions, total.ZooKeeper = total.Partitions+count, total.ZooKeeper || c.zooKeeper != nil
		total.PartitionsAssumed = total.PartitionsAssumed || assumed
		for _, l := range c.logs {
			total.add(l)
		}
	}
	return total
}

func (c *Coverage) add(l *offsetsLog) {
	c.Seen++
	c.SkippedBytes += l.SkippedBytes
	if l.SkippedBytes > 0 {
		c.Partial++
	}
	if l.Damage != nil {
		c.Damaged++
	}
	if l.lagging {
		c.Lagging++
	}
}

// partitionCount returns the number of partitions of the cluster's offsets topic. Without
// metadata it is the broker's setting, unless the groups lie where only another number puts them.
func (v *View) partitionCount(c *cluster) (count int32, assumed bool) {
	const mostTried = 1000
	listing := v.model.Listing(c.brokers[0])
	layout := listing.Find(facts.OffsetsTopic)
	if layout != nil && layout.PartitionCount > 0 {
		return max(layout.PartitionCount, int32(len(c.logs))), false
	}
	// Describe output often leaves out the internal topics; only the metadata log can rule one out.
	if m := v.model.Metadata(c.brokers[0]); m != nil && !m.Incomplete && layout == nil && len(c.logs) == 0 {
		return 0, false
	}
	count = max(1, int32(v.model.Settings(c.brokers[0]).Int("offsets.topic.num.partitions")))
	if c.fits(count) {
		return count, true
	}
	for n := int32(1); n <= mostTried; n++ {
		if c.fits(n) {
			return n, true
		}
	}
	return max(count, int32(len(c.logs))), true
}

// fits reports whether an offsets topic of n partitions has the groups where they were found.
func (c *cluster) fits(n int32) bool {
	for _, l := range c.logs {
		if l.Number >= n {
			return false
		}
		for i := range l.Groups {
			if l.Number >= 0 && coordinator.PartitionFor(l.Groups[i].Name, n) != l.Number {
				return false
			}
		}
	}
	return true
}
