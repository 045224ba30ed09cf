package replica

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// gather puts the live copies of each partition together. Copies of a topic that was deleted and
// created again have different topic ids, and stay apart.
func gather(snap *facts.Snapshot, settings *config.Resolver) []Partition {
	type name struct {
		cluster, topic string
		number         int32
	}
	all, index, only := []Partition{}, map[name][]int{}, onlyCluster(snap)
	for i := range snap.Brokers {
		b := &snap.Brokers[i]
		for _, p := range b.Partitions() {
			if p.State != facts.Live || p.IsMetadataLog() {
				continue
			}
			n := name{cmp.Or(b.ClusterID, only), p.Topic, p.Number}
			at := slices.IndexFunc(index[n], func(j int) bool {
				return all[j].TopicID == p.TopicID || all[j].TopicID == "" || p.TopicID == ""
			})
			if at < 0 {
				at, index[n] = len(index[n]), append(index[n], len(all))
				all = append(all, Partition{ClusterID: n.cluster, Topic: p.Topic, Partition: p.Number})
			}
			all[index[n][at]].add(b, p, settings)
		}
	}
	slices.SortStableFunc(all, byName)
	return all
}

func byName(a, b Partition) int {
	return cmp.Or(cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

// onlyCluster returns the id of the snapshot's cluster if it has just one. A partition that was
// copied without its meta.properties is taken to belong to it.
func onlyCluster(snap *facts.Snapshot) string {
	var id string
	for i := range snap.Brokers {
		if other := snap.Brokers[i].ClusterID; id != "" && other != "" && other != id {
			return ""
		} else if other != "" {
			id = other
		}
	}
	return id
}

func (p *Partition) add(b *facts.Broker, part *facts.Partition, resolver *config.Resolver) {
	settings := resolver.Topic(b, part.Topic, retention.Version{})
	policy := settings.Policy()
	bounds := retention.OffsetsOf(part, policy)
	c := Copy{
		BrokerID: b.ID, Path: part.Path, Bytes: part.Bytes(), LogStartOffset: bounds.LogStart, Epochs: part.Epochs,
		facts: part, history: loaded(part.Epochs, bounds.LogEnd),
	}
	if bounds.EndKnown {
		c.LogEndOffset = &bounds.LogEnd
	}
	if state := part.HighWatermark.State; state == facts.Present || state == facts.Empty {
		c.HighWatermark = &bounds.HighWatermark
	}
	if part.CleanerOffset.State == facts.Present {
		c.CleanerOffset = new(part.CleanerOffset.Offset)
	}
	if a := assignment(resolver.Listing(b), part); a != nil && b.ID != nil {
		c.InSync, c.named = new(slices.Contains(a.ISR, *b.ID)), a.Leader == *b.ID
	}
	p.TopicID, p.Copies = cmp.Or(p.TopicID, part.TopicID), append(p.Copies, c)
	p.compacted = p.compacted || policy.Compact || c.CleanerOffset != nil ||
		settings.AssumesOverrides() && part.CleanerOffset.State != facts.Empty
}

func assignment(listing *config.Listing, p *facts.Partition) *facts.Assignment {
	layout := listing.Find(p.Topic)
	if layout == nil || layout.ID != "" && p.TopicID != "" && layout.ID != p.TopicID {
		return nil
	}
	i, found := slices.BinarySearchFunc(layout.Partitions, p.Number,
		func(a facts.Assignment, number int32) int { return cmp.Compare(a.Number, number) })
	if !found {
		return nil
	}
	return &layout.Partitions[i]
}
