package traffic

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// growthOf compares each broker with its earlier reading, if it has one.
func growthOf(snap *facts.Snapshot) (all []Growth) {
	for i := range snap.Brokers {
		if b := &snap.Brokers[i]; b.Earlier != nil {
			all = append(all, Growth{BrokerID: b.ID, From: b.Earlier.TakenAt, To: b.TakenAt, Topics: compare(b.Earlier, b)})
		}
	}
	return all
}

func compare(earlier, later *facts.Broker) []TopicGrowth {
	topics, at := []TopicGrowth{}, map[string]int{}
	of := func(p *facts.Partition) *TopicGrowth {
		if _, known := at[p.Topic]; !known {
			at[p.Topic], topics = len(topics), append(topics, TopicGrowth{Topic: p.Topic})
		}
		return &topics[at[p.Topic]]
	}
	type partitionKey struct{ name, topicID string }
	ends := map[partitionKey]int64{}
	for _, p := range earlier.Partitions() {
		if of(p).BytesBefore += p.Bytes(); p.State == facts.Live {
			ends[partitionKey{p.Name(), p.TopicID}] = retention.OffsetsOf(p, retention.Policy{}).LogEnd
		}
	}
	for _, p := range later.Partitions() {
		t := of(p)
		if t.BytesAfter += p.Bytes(); p.State != facts.Live {
			continue
		}
		r := model.Replica{Partition: p, Offsets: retention.OffsetsOf(p, retention.Policy{})}
		end, known := ends[partitionKey{p.Name(), p.TopicID}]
		if !known {
			end = r.Offsets.LogStart
		}
		t.NewOffsets, t.NewBytes = t.NewOffsets+max(r.Offsets.LogEnd-end, 0), t.NewBytes+r.BytesFrom(end)
	}
	for i := range topics {
		topics[i].GrownBytes = topics[i].BytesAfter - topics[i].BytesBefore
	}
	slices.SortFunc(topics, func(a, b TopicGrowth) int {
		return cmp.Or(cmp.Compare(b.GrownBytes, a.GrownBytes), cmp.Compare(a.Topic, b.Topic))
	})
	return topics
}
