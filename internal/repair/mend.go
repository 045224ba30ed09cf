package repair

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

// The fields of a batch that its CRC does not cover.
const (
	atLength     = 8
	framingBytes = 12
	atMagic      = 16
)

// mendableBytes is how much of one damaged stretch is searched for batches that can be put right.
const mendableBytes = 64 << 20

// stretch is a damaged part of a log, and what the salvaged copy has in its place.
type stretch struct {
	position, bytes int64
	// mended are the batches at its start whose CRCs hold once their length or magic is put right.
	mended []record.Batch
	// dropped is the length of the rest, and lost its offsets, if any are known.
	dropped int64
	lost    *facts.OffsetRange
}

// stretchesOf looks into a segment's damage.
func stretchesOf(s verify.Segment) ([]stretch, error) {
	log, err := vfs.Open(nil, s.Path)
	if err != nil {
		return nil, err
	}
	defer vfs.Close(log)
	var all []stretch
	for _, d := range s.Damage {
		x := stretch{position: d.Position, bytes: d.Bytes, dropped: d.Bytes, lost: d.Offsets}
		if d.Offsets != nil && d.Kind != verify.CodeRecords && d.Kind != verify.CodeZeros {
			data := make([]byte, min(d.Bytes, mendableBytes))
			if _, err := log.ReadAt(data, d.Position); err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			}
			x.mend(data)
		}
		all = append(all, x)
	}
	return all, nil
}

func (x *stretch) mend(data []byte) {
	for x.lost != nil {
		b, ok := mendBatch(data, *x.lost)
		if !ok {
			return
		}
		x.mended, x.dropped, data = append(x.mended, b), x.dropped-int64(b.Size()), data[b.Size():]
		if x.lost = (&facts.OffsetRange{First: b.LastOffset() + 1, Last: x.lost.Last}); x.dropped == 0 || x.lost.First > x.lost.Last {
			x.lost = nil
		}
	}
}

// mendBatch returns the batch at the start of data, if only its length or its magic is wrong and its
// offsets are among those that are missing.
func mendBatch(data []byte, missing facts.OffsetRange) (record.Batch, bool) {
	if len(data) <= atMagic {
		return record.Batch{}, false
	}
	if base := int64(binary.BigEndian.Uint64(data)); base < missing.First || base > missing.Last { //nolint:gosec // as Kafka reads it
		return record.Batch{}, false
	}
	original := [atMagic + 1]byte(data)
	for _, magic := range slices.Compact([]byte{data[atMagic], 2}) {
		data[atMagic] = magic
		copy(data, original[:atMagic])
		for _, size := range possibleSizes(data) {
			binary.BigEndian.PutUint32(data[atLength:], uint32(size-framingBytes)) //nolint:gosec // at most mendableBytes
			b, err := record.ParseBatch(data[:size])
			if err == nil && b.ValidCRC() && b.LastOffset() <= missing.Last && [atMagic + 1]byte(data) != original {
				return b.Clone(), true
			}
		}
	}
	return record.Batch{}, false
}

// possibleSizes returns where the batch at the start of data may end: where it says or one bit
// away from that, where the next offset is written, where zeros begin, or with data. They are few,
// so that no CRC holds by chance.
func possibleSizes(data []byte) []int {
	const zerosInBatch = 4 // a record may well end with some
	stated := binary.BigEndian.Uint32(data[atLength:])
	sizes := []int{len(data), int(stated) + framingBytes}
	for bit := range 31 {
		sizes = append(sizes, int(stated^1<<bit)+framingBytes)
	}
	for zeros, end := 0, len(bytes.TrimRight(data, "\x00")); zeros <= zerosInBatch; zeros++ {
		sizes = append(sizes, end+zeros)
	}
	var header [record.HeaderSize]byte
	copy(header[:], data)
	binary.BigEndian.PutUint32(header[atLength:], record.HeaderSize)
	if h, err := record.ParseBatchHeader(header[:], mendableBytes); err == nil {
		next := binary.BigEndian.AppendUint64(nil, uint64(h.LastOffset()+1)) //nolint:gosec // as Kafka writes it
		sizes = append(sizes, atMagic+bytes.Index(data[atMagic:], next))
	}
	return slices.DeleteFunc(sizes, func(size int) bool { return size <= atMagic || size > len(data) })
}
