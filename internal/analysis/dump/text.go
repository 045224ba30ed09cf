package dump

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/record"
)

const null = "(null)"

func textLabel(s *Source) []byte {
	if s.Ambiguous {
		return []byte(text.Safe(cmp.Or(s.File, s.Partition.Path)))
	}
	return []byte(text.Safe(s.Partition.Name()))
}

// recordText writes a line such as: orders-0 12 2027-03-04T03:12:00.000Z key=a header.b=c value=d.
func (r *renderer) recordText(p *page, c *partition.Cursor) {
	b, rec, room := c.Batch(), c.Record(), &p.scratch
	out := appendTime(appendInt(r.startLine(p), " ", rec.Offset), rec.Timestamp)
	if b.Control() {
		p.endLine(appendControl(out, room, b, rec))
		return
	}
	key, value := rec.Key, rec.Value
	if r.codec.decodeKey(room, rec) {
		key = room.decoded
	}
	out = appendBytes(append(out, " key="...), key)
	for name, content := range rec.Headers() {
		out = appendBytes(append(text.AppendSafe(append(out, " header."...), name), '='), content)
	}
	if hidden := r.hides(p, rec); r.codec.decodeValue(room, rec, r.options.ShowSecrets) {
		value = room.decoded
	} else if hidden {
		value = []byte(wire.Hidden)
	}
	p.endLine(appendBytes(append(out, " value="...), value))
}

func appendControl(out []byte, room *scratch, b record.Batch, rec *record.Record) []byte {
	kind, decoded := decodeControl(room, rec)
	out = append(append(out, " control="...), kind...)
	if b.ProducerID() >= 0 {
		out = appendInt(out, " producer=", b.ProducerID())
	}
	if decoded {
		return appendBytes(append(out, " value="...), room.decoded)
	}
	return appendBytes(append(appendBytes(append(out, " key="...), rec.Key), " value="...), rec.Value)
}

func (r *renderer) batchText(p *page, c *partition.Cursor) {
	b, out := c.Batch(), r.startLine(p)
	if first, count, known := r.extent(b, &p.scratch); known {
		out = appendTime(appendInt(appendInt(out, " ", first), "..", b.LastOffset()), b.MaxTimestamp())
		out = appendInt(out, " records=", count)
	} else {
		out = append(appendTime(appendInt(out, " ?..", b.LastOffset()), b.MaxTimestamp()), " records=?"...)
	}
	out = append(append(appendInt(out, " bytes=", b.Size()), " codec="...), b.Codec().String()...)
	out = text.AppendSafe(append(out, " file="...), []byte(filepath.Base(c.Path())))
	out = appendInt(out, " position=", c.Position())
	if b.ProducerID() >= 0 {
		out = appendInt(out, " producer=", b.ProducerID())
	}
	if b.Magic() < 2 {
		out = appendInt(out, " magic=", b.Magic())
	}
	if b.Control() {
		out = append(out, " control"...)
	} else if b.Transactional() {
		out = append(out, " transactional"...)
	}
	p.endLine(out)
}

func appendBytes(out, b []byte) []byte {
	if b == nil {
		return append(out, null...)
	}
	return text.AppendSafe(out, b)
}

func appendTime(out []byte, ms int64) []byte {
	if ms == record.NoTimestamp {
		return append(out, " -"...)
	}
	// RFC3339 itself has a fast path, which a layout with milliseconds has not.
	t := time.UnixMilli(ms).UTC()
	out = t.AppendFormat(append(out, ' '), time.RFC3339)
	milli := t.Nanosecond() / 1e6
	return append(out[:len(out)-1], '.', byte('0'+milli/100), byte('0'+milli/10%10), byte('0'+milli%10), 'Z')
}
