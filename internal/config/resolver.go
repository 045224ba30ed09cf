package config

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Resolver answers which settings are in force in a snapshot. It is safe for concurrent use, and
// remembers its answers, so the snapshot must not change.
//
// A file that names a node id applies to that broker alone, and one that names none to all. There
// are two exceptions. A broker whose id is not known takes the files if they all name one id. The
// only broker of a snapshot borrows another's static settings if it has none of its own; they then
// count as assumed.
type Resolver struct {
	*sources
	set      Overrides
	settings cache[question, *Settings]
}

// sources is all that does not depend on the overrides.
type sources struct {
	snap *facts.Snapshot

	newest         map[string]*facts.Metadata // by cluster id
	brokerSections []section
	topicSections  map[string][]section
	// allTopicSections are those of topicSections in the order of the files.
	allTopicSections []section
	// leftOver says why a broker does not run on the metadata log that its disks hold.
	leftOver map[*facts.Broker]string
	// trees are the clusters in ZooKeeper's data, and chosen says which is each broker's.
	trees  []*facts.Metadata
	chosen map[*facts.Broker]choice
	// named are the node ids that the files name.
	named []int32

	brokers  cache[*facts.Broker, *brokerLayers]
	onDisk   cache[*facts.Broker, identity.TopicIDs]
	clusters cache[clusterKey, *cluster]
	topics   cache[question, *topicLayers]
}

type question struct {
	broker  *facts.Broker
	topic   string
	version retention.Version
}

// cache remembers values that may be computed twice, but are always the same.
type cache[K comparable, V any] struct{ m sync.Map }

func (c *cache[K, V]) get(key K, compute func() V) V {
	v, ok := c.m.Load(key)
	if !ok {
		v, _ = c.m.LoadOrStore(key, compute())
	}
	return v.(V)
}

// NewResolver returns a Resolver for the settings files and metadata logs of snap, outranked by set.
func NewResolver(snap *facts.Snapshot, set Overrides) *Resolver {
	r := &Resolver{set: set}
	r.sources = &sources{
		snap: snap, newest: map[string]*facts.Metadata{}, topicSections: map[string][]section{},
		leftOver: map[*facts.Broker]string{}, trees: newestTrees(snap), chosen: map[*facts.Broker]choice{},
	}
	for _, c := range snap.Configs {
		for i := range c.Sections {
			s := section{ConfigSection: &c.Sections[i], path: c.Path}
			if s.Topic != "" {
				r.topicSections[s.Topic] = append(r.topicSections[s.Topic], s)
				r.allTopicSections = append(r.allTopicSections, s)
				continue
			}
			r.brokerSections = append(r.brokerSections, s)
			if s.Broker != nil {
				r.named = append(r.named, *s.Broker)
			}
		}
	}
	slices.Sort(r.named)
	r.named = slices.Compact(r.named)
	bindContainers(r.brokerSections)
	for i := range snap.Brokers {
		b := &snap.Brokers[i]
		r.leftOver[b] = r.whyLeftOver(b)
		if m := r.ownMetadata(b); b.ClusterID != "" && newer(m, r.newest[b.ClusterID]) {
			r.newest[b.ClusterID] = m
		}
	}
	for i := range snap.Brokers {
		r.chosen[&snap.Brokers[i]] = r.chooseTree(&snap.Brokers[i])
	}
	return r
}

// With returns a Resolver with other overrides. It shares what r has read.
func (r *Resolver) With(set Overrides) *Resolver { return &Resolver{sources: r.sources, set: set} }

// bindContainers gives an addition to a container, such as a compose override, that container's node id.
func bindContainers(sections []section) {
	ids := map[string][]int32{}
	for _, s := range sections {
		if s.Container != "" && s.Broker != nil && !slices.Contains(ids[s.Container], *s.Broker) {
			ids[s.Container] = append(ids[s.Container], *s.Broker)
		}
	}
	for i, s := range sections {
		if s.Broker == nil && !s.Complete && len(ids[s.Container]) == 1 {
			sections[i].ConfigSection = new(*s.ConfigSection)
			sections[i].Broker = &ids[s.Container][0]
		}
	}
}

