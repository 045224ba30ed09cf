package kraft

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/segment/facts"
)

// cluster is the state during a replay. As in Kafka, partitions belong to a topic's id and
// settings to its name.
type cluster struct {
	topics  map[wire.UUID]*topic
	ids     map[string]wire.UUID
	brokers map[int32]facts.Registration
	// In brokerSettings the name is a node id, or empty for the default of all brokers.
	topicSettings, brokerSettings settings
	level                         int16
	// inSnapshot has the topic names that had settings in the snapshot, and revived what a starting
	// broker fails to forget of the others.
	inSnapshot map[string]bool
	revived    settings
	// now is the timestamp of the record that is being replayed.
	now     int64
	history facts.History
	// deleted are the ids of the topics that were removed.
	deleted []string
	// scope is nil if all is kept. partitions counts those that are, and abridged is set once one was not.
	scope      *Scope
	partitions int
	abridged   bool
}

type topic struct {
	name string
	// partitions is nil if the topic is left out. missed is then set if it was assigned to a node of the scope.
	partitions map[int32]facts.Assignment
	missed     bool
}

// settings holds the keys and values of each resource, by its name.
type settings map[string]map[string]string

type setting struct {
	name, key, value string
	removed          bool
}

func newCluster() cluster {
	return cluster{
		topics:         map[wire.UUID]*topic{},
		ids:            map[string]wire.UUID{},
		brokers:        map[int32]facts.Registration{},
		topicSettings:  settings{},
		brokerSettings: settings{},
		inSnapshot:     map[string]bool{},
		revived:        settings{},
		history:        facts.History{Limits: map[string]map[string]int64{}, Brokers: map[int32][]facts.Standing{}},
	}
}

// dropSettings forgets the settings of a removed topic, as a running broker does. A starting one
// replays all that follows its snapshot as one change, in which a removal clears a name's settings
// only if the snapshot has some for it (ConfigurationsDelta in Kafka 3.9.1 and 4.4.0).
func (c *cluster) dropSettings(name string) {
	if !c.inSnapshot[name] {
		for key, value := range c.topicSettings[name] {
			c.revived.set(setting{name: name, key: key, value: value})
		}
	}
	delete(c.topicSettings, name)
}

func (all settings) set(s setting) {
	if s.removed {
		if delete(all[s.name], s.key); len(all[s.name]) == 0 {
			delete(all, s.name)
		}
		return
	}
	if all[s.name] == nil {
		all[s.name] = map[string]string{}
	}
	all[s.name][s.key] = s.value
}

// sortedTopics lists the topics by name. If part of the history is missing, a name that has only
// settings is listed too, since the record that created the topic may be in that part.
func (c *cluster) sortedTopics(incomplete bool) []facts.Topic {
	topics := make([]facts.Topic, 0, len(c.topics))
	for id, t := range c.topics {
		partitions := slices.AppendSeq(make([]facts.Assignment, 0, len(t.partitions)), maps.Values(t.partitions))
		slices.SortFunc(partitions, func(a, b facts.Assignment) int { return cmp.Compare(a.Number, b.Number) })
		topics = append(topics, facts.Topic{
			Name: t.name, ID: id.String(), Settings: c.topicSettings[t.name], Revived: c.revived[t.name], Partitions: partitions,
		})
	}
	for name, values := range c.topicSettings {
		if _, known := c.ids[name]; incomplete && !known {
			topics = append(topics, facts.Topic{Name: name, Settings: values})
		}
	}
	slices.SortFunc(topics, func(a, b facts.Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics
}

func (c *cluster) settingsByNode() map[int32]map[string]string {
	nodes := map[int32]map[string]string{}
	for name, values := range c.brokerSettings {
		// A broker looks for its id as it prints it, so "01" names nobody.
		if id, err := strconv.ParseInt(name, 10, 32); err == nil && strconv.FormatInt(id, 10) == name {
			nodes[int32(id)] = values
		}
	}
	return nodes
}
