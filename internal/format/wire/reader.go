// Package wire reads the encoding of Kafka's own messages, in its classic and its flexible form.
//
// A [Reader] takes the fields of a message one by one and allocates nothing. A [Message] describes
// a layout as data, and renders it as the JSON that Kafka's tools print.
package wire

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// The causes of a failed read.
var (
	// ErrMalformed means that the bytes do not fit the layout.
	ErrMalformed = errors.New("malformed record")
	// ErrUnknownType and ErrUnknownVersion mean that the layout is not known, as when a newer Kafka
	// wrote the record.
	ErrUnknownType    = errors.New("unknown record type")
	ErrUnknownVersion = errors.New("unknown record version")
)

// UUID is a topic, directory or segment id.
type UUID [16]byte

// String returns the id as Kafka prints it.
func (u UUID) String() string { return string(u.Append(nil)) }

// Append appends the id as Kafka prints it.
func (u UUID) Append(dst []byte) []byte { return base64.RawURLEncoding.AppendEncode(dst, u[:]) }

// Reader consumes one message. After a failure every call returns a zero value, so a caller reads
// all its fields and checks once. The slices it returns are part of the input.
type Reader struct {
	// Flexible selects compact lengths and tagged fields. It may be set once the version is read.
	Flexible bool

	data []byte
	pos  int
	err  error
}

// NewReader returns a reader of the classic encoding.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Finish returns the first failure, or an error if bytes are left over.
func (r *Reader) Finish() error {
	if r.left() > 0 {
		r.fail("bytes are left over")
	}
	return r.err
}

func (r *Reader) left() int { return len(r.data) - r.pos }

func (r *Reader) fail(cause string) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s at byte %d", ErrMalformed, cause, r.pos)
	}
	r.pos = len(r.data)
}

// zeros stands in for a fixed-size field that is not there.
var zeros [16]byte

func (r *Reader) fixed(n int) []byte {
	if n > r.left() {
		r.fail("a field is cut short")
		return zeros[:n]
	}
	r.pos += n
	return r.data[r.pos-n : r.pos]
}

// Bool reads one byte as a truth value.
func (r *Reader) Bool() bool { return r.Int8() != 0 }

// Int8 reads one byte.
func (r *Reader) Int8() int8 { return int8(r.fixed(1)[0]) }

// Int16 reads two bytes.
func (r *Reader) Int16() int16 { return int16(binary.BigEndian.Uint16(r.fixed(2))) }

// Int32 reads four bytes.
func (r *Reader) Int32() int32 { return int32(binary.BigEndian.Uint32(r.fixed(4))) }

// Int64 reads eight bytes.
func (r *Reader) Int64() int64 { return int64(binary.BigEndian.Uint64(r.fixed(8))) }

// UUID reads an id.
func (r *Reader) UUID() UUID { return UUID(r.fixed(len(UUID{}))) }

// Uvarint reads an unsigned varint. Kafka keeps these in an int32, so a larger one is a failure.
func (r *Reader) Uvarint() int {
	v, n := binary.Uvarint(r.data[r.pos:])
	if n <= 0 || n > binary.MaxVarintLen32 || v > math.MaxInt32 {
		r.fail("a varint is cut short or too long")
		return 0
	}
	r.pos += n
	return int(v)
}

// Text reads a string that must not be null.
func (r *Reader) Text() []byte { return r.take(r.notNull(r.textLen())) }

// NullableText reads a string. Null is nil, and the empty string is not.
func (r *Reader) NullableText() []byte { return r.take(r.textLen()) }

// Bytes reads a byte string that must not be null.
func (r *Reader) Bytes() []byte { return r.take(r.Len()) }

// NullableBytes reads a byte string. Null is nil, and the empty string is not.
func (r *Reader) NullableBytes() []byte { return r.take(r.NullableLen()) }

// Len reads the length of an array that must not be null. It is never above the bytes left.
func (r *Reader) Len() int { return r.notNull(r.NullableLen()) }

// NullableLen reads the length of an array, or -1 for null. It is never above the bytes left.
func (r *Reader) NullableLen() int {
	if r.Flexible {
		return r.bounded(r.Uvarint() - 1)
	}
	return r.bounded(int(r.Int32()))
}

// Int32s reads an array of int32. Null is nil, and the empty array is not.
func (r *Reader) Int32s() []int32 {
	n := r.NullableLen()
	if n > r.left()/4 {
		r.fail("a length passes the end")
	}
	if n < 0 || r.err != nil {
		return nil
	}
	values := make([]int32, n)
	for i := range values {
		values[i] = r.Int32()
	}
	return values
}

// Texts reads an array of strings and copies them.
func (r *Reader) Texts() []string {
	var texts []string
	for n := r.Len(); n > 0 && r.err == nil; n-- {
		texts = append(texts, string(r.Text()))
	}
	return texts
}

func (r *Reader) textLen() int {
	if r.Flexible {
		return r.NullableLen()
	}
	return r.bounded(int(r.Int16()))
}

func (r *Reader) bounded(n int) int {
	if n > r.left() {
		r.fail("a length passes the end")
	}
	if r.err != nil {
		return 0
	}
	return max(n, -1)
}

func (r *Reader) notNull(n int) int {
	if n < 0 {
		r.fail("a required field is null")
		return 0
	}
	return n
}

// take returns the next n bytes, which the caller has bounded, or nil for a negative n.
func (r *Reader) take(n int) []byte {
	if n < 0 {
		return nil
	}
	r.pos += n
	return r.data[r.pos-n : r.pos : r.pos]
}

// SkipTags passes over the tagged fields that end a struct. The classic encoding has none.
func (r *Reader) SkipTags() { r.Tags(func(int) {}) }

// Tags reads the tagged fields that end a struct. While read runs, the reader holds only that
// field's bytes; what read leaves of them is skipped.
func (r *Reader) Tags(read func(tag int)) {
	if !r.Flexible {
		return
	}
	whole := r.data
	for n := r.Uvarint(); n > 0 && r.err == nil; n-- {
		tag, size := r.Uvarint(), r.bounded(r.Uvarint())
		if r.err != nil {
			return
		}
		end := r.pos + size
		r.data = whole[:end]
		read(tag)
		if r.err == nil {
			r.data, r.pos = whole, end
		}
	}
}
