package dump

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
)

// Filter chooses records by content. A record must pass every field that is set. The
// patterns are tried on the decoded JSON as well as on the bytes.
type Filter struct {
	// Keys are whole keys, of which one must match. In a coordinator's topic, a group or
	// transactional id matches too, and in a key that a schema decodes, any one field.
	Keys [][]byte
	// Value must occur in the value.
	Value                []byte
	KeyRegex, ValueRegex *regexp.Regexp
	// Headers must all be there.
	Headers []Header
	// ProducerIDs are ids of which one must have written the batch.
	ProducerIDs []int64
}

// Header asks for a header. A nil Value accepts any.
type Header struct{ Key, Value []byte }

// Empty reports whether every record passes.
func (f *Filter) Empty() bool { return !f.readsRecords() && len(f.ProducerIDs) == 0 }

func (f *Filter) readsRecords() bool {
	return len(f.Keys) > 0 || f.Value != nil || f.KeyRegex != nil || f.ValueRegex != nil || len(f.Headers) > 0
}

// scratch is the memory that one core reuses from record to record.
type scratch struct {
	decoded []byte
	wrapper *record.Reader
}

// matcher applies a filter to one source.
type matcher struct {
	Filter
	codec *codec
	// keySet replaces a long list of keys.
	keySet map[string]bool
	wanted wantedKeys
}

// fewKeys is the number of keys up to which comparing beats hashing.
const fewKeys = 4

func newMatcher(f Filter, codec *codec) matcher {
	m := matcher{Filter: f, codec: codec, wanted: newWantedKeys(f.Keys)}
	if len(f.Keys) > fewKeys {
		m.keySet = m.wanted.texts
	}
	return m
}

// nextRecord moves to the next record that passes. Markers pass only a filter by producer.
func (m *matcher) nextRecord(c *partition.Cursor, room *scratch) bool {
	byContent, plainKeys := m.readsRecords(), len(m.Keys) > 0 && m.codec.id == nil && !m.codec.guessesKeys
	oneKey := plainKeys && len(m.Keys) == 1
	for oneKey && partition.NextWithKeyOrSchema(c, m.Keys[0]) || !oneKey && c.Next() {
		r := c.Record()
		switch {
		case plainKeys && !m.hasKey(r.Key) && !partition.MayNameSchema(r.Key, r):
		case !m.byProducer(c.Batch()) || byContent && c.Batch().Control():
			c.SkipBatch()
		case !byContent || m.matchesKey(r, room) && m.matchesValue(r, room) && m.matchesHeaders(r):
			return true
		}
	}
	return false
}

// nextData is nextRecord without control records.
func (m *matcher) nextData(c *partition.Cursor, room *scratch) bool {
	for m.nextRecord(c, room) {
		if !c.Batch().Control() {
			return true
		}
	}
	return false
}

// nextBatch moves to the next batch that has a record which passes.
func (m *matcher) nextBatch(c *partition.Cursor, room *scratch) bool {
	if m.readsRecords() {
		c.SkipBatch()
		return m.nextRecord(c, room)
	}
	for c.NextBatch() {
		if m.byProducer(c.Batch()) {
			return true
		}
	}
	return false
}

func (m *matcher) byProducer(b record.Batch) bool {
	return len(m.ProducerIDs) == 0 || slices.Contains(m.ProducerIDs, b.ProducerID())
}

func (m *matcher) hasKey(key []byte) bool {
	if m.keySet != nil {
		return key != nil && m.keySet[string(key)]
	}
	for _, wanted := range m.Keys {
		if string(wanted) == string(key) {
			return key != nil
		}
	}
	return false
}

func (m *matcher) matchesKey(r *record.Record, room *scratch) bool {
	if len(m.Keys) > 0 && !m.hasKey(r.Key) && !m.hasDecodedKey(r, room) {
		return false
	}
	return m.KeyRegex == nil || r.Key != nil && (m.KeyRegex.Match(r.Key) ||
		m.codec.decodeKey(room, r) && (m.KeyRegex.Match(room.decoded) || m.KeyRegex.Match(unquoted(room.decoded))))
}

func (m *matcher) hasDecodedKey(r *record.Record, room *scratch) bool {
	if m.codec.id != nil {
		return m.hasKey(m.codec.id(r.Key))
	}
	// A Java long begins with zeros as a schema's id does. Whoever gives such a key's bytes means a long.
	const longBytes = 8
	if len(r.Key) == longBytes && len(m.Keys[0]) == longBytes && m.Keys[0][0] == 0 {
		return false
	}
	return m.codec.bySchema && m.codec.decodeKey(room, r) && m.wanted.match(room.decoded)
}

func (m *matcher) matchesValue(r *record.Record, room *scratch) bool {
	if m.Value == nil && m.ValueRegex == nil {
		return true
	}
	return r.Value != nil && (m.inValue(r.Value) ||
		m.codec.decodeValue(room, r, false) && (m.inValue(room.decoded) || m.inValue(unquoted(room.decoded))))
}

func (m *matcher) inValue(value []byte) bool {
	return bytes.Contains(value, m.Value) && (m.ValueRegex == nil || m.ValueRegex.Match(value))
}

func (m *matcher) matchesHeaders(r *record.Record) bool {
	for _, wanted := range m.Headers {
		if !wanted.in(r) {
			return false
		}
	}
	return true
}

func (h Header) in(r *record.Record) bool {
	for key, value := range r.Headers() {
		if bytes.Equal(key, h.Key) && (h.Value == nil || value != nil && bytes.Equal(value, h.Value)) {
			return true
		}
	}
	return false
}
