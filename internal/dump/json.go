package dump

import (
	"encoding/base64"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/logdir"
)

// The lines are put together by hand, since encoding/json is several times slower than the reading
// and replaces bytes that are not UTF-8.

func jsonLabel(s *Source) []byte {
	label := appendField([]byte{'{'}, `"topic`, []byte(s.Partition.Topic))
	if s.Partition.Number < 0 {
		return append(label, `,"partition":null`...)
	}
	return appendInt(label, `,"partition":`, s.Partition.Number)
}

func (r *renderer) recordJSON(p *page, c *logdir.Cursor) {
	b, rec := c.Batch(), c.Record()
	out := appendInt(append(p.text, r.label...), `,"offset":`, rec.Offset)
	out = appendTimestamp(out, `,"timestamp":`, rec.Timestamp)
	out = appendField(out, `,"key`, rec.Key)
	if !b.Control() && r.hides(p, rec) {
		out = append(out, `,"valueHidden":true`...)
	} else {
		out = appendField(out, `,"value`, rec.Value)
	}
	out = appendHeaders(out, rec)
	if b.TimestampType() == record.LogAppendTime {
		out = append(out, `,"logAppendTime":true`...)
	}
	out = appendProducer(out, b, `,"sequence":`, b.Sequence(rec.Offset))
	out = r.appendDecoded(out, &p.scratch, b, rec)
	if r.Ambiguous {
		out = appendField(out, `,"path`, []byte(c.Path()))
	}
	p.text = append(out, '}', '\n')
}

func appendHeaders(out []byte, rec *record.Record) []byte {
	out = append(out, `,"headers":[`...)
	opening := `{"key`
	for key, value := range rec.Headers() {
		out = append(appendField(appendField(out, opening, key), `,"value`, value), '}')
		opening = `,{"key`
	}
	return append(out, ']')
}

func appendProducer(out []byte, b record.Batch, sequenceName string, sequence int32) []byte {
	if b.ProducerID() < 0 {
		return out
	}
	out = appendInt(appendInt(out, `,"producerId":`, b.ProducerID()), `,"producerEpoch":`, b.ProducerEpoch())
	if sequence >= 0 {
		out = appendInt(out, sequenceName, sequence)
	}
	if b.Transactional() {
		out = append(out, `,"transactional":true`...)
	}
	return out
}

func (r *renderer) appendDecoded(out []byte, room *scratch, b record.Batch, rec *record.Record) []byte {
	var decoded bool
	if b.Control() {
		var kind string
		kind, decoded = decodeControl(room, rec)
		out = appendName(out, `,"control":"`, kind)
	} else {
		if r.codec.decodeKey(room, rec.Key) {
			out = appendDocument(append(out, `,"decodedKey":`...), room.decoded)
		}
		decoded = r.codec.decodeValue(room, rec, r.options.ShowSecrets)
	}
	if decoded {
		out = appendDocument(append(out, `,"decodedValue":`...), room.decoded)
	}
	return out
}

func (r *renderer) batchJSON(p *page, c *logdir.Cursor) {
	b, out := c.Batch(), append(p.text, r.label...) //nolint:gocritic // out becomes p.text
	if first, count, known := r.extent(b, &p.scratch); known {
		out = appendInt(appendInt(out, `,"baseOffset":`, first), `,"records":`, count)
	} else {
		out = append(out, `,"baseOffset":null,"records":null`...)
	}
	out = appendInt(out, `,"lastOffset":`, b.LastOffset())
	out = appendTimestamp(out, `,"maxTimestamp":`, b.MaxTimestamp())
	out = appendField(out, `,"path`, []byte(c.Path()))
	out = appendInt(appendInt(out, `,"position":`, c.Position()), `,"bytes":`, b.Size())
	out = appendName(appendInt(out, `,"magic":`, b.Magic()), `,"codec":"`, b.Codec().String())
	out = appendInt(out, `,"crc":`, b.CRC())
	if b.LeaderEpoch() >= 0 {
		out = appendInt(out, `,"leaderEpoch":`, b.LeaderEpoch())
	}
	if b.TimestampType() == record.LogAppendTime {
		out = append(out, `,"logAppendTime":true`...)
	}
	out = appendProducer(out, b, `,"baseSequence":`, b.BaseSequence())
	if b.Control() {
		out = append(out, `,"controlBatch":true`...)
	}
	if horizon, ok := b.DeleteHorizon(); ok {
		out = appendInt(out, `,"deleteHorizon":`, horizon)
	}
	p.text = append(out, '}', '\n')
}

