package groups

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// View answers questions about groups from a snapshot's facts. It touches no file and no clock,
// and is safe for concurrent use.
type View struct {
	model *model.Model
	// clusters are in the order of the snapshot's brokers.
	clusters []*cluster
}

// cluster is what the brokers with one cluster id, and the files, show together.
type cluster struct {
	id      string
	brokers []*facts.Broker
	// logs has the most advanced replica of each offsets partition, by number.
	logs []*offsetsLog
	// zooKeeper has the groups under /consumers. It is nil if ZooKeeper was not read.
	zooKeeper *offsetsLog
	// positions are ordered by group, topic, partition and store.
	positions []position
	// replicas are the live copies of each partition, and readers the positions in it.
	replicas map[topicPartition][]replica
	readers  map[topicPartition][]*position
}

type topicPartition struct {
	topic     string
	partition int32
}

type offsetsLog struct {
	*facts.OffsetsLog
	broker *facts.Broker
	// lagging is set if the cluster's metadata has this replica out of sync.
	lagging bool
	// retentionMs is the broker's offsets.retention.minutes.
	retentionMs int64
}

type replica struct{ *model.Replica }

// NewView indexes the groups of a model's snapshot.
func NewView(m *model.Model) *View {
	v, snap := &View{model: m}, m.Snapshot
	for _, b := range m.Brokers() {
		c := v.clusterOf(b)
		if c == nil {
			c = &cluster{id: b.ClusterID, replicas: map[topicPartition][]replica{}, readers: map[topicPartition][]*position{}}
			v.clusters = append(v.clusters, c)
		}
		c.brokers = append(c.brokers, b)
	}
	for _, c := range v.clusters {
		v.chooseLogs(c)
		if c.zooKeeper = v.zooKeeperLog(c); len(c.logs)+len(snap.GroupsFiles) > 0 || c.zooKeeper != nil {
			v.findReplicas(c)
			c.findPositions(snap.GroupsFiles)
		}
	}
	return v
}

func (v *View) clusterOf(b *facts.Broker) *cluster {
	for _, c := range v.clusters {
		if c.id == b.ClusterID {
			return c
		}
	}
	return nil
}

func (v *View) chooseLogs(c *cluster) {
	best := map[int32]*offsetsLog{}
	for _, b := range c.brokers {
		for i := range b.Groups {
			l := &offsetsLog{OffsetsLog: &b.Groups[i], broker: b, retentionMs: v.retentionMs(b)}
			if a := v.model.Assignment(b, facts.OffsetsTopic, "", l.Number); a != nil && b.ID != nil {
				l.lagging = len(a.ISR) > 0 && !slices.Contains(a.ISR, *b.ID)
			}
			if other := best[l.Number]; other == nil || l.compare(other) > 0 {
				best[l.Number] = l
			}
		}
	}
	c.logs = slices.SortedFunc(maps.Values(best), func(a, b *offsetsLog) int { return cmp.Compare(a.Number, b.Number) })
}

// compare ranks two replicas of an offsets partition: the later leader's history wins.
func (l *offsetsLog) compare(other *offsetsLog) int {
	return cmp.Or(
		cmp.Compare(l.LeaderEpoch, other.LeaderEpoch),
		cmp.Compare(l.EndOffset, other.EndOffset),
		model.Prefer(l.Damage == nil, other.Damage == nil),
		model.Prefer(!l.lagging, !other.lagging),
		cmp.Compare(other.SkippedBytes, l.SkippedBytes),
	)
}

func (v *View) findReplicas(c *cluster) {
	for _, r := range v.model.Replicas() {
		if at := (topicPartition{r.Topic, r.Number}); r.Broker.ClusterID == c.id && (r.State == facts.Live || r.Disowned != "") {
			c.replicas[at] = append(c.replicas[at], replica{r})
		}
	}
}

// longest returns the copy of p's partition that reaches furthest, or nil.
func (c *cluster) longest(p *position) *replica {
	var best *replica
	copies := c.replicas[topicPartition{p.Topic, p.Partition}]
	for i := range copies {
		if r := &copies[i]; p.isFor(r.Partition) && (best == nil || r.Offsets.LogEnd > best.Offsets.LogEnd) {
			best = r
		}
	}
	return best
}
