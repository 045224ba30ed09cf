package dump

import (
	"math"
	"strconv"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/record"
)

// renderer turns the matches of one source into output. Several cores use it at once.
type renderer struct {
	*session
	options *Options
	// next moves to the following match.
	next   func(*partition.Cursor, *scratch) bool
	render func(*page, *partition.Cursor)
	// label starts each line: it names the source.
	label []byte
	// room is the number of matches that may still be written.
	room int
}

func newRenderer(s *session, options *Options) *renderer {
	r := &renderer{session: s, options: options, next: s.nextRecord, room: math.MaxInt}
	if options.Batches {
		r.next = s.nextBatch
	}
	switch {
	case (options.Format == JSON || options.Format == Base64) && options.Batches:
		r.label, r.render = jsonLabel(s.Source), r.batchJSON
	case options.Format == JSON:
		r.label, r.render = jsonLabel(s.Source), r.recordJSON
	case options.Format == Base64:
		r.label, r.render = columnsLabel(s.Source), r.recordColumns
	case options.Format == dataOffsets:
		r.render = r.dataOffset
	case options.Batches:
		r.label, r.render = textLabel(s.Source), r.batchText
	case options.Format == Raw:
		r.next, r.render = r.nextData, r.rawValue
	default:
		r.label, r.render = textLabel(s.Source), r.recordText
	}
	return r
}

// startLine returns the page's text with the start of a new line, for endLine to take back.
func (r *renderer) startLine(p *page) []byte { return append(p.text, r.label...) }

func (p *page) endLine(out []byte) {
	out = append(out, '\n')
	p.text = out
}

// hides reports whether the current record's value is withheld, and notes that on the page.
func (r *renderer) hides(p *page, rec *record.Record) bool {
	if r.options.ShowSecrets || !r.codec.secret(rec) {
		return false
	}
	p.hidden = append(p.hidden, len(p.ends))
	return true
}

func (r *renderer) rawValue(p *page, c *partition.Cursor) {
	switch rec := c.Record(); {
	case r.hides(p, rec):
		p.text = append(p.text, wire.Hidden...)
	case r.options.Escape:
		p.text = text.AppendSafe(p.text, rec.Value)
	default:
		p.text = append(p.text, rec.Value...)
	}
	p.text = append(p.text, r.options.Delimiter...)
}

// extent returns the first offset of a batch and the number of its records. A compressed legacy
// batch has to be opened for that; known is false if that fails.
func (r *renderer) extent(b record.Batch, room *scratch) (first, count int64, known bool) {
	if !b.Wrapper() {
		return b.BaseOffset(), int64(b.Count()), true
	}
	if room.wrapper == nil {
		room.wrapper = new(record.Reader)
	}
	room.wrapper.InflateLimit = r.options.Read.Segment.InflateLimit
	for room.wrapper.Reset(b); room.wrapper.Next(); count++ {
		if count == 0 {
			first = room.wrapper.Record().Offset
		}
	}
	return first, count, room.wrapper.Err() == nil
}

// appendInt appends a name, with whatever separates it, and a number.
func appendInt[N int | int8 | int16 | int32 | uint32 | int64](dst []byte, name string, n N) []byte {
	return strconv.AppendInt(append(dst, name...), int64(n), 10)
}
