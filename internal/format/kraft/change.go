package kraft

import (
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/segment/facts"
)

// change is a decoded record that alters the cluster. It owns its data.
type change interface{ apply(*cluster) }

func readChange(f frame) (change, error) {
	var c change
	r := &f.Reader
	switch f.kind {
	case typeTopic:
		c = newTopic{string(r.Text()), r.UUID()}
		r.SkipTags()
	case typeRemoveTopic:
		c = topicRemoval(r.UUID())
		r.SkipTags()
	case typePartition:
		c = readPartition(r, f.version)
	case typePartitionChange:
		c = readPartitionChange(r)
	case typeConfig:
		c = readSetting(r)
	default:
		c = featureLevel{string(r.Text()), r.Int16()}
		r.SkipTags()
	}
	return c, r.Finish()
}

type newTopic struct {
	name string
	id   wire.UUID
}

func (t newTopic) apply(c *cluster) {
	if old, ok := c.ids[t.name]; ok && old != t.id {
		topicRemoval(old).apply(c) // its own removal fell in a gap
	}
	if old := c.topics[t.id]; old != nil {
		delete(c.ids, old.name)
	}
	c.ids[t.name] = t.id
	c.topics[t.id] = &topic{name: t.name, partitions: map[int32]facts.Assignment{}}
}

type topicRemoval wire.UUID

func (id topicRemoval) apply(c *cluster) {
	if t := c.topics[wire.UUID(id)]; t != nil {
		delete(c.topics, wire.UUID(id))
		delete(c.ids, t.name)
		c.dropSettings(t.name)
	}
}

type newPartition struct {
	topic wire.UUID
	facts.Assignment
}

func readPartition(r *wire.Reader, version int16) newPartition {
	var p newPartition
	p.Number, p.topic, p.Replicas, p.ISR = r.Int32(), r.UUID(), r.Int32s(), r.Int32s()
	r.Int32s() // replicas being removed
	r.Int32s() // replicas being added
	p.Leader, p.LeaderEpoch = r.Int32(), r.Int32()
	r.Int32() // partition epoch
	if version >= 1 {
		for range r.Len() {
			r.UUID() // directory
		}
	}
	r.SkipTags()
	return p
}

func (p newPartition) apply(c *cluster) {
	if t := c.topics[p.topic]; t != nil {
		t.partitions[p.Number] = p.Assignment
	}
}

// The tags of a partition change. What it does not give stays as it was.
const (
	tagISR      = 0
	tagLeader   = 1
	tagReplicas = 2

	leaderUnchanged = -2
)

type partitionChange struct {
	number        int32
	topic         wire.UUID
	isr, replicas []int32
	leader        int32
}

func readPartitionChange(r *wire.Reader) partitionChange {
	p := partitionChange{number: r.Int32(), topic: r.UUID(), leader: leaderUnchanged}
	r.Tags(func(tag int) {
		switch tag {
		case tagISR:
			p.isr = r.Int32s()
		case tagLeader:
			p.leader = r.Int32()
		case tagReplicas:
			p.replicas = r.Int32s()
		}
	})
	return p
}

func (p partitionChange) apply(c *cluster) {
	t := c.topics[p.topic]
	if t == nil {
		return
	}
	a, ok := t.partitions[p.number]
	if !ok {
		return
	}
	if p.isr != nil {
		a.ISR = p.isr
	}
	if p.replicas != nil {
		a.Replicas = p.replicas
	}
	if p.leader != leaderUnchanged { // the epoch rises even if the same broker is named
		a.Leader = p.leader
		a.LeaderEpoch++
	}
	t.partitions[p.number] = a
}

// The resources whose settings are kept.
const (
	resourceTopic  = 2
	resourceBroker = 4
)

type setting struct {
	resource         int8
	name, key, value string
	removed          bool
}

func readSetting(r *wire.Reader) setting {
	s := setting{resource: r.Int8(), name: string(r.Text()), key: string(r.Text())}
	value := r.NullableText()
	s.removed = value == nil
	if harmless[s.key] {
		s.value = string(value)
	}
	r.SkipTags()
	return s
}

func (s setting) apply(c *cluster) {
	switch {
	case !harmless[s.key]:
	case s.resource == resourceTopic:
		c.topicSettings.set(s)
		c.revived.set(setting{name: s.name, key: s.key, removed: true})
	case s.resource == resourceBroker:
		c.brokerSettings.set(s)
	}
}

type featureLevel struct {
	name  string
	level int16
}

func (f featureLevel) apply(c *cluster) {
	if f.name == "metadata.version" {
		c.level = f.level
	}
}
