package identity

import (
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// TopicIDs are the ids that the live partitions on a broker's disks have, by topic.
type TopicIDs map[string][]string

// TopicsOn returns the topic ids on a broker's disks.
func TopicsOn(b *facts.Broker) TopicIDs {
	ids := TopicIDs{}
	for _, p := range b.Partitions() {
		if p.State == facts.Live && p.TopicID != "" && !slices.Contains(ids[p.Topic], p.TopicID) {
			ids[p.Topic] = append(ids[p.Topic], p.TopicID)
		}
	}
	return ids
}

// Against reports whether a source that gives a topic this id speaks of another topic than the disk's.
func (t TopicIDs) Against(topic, id string) (Conflict, bool) {
	if id == "" || len(t[topic]) == 0 || slices.Contains(t[topic], id) {
		return Conflict{}, false
	}
	return Conflict{TopicID, id, t[topic][0]}, true
}
