package model

import (
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"
)

// Brokers returns the snapshot's brokers. If only ZooKeeper was read, it returns for each cluster a
// stand-in without id or directories, of which the cluster's settings and topics can be asked.
func (m *Model) Brokers() []*facts.Broker {
	brokers := slices.Clone(m.standIns)
	for b := range m.Snapshot.Brokers {
		brokers = append(brokers, &m.Snapshot.Brokers[b])
	}
	return brokers
}

// Tree returns the metadata of b's cluster if that comes from ZooKeeper, or else nil.
func (m *Model) Tree(b *facts.Broker) *facts.Metadata {
	if metadata := m.Metadata(b); metadata != nil && metadata.Chroot != nil {
		return metadata
	}
	return nil
}

// NodeID returns b's id, which before Kafka 0.9 only its settings have, or nil.
func (m *Model) NodeID(b *facts.Broker) *int32 {
	if b.ID != nil || len(b.Dirs) == 0 || len(m.Snapshot.Brokers) > 1 {
		return b.ID
	}
	if id, err := strconv.ParseInt(m.Settings(b).Get(keys.BrokerID).Value, 10, 32); err == nil && id >= 0 {
		return new(int32(id))
	}
	return nil
}
