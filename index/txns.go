package index

import "encoding/binary"

// TxnEntry is an aborted transaction. It is stored with the segment that holds its marker; its
// data may lie in earlier ones.
type TxnEntry struct {
	Version     int16
	ProducerID  int64
	FirstOffset int64
	// LastOffset is the offset of the marker.
	LastOffset int64
	// LastStableOffset is where the oldest other open transaction began, or else LastOffset+1.
	LastStableOffset int64
}

// Txns is a view of a .txnindex file.
type Txns struct {
	b    []byte
	base int64
}

// NewTxns views b as the transaction index of the segment with the given base offset.
func NewTxns(b []byte, baseOffset int64) Txns { return Txns{b, baseOffset} }

// Len returns the number of whole slots.
func (x Txns) Len() int { return len(x.b) / TxnEntrySize }

// Entry returns slot i.
func (x Txns) Entry(i int) TxnEntry {
	slot := x.b[i*TxnEntrySize:][:TxnEntrySize]
	return TxnEntry{
		Version:          int16(binary.BigEndian.Uint16(slot)),
		ProducerID:       i64(slot[2:]),
		FirstOffset:      i64(slot[10:]),
		LastOffset:       i64(slot[18:]),
		LastStableOffset: i64(slot[26:]),
	}
}

// Valid returns the longest prefix of version 0 whose markers rise from the base offset on, and
// whose transactions begin no later than they end.
func (x Txns) Valid() Txns {
	n, last := 0, x.base-1
	for ; n < x.Len(); n++ {
		e := x.Entry(n)
		if e.Version != 0 || e.LastOffset <= last || e.FirstOffset > e.LastOffset {
			break
		}
		last = e.LastOffset
	}
	return Txns{x.b[:n*TxnEntrySize], x.base}
}

// AppendAborted appends to dst the transactions that overlap the offsets from up to, but not
// including, to. Unless complete is true, the indexes of later segments may hold more of them.
func (x Txns) AppendAborted(dst []TxnEntry, from, to int64) (aborted []TxnEntry, complete bool) {
	for i := range x.Len() {
		e := x.Entry(i)
		if e.LastOffset >= from && e.FirstOffset < to {
			dst = append(dst, e)
		}
		if e.LastStableOffset >= to {
			return dst, true
		}
	}
	return dst, false
}
