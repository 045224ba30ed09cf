package groups

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Lags has what lies behind each committed offset that could be measured, by falling offset.
type Lags map[*replica][]lag

// lag is what lies behind an offset. A negative number is not known.
type lag struct{ offset, bytes, ms int64 }

// Fill sets a row's LagBytes and LagMs.
func (l Lags) Fill(o *Offset) {
	switch {
	case o.Lag == nil:
	case *o.Lag <= 0:
		o.LagBytes, o.LagMs = new(int64(0)), new(int64(0))
	case o.measurable():
		lags := l[o.replica]
		i, found := slices.BinarySearchFunc(lags, lag{offset: o.firstUnread()}, newestFirst)
		if found && lags[i].bytes >= 0 {
			o.LagBytes = new(lags[i].bytes)
		}
		if found && lags[i].ms >= 0 {
			o.LagMs = new(lags[i].ms)
		}
	}
}

func newestFirst(a, b lag) int { return cmp.Compare(b.offset, a.offset) }

// MeasureLag makes one seek for each offset at which a chosen group lags. A lag stays unknown where
// the unread records are not all on this machine or cannot be read, so the only error is that of
// ctx. It returns the damage that it meets.
func (v *View) MeasureLag(ctx context.Context, q Query, options segment.Options) (lags Lags, damage []facts.Finding, err error) {
	if lags = (Lags{}); v.model.Snapshot.Saved {
		return lags, nil, nil
	}
	for o := range v.Offsets(q) {
		if o.measurable() {
			lags[o.replica] = append(lags[o.replica], lag{o.firstUnread(), -1, -1})
		}
	}
	for r, wanted := range lags {
		slices.SortFunc(wanted, newestFirst)
		lags[r] = slices.Clone(slices.Compact(wanted))
		read := partition.ReadOptions{Segment: options, Compacted: r.Policy.Compact}
		read.OnDamage = func(f facts.Finding, cause error) error {
			if !partition.Changed(cause) {
				damage = append(damage, f)
			}
			return cause
		}
		if log, err := partition.OpenLog(ctx, r.Partition, read); err == nil {
			r.measure(ctx, log, lags[r])
		}
	}
	return lags, damage, context.Cause(ctx)
}

// measurable reports whether the group lags, and a replica has all that it can still read.
func (o *Offset) measurable() bool {
	r := o.replica
	return o.Lag != nil && *o.Lag > 0 && r != nil && len(r.Segments) > 0 && r.Offsets.EndKnown &&
		r.Offsets.LogEnd == *o.LogEndOffset && r.Segments[0].BaseOffset <= o.firstUnread()
}

func (o *Offset) firstUnread() int64 { return max(o.Offset, *o.LogStartOffset) }

// measure goes through the segments once, from the newest, for all lags in the partition.
func (r *replica) measure(ctx context.Context, log *partition.Log, lags []lag) {
	newest := r.newestTimestamp(ctx, log)
	var later int64 // the bytes of the segments that follow
	for i := len(r.Segments) - 1; len(lags) > 0 && ctx.Err() == nil; i-- {
		s := &r.Segments[i]
		size := s.Bytes
		if s.Scan != nil {
			size = s.Scan.ValidBytes
		}
		for ; len(lags) > 0 && lags[0].offset >= s.BaseOffset; lags = lags[1:] {
			l := &lags[0]
			position, timestamp, err := seek(ctx, log, r.File(s.BaseOffset, ".log"), l.offset)
			if err != nil {
				continue
			}
			if l.bytes = later + max(0, size-position); l.bytes == 0 {
				l.ms = 0
			} else if newest >= 0 && timestamp >= 0 {
				l.ms = max(0, newest-timestamp)
			}
		}
		later += size
	}
}

func (r *replica) newestTimestamp(ctx context.Context, log *partition.Log) int64 {
	for i, s := range slices.Backward(r.Segments) {
		if s.Bytes == 0 || s.Scan != nil && s.Scan.First == nil {
			continue
		}
		switch ms, source := r.Timestamp(i); {
		case source == "" || source == retention.FromModTime:
			return facts.NoTimestamp
		case s.Scan == nil || s.Scan.MaxTimestamp == ms:
			return ms
		}
		// The time index and the batch headers disagree, and only the CRCs tell which is right.
		newest := facts.NoTimestamp
		if log.Batches(ctx, s.BaseOffset, partition.End, func(c *partition.Cursor) error {
			newest = max(newest, c.Batch().MaxTimestamp())
			return nil
		}) == nil {
			return newest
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
