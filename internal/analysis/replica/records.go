package replica

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// recordReader compares the records of pairs of copies.
type recordReader struct {
	options segment.Options
	// window is about how many of the newest shared bytes are compared, unless deep is set.
	window int64
	deep   bool
}

// compare refines the pairs of p. Damage is noted on the copy, so the only error is that of ctx.
func (r recordReader) compare(ctx context.Context, p *Partition) error {
	for i := range p.pairs {
		both := &p.pairs[i]
		oldest := both.sharedFrom()
		if oldest >= both.common {
			continue
		}
		from := oldest
		if !r.deep {
			from = max(oldest, both.a.windowStart(both.common, r.window), both.b.windowStart(both.common, r.window))
		}
		before := *both
		if r.comparePair(ctx, p, both, from); from > oldest && both.evidence != before.evidence {
			from, *both = oldest, before // there is a difference: find the first
			r.comparePair(ctx, p, both, from)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if p.changed {
			p.RecordsFrom, p.RecordsSkipped = nil, false
			break
		}
		if p.RecordsFrom == nil || from > *p.RecordsFrom {
			p.RecordsFrom = &from
		}
		p.RecordsSkipped = p.RecordsSkipped || from > oldest
	}
	return nil
}

// windowStart returns an offset about the given number of bytes before end, and below end. It
// takes the offsets of a segment to be spread evenly.
func (c *Copy) windowStart(end, window int64) int64 {
	next, left := c.cache.end, float64(window)
	for _, s := range slices.Backward(c.facts.Segments) {
		if upTo := min(next, end); s.BaseOffset < upTo {
			perOffset := float64(s.Bytes) / float64(next-s.BaseOffset)
			if size := perOffset * float64(upTo-s.BaseOffset); size <= left {
				left -= size
			} else {
				return min(end-1, upTo-int64(left/perOffset))
			}
		}
		next = s.BaseOffset
	}
	return 0
}

// comparePair walks two copies from an offset to where they are known to agree no longer.
func (r recordReader) comparePair(ctx context.Context, p *Partition, both *pair, from int64) {
	before := *both
	a, b := newStream(ctx, both.a.facts, from, r.options), newStream(ctx, both.b.facts, from, r.options)
	defer a.stop()
	defer b.stop()
	m := merge{pair: both, sides: [2]*stream{a, b}, compacted: p.compacted, keys: newLoneKeys()}
	m.run()
	if both.evidence == "" {
		m.settleKeys()
	}
	if partition.Changed(a.err) || partition.Changed(b.err) || both.holder != nil && (changing(both.a) || changing(both.b)) {
		*both, p.changed = before, true
		return
	}
	both.a.noteDamage(a.err)
	both.b.noteDamage(b.err)
	both.checked = both.checked || a.err == nil && b.err == nil
	p.KeysSkipped = p.KeysSkipped || m.keys.overflowed
}

// changing reports whether a record that the copy seems to lack may be in a file that was not read:
// one that the cleaner is swapping in, or one that is newer than the facts.
func changing(c *Copy) bool {
	listing, err := partition.List(c.facts)
	return err != nil || partition.Swapping(c.facts) || slices.ContainsFunc(listing.Segments, func(s partition.SegmentFiles) bool {
		_, known := partition.Find(c.facts.Segments, s.Base)
		return !known
	})
}

// merge is one walk over two copies in the order of their offsets.
type merge struct {
	*pair
	sides     [2]*stream
	compacted bool
	keys      *loneKeys
}

func (m *merge) failed() bool { return m.sides[0].err != nil || m.sides[1].err != nil }

func (m *merge) run() {
	a, b := m.sides[0], m.sides[1]
	for {
		if m.keys.empty() && m.skipEqualBatch() {
			continue
		}
		x, y := a.peek(), b.peek()
		switch {
		case m.failed() || min(x.offset, y.offset) >= m.common:
			return
		case x.offset == y.offset && x.content != y.content:
			if m.common = x.offset; m.holder == nil {
				m.evidence = ByRecords
			}
			return
		case x.offset == y.offset:
			m.keys.see(x)
			a.advance()
			b.advance()
		case x.offset < y.offset:
			m.lonely(x, m.a)
			a.advance()
		default:
			m.lonely(y, m.b)
			b.advance()
		}
	}
}

func (m *merge) skipEqualBatch() bool {
	a, b := m.sides[0].cursor, m.sides[1].cursor
	if a == nil || b == nil || a.Batch().BaseOffset() >= m.common || !bytes.Equal(a.Batch().Bytes(), b.Batch().Bytes()) {
		return false
	}
	m.sides[0].nextBatch()
	m.sides[1].nextBatch()
	return true
}

// lonely takes a record that only one copy has.
func (m *merge) lonely(e entry, holder *Copy) {
	if m.compacted {
		m.keys.add(e, holder)
		return
	}
	if m.holder == nil {
		m.evidence, m.holder, m.lone = ByGap, holder, e.offset
	}
	lacks := m.gapOf(m.other(holder))
	if lacks.records++; e.offset < holder.committed() {
		lacks.committed++
	}
}

// settleKeys lets the rest of the longer copy explain the lone keys, and reports the first one left.
func (m *merge) settleKeys() {
	for _, s := range m.sides {
		for !m.keys.empty() && s.peek().offset != exhausted {
			m.keys.see(s.peek())
			s.advance()
		}
	}
	if first, ok := m.keys.first(); ok && !m.failed() {
		m.evidence, m.holder, m.lone = ByKey, first.holder, first.offset
	}
}

func (c *Copy) noteDamage(err error) {
	if err == nil || c.damage != nil {
		return
	}
	f := facts.Finding{Code: finding.ReplicaUnreadable, Severity: facts.Warning, Remedy: "Run kseg verify on this " +
		"replica to see what is wrong."}
	if bad, ok := errors.AsType[*segment.CorruptionError](err); ok {
		f.Severity, f.Path, f.Position, err = facts.Error, bad.Path, new(bad.Pos), bad.Err
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		f.Path, err = pathErr.Path, pathErr.Err
	}
	f.Message = "The records from here on were not compared: " + err.Error() + "."
	c.damage = new(f.In(c.facts))
}
