package record

import (
	"bytes"
	"iter"
)

// Record is one record. Its slices point into the batch or into the [Reader]'s buffer, and must
// not be changed.
type Record struct {
	Offset int64
	// Timestamp is in epoch milliseconds, or [NoTimestamp]. Under [LogAppendTime] it is the batch's.
	Timestamp int64
	// Key and Value are nil for Kafka's null, which differs from empty. A nil Value is a tombstone.
	Key, Value []byte

	headers []byte // the checked count and headers; may be empty if there are none
}

// HeaderCount returns the number of headers.
func (r *Record) HeaderCount() int {
	if len(r.headers) == 0 {
		return 0
	}
	count, _ := varint(r.headers, 0)
	return int(count)
}

// Headers yields the key and value of each header in order. Keys may repeat; a null value is nil.
func (r *Record) Headers() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		b := r.headers
		count, at := varint(b, 0)
		for range count {
			var key, value []byte
			key, at = field(b, at)
			value, at = field(b, at)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Clone returns a copy that owns its bytes.
func (r *Record) Clone() *Record {
	return &Record{r.Offset, r.Timestamp, bytes.Clone(r.Key), bytes.Clone(r.Value), bytes.Clone(r.headers)}
}
