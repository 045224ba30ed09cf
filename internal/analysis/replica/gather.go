package replica

import (
	"cmp"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// gather puts the copies of each partition together.
func gather(m *model.Model) []Partition {
	all := make([]Partition, len(m.Partitions()))
	for i, p := range m.Partitions() {
		all[i] = Partition{ClusterID: p.ClusterID, Topic: p.Topic, TopicID: p.TopicID, Partition: p.Number}
		for _, r := range p.Replicas {
			all[i].add(r)
		}
	}
	return all
}

func byName(a, b Partition) int {
	return cmp.Or(cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

func (p *Partition) add(r *model.Replica) {
	c := Copy{
		BrokerID: r.Broker.ID, Path: r.Path, Bytes: r.Bytes(), LogStartOffset: r.Offsets.LogStart, Epochs: r.Epochs,
		facts: r.Partition, replica: r, cache: loaded(r.Epochs, r.Offsets.LogEnd),
	}
	if r.Offsets.EndKnown {
		c.LogEndOffset = new(r.Offsets.LogEnd)
	}
	if state := r.HighWatermark.State; state == facts.Present || state == facts.Empty {
		c.HighWatermark = new(r.Offsets.HighWatermark)
	}
	if r.CleanerOffset.State == facts.Present {
		c.CleanerOffset = new(r.CleanerOffset.Offset)
	}
	if r.Role != model.UnknownRole {
		c.InSync = new(r.Role >= model.InSync)
	}
	p.Copies = append(p.Copies, c)
	p.compacted = p.compacted || r.Policy.Compact || c.CleanerOffset != nil ||
		r.Settings.AssumesOverrides() && r.CleanerOffset.State != facts.Empty
}
