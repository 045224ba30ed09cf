package compaction

import (
	"context"
	"math"
	"slices"
)

// build maps one share of the keys of a window. The table may narrow the share.
func (r *run) build(ctx context.Context, w window, keys share) error {
	r.table.reset(keys)
	visit := func(_ int, b *batch, records []entry) error {
		for i := 0; i < len(records) && b.maps(); i++ {
			if e := &records[i]; e.offset > w.last {
				return errStop
			} else if e.keyed && e.offset >= w.first {
				r.table.putShared(e.digest(), e.offset)
			}
		}
		return nil
	}
	return r.scan(ctx, scan{from: w.at, end: r.below(w.last + 1), fills: true, only: &keys, visit: visit})
}

// feed gives the filter every batch that a pass over w rewrites, with its superseded records marked.
// If mapped is set, the table already holds the map. onShare is called with each share's keys in
// the table.
//
// Where the keys do not fit, it takes a stripe of the log at a time, marks its superseded records in
// one round for each share of the keys, and then reads the stripe once more. The records of the
// window itself need no such rounds if there is a bit for each of its offsets: all are superseded
// but those that the table names.
func (r *run) feed(ctx context.Context, w window, mapped bool, filter *recordFilter, onShare func()) error {
	end := r.below(w.last + 1)
	if !mapped {
		if err := r.build(ctx, w, allKeys); err != nil {
			return err
		}
	}
	if r.table.share == allKeys {
		onShare()
		return r.scan(ctx, scan{end: end, checkCRC: true, lookUp: true, visit: filter.visit})
	}
	r.newest = r.newest[:0]
	for from := (logPosition{}); from.segment < end; onShare = func() {} {
		next, err := r.markSuperseded(ctx, w, from, onShare)
		if err != nil {
			return err
		}
		var n int64
		err = r.scan(ctx, scan{from: from, end: end, checkCRC: true, visit: func(segment int, b *batch, records []entry) error {
			if (logPosition{segment, b.position}) == next {
				return errStop
			}
			for i := range records {
				if e := &records[i]; r.byOffset(w, segment, e) {
					e.superseded = !r.newest.has(e.offset - w.first)
				} else {
					e.superseded = r.marks.has(n)
				}
				n++
			}
			return filter.visit(segment, b, records)
		}})
		if from = next; err != nil {
			return err
		}
	}
	return nil
}

// markSuperseded marks the superseded records of the stripe that starts at from, and returns where
// the next one starts.
func (r *run) markSuperseded(ctx context.Context, w window, from logPosition, onShare func()) (next logPosition, err error) {
	r.clearMarks()
	for keys, more := allKeys, true; more; keys, more = r.table.nextShare() {
		if built := from == (logPosition{}) && keys.first == 0; !built {
			if err := r.build(ctx, w, keys); err != nil {
				return next, err
			}
		}
		onShare()
		r.noteNewest(w)
		var n int64
		next = logPosition{segment: math.MaxInt}
		visit := func(segment int, b *batch, records []entry) error {
			if len(records) > 0 && r.byOffset(w, segment, &records[0]) {
				return errStop
			} else if n >= r.stripeRecords {
				next = logPosition{segment, b.position}
				return errStop
			}
			for i := range records {
				if records[i].superseded {
					r.marks.add(n)
				}
				n++
			}
			return nil
		}
		err := r.scan(ctx, scan{from: from, end: r.below(w.last + 1), lookUp: true, visit: visit})
		if err != nil {
			return next, err
		}
	}
	return next, nil
}

// fitsBits reports whether there is memory for a bit for each offset of w.
func (s *Simulator) fitsBits(w window) bool { return w.last-w.first < s.stripeRecords }

// byOffset reports whether a record's offset is enough to tell if a pass over w removes it.
func (s *Simulator) byOffset(w window, segment int, e *entry) bool {
	return segment >= w.at.segment && e.offset >= w.first && s.fitsBits(w)
}

// noteNewest adds the offsets in the table to newest.
func (s *Simulator) noteNewest(w window) {
	if !s.fitsBits(w) {
		return
	}
	s.newest = slices.Grow(s.newest, max(0, int((w.last-w.first)/64+1)-len(s.newest)))
	for i := range s.table.slots {
		if slot := &s.table.slots[i]; slot.count > 0 && slot.latest >= w.first && slot.latest <= w.last {
			s.newest.add(slot.latest - w.first)
		}
	}
}

func (s *Simulator) clearMarks() {
	if s.marks == nil {
		s.marks = make(bitset, 0, s.stripeRecords/64+1024) // untouched pages cost nothing
	}
	s.marks = s.marks[:0]
}
