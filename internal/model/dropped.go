package model

import (
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// earliestFrom26 returns the release under which b is likeliest to have KAFKA-17584, which came with 2.6.
func (m *Model) earliestFrom26(b *facts.Broker) retention.Version {
	allowed := m.versions[b]
	if allowed.newest.AtLeast(2, 6) {
		allowed.since(retention.Version{2, 6})
	}
	return allowed.oldest
}

// findDroppedTimes returns, by broker, the static times that a release which its disk allows would forget.
func (m *Model) findDroppedTimes() map[*facts.Broker][]facts.Finding {
	found := map[*facts.Broker][]facts.Finding{}
	for i := range m.Snapshot.Brokers {
		b := &m.Snapshot.Brokers[i]
		found[b] = m.resolver.DroppedTimes(b, m.earliestFrom26(b))
	}
	return found
}

// mayDropTime reports whether such a release would give r another time limit than the likeliest does.
func (m *Model) mayDropTime(r *Replica) bool {
	return len(m.droppedTimes()[r.Broker]) > 0 && m.resolver.Topic(r.Broker, r.Topic, m.earliestFrom26(r.Broker)).Policy().Ms != r.Policy.Ms
}
