package groups

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// position is where one group stands in one partition. It is kept small, since there may be millions.
type position struct {
	*facts.Commit
	*origin
	// listedEnd is the log end that a file gives, or nil.
	listedEnd *int64
	// superseded is set if the group has committed later in the other store.
	superseded bool
}

// origin is what gives commits of a group: either the group in a log, or a row in a file.
type origin struct {
	name  string
	group *facts.Group
	log   *offsetsLog
	row   *facts.GroupRow
	file  string
}

// doubtful reports whether the group may have committed again since.
func (p *position) doubtful() bool {
	return p.BeforeDamage || p.superseded || p.log != nil && p.log.lagging
}

// isFor reports whether the commit can be for this topic, and not for another of the same name.
func (p *position) isFor(partition *facts.Partition) bool {
	return p.TopicID == "" || partition.TopicID == "" || p.TopicID == partition.TopicID
}

// allLogs returns the partitions of the offsets topic, and then ZooKeeper.
func (c *cluster) allLogs() []*offsetsLog {
	if c.zooKeeper == nil {
		return c.logs
	}
	return append(slices.Clip(c.logs), c.zooKeeper)
}

// origins returns those of the logs and of the files, by name and then in that order.
func (c *cluster) origins(files []facts.GroupsFile) (all []*origin, commits int) {
	for _, l := range c.allLogs() {
		for i := range l.Groups {
			g := &l.Groups[i]
			all, commits = append(all, &origin{name: g.Name, group: g, log: l}), commits+len(g.Offsets)
		}
	}
	for _, file := range files {
		for i := range file.Rows {
			row := &file.Rows[i]
			all, commits = append(all, &origin{name: cmp.Or(row.Group, "("+file.Path+")"), row: row, file: file.Path}), commits+1
		}
	}
	slices.SortStableFunc(all, func(a, b *origin) int { return cmp.Compare(a.name, b.name) })
	return all, commits
}

func (o *origin) appendPositions(positions []position) []position {
	if row := o.row; row != nil {
		commit := &facts.Commit{Topic: row.Topic, Partition: row.Partition, Offset: row.Offset}
		return append(positions, position{Commit: commit, origin: o, listedEnd: row.LogEnd})
	}
	for i := range o.group.Offsets {
		positions = append(positions, position{Commit: &o.group.Offsets[i], origin: o})
	}
	return positions
}

func byPartition(a, b position) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

func (c *cluster) findPositions(files []facts.GroupsFile) {
	origins, commits := c.origins(files)
	c.positions = make([]position, 0, commits)
	var ofGroup []position
	for i, o := range origins {
		if ofGroup = o.appendPositions(ofGroup); i+1 == len(origins) || origins[i+1].name != o.name {
			c.addGroup(ofGroup)
			ofGroup = ofGroup[:0]
		}
	}
	for i := range c.positions {
		p := &c.positions[i]
		at := topicPartition{p.Topic, p.Partition}
		c.readers[at] = append(c.readers[at], p)
	}
}

// addGroup adds those of one group's positions that count.
func (c *cluster) addGroup(positions []position) {
	slices.SortStableFunc(positions, byPartition)
	first := 0 // of those that were added for the current partition
	for i, p := range positions {
		if i == 0 || byPartition(p, positions[i-1]) != 0 {
			first, c.positions = len(c.positions), append(c.positions, p)
			continue
		}
		switch other := &c.positions[first]; {
		case p.store() == InZooKeeper:
			// The group has moved to Kafka's own store, or commits to both. Both are shown, and the
			// later one says what it has read.
			p.superseded, other.superseded = p.Time <= other.Time, p.Time > other.Time
			c.positions = append(c.positions, p)
		case p.row != nil && c.outlasts(other, p.row):
			other.listedEnd = p.listedEnd
		case p.row != nil, p.Time > other.Time: // A group is in two logs if partitions were added to the offsets topic.
			*other = p
		}
	}
}

// outlasts reports whether a commit on the disk keeps its place against a file's row: they agree,
// or the row's log end shows that it is the older.
func (c *cluster) outlasts(p *position, row *facts.GroupRow) bool {
	if p.log == nil || p.doubtful() {
		return false
	}
	r := c.longest(p)
	return p.Offset == row.Offset || r != nil && row.LogEnd != nil && *row.LogEnd < r.Offsets.LogEnd
}
