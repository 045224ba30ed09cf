package groups

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// MeasureLag fills LagBytes and LagMs of rows from [View.Offsets], with one seek for each row that
// lags. They stay nil where the unread records are not all on this machine or cannot be read, so
// the only error is that of ctx. It returns the damage that it meets.
func (v *View) MeasureLag(ctx context.Context, rows []Offset, options segment.Options) (damage []facts.Finding, err error) {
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
		read := partition.ReadOptions{Segment: options, Compacted: r.Policy.Compact}
		read.OnDamage = func(f facts.Finding, cause error) error {
			if !partition.Changed(cause) {
				damage = append(damage, f)
			}
			return cause
		}
		if log, err := partition.OpenLog(ctx, r.Partition, read); err == nil {
			r.measure(ctx, log, readers)
		}
	}
	return damage, context.Cause(ctx)
}

// holds reports whether the replica has all that the row's group can still read.
func (r *replica) holds(o *Offset) bool {
	return len(r.Segments) > 0 && r.Offsets.EndKnown && r.Offsets.LogEnd == *o.LogEndOffset &&
		r.Segments[0].BaseOffset <= o.firstUnread()
}

func (o *Offset) firstUnread() int64 { return max(o.Offset, *o.LogStartOffset) }

// measure goes through the segments once, from the newest, for all readers of the partition.
func (r *replica) measure(ctx context.Context, log *partition.Log, readers []*Offset) {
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
			if position, timestamp, err := seek(ctx, log, r.File(s.BaseOffset, ".log"), o.firstUnread()); err == nil {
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
		if s.Scan != nil && s.Scan.MaxTimestamp >= 0 {
			return s.Scan.MaxTimestamp // the time index may be wrong
		}
		if ms, source := r.Timestamp(i); source != "" && source != retention.FromModTime {
			return ms
		}
		break
	}
	return facts.NoTimestamp
}

// seek returns the position in a segment of the batch that holds offset, and the timestamp of the
// first record from there on, which compaction may have left only in a later segment.
func seek(ctx context.Context, log *partition.Log, path string, offset int64) (position, timestamp int64, err error) {
	position, timestamp = math.MaxInt64, facts.NoTimestamp
	found := false
	err = log.Batches(ctx, offset, partition.End, func(c *partition.Cursor) error {
		if found { // no CRC covers a batch's offset, so only the next batch confirms it
			return partition.ErrStop
		}
		if c.Path() == path {
			position = min(position, c.Position())
		}
		if found = c.Next(); found {
			timestamp = c.Record().Timestamp
		}
		return nil
	})
	if errors.Is(err, partition.ErrStop) {
		err = nil
	}
	return position, timestamp, err
}
