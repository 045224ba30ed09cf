package record

import (
	"encoding/binary"
	"fmt"
	"math"
)

// HeaderSize is the length of the longest batch header, that of magic 2.
const HeaderSize = 61

// Positions in a batch.
const (
	atSize   = 8
	overhead = 12 // the offset and the size, which the size does not count
	atMagic  = 16

	atLeaderEpoch     = 12
	atCRC             = 17
	atAttributes      = 21
	atLastOffsetDelta = 23
	atBaseTimestamp   = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atProducerEpoch   = 51
	atBaseSequence    = 53
	atCount           = 57

	atLegacyCRC        = 12
	atLegacyAttributes = 17
	atLegacyTimestamp  = 18
)

// The least length of a whole message of magic 0 and 1.
const (
	minMagic0 = 26
	minMagic1 = 34
)

// BatchHeader is a view of the fields at the start of a batch. A field that a legacy batch lacks
// reads as -1 or false. The zero value has no fields to read.
type BatchHeader struct{ b []byte }

// ParseBatchHeader returns the header of the batch that starts b, for callers that skip batches
// without reading them. The data has left bytes from there on, and b holds all or at least
// [HeaderSize] of them. The errors are those of [ParseBatch].
func ParseBatchHeader(b []byte, left int64) (BatchHeader, error) {
	// The order is Kafka's: it decides what counts as a torn write.
	if left <= atMagic+1 || int64(len(b)) < min(left, HeaderSize) {
		return BatchHeader{}, fmt.Errorf("%w: only %d bytes are left", ErrTruncated, len(b))
	}
	size, magic := int64(i32(b, atSize))+overhead, b[atMagic]
	switch {
	case size < minMagic0:
		return BatchHeader{}, fmt.Errorf("%w: %d", ErrSize, size-overhead)
	case size > left || size > math.MaxInt32:
		return BatchHeader{}, fmt.Errorf("%w: it takes %d bytes and %d are left", ErrTruncated, size, left)
	case magic > 2:
		return BatchHeader{}, fmt.Errorf("%w: %d", ErrMagic, int8(magic))
	case magic == 2 && size < HeaderSize, magic == 1 && size < minMagic1:
		return BatchHeader{}, fmt.Errorf("%w: %d for magic %d", ErrSize, size-overhead, magic)
	}
	return BatchHeader{b}, nil
}

func i16(b []byte, at int) int16 { return int16(binary.BigEndian.Uint16(b[at : at+2])) }
func i32(b []byte, at int) int32 { return int32(binary.BigEndian.Uint32(b[at : at+4])) }
func i64(b []byte, at int) int64 { return int64(binary.BigEndian.Uint64(b[at : at+8])) }

func (h BatchHeader) legacy() bool { return h.b[atMagic] < 2 }

func (h BatchHeader) attributes() byte {
	if h.legacy() {
		return h.b[atLegacyAttributes] & (attrCodec | attrLogAppendTime)
	}
	return h.b[atAttributes+1]
}

// Size returns the length of the whole batch in bytes.
func (h BatchHeader) Size() int { return int(i32(h.b, atSize)) + overhead }

// Magic returns the format: 0, 1 or 2.
func (h BatchHeader) Magic() int8 { return int8(h.b[atMagic]) }

// BaseOffset returns the first offset, whose record compaction may have removed. A wrapper stores
// only its last offset, and returns that; its first record has the first.
func (h BatchHeader) BaseOffset() int64 { return i64(h.b, 0) }

// LastOffset returns the last offset, whose record compaction may have removed.
func (h BatchHeader) LastOffset() int64 {
	if h.legacy() {
		return i64(h.b, 0)
	}
	return i64(h.b, 0) + int64(i32(h.b, atLastOffsetDelta))
}

// Count returns the stated number of records. It is 1 for a legacy batch, also for a wrapper,
// whose messages only a [Reader] can count.
func (h BatchHeader) Count() int32 {
	if h.legacy() {
		return 1
	}
	return i32(h.b, atCount)
}

// Wrapper reports whether this is a compressed legacy batch.
func (h BatchHeader) Wrapper() bool { return h.legacy() && h.Codec() != None }

// Codec returns the compression of the records.
func (h BatchHeader) Codec() Codec { return Codec(h.attributes() & attrCodec) }

// CRC returns the stored checksum.
func (h BatchHeader) CRC() uint32 {
	if h.legacy() {
		return uint32(i32(h.b, atLegacyCRC))
	}
	return uint32(i32(h.b, atCRC))
}

// TimestampType says whose clock gave the timestamps.
func (h BatchHeader) TimestampType() TimestampType {
	switch {
	case h.Magic() == 0:
		return NoTimestampType
	case h.attributes()&attrLogAppendTime != 0:
		return LogAppendTime
	default:
		return CreateTime
	}
}

// MaxTimestamp returns the stated largest timestamp in epoch milliseconds, or [NoTimestamp].
func (h BatchHeader) MaxTimestamp() int64 {
	switch h.b[atMagic] {
	case 2:
		return i64(h.b, atMaxTimestamp)
	case 1:
		return i64(h.b, atLegacyTimestamp)
	default:
		return NoTimestamp
	}
}

// BaseTimestamp returns the time from which the records count their own. That is the first
// record's, unless the batch has a delete horizon. For a legacy batch it is MaxTimestamp.
func (h BatchHeader) BaseTimestamp() int64 {
	if h.legacy() {
		return h.MaxTimestamp()
	}
	return i64(h.b, atBaseTimestamp)
}

// DeleteHorizon returns the time from which the cleaner may drop the tombstones or the marker of
// this batch, if it has set one.
func (h BatchHeader) DeleteHorizon() (ms int64, ok bool) {
	if h.attributes()&attrDeleteHorizon == 0 {
		return NoTimestamp, false
	}
	return i64(h.b, atBaseTimestamp), true
}

// Transactional reports whether the batch belongs to a transaction, as data or as its marker.
func (h BatchHeader) Transactional() bool { return h.attributes()&attrTransactional != 0 }

// Control reports whether the batch holds control records, which applications never see.
func (h BatchHeader) Control() bool { return h.attributes()&attrControl != 0 }

// LeaderEpoch returns the epoch of the partition's leader that took the batch, or -1.
func (h BatchHeader) LeaderEpoch() int32 {
	if h.legacy() {
		return -1
	}
	return i32(h.b, atLeaderEpoch)
}

// ProducerID returns the id of an idempotent or transactional producer, or -1.
func (h BatchHeader) ProducerID() int64 {
	if h.legacy() {
		return -1
	}
	return i64(h.b, atProducerID)
}

// ProducerEpoch returns the producer's epoch, or -1.
func (h BatchHeader) ProducerEpoch() int16 {
	if h.legacy() {
		return -1
	}
	return i16(h.b, atProducerEpoch)
}

// BaseSequence returns the producer's sequence number at BaseOffset, or -1.
func (h BatchHeader) BaseSequence() int32 {
	if h.legacy() {
		return -1
	}
	return i32(h.b, atBaseSequence)
}

// LastSequence returns the producer's sequence number at LastOffset, or -1.
func (h BatchHeader) LastSequence() int32 { return h.Sequence(h.LastOffset()) }

// Sequence returns the producer's sequence number for an offset of this batch, or -1.
func (h BatchHeader) Sequence(offset int64) int32 {
	base := h.BaseSequence()
	if base < 0 {
		return -1
	}
	return (base + int32(offset-h.BaseOffset())) & math.MaxInt32
}
