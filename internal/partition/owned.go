package partition

import (
	"context"
	"errors"
	"io/fs"
	"iter"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

// OwnedRecords yields copies of the records that [Log.Read] would lend, and then any error.
func (l *Log) OwnedRecords(ctx context.Context, from, to int64) iter.Seq2[*record.Record, error] {
	return owned(l, func(l *Log, fn func(*Cursor) error) error { return l.Read(ctx, from, to, fn) },
		func(c *Cursor) *record.Record { return c.Record().Clone() })
}

// OwnedBatches is [Log.OwnedRecords] for [Log.Batches].
func (l *Log) OwnedBatches(ctx context.Context, from, to int64) iter.Seq2[record.Batch, error] {
	return owned(l, func(l *Log, fn func(*Cursor) error) error { return l.Batches(ctx, from, to, fn) },
		func(c *Cursor) record.Batch { return c.Batch().Clone() })
}

// owned reads without a mapping. A fault would have to be recovered round the caller's loop, which
// an iterator may not do, and a mapped batch can turn to zeros between its CRC check and its copy.
func owned[T any](l *Log, read func(*Log, func(*Cursor) error) error, clone func(*Cursor) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		log, omissions := *l, new(Omissions)
		log.options.Segment.Access, log.wantsListedBytes = segment.Pread, true
		if log.options.OnFinding == nil && !log.options.SkipDamaged {
			log.options.OnFinding = omissions.Note
		}
		err := read(&log, func(c *Cursor) error {
			if !yield(clone(c), nil) {
				return ErrStop
			}
			return nil
		})
		if err == nil {
			err = omissions.Err()
		}
		if err != nil && !errors.Is(err, ErrStop) {
			var none T
			yield(none, err)
		}
	}
}

// cutSinceListing fails if the i-th segment, which has been read, lacks offsets because it was cut
// before it was opened. The cleaner shortens closed segments by right.
func (r *reading) cutSinceListing(file *segment.File, i int) error {
	p, end := r.log.p, r.log.bounds.LogEnd
	if i+1 < len(r.bases) {
		if r.log.compaction().Compacted(p) {
			return nil
		}
		end = r.bases[i+1]
	}
	at, found := Find(p.Segments, r.bases[i])
	if found && file.Size() < p.Segments[at].Bytes && max(r.from, r.reached) < min(r.to, end) {
		return &fs.PathError{Op: "read", Path: file.Path(), Err: segment.ErrShrunk}
	}
	return nil
}
