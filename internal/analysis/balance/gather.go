package balance

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Why a partition is pinned.
const (
	beingMoved    = "a reassignment or a move between log directories is under way"
	copiesMissing = "kseg found fewer replicas than the topic's other partitions have"
	sizeUnknown   = "no replica was read, so the size is not known"
	noOtherSource = "no running broker is known to have all of its records"
	contradicted  = "a running broker holds a copy that the assignment does not list, so one of the inputs is out of date"
)

// gather builds the cluster from the directories that were read, and for the other brokers from
// what kafka-log-dirs listed.
func gather(m *model.Model, options Options) (*cluster, error) {
	c := &cluster{brokers: map[int32]*broker{}, partitions: map[partitionName]*partition{}}
	reference, err := referenceBroker(m)
	if err != nil {
		return nil, err
	}
	for _, d := range m.Disks() {
		if err := c.addRead(m, d, options.LogDirs); err != nil {
			return nil, err
		}
	}
	for _, listed := range slices.Backward(options.LogDirs) { // the newest output of a broker counts
		c.addListed(listed)
	}
	c.addRegistrations(m, reference)
	if err := c.apply(options); err != nil {
		return nil, err
	}
	c.assign(m.Listing(reference))
	return c, nil
}

// referenceBroker returns a node through which the model tells of the one cluster.
func referenceBroker(m *model.Model) (*facts.Broker, error) {
	nodes := m.Brokers()
	if len(nodes) == 0 {
		return nil, cmp.Or(m.NeedsCluster(), errors.New("no broker was found"))
	}
	for i := range nodes {
		if a, b := nodes[0].ClusterID, nodes[i].ClusterID; a != b && a != "" && b != "" {
			return nil, fmt.Errorf("these directories belong to two clusters, %s and %s; give those of one", a, b)
		}
	}
	return nodes[len(nodes)-1], nil
}

func (c *cluster) addRead(m *model.Model, read model.Disk, listed []LogDirs) error {
	node := read.Broker
	if node.ID == nil || read.Partial {
		return errors.New(read.Dirs[0].Path + " is not a complete log directory with its meta.properties, " +
			"so its broker or its load is not known")
	}
	disks := map[*facts.Dir]*disk{}
	for _, dir := range read.Dirs {
		if takesPartitions(dir, m.Registration(node)) {
			disks[dir] = c.broker(*node.ID).addDisk(dir.Path, nameOf(m, read, dir, listed))
			disks[dir].offline = m.Offline(node, dir)
		}
	}
	if len(disks) == 0 {
		return nil // a controller
	}
	b, replicaBytes := c.broker(*node.ID), int64(0)
	halted := read.State == model.Stopped || read.State == model.Crashed
	b.running = b.running || read.State == model.Running
	b.down = b.down || halted && (read.Full() || slices.ContainsFunc(m.Disks(), serves))
	for _, r := range read.Replicas {
		if !r.Managed() {
			continue
		}
		p := c.partition(partitionName{r.Topic, r.Number})
		if r.State == facts.Future || p.on(b) != nil {
			p.pinned = beingMoved
			continue
		}
		p.add(disks[r.Dir], r.Bytes()-r.Plan().ReclaimableBytes, r.Lags())
		replicaBytes += r.Bytes()
	}
	for _, d := range disks {
		if read.Measured() {
			d.room = max(read.Capacity/100*FullestPercent-(read.UsedBytes-replicaBytes), 0) / int64(len(disks))
		}
	}
	return nil
}

func serves(d model.Disk) bool {
	return d.State == model.Running && slices.ContainsFunc(d.Replicas, (*model.Replica).Managed)
}

// takesPartitions tells a member of log.dirs, which may have none yet, from a metadata.log.dir.
func takesPartitions(dir *facts.Dir, r *facts.Registration) bool {
	return !model.MetadataOnly(dir) || dir.Marker.Clean() || dir.LastWrite > 0 ||
		r != nil && dir.Meta != nil && slices.Contains(r.LogDirs, dir.Meta.DirectoryID)
}

// nameOf returns what the broker calls a directory that may have been copied or mounted elsewhere:
// the member of log.dirs that ends most like its path. It is empty if that is not certain.
func nameOf(m *model.Model, read model.Disk, dir *facts.Dir, listed []LogDirs) string {
	names := m.Settings(read.Broker).LogDirs()
	for _, b := range listed {
		if *b.Broker == *read.Broker.ID {
			names = nil
			for _, d := range b.LogDirs {
				names = append(names, d.LogDir)
			}
		}
	}
	if names == nil && read.State == model.Running && filepath.IsAbs(dir.Path) {
		return dir.Path
	}
	best, longest := "", 0
	for _, name := range names {
		name = filepath.ToSlash(name)
		switch n := sharedEnding(name, filepath.ToSlash(dir.Path)); {
		case n > longest && strings.HasPrefix(name, "/"):
			best, longest = name, n
		case n >= longest:
			best = ""
		}
	}
	return best
}

