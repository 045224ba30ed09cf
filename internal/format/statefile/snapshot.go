package statefile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

const (
	snapshotHeadBytes = 10
	producerBytes     = 46
)

// Producer is an entry of a producer snapshot.
type Producer struct {
	ID    int64
	Epoch int16
	// LastSequence, LastOffset and OffsetDelta describe the newest data batch. LastOffset is
	// negative if none is remembered.
	LastSequence int32
	LastOffset   int64
	OffsetDelta  int32
	// Timestamp is that of the newest batch or marker.
	Timestamp        int64
	CoordinatorEpoch int32
	// TxnFirstOffset is where the open transaction starts, or negative if there is none.
	TxnFirstOffset int64
}

// Snapshot is a view of a producer snapshot's entries.
type Snapshot struct{ entries []byte }

// ParseSnapshot checks a producer snapshot and its CRC. The result refers to data.
func ParseSnapshot(data []byte) (Snapshot, error) {
	be := binary.BigEndian
	if len(data) < snapshotHeadBytes {
		return Snapshot{}, fmt.Errorf("byte %d: the file ends inside its %d-byte header", len(data), snapshotHeadBytes)
	}
	if version := int16(be.Uint16(data)); version != 1 {
		return Snapshot{}, fmt.Errorf("byte 0: version %d is unknown", version)
	}
	count, entries := int64(int32(be.Uint32(data[6:]))), data[snapshotHeadBytes:]
	if room := int64(len(entries) / producerBytes); count < 0 || count > room {
		return Snapshot{}, fmt.Errorf("byte 6: the count is %d, but the file has room for %d", count, room)
	}
	stored, computed := be.Uint32(data[2:]), crc32.Checksum(data[6:], crc32.MakeTable(crc32.Castagnoli))
	if stored != computed {
		return Snapshot{}, fmt.Errorf("byte 2: the stored CRC is %08x, but the content has %08x", stored, computed)
	}
	return Snapshot{entries[:count*producerBytes]}, nil
}

// Len returns the number of producers.
func (s Snapshot) Len() int { return len(s.entries) / producerBytes }

// All yields the producers in the file's order.
func (s Snapshot) All() iter.Seq[Producer] {
	be := binary.BigEndian
	return func(yield func(Producer) bool) {
		for e := range slices.Chunk(s.entries, producerBytes) {
			p := Producer{
				ID:               int64(be.Uint64(e)),
				Epoch:            int16(be.Uint16(e[8:])),
				LastSequence:     int32(be.Uint32(e[10:])),
				LastOffset:       int64(be.Uint64(e[14:])),
				OffsetDelta:      int32(be.Uint32(e[22:])),
				Timestamp:        int64(be.Uint64(e[26:])),
				CoordinatorEpoch: int32(be.Uint32(e[34:])),
				TxnFirstOffset:   int64(be.Uint64(e[38:])),
			}
			if !yield(p) {
				return
			}
		}
	}
}

// Open returns the open transactions, oldest first.
func (s Snapshot) Open() []facts.Transaction {
	var open []facts.Transaction
	for p := range s.All() {
		if p.TxnFirstOffset >= 0 {
			open = append(open, facts.Transaction{
				ProducerID: p.ID, ProducerEpoch: p.Epoch, CoordinatorEpoch: p.CoordinatorEpoch,
				FirstOffset: p.TxnFirstOffset, LastTimestamp: p.Timestamp,
			})
		}
	}
	slices.SortStableFunc(open, func(a, b facts.Transaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return open
}
