package record

import (
	"bytes"
	"fmt"
	"hash/crc32"
)

// Batch is a view of one whole batch. It is valid as long as the bytes that it was parsed from.
type Batch struct{ BatchHeader }

// ParseBatch returns the batch that starts b; the next one starts at its Size. It fails with
// [ErrTruncated], [ErrSize] or [ErrMagic], and checks neither the CRC nor the records.
func ParseBatch(b []byte) (Batch, error) {
	if len(b) >= HeaderSize && b[atMagic] == 2 {
		if size := int(i32(b, atSize)) + overhead; HeaderSize <= size && size <= len(b) {
			return Batch{BatchHeader{b[:size:size]}}, nil
		}
	}
	return parseAny(b)
}

func parseAny(b []byte) (Batch, error) {
	h, err := ParseBatchHeader(b, int64(len(b)))
	if err != nil {
		return Batch{}, err
	}
	size := h.Size()
	return Batch{BatchHeader{b[:size:size]}}, nil
}

// Bytes returns the batch as it is stored. The caller must not change it.
func (b Batch) Bytes() []byte { return b.b }

// Clone returns a copy that owns its bytes.
func (b Batch) Clone() Batch { return Batch{BatchHeader{bytes.Clone(b.b)}} }

// ComputeCRC returns the checksum of the bytes: CRC-32C for magic 2, CRC-32 before. It covers
// neither the offset, nor the size, nor the leader epoch.
func (b Batch) ComputeCRC() uint32 {
	if b.legacy() {
		return crc32.ChecksumIEEE(b.b[atMagic:])
	}
	return crc32c(b.b[atAttributes:])
}

// ValidCRC reports whether the stored checksum is that of the bytes.
func (b Batch) ValidCRC() bool {
	if len(b.b) >= atAttributes+crcLine && len(b.b) <= shortBatch && !b.legacy() && hasCRCAssembly {
		return crcShort(b.b[atAttributes:]) == uint32(i32(b.b, atCRC))
	}
	return b.ComputeCRC() == b.CRC()
}

// CheckCRC is ValidCRC with an error, which wraps [ErrChecksum] and names both values.
func (b Batch) CheckCRC() error {
	if computed := b.ComputeCRC(); computed != b.CRC() {
		return fmt.Errorf("%w: stored %d, computed %d", ErrChecksum, b.CRC(), computed)
	}
	return nil
}