func appendName(out []byte, opening, name string) []byte {
	return append(append(append(out, opening...), name...), '"')
}

func appendTimestamp(out []byte, name string, ms int64) []byte {
	if ms == record.NoTimestamp {
		return append(append(out, name...), "null"...)
	}
	return appendInt(out, name, ms)
}

// appendField appends a field whose name is still open, such as `,"key`. Nil is null, and bytes
// that are not UTF-8 go under the name with Base64 added.
func appendField(out []byte, name string, b []byte) []byte {
	switch out = append(out, name...); {
	case b == nil:
		return append(out, `":null`...)
	case utf8.Valid(b):
		out = appendEscaped(append(out, `":"`...), b)
	default:
		out = base64.StdEncoding.AppendEncode(append(out, `Base64":"`...), b)
	}
	return append(out, '"')
}

// pair is how a byte is written within a string: as one or two bytes, or not simply if length is 0.
type pair struct {
	bytes  [2]byte
	length uint16
}

var pairs = func() (table [256]pair) {
	for c := byte(' '); c <= '~'; c++ {
		table[c] = pair{[2]byte{c}, 1}
	}
	for c, letter := range map[byte]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'} {
		table[c] = pair{[2]byte{'\\', letter}, 2}
	}
	return table
}()

// escapeBlock is how much of a string is escaped between two checks for room.
const escapeBlock = 512

// appendEscaped appends valid UTF-8 as the inside of a JSON string.
func appendEscaped(out, b []byte) []byte {
	for len(b) > 0 {
		block := b[:min(len(b), escapeBlock)]
		out = slices.Grow(out, 2*escapeBlock+2)
		read, written := copyPairs((*[2*escapeBlock + 2]byte)(out[len(out):cap(out)]), block)
		if out, b = out[:len(out)+written], b[read:]; read < len(block) {
			r, size := utf8.DecodeRune(b)
			out, b = appendRune(out, r), b[size:]
		}
	}
	return out
}

// copyPairs escapes a block up to its first byte that has no pair. Values are often JSON, in which
// a branch on each quote would be mispredicted.
func copyPairs(room *[2*escapeBlock + 2]byte, block []byte) (read, written int) {
	for i, c := range block {
		p := pairs[c]
		if p.length == 0 {
			return i, written
		}
		*(*[2]byte)(room[written&(2*escapeBlock-1):]) = p.bytes
		written += int(p.length)
	}
	return len(block), written
}

// appendRune appends a character of a string. One that could act on a terminal is escaped.
func appendRune(out []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	if unicode.IsGraphic(r) {
		return utf8.AppendRune(out, r)
	}
	var room [2]uint16
	for _, unit := range utf16.AppendRune(room[:0], r) {
		out = append(out, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
	}
	return out
}

// appendDocument appends compact JSON, with the characters of its strings made harmless too.
func appendDocument(out, document []byte) []byte {
	for len(document) > 0 {
		n := 0
		for n < len(document) && document[n] <= '~' {
			n++
		}
		if out, document = append(out, document[:n]...), document[n:]; len(document) > 0 {
			r, size := utf8.DecodeRune(document)
			out, document = appendRune(out, r), document[size:]
		}
	}
	return out
}
