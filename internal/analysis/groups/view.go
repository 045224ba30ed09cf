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
	// replicas are the live copies of each partition, and readers the groups with an offset in it.
	replicas map[topicPartition][]replica
	readers  map[topicPartition]map[string]*position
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
}

type replica struct{ *model.Replica }

// position is where one group stands in one partition. It has either a log or a file.
type position struct {
	facts.Commit
	name  string
	group *facts.Group
	log   *offsetsLog
	file  string
	// listedEnd is the log end that the file gives, or nil.
	listedEnd *int64
	// superseded is set if the group has committed later in the other store.
	superseded bool
}

// doubtful reports whether the group may have committed again since.
func (p *position) doubtful() bool {
	return p.BeforeDamage || p.superseded || p.log != nil && p.log.lagging
}

// NewView indexes the groups of a model's snapshot.
func NewView(m *model.Model) *View {
	v, snap := &View{model: m}, m.Snapshot
	for _, b := range m.Brokers() {
		c := v.clusterOf(b)
		if c == nil {
			c = &cluster{id: b.ClusterID, replicas: map[topicPartition][]replica{}, readers: map[topicPartition]map[string]*position{}}
			v.clusters = append(v.clusters, c)
		}
		c.brokers = append(c.brokers, b)
	}
	for _, c := range v.clusters {
		v.chooseLogs(c)
		if c.zooKeeper = v.zooKeeperLog(c); len(c.logs)+len(snap.GroupsFiles) > 0 || c.zooKeeper != nil {
			v.findReplicas(c)
			c.addLogs()
			c.addZooKeeper()
			c.addFiles(snap.GroupsFiles)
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
			l := &offsetsLog{OffsetsLog: &b.Groups[i], broker: b}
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

// isFor reports whether the commit can be for this topic, and not for another of the same name.
func (p *position) isFor(partition *facts.Partition) bool {
	return p.TopicID == "" || partition.TopicID == "" || p.TopicID == partition.TopicID
}

func (c *cluster) addLogs() {
	for _, l := range c.logs {
		for i := range l.Groups {
			g := &l.Groups[i]
			for _, commit := range g.Offsets {
				// A group is in two logs if partitions were added to the offsets topic.
				p := &position{Commit: commit, name: g.Name, group: g, log: l}
				if other := c.find(p); other == nil || p.Time > other.Time {
					c.add(p)
				}
			}
		}
	}
}

// addFiles lets a row take the place of a commit on the disk, unless its log end shows it is older.
func (c *cluster) addFiles(files []facts.GroupsFile) {
	for _, file := range files {
		for _, row := range file.Rows {
			p := &position{name: cmp.Or(row.Group, "("+file.Path+")"), file: file.Path, listedEnd: row.LogEnd}
			p.Topic, p.Partition, p.Offset = row.Topic, row.Partition, row.Offset
			if other := c.find(p); other != nil && other.log != nil && !other.doubtful() {
				r := c.longest(other)
				if other.Offset == p.Offset || r != nil && row.LogEnd != nil && *row.LogEnd < r.Offsets.LogEnd {
					other.listedEnd = row.LogEnd
					continue
				}
			}
			c.add(p)
		}
	}
}

func (c *cluster) find(p *position) *position {
	return c.readers[topicPartition{p.Topic, p.Partition}][p.name]
}

func (c *cluster) add(p *position) {
	at := topicPartition{p.Topic, p.Partition}
	if c.readers[at] == nil {
		c.readers[at] = map[string]*position{}
	}
	c.readers[at][p.name] = p
}
