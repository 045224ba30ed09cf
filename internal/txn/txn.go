// Package txn follows a partition's transactions over its batches, as a broker does when it
// rebuilds a transaction index. It does no I/O.
package txn

import (
	"container/list"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// Event is what one batch means to a transaction. Events can be collected from several segments at
// once and given to a Tracker in order afterwards.
type Event struct {
	Kind Kind
	// Offset is the batch's base offset, and Timestamp its largest.
	ProducerID, Offset, Timestamp int64
	ProducerEpoch                 int16
}

// Kind is the kind of an Event.
type Kind uint8

// The kinds of event.
const (
	None Kind = iota // no part of a transaction, or a marker that the cleaner has emptied
	Data
	Commit
	Abort
)

// Read returns the event of a batch. It uses r only for a marker, and fails if that is malformed.
func Read(b record.Batch, r *record.Reader) (Event, error) {
	if !b.Transactional() || b.ProducerID() < 0 {
		return Event{}, nil
	}
	e := Event{Data, b.ProducerID(), b.BaseOffset(), b.MaxTimestamp(), b.ProducerEpoch()}
	if !b.Control() {
		return e, nil
	}
	if r.Reset(b); !r.Next() {
		return Event{}, r.Err()
	}
	marker, err := r.Record().Marker()
	if err != nil {
		return Event{}, err
	}
	if e.Kind = Commit; marker.Type == record.ControlAbort {
		e.Kind = Abort
	}
	return e, nil
}

// Tracker knows the open transactions. The zero value has none; it must not be copied once used.
type Tracker struct {
	byProducer map[int64]*list.Element
	byAge      list.List // of *facts.Transaction
}

// NewTracker starts from the transactions that a producer snapshot shows open, oldest first.
func NewTracker(open []facts.Transaction) *Tracker {
	t := new(Tracker)
	for _, o := range open {
		t.transaction(o.ProducerID, o)
	}
	return t
}

// Apply takes the next event. If it is the marker of an open transaction, ended is true and entry
// spans the transaction; for an Abort, that is the entry of the .txnindex. The producer's epoch
// plays no part, since a marker may have a higher one than its data.
func (t *Tracker) Apply(e Event) (entry index.TxnEntry, ended bool) {
	if e.Kind == Data {
		open := t.transaction(e.ProducerID, facts.Transaction{ProducerID: e.ProducerID, CoordinatorEpoch: -1, FirstOffset: e.Offset})
		open.ProducerEpoch, open.LastTimestamp = e.ProducerEpoch, e.Timestamp
		return index.TxnEntry{}, false
	}
	element := t.byProducer[e.ProducerID]
	if e.Kind == None || element == nil {
		return index.TxnEntry{}, false
	}
	delete(t.byProducer, e.ProducerID)
	t.byAge.Remove(element)
	return index.TxnEntry{
		ProducerID: e.ProducerID, FirstOffset: value(element).FirstOffset,
		LastOffset: e.Offset, LastStableOffset: t.StableOffset(e.Offset + 1),
	}, true
}

// StableOffset returns where the oldest open transaction begins, or end if none is open. A
// read-committed consumer sees nothing from there on.
func (t *Tracker) StableOffset(end int64) int64 {
	if oldest := t.byAge.Front(); oldest != nil {
		return value(oldest).FirstOffset
	}
	return end
}

// Open returns the open transactions, oldest first. CoordinatorEpoch is -1 in those that began
// after the snapshot.
func (t *Tracker) Open() []facts.Transaction {
	var open []facts.Transaction
	for element := t.byAge.Front(); element != nil; element = element.Next() {
		open = append(open, *value(element))
	}
	return open
}

// transaction returns a producer's open transaction, which is fresh if it had none.
func (t *Tracker) transaction(producerID int64, fresh facts.Transaction) *facts.Transaction {
	element := t.byProducer[producerID]
	if element == nil {
		if t.byProducer == nil {
			t.byProducer = map[int64]*list.Element{}
		}
		element = t.byAge.PushBack(new(fresh))
		t.byProducer[producerID] = element
	}
	return value(element)
}

func value(element *list.Element) *facts.Transaction { return element.Value.(*facts.Transaction) }
