package compaction

import "context"

// window is the part of the dirty range that one pass maps.
type window struct {
	// at is the batch that holds first, or one before it.
	at logPosition
	// first and last are the offsets that it covers.
	first, last int64
}

// progress follows how far the cleaner's map has come, as the cleaner does: to the last record that
// it stored, the last batch that it finished, or the end of the last segment that it finished.
type progress struct {
	*run
	window
}

// reach notes that the map comes to a batch.
func (p *progress) reach(segment int) {
	if segment > p.at.segment {
		p.last = max(p.last, p.Segments[segment].BaseOffset-1)
	}
}

// mapped reports whether the cleaner stores a record of b.
func (p *progress) mapped(b *batch, e *entry) bool { return b.maps() && e.keyed && e.offset >= p.first }

// next starts the following window, in batch b.
func (p *progress) next(segment int, b *batch) {
	p.window = window{logPosition{segment, b.position}, p.last + 1, p.last}
}

// plan is how the dirty range divides into passes.
type plan struct {
	passes int64
	// firstLast is the last offset that the first pass maps.
	firstLast int64
	// mapped is set if there is one pass and the table holds its map.
	mapped bool
}

func (p *plan) end(w window) {
	if p.passes++; p.passes == 1 {
		p.firstLast = w.last
	}
}

// planPasses follows the cleaner's map over the dirty range, and empties it whenever it is full.
func (r *run) planPasses(ctx context.Context, dirty window) (plan, error) {
	var result plan
	p := progress{r, window{dirty.at, dirty.first, dirty.first - 1}}
	for {
		overflow, err := p.fill(ctx, dirty, &result)
		done := !overflow
		if overflow && err == nil {
			done, err = p.count(ctx, dirty, &result)
		}
		if done || err != nil {
			result.end(dirty)
			result.mapped = result.passes == 1 && !overflow
			return result, err
		}
	}
}

// fill maps one window after another in the table. If one has more keys than the table can hold,
// fill stops and leaves p at its start.
func (p *progress) fill(ctx context.Context, dirty window, result *plan) (overflow bool, err error) {
	t, capacity := p.table, p.settings.MapKeys()
	t.reset(allKeys)
	visit := func(segment int, b *batch, records []entry) error {
		p.reach(segment)
		for i := range records {
			e := &records[i]
			if !p.mapped(b, e) {
				continue
			}
			if int64(t.used) >= capacity {
				result.end(p.window)
				p.next(segment, b)
				t.reset(allKeys)
			}
			if overflow = t.full(); overflow {
				p.last = p.first - 1
				return errStop
			}
			t.put(e.digest(), e.offset)
			p.last = e.offset
		}
		p.last = max(p.last, b.lastOffset)
		return nil
	}
	err = p.scan(ctx, scan{from: p.at, end: p.below(dirty.last + 1), fills: true, visit: visit})
	return overflow, err
}

// count finds the end of a window that has more keys than the table can hold, and moves p to the
// next. It marks the first record of each key, for a stripe of records and a share of keys at a
// time, and counts the marks. It reports whether the window is the last.
func (p *progress) count(ctx context.Context, dirty window, result *plan) (last bool, err error) {
	left, end := p.settings.MapKeys(), p.below(dirty.last+1)
	// A window holds at least as many records as keys, and seldom many times more.
	for from, to := int64(0), min(2*left, p.stripeRecords); ; from, to = to, to+min(to, p.stripeRecords) {
		if err := p.markFirsts(ctx, end, from, to); err != nil {
			return false, err
		}
		var n int64
		ended, more := false, false
		p.last = p.first - 1
		err := p.scan(ctx, scan{from: p.at, end: end, visit: func(segment int, b *batch, records []entry) error {
			p.reach(segment)
			for i := range records {
				if !p.mapped(b, &records[i]) {
					continue
				}
				if ended, more = n >= from && left == 0, n == to; ended {
					result.end(p.window)
					p.next(segment, b)
				}
				if ended || more {
					return errStop
				}
				if n >= from && p.marks.has(n-from) {
					left--
				}
				n, p.last = n+1, records[i].offset
			}
			p.last = max(p.last, b.lastOffset)
			return nil
		}})
		if err != nil || ended || !more {
			return !ended, err
		}
	}
}

// markFirsts marks those of the window's records, numbered from up to to, whose key is new to it.
func (p *progress) markFirsts(ctx context.Context, end int, from, to int64) error {
	p.clearMarks()
	for keys, more := allKeys, true; more; keys, more = p.table.nextShare() {
		p.table.reset(keys)
		var n int64
		err := p.scan(ctx, scan{from: p.at, end: end, fills: true, visit: func(_ int, b *batch, records []entry) error {
			for i := range records {
				if e := &records[i]; n == to {
					return errStop
				} else if p.mapped(b, e) {
					if p.table.putShared(e.digest(), e.offset) && n >= from {
						p.marks.add(n - from)
					}
					n++
				}
			}
			return nil
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
