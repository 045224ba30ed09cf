package groups

import (
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const retentionKey = "offsets.retention.minutes"

func (v *View) retentionMs(b *facts.Broker) int64 {
	return v.model.Settings(b).Int(retentionKey) * text.Minute
}

// RetentionAssumed reports whether a time of expiry rests on a setting that was not seen.
func (v *View) RetentionAssumed() bool {
	for _, c := range v.clusters {
		for _, l := range c.logs {
			if v.model.Settings(l.broker).Get(retentionKey).Assumed {
				return true
			}
		}
	}
	return false
}

// expiry returns the first instant at which the coordinator's check removes a commit from the
// disk, and false if it will not while the group stays as it is.
func expiry(p *position, retentionMs int64) (int64, bool) {
	g, from := p.group, p.Time
	if p.store() == InZooKeeper {
		return 0, false
	}
	switch stateOf(g, p.log) {
	case Unknown, Absent:
		return 0, false
	case Active:
		if !hasDropped(g, p.Topic) || g.Kind != facts.ClassicGroup && !p.log.Whole() {
			return 0, false
		}
	case Empty:
		if g.Kind == facts.ClassicGroup && g.StateTime != facts.NoTimestamp {
			from = g.StateTime
		}
	case Standalone:
	}
	if p.Expires != facts.NoTimestamp {
		return p.Expires, !p.Pending
	}
	return from + retentionMs, !p.Pending
}

// hasDropped reports whether the coordinator can tell that no member subscribes to the topic.
func hasDropped(g *facts.Group, topic string) bool {
	if g.Kind == facts.ClassicGroup && g.ProtocolType != coordinator.ConsumerProtocol {
		return false
	}
	_, subscribed := slices.BinarySearch(g.Topics, topic)
	return g.Subscribed && !subscribed
}
