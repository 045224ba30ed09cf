package restore

import (
	"math"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/retention"
)

// Topic is a topic as it is created again.
type Topic struct {
	Topic                         string
	Partitions, ReplicationFactor int32
	Overrides                     map[string]string
	// Records counts those that the export has, without transaction markers.
	Records int64
}

// whileLoading are the settings under which a broker refuses no old record, changes none and removes none.
var whileLoading = []struct{ key, value string }{
	{keys.CleanupPolicy, "delete"},
	{keys.RetentionMs, "-1"},
	{keys.RetentionBytes, "-1"},
	{keys.SegmentBytes, strconv.Itoa(1 << 30)},
	{"max.message.bytes", strconv.Itoa(1 << 30)},
	{"message.timestamp.type", "CreateTime"},
	{"message.timestamp.before.max.ms", strconv.FormatInt(math.MaxInt64, 10)},
	{"message.timestamp.after.max.ms", strconv.FormatInt(math.MaxInt64, 10)},
}

// newCluster is the release whose bounds the overrides must keep.
var newCluster = retention.Version{4, 4}

// addTopic adds the topic of the given replicas, of which each is another partition.
func (p *Plan) addTopic(replicas []*model.Replica) {
	first := replicas[0]
	if !restorable(first) {
		p.warn(first.Topic, "Leave it out of the export with --topic.",
			"%s is one of Kafka's internal topics, which are not restored", first.Topic)
		return
	}
	t := Topic{Topic: first.Topic, Overrides: p.overrides(first)}
	t.Partitions, t.ReplicationFactor = p.layout(replicas)
	for _, r := range replicas {
		t.Records += p.renumbered[r.Path].Records
	}
	var loading, afterwards []kafkacmd.Change
	for _, s := range whileLoading {
		loading = append(loading, kafkacmd.Set(s.key, s.value))
		if value, set := t.Overrides[s.key]; set {
			afterwards = append(afterwards, kafkacmd.Set(s.key, value))
		} else {
			afterwards = append(afterwards, kafkacmd.Unset(s.key))
		}
	}
	p.Topics = append(p.Topics, t)
	p.Create = append(p.Create, p.tools.CreateTopic(t.Topic, t.Partitions, t.ReplicationFactor, t.Overrides),
		p.tools.Alter(t.Topic, loading...))
	p.Finish = append(p.Finish, p.tools.Alter(t.Topic, afterwards...))
}

// layout returns the number of a topic's partitions, and its replication factor.
func (p *Plan) layout(replicas []*model.Replica) (partitions, factor int32) {
	last := replicas[len(replicas)-1]
	partitions = last.Number + 1
	if a := last.Assignment; a != nil {
		listed := p.model.Listing(last.Broker).Find(last.Topic)
		partitions, factor = max(partitions, listed.PartitionCount), int32(len(a.Replicas)-len(a.Adding))
	} else {
		factor = 1
		for _, seen := range p.model.Partitions() {
			if seen.Topic == last.Topic {
				partitions, factor = max(partitions, seen.Number+1), max(factor, int32(len(seen.Replicas)))
			}
		}
		p.warn(last.Topic, "Add the controller's or ZooKeeper's directory, or kafka-topics --describe output with --config.",
			"no metadata lists %s, so the directories were counted: %s and a replication factor of %d. "+
				"With too few partitions, producers send a key to another one than before",
			last.Topic, text.Count(partitions, "partition"), factor)
	}
	if missing := int(partitions) - len(replicas); missing > 0 {
		p.warn(last.Topic, "Add the directories of the brokers that had them.",
			"the export lacks %d of the %d partitions of %s, which stay empty and get no group's position", missing, partitions, last.Topic)
	}
	return partitions, factor
}

// overrides returns those of a topic that a new cluster takes, with the values that the user has set.
func (p *Plan) overrides(r *model.Replica) map[string]string {
	overrides := map[string]string{}
	var dropped, inherited []string
	for _, key := range r.Settings.Keys() {
		own, inForce := r.Settings.Override(key), r.Settings.Get(key)
		switch {
		case inForce.Source == config.SourceSet:
			overrides[key] = inForce.Value
		case !own.Set && inForce.Source != config.SourceDefault && inForce.Value != keys.Topic(key).Default(newCluster):
			inherited = append(inherited, key+"="+inForce.Value)
		case !own.Set, strings.HasSuffix(key, ".throttled.replicas"): // a throttle names the old brokers
		case !keys.Topic(key).In(newCluster), key == keys.SegmentBytes && kafkacmd.Refusal(r.Settings, []string{key}, newCluster) != nil:
			dropped = append(dropped, key+"="+own.Value)
		default:
			overrides[key] = own.Value
		}
	}
	if !r.Settings.Override(keys.CleanupPolicy).Known || !r.Settings.Override(keys.RetentionMs).Known {
		p.warn(r.Topic, "Add the controller's or ZooKeeper's directory, or kafka-configs --describe output with --config.",
			"the overrides of %s were not all seen, so the new topic may delete what the old one kept", r.Topic)
	}
	if len(dropped) > 0 {
		p.warn(r.Topic, "Add them to the plan if the new cluster's release takes them.",
			"%s had overrides that Kafka %s refuses, which are left out: %s", r.Topic, newCluster, strings.Join(dropped, ", "))
	}
	if len(inherited) > 0 {
		p.warn(r.Topic, "Give the new brokers the same settings, or add them to the plan as overrides.",
			"%s inherited settings from its brokers, which are not carried over: %s", r.Topic, strings.Join(inherited, ", "))
	}
	if r.Policy.Tiering != nil {
		p.warn(r.Topic, "Produce the records of the remote segments first, and add their number to each group's offsets.",
			"%s is tiered, and the export has only the records of the local segments", r.Topic)
	}
	return overrides
}
