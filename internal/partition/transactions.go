package partition

import (
	"container/list"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// TxnEvent is what one batch means to a transaction. Events can be collected from several segments at
// once and given to Transactions in order afterwards.
type TxnEvent struct {
	Kind TxnKind
	// Offset is the batch's base offset, and Timestamp its largest.
	ProducerID, Offset, Timestamp int64
	ProducerEpoch                 int16
}

// TxnKind is the kind of a TxnEvent.
type TxnKind uint8

// The kinds of event.
const (
	NoTxn TxnKind = iota // no part of a transaction, or a marker that the cleaner has emptied
	TxnData
	TxnCommit
	TxnAbort
)

// ReadTxnEvent returns the event of a batch. It uses r only for a marker, and fails if that is malformed.
func ReadTxnEvent(b record.Batch, r *record.Reader) (TxnEvent, error) {
	if !b.Transactional() || b.ProducerID() < 0 {
		return TxnEvent{}, nil
	}
	e := TxnEvent{TxnData, b.ProducerID(), b.BaseOffset(), b.MaxTimestamp(), b.ProducerEpoch()}
	if !b.Control() {
		return e, nil
	}
	if r.Reset(b); !r.Next() {
		return TxnEvent{}, r.Err()
	}
	marker, err := r.Record().Marker()
	if err != nil {
		return TxnEvent{}, err
	}
	if e.Kind = TxnCommit; marker.Type == record.ControlAbort {
		e.Kind = TxnAbort
	}
	return e, nil
}

// Transactions follows the open transactions, as a broker does when it rebuilds a transaction
// index. The zero value has none; it must not be copied once used.
type Transactions struct {
	byProducer map[int64]*list.Element
	byAge      list.List // of *facts.Transaction
}

// NewTransactions starts from the transactions that a producer snapshot shows open, oldest first.
func NewTransactions(open []facts.Transaction) *Transactions {
	t := new(Transactions)
	for _, o := range open {
		t.transaction(o.ProducerID, o)
	}
	return t
}

// Apply takes the next event. If it is the marker of an open transaction, ended is true and entry
// spans the transaction; for a TxnAbort, that is the entry of the .txnindex. The producer's epoch
// plays no part, since a marker may have a higher one than its data.
func (t *Transactions) Apply(e TxnEvent) (entry index.TxnEntry, ended bool) {
	if e.Kind == TxnData {
		open := t.transaction(e.ProducerID, facts.Transaction{ProducerID: e.ProducerID, CoordinatorEpoch: -1, FirstOffset: e.Offset})
		open.ProducerEpoch, open.LastTimestamp = e.ProducerEpoch, e.Timestamp
		return index.TxnEntry{}, false
	}
	element := t.byProducer[e.ProducerID]
	if e.Kind == NoTxn || element == nil {
		return index.TxnEntry{}, false
	}
	delete(t.byProducer, e.ProducerID)
	t.byAge.Remove(element)
	return index.TxnEntry{
		ProducerID: e.ProducerID, FirstOffset: transactionIn(element).FirstOffset,
		LastOffset: e.Offset, LastStableOffset: t.StableOffset(e.Offset + 1),
	}, true
}

// StableOffset returns where the oldest open transaction begins, or end if none is open. A
// read-committed consumer sees nothing from there on.
func (t *Transactions) StableOffset(end int64) int64 {
	if oldest := t.byAge.Front(); oldest != nil {
		return transactionIn(oldest).FirstOffset
	}
	return end
}

// Open returns the open transactions, oldest first. CoordinatorEpoch is -1 in those that began
// after the snapshot.
func (t *Transactions) Open() []facts.Transaction {
	var open []facts.Transaction
	for element := t.byAge.Front(); element != nil; element = element.Next() {
		open = append(open, *transactionIn(element))
	}
	return open
}

// transaction returns a producer's open transaction, which is fresh if it had none.
func (t *Transactions) transaction(producerID int64, fresh facts.Transaction) *facts.Transaction {
	element := t.byProducer[producerID]
	if element == nil {
		if t.byProducer == nil {
			t.byProducer = map[int64]*list.Element{}
		}
		element = t.byAge.PushBack(new(fresh))
		t.byProducer[producerID] = element
	}
	return transactionIn(element)
}

func transactionIn(element *list.Element) *facts.Transaction {
	return element.Value.(*facts.Transaction)
}

// Follow applies the event of a batch, whose marker it reads with r. It returns the entry of the
// .txnindex if the batch aborts a transaction.
func (t *Transactions) Follow(b record.Batch, r *record.Reader) (entry index.TxnEntry, aborted bool, err error) {
	event, err := ReadTxnEvent(b, r)
	if err != nil || event.Kind == NoTxn {
		return entry, false, err
	}
	entry, ended := t.Apply(event)
	return entry, ended && event.Kind == TxnAbort, nil
}
