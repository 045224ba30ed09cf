package model

import (
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// Settings returns a broker's settings under its release. A topic's key gives what topics inherit.
func (m *Model) Settings(b *facts.Broker) *config.Settings { return m.TopicSettings(b, "") }

// TopicSettings returns the settings of a topic's replicas on a broker.
func (m *Model) TopicSettings(b *facts.Broker, topic string) *config.Settings {
	return m.resolver.Topic(b, topic, m.Version(b))
}

// SettingsFindings returns the mistakes in the settings files, their conflicts, and what the disk says against them.
func (m *Model) SettingsFindings() []facts.Finding {
	found := slices.Concat(m.resolver.Findings(), m.resolver.NoStandIn(), m.overdueFindings())
	for _, b := range m.Brokers() {
		found = append(append(found, m.droppedTimes()[b]...), m.TreeFindings(b)...)
	}
	return finding.Distinct(found, finding.Identical)
}

// Metadata returns the newest metadata of b's cluster, or nil.
func (m *Model) Metadata(b *facts.Broker) *facts.Metadata { return m.resolver.Metadata(b) }

// Listing returns what the metadata and kafka-topics --describe tell of b's cluster. It is never nil.
func (m *Model) Listing(b *facts.Broker) *config.Listing { return m.resolver.Listing(b) }

// Topics returns, in order, every topic that the metadata of b's cluster or a file has.
func (m *Model) Topics(b *facts.Broker) []string { return m.resolver.Topics(b) }
