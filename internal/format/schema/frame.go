package schema

import (
	"encoding/binary"
	"fmt"
)

// The headers that hold a schema's id in place of a prefix, from Confluent 8.0 on.
const (
	KeyHeader   = "__key_schema_id"
	ValueHeader = "__value_schema_id"
)

// ID names a schema in a registry: by number, or else by GUID.
type ID struct {
	number int32
	guid   [16]byte
}

func (id ID) String() string {
	if id.number != 0 {
		return fmt.Sprint(id.number)
	}
	g := id.guid
	return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
}

// Encoded is a key or a value as a registry's serializer wrote it.
type Encoded struct {
	// ID is zero for a payload that names no schema.
	ID ID
	// indexes is what follows the id in a header. It is nil if the id was a prefix.
	indexes, payload []byte
}

// Unwrap takes the schema's id from a record's header, which may be nil, or else from the start of data.
func Unwrap(data, header []byte) Encoded {
	if id, rest, ok := cutID(header); ok {
		return Encoded{id, rest, data}
	}
	if id, rest, ok := cutID(data); ok {
		return Encoded{id, nil, rest}
	}
	return Encoded{payload: data}
}

// Named reports whether the serializer named a schema.
func (e Encoded) Named() bool { return e.ID != ID{} }

func cutID(b []byte) (id ID, rest []byte, ok bool) {
	switch {
	case len(b) >= 5 && b[0] == 0:
		id.number = int32(binary.BigEndian.Uint32(b[1:])) //nolint:gosec // it is a Java int
		return id, b[5:], id.number > 0
	case len(b) >= 17 && b[0] == 1:
		id.guid = [16]byte(b[1:17])
		return id, b[17:], id != ID{}
	}
	return id, nil, false
}