// sharedEnding counts the last elements that two paths have in common.
func sharedEnding(a, b string) (n int) {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for n < min(len(as), len(bs)) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

func (c *cluster) addListed(listed LogDirs) {
	b := c.broker(*listed.Broker)
	if len(b.disks) > 0 {
		return
	}
	b.running = true
	for _, dir := range listed.LogDirs {
		d := b.addDisk(dir.LogDir, dir.LogDir)
		d.offline = dir.Error != nil
		for _, r := range dir.Partitions {
			if p := c.partition(r.Partition); r.IsFuture || p.on(b) != nil {
				p.pinned = beingMoved
			} else {
				p.add(d, r.Size, r.OffsetLag > 0)
			}
		}
	}
}

// addRegistrations takes the racks, and which brokers are down while the others serve. The metadata
// of a cluster that was stopped as a whole has fenced brokers too, and they will all be back.
func (c *cluster) addRegistrations(m *model.Model, reference *facts.Broker) {
	for i := range m.Snapshot.Brokers {
		if node := &m.Snapshot.Brokers[i]; node.ID != nil && c.brokers[*node.ID] != nil {
			c.brokers[*node.ID].rack = m.Settings(node).Get("broker.rack").Value
		}
	}
	metadata := m.Metadata(reference)
	if metadata == nil {
		return
	}
	serving := slices.ContainsFunc(m.Disks(), func(d model.Disk) bool {
		r := m.Registration(d.Broker)
		return (d.State == model.Running || d.State == model.NotStopped) && r != nil && !r.Fenced
	})
	for _, r := range metadata.Brokers {
		b := c.broker(r.ID)
		b.rack, b.down = cmp.Or(r.Rack, b.rack), b.down || r.Fenced && serving
	}
}

// apply takes what the operator said of the brokers. A new one is taken to have as many log
// directories as the one with the fewest.
func (c *cluster) apply(options Options) error {
	fewest := 0
	for _, b := range c.brokers {
		if n := len(b.disks); n > 0 && (fewest == 0 || n < fewest) {
			fewest = n
		}
	}
	if fewest == 0 {
		return errors.New("no broker's log directory was given, only those of controllers")
	}
	for _, id := range options.Add {
		if id < 0 {
			return fmt.Errorf("broker %d cannot be added, since no broker has a negative id", id)
		}
		if slices.Contains(options.Remove, id) {
			return fmt.Errorf("broker %d cannot be both added and removed", id)
		}
		b := c.broker(id)
		b.added, b.down = true, false
		for unread := len(b.disks) == 0; unread && len(b.disks) < fewest; {
			b.addDisk("", "")
		}
	}
	for _, id := range options.Remove {
		c.broker(id).removed = true
	}
	for id, rack := range options.Racks {
		c.broker(id).rack = rack
	}
	return nil
}

// assign puts each partition's replicas in the order of its assignment, adds those that were not
// read, and drops the copies that a stopped broker is no longer assigned.
func (c *cluster) assign(listing *config.Listing) {
	for _, topic := range listing.Topics {
		for _, a := range topic.Partitions {
			if len(a.Replicas) > 0 {
				c.assignListed(c.partition(partitionName{topic.Name, a.Number}), a)
			}
		}
	}
	mostCopies := map[string]int{}
	for name, p := range c.partitions {
		if mostCopies[name.topic] = max(mostCopies[name.topic], len(p.replicas)); len(p.replicas) == 0 {
			delete(c.partitions, name)
		}
	}
	for i, p := range c.sortedPartitions() {
		if p.guessed = p.assigned == nil; p.guessed {
			slices.SortFunc(p.replicas, func(a, b *replica) int { return cmp.Compare(a.to.broker.id, b.to.broker.id) })
			first := i % len(p.replicas)
			p.replicas = slices.Concat(p.replicas[first:], p.replicas[:first])
			p.assigned = slices.Clone(p.replicas)
		}
		if p.guessed && len(p.replicas) < mostCopies[p.topic] {
			p.pinned = cmp.Or(p.pinned, copiesMissing)
		}
		p.settle()
	}
}

func (c *cluster) assignListed(p *partition, a facts.Assignment) {
	read := *p
	p.replicas = nil
	for _, id := range a.Replicas {
		b := c.broker(id)
		if r := read.on(b); r != nil {
			p.add(r.from, r.bytes, r.lags || !slices.Contains(a.ISR, id))
		} else if b.added && b.disks[0].path == "" {
			p.add(b.disks[int(p.number)%len(b.disks)], unknownBytes, !slices.Contains(a.ISR, id))
		} else {
			p.add(&b.away, unknownBytes, !slices.Contains(a.ISR, id))
		}
	}
	// A running broker removes a copy that it has lost, so this one is probably assigned by now.
	for _, r := range read.replicas {
		if b := r.from.broker; b.running && p.on(b) == nil {
			p.replicas, p.pinned = append(p.replicas, r), contradicted
		}
	}
	if p.assigned = slices.Clone(p.replicas); len(a.Adding)+len(a.Removing) > 0 {
		p.pinned = beingMoved
	}
}

const unknownBytes = -1

// settle gives the replicas that lag or were not read the size that they will reach, and puts all on their disks.
func (p *partition) settle() {
	size := slices.MaxFunc(p.replicas, func(a, b *replica) int { return cmp.Compare(a.bytes, b.bytes) }).bytes
	leaves := slices.ContainsFunc(p.replicas, func(r *replica) bool { return r.to.broker.removed })
	switch {
	case !slices.ContainsFunc(p.replicas, func(r *replica) bool { return !r.to.broker.down && !r.to.offline }):
		p.pinned = cmp.Or(p.pinned, noOtherSource)
	case size == unknownBytes && !leaves:
		p.pinned = cmp.Or(p.pinned, sizeUnknown)
	}
	for _, r := range p.replicas {
		if r.lags || r.bytes == unknownBytes {
			r.bytes = max(size, 0)
		}
		r.to.before += r.bytes
		r.to.bytes += r.bytes
	}
}
