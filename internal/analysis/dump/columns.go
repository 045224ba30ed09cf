package dump

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
)

// In the Base64 format every record has the same fields, and a field has one type or is null. Tools
// that make a table of JSON Lines need that.

func columnsLabel(s *Source) []byte {
	label := appendText([]byte{'{'}, `"topic`, []byte(s.Partition.Topic))
	return appendKnown(label, `,"partition":`, int64(s.Partition.Number))
}

func (r *renderer) recordColumns(p *page, c *partition.Cursor) {
	b, rec := c.Batch(), c.Record()
	out := appendInt(r.startLine(p), `,"offset":`, rec.Offset)
	out = appendTimestamp(out, `,"timestamp":`, rec.Timestamp)
	value, hidden := rec.Value, !b.Control() && r.hides(p, rec)
	if hidden {
		value = nil
	}
	out = appendBase64(appendBase64(out, `,"keyBase64":`, rec.Key), `,"valueBase64":`, value)
	out = strconv.AppendBool(append(out, `,"valueHidden":`...), hidden)
	out = appendHeaderColumns(out, rec)
	out = strconv.AppendBool(append(out, `,"logAppendTime":`...), b.TimestampType() == record.LogAppendTime)
	epoch, sequence := int64(-1), int64(-1)
	if b.ProducerID() >= 0 {
		epoch, sequence = int64(b.ProducerEpoch()), int64(b.Sequence(rec.Offset))
	}
	out = appendKnown(appendKnown(out, `,"producerId":`, b.ProducerID()), `,"producerEpoch":`, epoch)
	out = appendKnown(out, `,"sequence":`, sequence)
	out = strconv.AppendBool(append(out, `,"transactional":`...), b.Transactional())
	out = r.appendDecodedColumns(out, &p.scratch, b, rec)
	if r.Ambiguous {
		out = appendText(out, `,"path`, []byte(c.Path()))
	} else {
		out = append(out, `,"path":null`...)
	}
	p.endLine(append(out, '}'))
}

func appendHeaderColumns(out []byte, rec *record.Record) []byte {
	out = append(out, `,"headers":[`...)
	opening := `{"key`
	for key, value := range rec.Headers() {
		out = appendBase64(appendText(out, opening, key), `,"keyBase64":`, key)
		out, opening = append(appendBase64(out, `,"valueBase64":`, value), '}'), `,{"key`
	}
	return append(out, ']')
}

// appendDecodedColumns writes the decoded JSON as strings, since its shape differs from topic to topic.
func (r *renderer) appendDecodedColumns(out []byte, room *scratch, b record.Batch, rec *record.Record) []byte {
	document := func(decoded bool) []byte {
		if !decoded {
			return nil
		}
		return room.decoded
	}
	if b.Control() {
		kind, decoded := decodeControl(room, rec)
		out = append(appendName(out, `,"control":"`, kind), `,"decodedKey":null`...)
		return appendText(out, `,"decodedValue`, document(decoded))
	}
	out = appendText(append(out, `,"control":null`...), `,"decodedKey`, document(r.codec.decodeKey(room, rec)))
	return appendText(out, `,"decodedValue`, document(r.codec.decodeValue(room, rec, r.options.ShowSecrets)))
}

// appendText is appendField for a field that keeps its name: bytes that are not UTF-8 are replaced.
func appendText(out []byte, name string, b []byte) []byte {
	if !utf8.Valid(b) {
		b = bytes.ToValidUTF8(b, []byte(string(utf8.RuneError)))
	}
	return appendField(out, name, b)
}

func appendBase64(out []byte, name string, b []byte) []byte {
	if out = append(out, name...); b == nil {
		return append(out, "null"...)
	}
	return append(base64.StdEncoding.AppendEncode(append(out, '"'), b), '"')
}

// appendKnown appends a number, or null for a negative one.
func appendKnown(out []byte, name string, n int64) []byte {
	if n < 0 {
		return append(append(out, name...), "null"...)
	}
	return appendInt(out, name, n)
}
