package compaction

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
)

// KeyBytes is how much of a key is reported.
const KeyBytes = 1024

// Key is a key that the dirty range has more than once.
type Key struct {
	// Key is cut after KeyBytes; Length is its whole length.
	Key    []byte
	Length int
	// Records counts its records there, and LastOffset is that of the newest.
	Records, LastOffset int64
}

// busiest collects the keys with most records from the shares of a map.
type busiest struct {
	limit    int
	distinct int64
	top      []slot
}

func busier(a, b slot) int {
	return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(b.latest, a.latest))
}

func (b *busiest) add(t *table) {
	b.distinct += int64(t.used)
	for i := 0; i < len(t.slots) && b.limit > 0; i++ {
		s := t.slots[i]
		if s.count < 2 || len(b.top) == b.limit && busier(s, b.top[b.limit-1]) > 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(b.top, s, busier)
		b.top = slices.Insert(b.top[:min(len(b.top), b.limit-1)], at, s)
	}
}

// readKeys fetches the keys that slots stand for, each from its newest record.
func (r *run) readKeys(ctx context.Context, slots []slot) ([]Key, error) {
	keys := make([]Key, len(slots))
	for i, s := range slots {
		keys[i] = Key{Records: int64(s.count), LastOffset: s.latest}
		base := r.Segments[r.holding(s.latest)].BaseOffset
		err := partition.ViewSegment(ctx, r.Partition, base, r.options.Segment, func(c *segment.Cursor) error {
			if !c.SeekOffset(s.latest) || !c.Next() {
				return nil
			}
			for records := c.Records(); records.Next(); {
				if record := records.Record(); record.Offset == s.latest {
					keys[i].Key, keys[i].Length = bytes.Clone(record.Key[:min(len(record.Key), KeyBytes)]), len(record.Key)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// MeaningOf says what a key of one of Kafka's own topics stands for.
func MeaningOf(topic string, key []byte) string {
	switch topic {
	case coordinator.Offsets.Name:
		if k, err := coordinator.ParseKey(key); err == nil && k.Kind == coordinator.KindCommit {
			return fmt.Sprintf("commits of group %s for %s-%d", k.Group, k.Topic, k.Partition)
		} else if err == nil {
			return fmt.Sprintf("state of group %s", k.Group)
		}
	case coordinator.Transactions.Name:
		if id, err := coordinator.ParseTransactionalID(key); err == nil {
			return fmt.Sprintf("transactional id %s", id)
		}
	}
	return ""
}
