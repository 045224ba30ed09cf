package verify

import (
	"math"
	"sort"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// txnCheck compares the .txnindex with the markers in the log.
//
// Retention and compaction take a transaction's data away and leave its entry, so an entry is
// judged by its effect: it must cover all the aborted data that is left, and nothing from before
// the producer's previous marker.
type txnCheck struct {
	indexFile
	entries index.Txns // those that are in order
	matched []bool
	// badBase is set if an entry ends below the base offset, which a starting broker notices.
	badBase bool
	// producers has the state of each transactional producer at the end of the segment.
	producers map[int64]*producer
	// heads are each producer's first marker, whose transaction may start in an earlier segment.
	heads []marker
	// broken is set from damage on, which may hide a marker.
	broken bool
	// exposed spans the aborted records that look committed, and hidden the converse.
	exposed, hidden *facts.OffsetRange
}

// producer is what is known of a producer's transactions. Its offsets are -1 for none.
type producer struct{ openFrom, lastMarker int64 }

// marker is an abort marker with its entry in the index, if it has one.
type marker struct {
	producerID, offset int64
	before             producer
	slot               int // -1 for none
	indexedFrom        int64
}

func (x *txnCheck) open(s *scan) {
	x.read(s, s.txnIndex, index.TxnEntrySize)
	all := index.NewTxns(x.data, s.base)
	x.entries = all.Valid()
	x.matched, x.badBase = make([]bool, x.entries.Len()), x.padded && s.base > 0
	for i := range all.Len() {
		x.badBase = x.badBase || all.Entry(i).LastOffset < s.base
	}
	if n := x.entries.Len(); n < all.Len() || x.padded {
		x.fail(n, "an entry is out of order, or of an unknown version")
	}
	// A broker stops collecting aborted transactions at a last stable offset that is high enough.
	earliest := int64(math.MaxInt64)
	for i := x.entries.Len() - 1; i >= 0; i-- {
		e := x.entries.Entry(i)
		if most := min(e.LastOffset+1, earliest); e.LastStableOffset > most {
			x.fail(i, "the entry for the abort at offset %d has the last stable offset %d, above %d",
				e.LastOffset, e.LastStableOffset, most)
		}
		earliest = min(earliest, e.FirstOffset)
	}
}

func (x *txnCheck) add(e partition.TxnEvent, records int64) {
	p := x.producers[e.ProducerID]
	if p == nil {
		if x.producers == nil {
			x.producers = map[int64]*producer{}
		}
		p = &producer{-1, -1}
		x.producers[e.ProducerID] = p
	}
	if e.Kind == partition.TxnData {
		if p.openFrom < 0 && records > 0 {
			p.openFrom = e.Offset
		}
		return
	}
	if e.Kind == partition.TxnAbort {
		if m := x.find(e, *p); p.lastMarker < 0 && !x.broken {
			x.heads = append(x.heads, m)
		} else {
			x.judge(m)
		}
	}
	*p = producer{openFrom: -1, lastMarker: e.Offset}
}

func (x *txnCheck) find(e partition.TxnEvent, before producer) marker {
	m := marker{producerID: e.ProducerID, offset: e.Offset, before: before, slot: -1}
	i := sort.Search(x.entries.Len(), func(i int) bool { return x.entries.Entry(i).LastOffset >= e.Offset })
	if i < x.entries.Len() {
		if entry := x.entries.Entry(i); entry.LastOffset == e.Offset && entry.ProducerID == e.ProducerID {
			m.slot, m.indexedFrom, x.matched[i] = i, entry.FirstOffset, true
		}
	}
	return m
}

func (x *txnCheck) judge(m marker) {
	switch from := m.before.openFrom; {
	case m.slot < 0 && from >= 0:
		x.exposed = widen(x.exposed, from, m.offset)
		x.fail(int(x.size)/x.slotSize, "it has no entry for the transaction that producer %d aborted at offset %d", m.producerID, m.offset)
	case m.slot < 0:
	case from >= 0 && m.indexedFrom > from:
		x.exposed = widen(x.exposed, from, m.indexedFrom-1)
		x.fail(m.slot, "the transaction aborted at offset %d starts at %d, not at %d", m.offset, from, m.indexedFrom)
	case m.indexedFrom <= m.before.lastMarker:
		x.hidden = widen(x.hidden, m.indexedFrom, m.before.lastMarker)
		x.fail(m.slot, "the transaction aborted at offset %d starts after %d, not at %d", m.offset, m.before.lastMarker, m.indexedFrom)
	}
}

func widen(r *facts.OffsetRange, first, last int64) *facts.OffsetRange {
	if r == nil {
		return &facts.OffsetRange{First: first, Last: last}
	}
	return &facts.OffsetRange{First: min(r.First, first), Last: max(r.Last, last)}
}

// forget drops what is known of open transactions.
func (x *txnCheck) forget() { x.producers, x.broken = nil, true }

func (x *txnCheck) finish(s *scan) {
	for i, matched := range x.matched {
		if e := x.entries.Entry(i); !matched && (s.thinned == 0 || e.LastOffset >= s.next) {
			x.ahead = x.problem == "" && e.LastOffset >= s.next
			x.fail(i, "it has producer %d abort at offset %d, where the log has no such marker", e.ProducerID, e.LastOffset)
			return
		}
	}
}

func (x *txnCheck) release() { x.data, x.entries, x.matched = nil, index.Txns{}, nil }

// inherit judges the markers that depend on earlier segments, given the producers' state before
// this one, and turns that into the state after it.
func (x *txnCheck) inherit(state map[int64]producer) {
	for _, m := range x.heads {
		if earlier, ok := state[m.producerID]; ok {
			m.before = m.before.following(earlier)
		}
		x.judge(m)
	}
	if x.broken {
		clear(state)
	}
	for id, p := range x.producers {
		if earlier, ok := state[id]; ok {
			*p = p.following(earlier)
		}
		state[id] = *p
	}
	x.heads, x.producers = nil, nil
}

// following completes a state that started blank with the one that came before.
func (p producer) following(earlier producer) producer {
	if p.lastMarker >= 0 {
		return p
	}
	if earlier.openFrom < 0 {
		earlier.openFrom = p.openFrom
	}
	return earlier
}