// ownMetadata returns the metadata on b's disks, unless it is left over.
func (r *Resolver) ownMetadata(b *facts.Broker) *facts.Metadata {
	if r.leftOver[b] != "" {
		return nil
	}
	return b.Metadata
}

func newer(m, than *facts.Metadata) bool {
	if m == nil || than == nil {
		return m != nil
	}
	return m.EndOffset > than.EndOffset || m.EndOffset == than.EndOffset && than.Incomplete && !m.Incomplete
}

// Metadata returns the newest metadata log of any node of b's cluster, or else its part of
// ZooKeeper's tree, or nil.
func (r *Resolver) Metadata(b *facts.Broker) *facts.Metadata {
	return cmp.Or(r.kraftMetadata(b), r.chosen[b].tree)
}

func (r *Resolver) kraftMetadata(b *facts.Broker) *facts.Metadata {
	if m := r.newest[b.ClusterID]; m != nil {
		return m
	}
	return r.ownMetadata(b)
}

// Topic returns the settings of a topic's replicas on b under release v. A broker key gives b's value.
// With no topic, a topic key gives what b's topics inherit.
func (r *Resolver) Topic(b *facts.Broker, topic string, v retention.Version) *Settings {
	return r.settings.get(question{b, topic, v}, func() *Settings {
		s := &Settings{topic: topic, version: v, broker: r.brokerLayers(b), own: &topicLayers{}}
		if topic != "" {
			s.set = r.set
			s.own = r.topics.get(question{b, topic, v}, func() *topicLayers { return new(r.topicLayers(b, topic, v)) })
		}
		s.decide()
		return s
	})
}

// brokerLayers are the levels of one broker's settings.
type brokerLayers struct {
	dynamic, cluster, running, static layer
	// borrowed is set if running or static are not about this disk, and stand in for want of better.
	// ofOtherNode is set if that is because they name another node id.
	borrowed, ofOtherNode bool
	// oneOfSeveral is set if the snapshot has other brokers.
	oneOfSeveral bool
}

func (r *Resolver) brokerLayers(b *facts.Broker) *brokerLayers {
	return r.brokers.get(b, func() *brokerLayers {
		id := r.idOf(b)
		own, ofOtherNode := r.sectionsFor(id)
		borrowed, oneOfSeveral := r.dropContradicting(b, own) || ofOtherNode, len(r.snap.Brokers) > 1
		if m := r.Metadata(b); m != nil {
			own[facts.LayerClusterDefault] = append(own[facts.LayerClusterDefault], metadataSection(m, m.ClusterDefaults))
			if id != nil {
				own[facts.LayerDynamicBroker] = append(own[facts.LayerDynamicBroker], metadataSection(m, m.BrokerSettings[*id]))
			} else if len(m.BrokerSettings) == 0 {
				own[facts.LayerDynamicBroker] = append(own[facts.LayerDynamicBroker], metadataSection(m, nil))
			}
		}
		return &brokerLayers{
			dynamic:  merge(own[facts.LayerDynamicBroker]),
			cluster:  merge(own[facts.LayerClusterDefault]),
			running:  merge(own[facts.LayerRunning]),
			static:   merge(withOverrides(own[facts.LayerStatic], oneOfSeveral)),
			borrowed: borrowed, ofOtherNode: ofOtherNode, oneOfSeveral: oneOfSeveral,
		}
	})
}

// dropContradicting removes the sections that are not about b. If that leaves no static settings,
// it keeps those and reports so: they are what a start would go by.
func (r *Resolver) dropContradicting(b *facts.Broker, own map[facts.ConfigLayer][]section) (borrowed bool) {
	static, running := own[facts.LayerStatic], own[facts.LayerRunning]
	for level, sections := range own {
		own[level] = slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return r.contradiction(b, s) != "" })
	}
	if len(own[facts.LayerStatic])+len(own[facts.LayerRunning]) > 0 {
		return false
	}
	own[facts.LayerStatic], own[facts.LayerRunning] = static, running
	return len(static)+len(running) > 0
}

