package model

import (
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Tools returns the writer of Kafka's commands for b. The forms of an old release work on all later
// ones before 3.0, so a disk that allows only such releases gets those of the oldest that it allows.
func (m *Model) Tools(b *facts.Broker) kafkacmd.Tools {
	release := m.Version(b)
	if !release.AtLeast(3, 0) {
		release = m.versions[b].oldest
	}
	if release == (retention.Version{0, 8}) { // nothing on a disk tells 0.8.2 from the little used releases before it
		release = retention.Version{0, 8, 2}
	}
	return kafkacmd.Tools{Release: release, CommandConfig: m.Options.CommandConfig, NoSuffix: m.Options.NoToolSuffix}
}
