package groups

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// replay applies the records of one offsets log in order, as a coordinator does when it loads it.
type replay struct {
	groups map[string]*group
	// slots is keyed by a commit's key without its type, of which there are two.
	slots map[string]*slot
	// pending holds the commits of open transactions, by producer id.
	pending map[int64]map[*slot]commit
	// clock counts the records, and damagedAt is its value at the latest damage.
	clock, damagedAt int64
	// next is the offset that should follow, and stretch counts the gaps so far.
	next, stretch int64
	// removals counts the tombstones since removed commits were last forgotten.
	removals int
}

func newReplay() *replay {
	return &replay{groups: map[string]*group{}, slots: map[string]*slot{}, pending: map[int64]map[*slot]commit{}}
}

// distrust notes that records may have been missed here.
func (r *replay) distrust() { r.damagedAt = r.clock }

// apply takes one batch. After an error, the batch's other records have still been applied.
func (r *replay) apply(b record.Batch, records *record.Reader) error {
	if b.Control() {
		r.advance(b.BaseOffset())
		return r.endTransaction(b.ProducerID(), records)
	}
	producer := int64(-1)
	if b.Transactional() {
		producer = b.ProducerID()
	}
	var failed error
	bytesLeft, recordsLeft := int64(b.Size()), int64(b.Count())
	for records.Next() {
		r.advance(records.Record().Offset)
		bytes := bytesLeft / max(recordsLeft, 1)
		bytesLeft, recordsLeft = bytesLeft-bytes, recordsLeft-1
		if err := r.applyRecord(records.Record(), producer, bytes); err != nil && failed == nil {
			failed = fmt.Errorf("offset %d: %w", records.Record().Offset, err)
		}
	}
	return cmp.Or(failed, records.Err())
}

func (r *replay) advance(offset int64) {
	if offset != r.next {
		r.stretch++
	}
	r.clock, r.next = r.clock+1, offset+1
}

func (r *replay) applyRecord(rec *record.Record, producer, bytes int64) error {
	key, err := coordinator.ParseKey(rec.Key)
	if errors.Is(err, wire.ErrUnknownType) {
		return nil // the broker passes over it too
	} else if err != nil {
		return err
	}
	if key.Kind != coordinator.KindCommit {
		g := r.group(key.Group)
		g.Bytes += bytes
		g.apply(key, rec.Value)
		return nil
	}
	s := r.slot(rec.Key, key)
	s.group.Bytes += bytes
	if rec.Value == nil {
		r.remove(s)
		return nil
	}
	value, err := coordinator.ParseCommit(rec.Value)
	if err != nil {
		return err
	}
	s.group.count(value.CommitTimestamp, r.stretch)
	c := commit{value.Offset, value.CommitTimestamp, value.ExpireTimestamp, r.clock, value.TopicID}
	if producer < 0 {
		s.set(c)
		return nil
	}
	if r.pending[producer] == nil {
		r.pending[producer] = map[*slot]commit{}
	}
	r.pending[producer][s] = c
	return nil
}

func (r *replay) group(name []byte) *group {
	g := r.groups[string(name)]
	if g == nil {
		g = &group{Group: facts.Group{Name: string(name)}}
		r.groups[g.Name] = g
	}
	return g
}

func (r *replay) slot(raw []byte, key coordinator.Key) *slot {
	const typeBytes = 2
	s := r.slots[string(raw[typeBytes:])]
	if s == nil {
		s = &slot{group: r.group(key.Group), topic: string(key.Topic), partition: key.Partition}
		r.slots[string(raw[typeBytes:])] = s
	}
	return s
}

func (r *replay) endTransaction(producer int64, records *record.Reader) error {
	if !records.Next() {
		return records.Err()
	}
	marker, err := records.Record().Marker()
	if err != nil {
		return err
	}
	for s, c := range r.pending[producer] {
		// Of two commits the one written later counts, not the one whose transaction ended later.
		if marker.Type == record.ControlCommit && c.clock > s.clock {
			s.set(c)
		}
	}
	delete(r.pending, producer)
	return nil
}

// remove applies a tombstone, which also voids the commits that wait in open transactions.
func (r *replay) remove(s *slot) {
	s.live, s.clock = false, r.clock
	if r.removals++; r.removals >= max(limits.RemovedCommits, len(r.slots)/2) {
		r.forgetRemoved()
	}
}

// forgetRemoved keeps memory in step with the commits in force, however many have come and gone.
func (r *replay) forgetRemoved() {
	waiting, used := r.waiting(), map[*group]bool{}
	maps.DeleteFunc(r.slots, func(_ string, s *slot) bool { return !s.live && !waiting[s] })
	for _, s := range r.slots {
		used[s.group] = true
	}
	maps.DeleteFunc(r.groups, func(_ string, g *group) bool { return !used[g] && g.forgettable() })
	r.removals = 0
}

// waiting returns the slots for which an open transaction holds a newer commit.
func (r *replay) waiting() map[*slot]bool {
	waiting := map[*slot]bool{}
	for _, commits := range r.pending {
		for s, c := range commits {
			waiting[s] = waiting[s] || c.clock > s.clock
		}
	}
	return waiting
}

func (r *replay) facts() []facts.Group {
	waiting, commits := r.waiting(), map[*group]int{}
	for _, s := range r.slots {
		if s.live {
			commits[s.group]++
		}
	}
	for g, n := range commits {
		g.Offsets = make([]facts.Commit, 0, n) // a million of them leave no room for slack
	}
	for _, s := range r.slots {
		if s.live {
			c := s.facts()
			c.Pending, c.BeforeDamage = waiting[s], s.clock <= r.damagedAt
			s.group.Offsets = append(s.group.Offsets, c)
		}
	}
	all := slices.Grow([]facts.Group(nil), len(r.groups))
	for _, name := range slices.Sorted(maps.Keys(r.groups)) {
		all = append(all, r.groups[name].facts())
	}
	return all
}
