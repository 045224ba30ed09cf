package partition

import (
	"errors"
	"math"

	"github.com/kseg/kseg/segment"
)

// consumer takes the records of a reading.
type consumer interface {
	// drain moves the cursor until it halts.
	drain(*Cursor) error
	// runAhead may take the records from the paused cursor on, in any way that keeps their order.
	// It leaves the cursor at the position that it reached.
	runAhead(*fileReading) error
}

// eachBatch takes one batch after another.
type eachBatch func(*Cursor) error

func (fn eachBatch) drain(c *Cursor) error {
	for c.NextBatch() {
		if err := fn(c); err != nil {
			return err
		}
	}
	return nil
}

func (eachBatch) runAhead(*fileReading) error { return nil }

// eachRecord takes one record after another.
func eachRecord(fn func(*Cursor) error) eachBatch {
	return func(c *Cursor) (err error) {
		for err == nil && c.Next() {
			err = fn(c)
		}
		return err
	}
}

// parallel gives the chunks of a file to several cores. Those only take what is plain. Whatever
// stops one of them is left to the reading's own cursor, so that nothing depends on their number.
type parallel[T any] struct {
	work  func(*Cursor) T
	merge func(T) error
}

var errIdle = errors.New("work returned without moving the cursor")

func (p parallel[T]) drain(c *Cursor) error {
	for c.halt == running {
		before := c.progress
		if err := p.merge(p.work(c)); err != nil {
			return err
		}
		if c.halt == running && c.progress == before {
			return errIdle
		}
	}
	return nil
}

// chunk is what one core made of a part of a file.
type chunk[T any] struct {
	result  T
	first   int64 // the lowest base offset
	reached progress
	cause   error // why the records of the batch at reached end early
	end     int64 // where the following chunk starts
}

func (p parallel[T]) runAhead(f *fileReading) error {
	if Jobs(f.log.options.Segment) == 1 {
		return nil
	}
	base := f.bases[f.index]
	err := segment.Walk(f.ctx, f.file, f.cursor.pos, func(batches *segment.Cursor) (chunk[T], error) {
		c := &Cursor{selection: &f.selection, segment: batches, until: math.MaxInt64, first: End}
		c.progress = progress{pos: batches.Position(), next: base}
		result := p.work(c)
		for batches.Next() { // only the end of the chunk is wanted
		}
		return chunk[T]{result, c.first, c.progress, c.cause, batches.Position()}, nil
	}, func(ch chunk[T]) error { return p.take(f, ch) })
	if _, damaged := errors.AsType[*segment.CorruptionError](err); damaged || errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// take merges a chunk, and reads what its core has left of it.
func (p parallel[T]) take(f *fileReading, ch chunk[T]) error {
	c := &f.cursor
	if !f.disordered && (ch.first < c.next || c.next >= f.to) {
		return ErrStop
	}
	if f.refusal = p.merge(ch.result); f.refusal != nil {
		return ErrStop
	}
	ch.reached.next = max(ch.reached.next, c.next)
	c.until = ch.end
	if c.moveTo(ch.reached); c.inside && ch.cause != nil {
		c.halt, c.cause = haltDamaged, ch.cause
	} else if c.pos < ch.end {
		f.refusal = p.drain(c)
	}
	if f.refusal != nil || c.pos != ch.end {
		return ErrStop
	}
	return nil
}
