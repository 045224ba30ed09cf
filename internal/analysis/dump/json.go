package dump

import (
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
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

func (r *renderer) recordJSON(p *page, c *partition.Cursor) {
	b, rec := c.Batch(), c.Record()
	out := appendInt(r.startLine(p), `,"offset":`, rec.Offset)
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
	p.endLine(append(out, '}'))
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
		if r.codec.decodeKey(room, rec) {
			out = appendDocument(append(out, `,"decodedKey":`...), room.decoded)
		}
		decoded = r.codec.decodeValue(room, rec, r.options.ShowSecrets)
	}
	if decoded {
		out = appendDocument(append(out, `,"decodedValue":`...), room.decoded)
	}
	return out
}

func (r *renderer) batchJSON(p *page, c *partition.Cursor) {
	b, out := c.Batch(), r.startLine(p)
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
	p.endLine(append(out, '}'))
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