// idOf returns the id by which files are matched to b, or nil.
func (r *Resolver) idOf(b *facts.Broker) *int32 {
	if b.ID == nil && len(r.named) == 1 {
		return &r.named[0]
	}
	return b.ID
}

// sectionsFor returns the files' sections that apply to the broker with the given id.
func (r *Resolver) sectionsFor(id *int32) (own map[facts.ConfigLayer][]section, borrowed bool) {
	own = map[facts.ConfigLayer][]section{}
	others := map[facts.ConfigLayer][]section{}
	for _, s := range r.brokerSections {
		if s.Broker == nil || id != nil && *s.Broker == *id {
			own[s.Layer] = append(own[s.Layer], s)
		} else {
			others[s.Layer] = append(others[s.Layer], s)
		}
	}
	if len(r.snap.Brokers) > 1 || len(r.named) != 1 || len(own[facts.LayerStatic])+len(own[facts.LayerRunning]) > 0 {
		return own, false
	}
	own[facts.LayerStatic], own[facts.LayerRunning] = others[facts.LayerStatic], others[facts.LayerRunning]
	return own, len(own[facts.LayerStatic])+len(own[facts.LayerRunning]) > 0
}

// topicLayers are what is known of one topic's own settings.
type topicLayers struct {
	// sections are all that speak of its overrides: the metadata's, then the files' in order.
	sections  []section
	overrides layer
	// listed are the values of kafka-topics --describe that may be overrides.
	listed layer
	// inherited is what the broker that answered kafka-configs passes on to the topic.
	inherited layer
	// described is set if a running cluster showed all of the topic's overrides.
	described bool
	// isListed is set if that was kafka-topics, which also shows what the topic inherits from dynamic settings.
	isListed bool
	// unheardOf is set if neither the metadata log nor a file has the topic.
	unheardOf bool
	// revived are the overrides that a restart brings back from a deleted topic of the same name.
	revived map[string]string
}

func (r *Resolver) topicLayers(b *facts.Broker, topic string, v retention.Version) topicLayers {
	sections := map[facts.ConfigLayer][]section{}
	t := topicLayers{unheardOf: true, revived: r.revived(b, topic)}
	if m := r.Metadata(b); m != nil {
		var settings map[string]string
		recorded, known := r.recordedTopic(b, topic)
		if recorded != nil && known {
			settings, t.unheardOf = recorded.Settings, false
		} else if recorded == nil && !known {
			settings, known = orphanSettings(m, topic, v)
			t.unheardOf = !known
		}
		fromLog := metadataSection(m, settings)
		fromLog.doubted = fromLog.doubted || readsDifferently(m, topic)
		fromLog.Complete = fromLog.Complete && known && !fromLog.doubted
		sections[facts.LayerTopic] = []section{fromLog}
		t.sections = append(t.sections, fromLog)
	}
	for _, s := range r.topicSections[topic] {
		if r.contradiction(b, s) != "" {
			continue
		}
		t.unheardOf = false
		t.isListed = t.isListed || s.Complete && s.Form == facts.FormKafkaTopics
		sections[s.Layer] = append(sections[s.Layer], s)
		if s.Layer != facts.LayerInherited {
			t.sections = append(t.sections, s)
		}
		t.described = t.described || s.described() && s.Complete && s.Layer == facts.LayerTopic
	}
	t.overrides, t.inherited = merge(sections[facts.LayerTopic]), merge(sections[facts.LayerInherited])
	if listings := sections[facts.LayerListed]; len(listings) > 0 && !t.described {
		t.applyListings(listings)
	}
	return t
}

// applyListings brings the overrides up to date by kafka-topics --describe, which shows all of
// them but does not tell them from inherited values.
func (t *topicLayers) applyListings(listings []section) {
	t.listed = merge(listings)
	if last := listings[len(listings)-1]; last.Complete {
		t.overrides.dropAbsentFrom(last)
		t.described = true
	}
	for key, e := range t.listed.entries {
		if _, ok := t.overrides.entries[key]; ok {
			t.overrides.put(e, false)
			delete(t.listed.entries, key)
		}
	}
}

// complete reports whether a key that is in neither overrides nor listed has no override.
func (t *topicLayers) complete() bool { return t.overrides.complete || t.described }
