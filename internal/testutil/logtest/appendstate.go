package logtest

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
)

// appendState is what a broker remembers of the batches that it has appended.
type appendState struct {
	producers map[int64]*producerState
	epochs    []string
	lastEpoch int32
}

type producerState struct {
	epoch                                       int16
	lastSequence, offsetDelta, coordinatorEpoch int32
	lastOffset, timestamp, txnFirstOffset       int64
}

func newAppendState() *appendState {
	return &appendState{producers: map[int64]*producerState{}, lastEpoch: -1}
}

// add notes a batch, and appends an entry to txnIndex if it aborts a transaction.
func (h *appendState) add(b Batch, txnIndex []byte) []byte {
	if b.Format != Magic2 {
		return txnIndex
	}
	if b.LeaderEpoch > h.lastEpoch {
		h.epochs, h.lastEpoch = append(h.epochs, fmt.Sprint(b.LeaderEpoch, b.Offset)), b.LeaderEpoch
	}
	if b.Producer == nil {
		return txnIndex
	}
	p := h.producers[b.Producer.ID]
	if p == nil {
		p = &producerState{lastSequence: -1, coordinatorEpoch: -1, lastOffset: -1, txnFirstOffset: -1}
		h.producers[b.Producer.ID] = p
	}
	if p.epoch != b.Producer.Epoch { // a new epoch forgets the last data batch
		p.lastSequence, p.lastOffset, p.offsetDelta = -1, -1, 0
	}
	p.epoch, p.timestamp = b.Producer.Epoch, b.MaxTimestamp()
	if b.Control {
		return h.endTransaction(b, p, txnIndex)
	}
	p.lastOffset, p.offsetDelta = b.LastOffset(), int32(b.LastOffset()-b.Offset)
	p.lastSequence = (b.Producer.Sequence + p.offsetDelta) & (1<<31 - 1)
	if b.Transactional && p.txnFirstOffset < 0 {
		p.txnFirstOffset = b.Offset
	}
	return txnIndex
}

func (h *appendState) endTransaction(b Batch, p *producerState, txnIndex []byte) []byte {
	if len(b.Records) == 0 || len(b.Records[0].Key) < 4 || len(b.Records[0].Value) < 6 {
		return txnIndex
	}
	first := p.txnFirstOffset
	p.txnFirstOffset, p.coordinatorEpoch = -1, int32(be.Uint32(b.Records[0].Value[2:]))
	if first < 0 || be.Uint16(b.Records[0].Key[2:]) != 0 {
		return txnIndex
	}
	stable := b.LastOffset() + 1
	for _, other := range h.producers {
		if other.txnFirstOffset >= 0 {
			stable = min(stable, other.txnFirstOffset)
		}
	}
	txnIndex = be.AppendUint16(txnIndex, 0)
	for _, field := range []int64{b.Producer.ID, first, b.LastOffset(), stable} {
		txnIndex = be.AppendUint64(txnIndex, uint64(field))
	}
	return txnIndex
}

// snapshot returns the content of a producer snapshot.
func (h *appendState) snapshot() []byte {
	out := be.AppendUint32([]byte{0, 1, 0, 0, 0, 0}, uint32(len(h.producers)))
	for _, id := range slices.Sorted(maps.Keys(h.producers)) {
		p := h.producers[id]
		out = be.AppendUint64(out, uint64(id))
		out = be.AppendUint16(out, uint16(p.epoch))
		out = be.AppendUint32(out, uint32(p.lastSequence))
		out = be.AppendUint64(out, uint64(p.lastOffset))
		out = be.AppendUint32(out, uint32(p.offsetDelta))
		out = be.AppendUint64(out, uint64(p.timestamp))
		out = be.AppendUint32(out, uint32(p.coordinatorEpoch))
		out = be.AppendUint64(out, uint64(p.txnFirstOffset))
	}
	be.PutUint32(out[2:], crc32.Checksum(out[6:], castagnoli))
	return out
}
