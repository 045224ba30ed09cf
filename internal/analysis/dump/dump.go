// Package dump gets records out of partitions: it chooses them by range and filter, decodes Kafka's
// internal topics, and renders them as text, JSON Lines or raw values. It also locates the physical
// copies of records.
package dump

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/kseg/kseg/internal/partition"
)

// Format is the form of the output.
type Format uint8

// The formats.
const (
	Text        Format = iota // a line for each record, with control bytes escaped
	JSON                      // JSON Lines, without loss
	Raw                       // the values of the data records, each followed by the delimiter
	Base64                    // JSON Lines in which every record has the same fields
	dataOffsets               // the offsets of the data records, as varints
)

// Bound is an offset, or a time in epoch milliseconds.
type Bound struct {
	N      int64
	IsTime bool
}

// Query chooses records.
type Query struct {
	Read partition.ReadOptions
	// From is the first record, and To the first that is left out. Nil is no bound. A time stands
	// for the first record that is at least as new.
	From, To *Bound
	Filter   Filter
	Decoder  Decoder
	// Schemas, if set, decode the users' topics. Undecoded must then be set too, and is told of failures.
	Schemas   *Schemas
	Undecoded *Undecoded
}

// Options say what [Write] writes. The zero value is every record on disk, as text.
type Options struct {
	Query
	// Tail, unless zero, keeps only the last matches of each source. Limit, unless zero, ends the
	// output after so many.
	Tail, Limit int
	// Batches writes the batches that hold a match instead of records.
	Batches bool
	Format  Format
	// Delimiter follows each value in the Raw format.
	Delimiter []byte
	// Escape makes the Raw format harmless to a terminal.
	Escape bool
	// ShowSecrets includes the passwords and credentials of the metadata log.
	ShowSecrets bool
}

// Summary counts what was written.
type Summary struct {
	// Written counts the records or batches, and Hidden the values that were withheld as secrets.
	Written, Hidden int
	// Stopped is the damage that ended the first source which was not read to its end.
	Stopped error
}

const (
	// pageBytes is the output at which a core hands over what it has.
	pageBytes = 8 << 20
	// usualPageBytes holds the output of a compressed chunk. What is not written to costs no memory.
	usualPageBytes = 3 << 20
	// chunkBytes is how much of a log a core takes at a time, if all of it is rendered.
	chunkBytes = 256 << 10
)

var errEnough = errors.New("the limit is reached")

// Write writes the chosen records of each source in turn. Damage goes to OnFinding, and ends only
// the source that it is in.
func Write(ctx context.Context, w io.Writer, sources []Source, options Options) (Summary, error) {
	return writeEach(ctx, func(int) io.Writer { return w }, sources, options)
}

// writeEach is [Write] with a writer for each source.
func writeEach(ctx context.Context, writerOf func(source int) io.Writer, sources []Source, options Options) (Summary, error) {
	if options.Filter.Empty() && !options.Batches {
		options.Read.Segment.ChunkBytes = chunkBytes
	}
	out := &output{options: &options}
	for i := range sources {
		out.w = writerOf(i)
		err := out.write(ctx, &sources[i])
		if errors.Is(err, errEnough) {
			break
		} else if err != nil && !errors.Is(err, partition.ErrIncomplete) {
			return out.Summary, err
		}
		out.Stopped = cmp.Or(out.Stopped, err)
	}
	return out.Summary, nil
}

type output struct {
	Summary
	w       io.Writer
	options *Options
}

func (o *output) write(ctx context.Context, source *Source) error {
	s, err := openSession(ctx, source, &o.options.Query)
	if err != nil {
		return err
	}
	r := newRenderer(s, o.options)
	if o.options.Tail > 0 {
		if err := r.keepTail(ctx, o.options.Tail); err != nil {
			return err
		}
	}
	if o.options.Limit > 0 {
		r.room = o.options.Limit - o.Written
	}
	if err := partition.Walk(ctx, s.log, s.from, s.to, r.fill, o.flush); err != nil {
		return err
	}
	s.noteWithheld()
	return nil
}

// page is the output for a stretch of a log.
type page struct {
	text []byte
	// ends has where each item ends in text, and hidden the numbers of those with a secret.
	ends, hidden []int
	scratch      scratch
}

var pages = sync.Pool{New: func() any { return new(page) }}

// fill renders matches until the cursor stops or the page is full.
func (r *renderer) fill(c *partition.Cursor) *page {
	p, _ := pages.Get().(*page)
	p.text, p.ends, p.hidden = p.text[:0], p.ends[:0], p.hidden[:0]
	for len(p.text) < pageBytes && len(p.ends) < r.room && r.next(c, &p.scratch) {
		if p.text == nil { // a search seldom needs it
			p.text = make([]byte, 0, usualPageBytes)
		}
		r.render(p, c)
		p.ends = append(p.ends, len(p.text))
	}
	return p
}

func (o *output) flush(p *page) error {
	defer pages.Put(p)
	room := math.MaxInt
	if o.options.Limit > 0 {
		room = o.options.Limit - o.Written
	}
	n := min(len(p.ends), room)
	if n == 0 {
		return nil
	}
	if _, err := o.w.Write(p.text[:p.ends[n-1]]); err != nil {
		return err
	}
	o.Written += n
	for _, item := range p.hidden {
		if item < n {
			o.Hidden++
		}
	}
	if n == room {
		return errEnough
	}
	return nil
}
