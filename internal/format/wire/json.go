package wire

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Hidden is shown in place of a secret.
const Hidden = "(hidden)"

// AppendJSON reads one message from r and appends it as the JSON that Kafka's tools print. It does
// not mind bytes that are left in r. On failure it returns dst as it was.
func (m *Message) AppendJSON(dst []byte, r *Reader, version int16) ([]byte, error) {
	if version < 0 || version > m.Newest {
		return dst, fmt.Errorf("%w %d", ErrUnknownVersion, version)
	}
	r.Flexible = version >= m.FlexibleFrom
	out := appendStruct(dst, r, m.Fields, version)
	if r.err != nil {
		return dst, r.err
	}
	return out, nil
}

// appendStruct writes a comma before every member, so that tagged fields, which come last on the
// wire, can be moved to their places in any order. The first comma then becomes the brace.
func appendStruct(dst []byte, r *Reader, fields []Field, version int16) []byte {
	start := len(dst)
	starts := make([]int, 0, 16) // of each field in dst, and last the end
	for i := range fields {
		starts = append(starts, len(dst))
		if f := &fields[i]; !f.tagged && f.in(version) {
			dst = appendField(appendName(dst, f), r, f, version)
		}
	}
	starts = append(starts, len(dst))
	r.Tags(func(tag int) {
		for i := range fields {
			if f := &fields[i]; f.tagged && f.tag == tag && f.in(version) {
				dst = insertTagged(dst, r, f, version, starts[i:])
			}
		}
	})
	if len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{'
	return append(dst, '}')
}

// insertTagged puts a tagged field at starts[0], and moves the later starts behind it.
func insertTagged(dst []byte, r *Reader, f *Field, version int16, starts []int) []byte {
	if starts[1] > starts[0] {
		r.fail("a tag is repeated")
		return dst
	}
	end := len(dst)
	dst = appendName(dst, f)
	value := len(dst)
	if dst = appendField(dst, r, f, version); string(dst[value:]) == f.unset {
		return dst[:end]
	}
	// Three reversals swap the new member with what should follow it.
	slices.Reverse(dst[starts[0]:end])
	slices.Reverse(dst[end:])
	slices.Reverse(dst[starts[0]:])
	for i := 1; i < len(starts); i++ {
		starts[i] += len(dst) - end
	}
	return dst
}

func appendName(dst []byte, f *Field) []byte {
	return append(append(append(dst, `,"`...), f.name...), `":`...)
}

func appendField(dst []byte, r *Reader, f *Field, version int16) []byte {
	if !f.list {
		return appendValue(dst, r, f, version, f.nullable)
	}
	n := r.NullableLen()
	if n < 0 {
		return appendNull(dst, r, f.nullable)
	}
	dst = append(dst, '[')
	for i := 0; i < n && r.err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendValue(dst, r, f, version, false)
	}
	return append(dst, ']')
}

func appendValue(dst []byte, r *Reader, f *Field, version int16, nullable bool) []byte {
	switch f.kind {
	case kindBool:
		return strconv.AppendBool(dst, r.Bool())
	case kindInt8:
		return appendEnum(dst, r.Int8(), f.names)
	case kindInt16:
		return strconv.AppendInt(dst, int64(r.Int16()), 10)
	case kindUint16:
		return strconv.AppendInt(dst, int64(uint16(r.Int16())), 10)
	case kindInt32:
		return strconv.AppendInt(dst, int64(r.Int32()), 10)
	case kindInt64:
		return strconv.AppendInt(dst, r.Int64(), 10)
	case kindFloat64:
		return appendDouble(dst, math.Float64frombits(uint64(r.Int64())))
	case kindUUID:
		return append(r.UUID().Append(append(dst, '"')), '"')
	case kindText:
		return appendString(dst, r, f, r.take(r.textLen()), nullable)
	case kindBytes:
		return appendString(dst, r, f, r.NullableBytes(), nullable)
	default:
		if nullable && structIsNull(r, f) {
			return append(dst, "null"...)
		}
		return appendStruct(dst, r, f.fields, version)
	}
}

func structIsNull(r *Reader, f *Field) bool {
	if f.tagged {
		return r.Uvarint() == 0
	}
	return r.Int8() < 0
}

func appendNull(dst []byte, r *Reader, nullable bool) []byte {
	if !nullable {
		r.fail("a required field is null")
	}
	return append(dst, "null"...)
}

func appendEnum(dst []byte, value int8, names []string) []byte {
	switch {
	case names == nil:
		return strconv.AppendInt(dst, int64(value), 10)
	case value >= 0 && int(value) < len(names):
		return append(append(append(dst, '"'), names[value]...), '"')
	default:
		return append(strconv.AppendInt(append(dst, '"'), int64(value), 10), '"')
	}
}

func appendString(dst []byte, r *Reader, f *Field, value []byte, nullable bool) []byte {
	switch {
	case value == nil:
		return appendNull(dst, r, nullable)
	case f.secret:
		return append(dst, `"`+Hidden+`"`...)
	case f.kind == kindText:
		return AppendQuoted(dst, value)
	}
	if f.inner != nil {
		inner := NewReader(value)
		if out, err := f.inner.AppendJSON(dst, &inner, max(inner.Int16(), 0)); err == nil {
			return out
		}
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
}
