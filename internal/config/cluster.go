package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// Listing is what is known of a cluster's topics, partitions and replicas. It is shared: do not change it.
type Listing struct {
	// Topics are ordered by name.
	Topics []Layout
	// Full is set if a topic that is not listed does not exist, as far as can be told: the
	// metadata log is whole, or describe output looks like that of all topics.
	Full bool
}

// Layout is one topic's partitions and replicas. A topic has all its partitions listed if there
// are PartitionCount of them.
type Layout struct {
	facts.ListedTopic
	// Path is the file or the metadata log that tells.
	Path string
	// Described is set if that is the output of kafka-topics, which outranks the metadata log.
	Described bool
}

// Find returns the topic with the given name, or nil.
func (l *Listing) Find(topic string) *Layout {
	i, ok := slices.BinarySearchFunc(l.Topics, topic, func(t Layout, name string) int { return cmp.Compare(t.Name, name) })
	if !ok {
		return nil
	}
	return &l.Topics[i]
}

// Listing returns what the metadata log and kafka-topics --describe tell of b's cluster. It is never nil.
func (r *Resolver) Listing(b *facts.Broker) *Listing { return &r.cluster(b).listing }

type cluster struct {
	metadata *facts.Metadata
	listing  Listing
	// otherCluster says, by path, why a listing is not about this cluster. onlyOtherCluster names
	// one of them if no listing is.
	otherCluster     map[string]string
	onlyOtherCluster string
}

type clusterKey struct {
	metadata *facts.Metadata
	id       string
}

func (r *Resolver) cluster(b *facts.Broker) *cluster {
	m := r.Metadata(b)
	return r.clusters.get(clusterKey{m, b.ClusterID}, func() *cluster {
		c, layouts := &cluster{metadata: m, otherCluster: map[string]string{}}, map[string]Layout{}
		c.listing.Full = m != nil && !m.Incomplete
		r.findOtherClusters(c, b.ClusterID)
		for _, file := range r.snap.Configs {
			if c.otherCluster[file.Path] != "" {
				continue
			}
			c.listing.Full = c.listing.Full || file.FullListing
			for _, t := range file.Topics {
				layouts[t.Name] = Layout{ListedTopic: t, Path: file.Path, Described: true}
			}
		}
		c.listing.Topics = layoutsOf(m, layouts)
		return c
	})
}

// layoutsOf returns the described topics and the others of the metadata, which may be nil, by name.
func layoutsOf(m *facts.Metadata, described map[string]Layout) []Layout {
	all := slices.Collect(maps.Values(described))
	if m != nil {
		all = slices.Grow(all, len(m.Topics))
		for i := range m.Topics {
			if _, outranked := described[m.Topics[i].Name]; !outranked {
				all = append(all, layoutOf(m, &m.Topics[i]))
			}
		}
	}
	slices.SortFunc(all, func(a, b Layout) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// FindTopic returns a topic of the metadata, or nil. The metadata may be nil.
func FindTopic(m *facts.Metadata, name string) *facts.Topic {
	if m == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(m.Topics, name, func(t facts.Topic, name string) int { return cmp.Compare(t.Name, name) })
	if !found {
		return nil
	}
	return &m.Topics[i]
}

func layoutOf(m *facts.Metadata, t *facts.Topic) Layout {
	l := Layout{Path: m.Path, ListedTopic: facts.ListedTopic{Name: t.Name, ID: t.ID, Partitions: t.Partitions}}
	if n := len(t.Partitions); n > 0 {
		l.PartitionCount = t.Partitions[n-1].Number + 1
		l.ReplicationFactor = int32(len(t.Partitions[0].Replicas)) //nolint:gosec // a count of brokers
	}
	return l
}

// Topics returns, in order, every topic that the metadata log of b's cluster or a file has.
func (r *Resolver) Topics(b *facts.Broker) []string {
	names := slices.Collect(maps.Keys(r.topicSections))
	for _, t := range r.Listing(b).Topics {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
