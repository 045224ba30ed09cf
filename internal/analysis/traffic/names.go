package traffic

import (
	"context"
	"math"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// producerIn is a producer id, which is unique only within its cluster.
type producerIn struct {
	cluster string
	id      int64
}

// nameProducers fills in the transactional ids that __transaction_state on these disks knows.
func nameProducers(ctx context.Context, m *model.Model, topics []Topic, options segment.Options) error {
	var wanted map[producerIn][]*string
	for b := range m.Snapshot.Brokers {
		broker := &m.Snapshot.Brokers[b]
		for _, p := range broker.Internal(facts.TransactionsTopic) {
			if wanted == nil {
				wanted = unnamed(topics)
			}
			read := partition.ReadOptions{SkipDamaged: true, Segment: options, Compacted: true}
			err := partition.ReadBatches(ctx, p, math.MinInt64, partition.End, read, func(c *partition.Cursor) error {
				for len(wanted) > 0 && c.Next() {
					takeName(wanted, broker.ClusterID, c.Record().Key, c.Record().Value)
				}
				if len(wanted) == 0 {
					return partition.ErrStop
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// unnamed returns the places for the name of each producer that may have one.
func unnamed(topics []Topic) map[producerIn][]*string {
	wanted := map[producerIn][]*string{}
	for _, t := range topics {
		want := func(id int64, name *string) {
			if id != NoProducerID && t.transactional {
				wanted[producerIn{t.ClusterID, id}] = append(wanted[producerIn{t.ClusterID, id}], name)
			}
		}
		for i := range t.Producers {
			want(t.Producers[i].ProducerID, &t.Producers[i].TransactionalID)
		}
		for i := 0; t.Change != nil && i < len(t.Change.Producers); i++ {
			want(t.Change.Producers[i].ProducerID, &t.Change.Producers[i].TransactionalID)
		}
	}
	return wanted
}

// takeName uses one record of __transaction_state. A tombstone, or one that does not parse, names nobody.
func takeName(wanted map[producerIn][]*string, cluster string, key, value []byte) {
	state, err := coordinator.ParseTransaction(value)
	producer := producerIn{cluster, state.ProducerID}
	if err != nil || wanted[producer] == nil {
		return
	}
	if name, err := coordinator.ParseTransactionalID(key); err == nil {
		for _, place := range wanted[producer] {
			*place = string(name)
		}
		delete(wanted, producer)
	}
}
