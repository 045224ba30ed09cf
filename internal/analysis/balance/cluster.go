package balance

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// cluster is what the planner rearranges.
type cluster struct {
	brokers    map[int32]*broker
	partitions map[partitionName]*partition
}

type broker struct {
	id   int32
	rack string
	// disks is empty if the broker was not read, so that it neither gives nor takes replicas.
	disks []*disk
	// away is the place of its replicas that are in none of disks.
	away disk
	// down is set if it cannot serve now. Kafka's tool refuses a list of replicas that has it.
	down, added, removed bool
	// running is set if it was serving when its replicas were listed or read.
	running bool
	// leads counts the partitions of which it is the preferred leader.
	leads int
	// overworked is set if that is more than any broker led before the plan, and more than an even part.
	overworked bool
}

// disk is one log directory.
type disk struct {
	broker *broker
	// path is where it was read, and name what the broker calls it. Either may be unknown.
	path, name string
	offline    bool
	// room is the most bytes of replicas that it should hold.
	room int64
	// before and bytes are those of its replicas before the plan and now, and share is its even part.
	before, bytes, share int64
	// movable are its replicas that a plan may move, by size.
	movable []*replica
}

type partition struct {
	partitionName
	// replicas are in the order of the assignment, so the first is the preferred leader.
	replicas []*replica
	// assigned is that order before the plan. guessed is set if it is made up from the copies that were seen.
	assigned []*replica
	guessed  bool
	// pinned says why the partition stays as it is, if it must.
	pinned string
}

type replica struct {
	partition *partition
	bytes     int64
	from, to  *disk
	lags      bool
}

func (c *cluster) broker(id int32) *broker {
	if c.brokers[id] == nil {
		b := &broker{id: id}
		b.away.broker, c.brokers[id] = b, b
	}
	return c.brokers[id]
}

func (c *cluster) partition(name partitionName) *partition {
	if c.partitions[name] == nil {
		c.partitions[name] = &partition{partitionName: name}
	}
	return c.partitions[name]
}

func (c *cluster) sortedBrokers() []*broker {
	return slices.SortedFunc(maps.Values(c.brokers), func(a, b *broker) int { return cmp.Compare(a.id, b.id) })
}

func (c *cluster) sortedPartitions() []*partition {
	return slices.SortedFunc(maps.Values(c.partitions), func(a, b *partition) int {
		return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.number, b.number))
	})
}

func (b *broker) addDisk(path, name string) *disk {
	d := &disk{broker: b, path: path, name: name, room: math.MaxInt64}
	b.disks = append(b.disks, d)
	return d
}

// takes reports whether replicas may be put on the disk.
func (d *disk) takes() bool {
	return d != &d.broker.away && !d.offline && !d.broker.down && !d.broker.removed
}

func (d *disk) excess() int64 { return d.bytes - d.share }

// on returns the partition's replica on a broker, or nil.
func (p *partition) on(b *broker) *replica {
	for _, r := range p.replicas {
		if r.to.broker == b {
			return r
		}
	}
	return nil
}

func (p *partition) add(d *disk, bytes int64, lags bool) {
	p.replicas = append(p.replicas, &replica{partition: p, bytes: bytes, from: d, to: d, lags: lags})
}

// changed reports whether the plan has an entry for the partition.
func (p *partition) changed() bool {
	return p.replicas[0] != p.assigned[0] || slices.ContainsFunc(p.replicas, (*replica).moved)
}

func (r *replica) moved() bool { return r.to != r.from }
