// Package wiretest writes Kafka's own messages for tests.
package wiretest

import (
	"encoding/binary"
	"slices"

	"github.com/kseg/kseg/internal/format/wire"
)

// Message is a message under construction. Each method returns a longer copy.
type Message struct {
	data     []byte
	flexible bool
}

// Classic starts a message in the classic encoding.
func Classic() Message { return Message{} }

// Flexible starts a message in the flexible encoding.
func Flexible() Message { return Message{flexible: true} }

// Framed starts a record of the metadata log or of the remote log metadata topic.
func Framed(recordType, version int) Message {
	return Flexible().Uvarint(1).Uvarint(recordType).Uvarint(version)
}

// Data returns the encoded message.
func (m Message) Data() []byte { return m.data }

// End closes a struct that has no tagged fields, and returns the encoded message.
func (m Message) End() []byte { return m.Tags().data }

// Raw adds bytes as they are.
func (m Message) Raw(b ...byte) Message {
	m.data = slices.Concat(m.data, b)
	return m
}

// Int8 adds one byte.
func (m Message) Int8(v int8) Message { return m.Raw(byte(v)) }

// Int16 adds two bytes.
func (m Message) Int16(v int16) Message {
	return m.Raw(binary.BigEndian.AppendUint16(nil, uint16(v))...)
}

// Int32 adds four bytes.
func (m Message) Int32(v int32) Message {
	return m.Raw(binary.BigEndian.AppendUint32(nil, uint32(v))...)
}

// Int64 adds eight bytes.
func (m Message) Int64(v int64) Message {
	return m.Raw(binary.BigEndian.AppendUint64(nil, uint64(v))...)
}

// Uvarint adds an unsigned varint.
func (m Message) Uvarint(v int) Message { return m.Raw(binary.AppendUvarint(nil, uint64(v))...) }

// UUID adds an id.
func (m Message) UUID(id wire.UUID) Message { return m.Raw(id[:]...) }

// Len adds the length of an array or byte string; -1 is null.
func (m Message) Len(n int) Message {
	if m.flexible {
		return m.Uvarint(n + 1)
	}
	return m.Int32(int32(n))
}

func (m Message) textLen(n int) Message {
	if m.flexible {
		return m.Len(n)
	}
	return m.Int16(int16(n))
}

// Text adds a string.
func (m Message) Text(s string) Message { return m.textLen(len(s)).Raw([]byte(s)...) }

// NullText adds a null string.
func (m Message) NullText() Message { return m.textLen(-1) }

// Bytes adds a byte string.
func (m Message) Bytes(b []byte) Message { return m.Len(len(b)).Raw(b...) }

// Int32s adds an array of int32.
func (m Message) Int32s(values ...int32) Message {
	m = m.Len(len(values))
	for _, v := range values {
		m = m.Int32(v)
	}
	return m
}

// Texts adds an array of strings.
func (m Message) Texts(values ...string) Message {
	m = m.Len(len(values))
	for _, v := range values {
		m = m.Text(v)
	}
	return m
}

// Tag is a tagged field.
type Tag struct {
	number int
	value  Message
}

// AsTag makes the message the content of a tagged field.
func (m Message) AsTag(number int) Tag { return Tag{number, m} }

// Tags closes a struct with the given tagged fields. In the classic encoding it adds nothing.
func (m Message) Tags(tags ...Tag) Message {
	if !m.flexible {
		return m
	}
	m = m.Uvarint(len(tags))
	for _, tag := range tags {
		m = m.Uvarint(tag.number).Uvarint(len(tag.value.data)).Raw(tag.value.data...)
	}
	return m
}
