package record

import (
	"fmt"

	"github.com/kseg/kseg/internal/format/codec"
)

// Reader yields the records of a batch. Reuse one for many batches: it keeps its decoders and its
// buffer. The zero value is ready for Reset. A Reader is not safe for concurrent use.
type Reader struct {
	// InflateLimit bounds the decompressed records of one batch, in bytes. Zero means 256 MiB.
	InflateLimit int

	record Record
	data   []byte // the records, decompressed
	at     int    // the next record's position in data
	left   int32  // records of magic 2 still to come

	baseOffset    int64
	baseTimestamp int64
	deltaMask     int64 // all ones, or zero if every record has baseTimestamp

	legacy  bool
	message Batch // the current legacy message

	err, warning error
	decoder      codec.Decoder
}

// Reset starts on the records of b, and decompresses them if need be. It does not check the CRC.
// Next and Err report a failure.
func (r *Reader) Reset(b Batch) {
	r.at, r.left = 0, 0
	if r.err != nil || r.warning != nil {
		r.err, r.warning = nil, nil
	}
	if r.legacy = len(b.b) < HeaderSize || b.legacy(); r.legacy {
		r.fail(r.resetLegacy(b))
		return
	}
	attributes := b.b[atAttributes+1]
	r.data, r.left = b.b[HeaderSize:], i32(b.b, atCount)
	r.baseOffset, r.baseTimestamp, r.deltaMask = b.BaseOffset(), i64(b.b, atBaseTimestamp), -1
	if attributes&attrLogAppendTime != 0 {
		r.baseTimestamp, r.deltaMask = i64(b.b, atMaxTimestamp), 0
	}
	switch {
	case r.left < 0:
		r.fail(fmt.Errorf("%w: the count is %d", ErrRecord, r.left))
	case r.left == 0:
		r.data = nil
	case attributes&attrCodec != 0:
		r.inflate(Codec(attributes&attrCodec), 2)
	}
}

// Next moves to the following record. After false, Err says whether the batch ended cleanly.
func (r *Reader) Next() bool { return (r.left > 0 || r.at < len(r.data)) && r.next() }

// finish takes the headers, which lie in b from at to its end, and moves behind them.
func (r *Reader) finish(b []byte, at int) bool {
	if !validHeaders(b, at) {
		return r.malformed("its fields do not fit its length")
	}
	r.record.headers, r.at = b[at:], len(b)
	r.left--
	return true
}

func (r *Reader) nextAny() bool {
	if r.legacy {
		return r.nextLegacy()
	}
	if r.left == 0 {
		r.fail(fmt.Errorf("%w: %d bytes follow the last record", ErrRecord, len(r.data)-r.at))
		return false
	}
	length, at := varint(r.data, r.at)
	end := at + int(length)
	if length <= 0 || uint(end) > uint(len(r.data)) {
		return r.malformed("its length does not fit the batch")
	}
	b := r.data[:end]
	timestampDelta, at := varlong(b, at+1) // behind the unused attributes
	offsetDelta, at := varint(b, at)
	n, at := varint(b, at)
	r.record.Key, at = span(b, at, n)
	n, at = varint(b, at)
	r.record.Value, at = span(b, at, n)
	r.record.Offset = r.baseOffset + int64(offsetDelta)
	r.record.Timestamp = r.baseTimestamp + timestampDelta&r.deltaMask
	return r.finish(b, at)
}

// Record returns the current record. It is valid until the next call of Next or Reset.
func (r *Reader) Record() *Record { return &r.record }

// Err returns what stopped Next: nil at a clean end, or else an error that wraps [ErrRecord],
// [ErrCompression] or [ErrInflateLimit].
func (r *Reader) Err() error { return r.err }

// Warning returns an oddity of the batch that does not stop reading: [ErrPartialMessage],
// [ErrDependentBlocks] or nil.
func (r *Reader) Warning() error { return r.warning }

func (r *Reader) malformed(why string) bool {
	r.fail(fmt.Errorf("%w at byte %d of the records: %s", ErrRecord, r.at, why))
	return false
}

// fail ends the batch with err, unless that is nil.
func (r *Reader) fail(err error) {
	if err != nil {
		r.err, r.data, r.left = err, nil, 0
	}
}

// validHeaders reports whether b holds a count and that many headers from at to its end.
func validHeaders(b []byte, at int) bool {
	count, at := varint(b, at)
	for ; count > 0; count-- {
		var key []byte
		if key, at = field(b, at); key == nil {
			return false
		}
		_, at = field(b, at)
	}
	return count == 0 && at == len(b)
}
