package wire

import "math"

// Classic is the FlexibleFrom of a message that has no flexible version.
const Classic = math.MaxInt16

// Message is the layout of one kind of message in all its versions.
type Message struct {
	// Newest is the highest known version.
	Newest int16
	// FlexibleFrom is the first version in the flexible encoding, or Classic.
	FlexibleFrom int16
	// Fields are in the order of Kafka's specification, which is the order of its JSON.
	Fields []Field
}

// Flexible returns the layout of a message that is flexible in every version.
func Flexible(newest int16, fields ...Field) Message { return Message{Newest: newest, Fields: fields} }

// Fixed returns the layout of a classic message that has one version.
func Fixed(fields ...Field) Message { return Message{FlexibleFrom: Classic, Fields: fields} }

type kind uint8

const (
	kindBool kind = iota
	kindInt8
	kindInt16
	kindUint16
	kindInt32
	kindInt64
	kindFloat64
	kindUUID
	kindText
	kindBytes
	kindStruct
)

// Field is one field of a layout. The functions named for types make one, and its methods return
// changed copies.
type Field struct {
	name         string
	kind         kind
	since, until int16
	list         bool
	nullable     bool
	secret       bool
	tagged       bool
	tag          int
	unset        string   // the JSON of a tagged field's default
	names        []string // of an enumeration's values
	fields       []Field  // of a struct
	inner        *Message // of bytes that hold a message
}

func field(name string, k kind) Field { return Field{name: name, kind: k, until: math.MaxInt16} }

// Bool returns a truth value.
func Bool(name string) Field { return field(name, kindBool) }

// Int8 returns a one-byte integer.
func Int8(name string) Field { return field(name, kindInt8) }

// Int16 returns a two-byte integer.
func Int16(name string) Field { return field(name, kindInt16) }

// Uint16 returns an unsigned two-byte integer.
func Uint16(name string) Field { return field(name, kindUint16) }

// Int32 returns a four-byte integer.
func Int32(name string) Field { return field(name, kindInt32) }

// Int64 returns an eight-byte integer.
func Int64(name string) Field { return field(name, kindInt64) }

// Float64 returns a floating-point number.
func Float64(name string) Field { return field(name, kindFloat64) }

// ID returns a UUID.
func ID(name string) Field { return field(name, kindUUID) }

// Text returns a string.
func Text(name string) Field { return field(name, kindText) }

// Bytes returns a byte string, which JSON shows as base64.
func Bytes(name string) Field { return field(name, kindBytes) }

// Enum returns a one-byte integer that JSON shows by name.
func Enum(name string, names ...string) Field {
	f := Int8(name)
	f.names = names
	return f
}

// Struct returns a group of fields.
func Struct(name string, fields ...Field) Field {
	f := field(name, kindStruct)
	f.fields = fields
	return f
}

// Embedded returns a byte string in which a client may have put a version and a classic message.
// JSON shows that message, or base64 if it is not there.
func Embedded(name string, inner *Message) Field {
	f := Bytes(name)
	f.inner = inner
	return f
}

// List makes the field an array.
func (f Field) List() Field { f.list = true; return f }

// Nullable allows null; for an array, in place of the whole array.
func (f Field) Nullable() Field { f.nullable = true; return f }

// Secret makes JSON show [Hidden] in place of a string or byte string.
func (f Field) Secret() Field { f.secret = true; return f }

// Since leaves the field out of earlier versions.
func (f Field) Since(version int16) Field { f.since = version; return f }

// Only leaves the field out of all other versions.
func (f Field) Only(version int16) Field { f.since, f.until = version, version; return f }

// Tag makes the field a tagged one. JSON leaves it out when it is absent or would show as unset.
func (f Field) Tag(tag int, unset string) Field {
	f.tagged, f.tag, f.unset = true, tag, unset
	return f
}

func (f *Field) in(version int16) bool { return f.since <= version && version <= f.until }
