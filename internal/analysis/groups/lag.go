package groups

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// MeasureLag fills LagBytes and LagMs of rows from [View.Offsets], with one seek for each row that
// lags. They stay nil where the unread records are not all on this machine or cannot be read, so
// the only error is that of ctx.
func (v *View) MeasureLag(ctx context.Context, rows []Offset, options segment.Options) error {
	wanted := map[*replica][]*Offset{}
	for i := range rows {
		switch o := &rows[i]; {
		case o.Lag == nil:
		case *o.Lag <= 0:
			o.LagBytes, o.LagMs = new(int64(0)), new(int64(0))
		case !v.model.Snapshot.Saved && o.replica != nil && o.replica.holds(o):
			wanted[o.replica] = append(wanted[o.replica], o)
		}
	}
	for r, readers := range wanted {
		r.measure(ctx, readers, options)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// holds reports whether the replica has all that the row's group can still read.
func (r *replica) holds(o *Offset) bool {
	return len(r.Segments) > 0 && r.Offsets.EndKnown && r.Offsets.LogEnd == *o.LogEndOffset &&
		r.Segments[0].BaseOffset <= o.firstUnread()
}

func (o *Offset) firstUnread() int64 { return max(o.Offset, *o.LogStartOffset) }

// measure goes through the segments once, from the newest, for all readers of the partition.
func (r *replica) measure(ctx context.Context, readers []*Offset, options segment.Options) {
	slices.SortFunc(readers, func(a, b *Offset) int { return cmp.Compare(b.firstUnread(), a.firstUnread()) })
	newest := r.newestTimestamp()
	var later int64 // the bytes of the segments that follow
	for i := len(r.Segments) - 1; len(readers) > 0 && ctx.Err() == nil; i-- {
		s := &r.Segments[i]
		size := s.Bytes
		if s.Scan != nil {
			size = s.Scan.ValidBytes
		}
		n := sort.Search(len(readers), func(j int) bool { return readers[j].firstUnread() < s.BaseOffset })
		for _, o := range readers[:n] {
			if position, timestamp, err := r.seek(ctx, i, o.firstUnread(), options); err == nil {
				o.LagBytes = new(later + max(0, size-position))
				if *o.LagBytes == 0 {
					o.LagMs = new(int64(0))
				} else if newest >= 0 && timestamp >= 0 {
					o.LagMs = new(max(0, newest-timestamp))
				}
			}
		}
		readers, later = readers[n:], later+size
	}
}

func (r *replica) newestTimestamp() int64 {
	for i, s := range slices.Backward(r.Segments) {
		if s.Bytes == 0 || s.Scan != nil && s.Scan.First == nil {
			continue
		}
		if ms, source := r.Timestamp(i); source != "" && source != retention.FromModTime {
			return ms
		}
		break
	}
	return facts.NoTimestamp
}

// seek returns the position in the i-th segment of the batch that holds offset, and the timestamp
// of the first record from there on, which compaction may have left only in a later segment.
func (r *replica) seek(ctx context.Context, i int, offset int64, options segment.Options) (position, timestamp int64, err error) {
	position, timestamp, found, err := seekFile(ctx, r.File(r.Segments[i].BaseOffset, ".log"), offset, options)
	for i++; err == nil && !found && i < len(r.Segments); i++ {
		_, timestamp, found, err = seekFile(ctx, r.File(r.Segments[i].BaseOffset, ".log"), offset, options)
	}
	return position, timestamp, err
}

func seekFile(ctx context.Context, path string, offset int64, options segment.Options) (position, timestamp int64, found bool, err error) {
	f, err := segment.Open(path, options)
	if err != nil {
		return 0, 0, false, err
	}
	defer f.Close()
	timestamp = facts.NoTimestamp
	err = f.View(ctx, func(c *segment.Cursor) error {
		c.SeekOffset(offset)
		position = c.Position()
		for !found && c.Next() {
			for records := c.Records(); !found && records.Next(); {
				if found = records.Record().Offset >= offset; found {
					timestamp = records.Record().Timestamp
				}
			}
		}
		return nil
	})
	return position, timestamp, found, err
}
