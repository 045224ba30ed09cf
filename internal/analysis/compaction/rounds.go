package compaction

import (
	"context"
	"math"
)

// build maps one share of the keys of a window. The table may narrow the share.
func (r *run) build(ctx context.Context, w window, keys share) error {
	r.table.reset(keys)
	return r.scan(ctx, scan{from: w.at, end: r.below(w.last + 1), fills: true, visit: func(_ int, b *batch, records []entry) error {
		for i := 0; i < len(records) && b.maps(); i++ {
			if e := &records[i]; e.offset > w.last {
				return errStop
			} else if e.keyed && e.offset >= w.first {
				r.table.putShared(e.digest(), e.offset)
			}
		}
		return nil
	}})
}

// feed gives the filter every batch that a pass over w rewrites, with its superseded records marked.
// If mapped is set, the table already holds the map. onShare is called with each share's keys in
// the table.
//
// Where the keys do not fit, it takes a stripe of the log at a time, marks its superseded records in
// one round for each share of the keys, and then reads the stripe once more.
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
				records[i].superseded, n = r.marks.has(n), n+1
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
		var n int64
		next = logPosition{segment: math.MaxInt}
		err := r.scan(ctx, scan{from: from, end: r.below(w.last + 1), lookUp: true, visit: func(segment int, b *batch, records []entry) error {
			if n >= r.stripeRecords {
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
		}})
		if err != nil {
			return next, err
		}
	}
	return next, nil
}

func (s *Simulator) clearMarks() {
	if s.marks == nil {
		s.marks = make(bitset, 0, s.stripeRecords/64+1024) // untouched pages cost nothing
	}
	s.marks = s.marks[:0]
}
