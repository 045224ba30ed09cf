package kraft

import (
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// At gives the timestamp of the records that follow. Without it, the result has no history.
func (r *Replay) At(timestamp int64) { r.cluster.now = timestamp }

// noteSetting records when a setting that decides retention changed.
func (c *cluster) noteSetting(ch *change) {
	name, key := ch.resourceName, ch.name
	if ch.resource == resourceBroker {
		name, key = "", strings.TrimPrefix(key, "log.")
	} else if ch.resource != resourceTopic {
		return
	}
	if key != "retention.ms" && key != "retention.bytes" && key != "cleanup.policy" {
		return
	}
	if c.history.Limits[name] == nil {
		c.history.Limits[name] = map[string]int64{}
	}
	c.history.Limits[name][key] = c.now
}

// noteStanding records a broker's registration, and its being fenced or unfenced.
func (c *cluster) noteStanding(b facts.Registration, registered bool) {
	known := c.history.Brokers[b.ID]
	if registered || len(known) == 0 || known[len(known)-1].Serving == b.Fenced {
		c.history.Brokers[b.ID] = append(known, facts.Standing{At: c.now, Serving: !b.Fenced})
	}
}

// timedHistory returns the history, or nil if the records had no times.
func (c *cluster) timedHistory() *facts.History {
	if c.now <= 0 {
		return nil
	}
	h := c.history
	if len(h.Limits) == 0 {
		h.Limits = nil
	}
	if len(h.Brokers) == 0 {
		h.Brokers = nil
	}
	return &h
}
