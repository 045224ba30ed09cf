// Package coordinator decodes the records that Kafka's coordinators keep in their internal topics:
// committed offsets and groups, transactions, and share group state. It does no I/O.
//
// A key is a type and that type's fields; a value is a version and that version's fields; a null
// value deletes the key. The Parse functions give the fields that analyses need, and a [Topic]
// renders any record as JSON. Previews of Kafka changed layouts without changing the version, so a
// record counts as decoded only if it is used up exactly.
package coordinator

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"

	"github.com/kseg/kseg/internal/format/wire"
)

// Topic is one of the coordinators' topics.
type Topic struct {
	// Name is the topic's name.
	Name string
	// types is indexed by type id.
	types []*recordType
}

type recordType struct {
	key, value wire.Message
	// consumerValue replaces value for a classic group whose protocol type is "consumer".
	consumerValue *wire.Message
}

// The coordinators' topics.
var (
	Offsets      = &Topic{"__consumer_offsets", groupTypes}
	Transactions = &Topic{"__transaction_state", transactionTypes}
	ShareState   = &Topic{"__share_group_state", shareStateTypes}
)

// UnknownTypeError is the type of a key whose layout is not known. It wraps [wire.ErrUnknownType].
type UnknownTypeError int16

func (e UnknownTypeError) Error() string { return fmt.Sprintf("%v %d", wire.ErrUnknownType, int16(e)) }
func (e UnknownTypeError) Unwrap() error { return wire.ErrUnknownType }

func (t *Topic) readType(key *wire.Reader) (int16, *recordType, error) {
	id := key.Int16()
	switch {
	case key.Err() != nil:
		return 0, nil, key.Err()
	case id < 0 || int(id) >= len(t.types) || t.types[id] == nil:
		return 0, nil, UnknownTypeError(id)
	}
	return id, t.types[id], nil
}

// AppendKey appends a record's key as Kafka's tools print it: {"type":"1","data":{...}}.
// On failure it returns dst as it was, and the caller shows the key raw.
func (t *Topic) AppendKey(dst, key []byte) ([]byte, error) {
	r := wire.NewReader(key)
	id, layouts, err := t.readType(&r)
	if err != nil {
		return dst, err
	}
	return appendLabelled(dst, "type", id, &layouts.key, &r, 0)
}

// AppendValue appends a record's value as Kafka's tools print it: {"version":"3","data":{...}}, or
// null for a tombstone. On failure it returns dst as it was, and the caller shows the value raw.
func (t *Topic) AppendValue(dst, key, value []byte) ([]byte, error) {
	k := wire.NewReader(key)
	_, layouts, err := t.readType(&k)
	if err != nil {
		return dst, err
	}
	if value == nil {
		return append(dst, "null"...), nil
	}
	r := wire.NewReader(value)
	version, layout := r.Int16(), &layouts.value
	if layouts.consumerValue != nil {
		peek := r
		if peek.Flexible = version >= layout.FlexibleFrom; string(peek.Text()) == ConsumerProtocol {
			layout = layouts.consumerValue
		}
	}
	return appendLabelled(dst, "version", version, layout, &r, version)
}

func appendLabelled(dst []byte, label string, n int16, layout *wire.Message, r *wire.Reader, version int16) ([]byte, error) {
	out := append(append(dst, `{"`...), label...)
	out = strconv.AppendInt(append(out, `":"`...), int64(n), 10)
	out, err := layout.AppendJSON(append(out, `","data":`...), r, version)
	if err = cmp.Or(err, r.Finish()); err != nil {
		return dst, err
	}
	return append(out, '}'), nil
}

// PartitionFor returns the partition that holds a group or transactional id, in a coordinator topic
// with a positive number of partitions.
func PartitionFor(id string, partitions int32) int32 {
	var hash int32 // Java's String.hashCode
	for _, unit := range utf16.Encode([]rune(id)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % partitions
}
