package kraft

import (
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/segment/facts"
)

// change is a decoded record that alters the cluster. It owns its data. A field that the record
// lacks is zero, so that a nil list means no change.
type change struct {
	kind  int
	topic wire.UUID
	// name is that of a topic, a setting or a feature.
	name string
	facts.Assignment
	newLeader bool

	resource            int8
	resourceName, value string
	removed             bool
	level               int16

	broker facts.Registration
	// fencing is 1 to fence the broker and -1 to unfence it.
	fencing int8
}

// leaderUnchanged is the leader in a partition change that names none.
const leaderUnchanged = -2

// readChange takes the fields that replay needs by their names. Their order, versions and tags are
// in metadataTypes.
func readChange(f frame) (*change, error) {
	c, r := &change{kind: f.kind}, &f.Reader
	metadataTypes[f.kind].layout.Read(r, f.version, func(field string) {
		switch field {
		case "topicId":
			c.topic = r.UUID()
		case "name", "topicName":
			c.name = string(r.Text())
		case "partitionId":
			c.Number = r.Int32()
		case "replicas":
			c.Replicas = r.Int32s()
		case "isr":
			c.ISR = r.Int32s()
		case "addingReplicas":
			c.Adding = r.Int32s()
		case "removingReplicas":
			c.Removing = r.Int32s()
		case "eligibleLeaderReplicas":
			c.ELR = r.Int32s()
		case "lastKnownElr":
			c.LastKnownELR = r.Int32s()
		case "directories":
			c.Directories = readDirectories(r)
		case "leader":
			c.Leader = r.Int32()
			c.newLeader = c.Leader != leaderUnchanged
		case "leaderEpoch":
			c.LeaderEpoch = r.Int32()
		case "resourceType":
			c.resource = r.Int8()
		case "resourceName":
			c.resourceName = string(r.Text())
		case "value":
			value := r.NullableText()
			if c.removed = value == nil; harmless[c.name] {
				c.value = string(value)
			}
		case "featureLevel":
			c.level = r.Int16()
		case "brokerId", "id":
			c.broker.ID = r.Int32()
		case "rack":
			c.broker.Rack = string(r.NullableText())
		case "fenced":
			c.fencing = r.Int8()
		case "logDirs":
			c.broker.LogDirs = readDirectories(r)
		}
	})
	return c, r.Finish()
}

// readDirectories reads directory ids. The two that Kafka reserves for "not known yet" become empty.
func readDirectories(r *wire.Reader) (ids []string) {
	for n := r.NullableLen(); n > 0 && r.Err() == nil; n-- {
		if id := r.UUID(); id == (wire.UUID{}) || id == (wire.UUID{15: 1}) {
			ids = append(ids, "")
		} else {
			ids = append(ids, id.String())
		}
	}
	return ids
}

// The resources whose settings are kept.
const (
	resourceTopic  = 2
	resourceBroker = 4
)

func (c *cluster) apply(ch *change) {
	switch ch.kind {
	case typeTopic:
		c.addTopic(ch.name, ch.topic)
	case typeRemoveTopic:
		c.removeTopic(ch.topic)
		c.deleted = append(c.deleted, ch.topic.String())
	case typePartition, typePartitionChange:
		if t := c.topics[ch.topic]; t != nil {
			c.changePartition(t, ch)
		}
	case typeClearELR:
		c.clearELR(ch.name)
	case typeConfig:
		if ch.resource == resourceTopic && c.isLeftOut(ch.resourceName) {
			return
		}
		c.noteSetting(ch)
		s := setting{ch.resourceName, ch.name, ch.value, ch.removed}
		if ch.resource == resourceTopic && harmless[s.key] {
			c.topicSettings.set(s)
			c.revived.set(setting{name: s.name, key: s.key, removed: true})
		} else if ch.resource == resourceBroker && harmless[s.key] {
			c.brokerSettings.set(s)
		}
	case typeFeatureLevel:
		if ch.name == "metadata.version" {
			c.level = ch.level
		}
	default:
		c.changeBroker(ch)
	}
}

func (c *cluster) addTopic(name string, id wire.UUID) {
	if old, ok := c.ids[name]; ok && old != id {
		c.removeTopic(old) // its own removal fell in a gap
	}
	if old := c.topics[id]; old != nil {
		delete(c.ids, old.name)
	}
	c.ids[name], c.topics[id] = id, &topic{name: name}
	if c.leavesOut(name) {
		c.abridged = true
	} else {
		c.topics[id].partitions = map[int32]facts.Assignment{}
	}
}

func (c *cluster) removeTopic(id wire.UUID) {
	if t := c.topics[id]; t != nil {
		c.partitions -= len(t.partitions)
		delete(c.topics, id)
		delete(c.ids, t.name)
		c.dropSettings(t.name)
	}
}

func (t *topic) change(ch *change) {
	a, known := t.partitions[ch.Number]
	switch {
	case ch.kind == typePartition:
		a = facts.Assignment{Number: ch.Number, Leader: ch.Leader, LeaderEpoch: ch.LeaderEpoch, ELR: []int32{}}
	case !known:
		return
	case ch.newLeader: // the epoch rises even if the same broker is named
		a.Leader, a.LeaderEpoch = ch.Leader, a.LeaderEpoch+1
	}
	update := func(list *[]int32, changed []int32) {
		if changed != nil && len(*list)+len(changed) > 0 {
			*list = changed
		}
	}
	update(&a.Replicas, ch.Replicas)
	update(&a.ISR, ch.ISR)
	update(&a.ELR, ch.ELR)
	update(&a.LastKnownELR, ch.LastKnownELR)
	update(&a.Adding, ch.Adding)
	update(&a.Removing, ch.Removing)
	if ch.Directories != nil || len(a.Directories) != len(a.Replicas) {
		a.Directories = ch.Directories
	}
	t.partitions[ch.Number] = a
}

// clearELR empties the ELR of one topic or, without a name, of all.
func (c *cluster) clearELR(name string) {
	topics := c.topics
	if id, known := c.ids[name]; known {
		topics = map[wire.UUID]*topic{id: topics[id]}
	} else if name != "" {
		return
	}
	for _, t := range topics {
		for number := range t.partitions {
			t.change(&change{Assignment: facts.Assignment{Number: number, ELR: []int32{}, LastKnownELR: []int32{}}})
		}
	}
}

func (c *cluster) changeBroker(ch *change) {
	b, known := c.brokers[ch.broker.ID]
	switch {
	case ch.kind == typeRegisterBroker:
		b = ch.broker
	case ch.kind == typeUnregisterBroker, !known:
		delete(c.brokers, ch.broker.ID)
		return
	case len(ch.broker.LogDirs) > 0:
		b.LogDirs = ch.broker.LogDirs
	}
	if ch.fencing != 0 || ch.kind == typeFenceBroker || ch.kind == typeUnfenceBroker {
		b.Fenced = ch.fencing > 0 || ch.kind == typeFenceBroker
	}
	c.brokers[b.ID] = b
	c.noteStanding(b, ch.kind == typeRegisterBroker)
}
