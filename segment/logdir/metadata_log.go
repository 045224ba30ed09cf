package logdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// contiguousLog reads a log whose offsets have no holes, so that it can tell when records are lost.
// Damage that costs none of the wanted records is passed over.
type contiguousLog struct {
	p    *facts.Partition
	open segment.Options
	// next is the first offset that is still wanted.
	next int64
	// apply takes each record that is not a control record.
	apply func(*record.Record) error
	// gap is called where records are missing.
	gap func()

	lastWrite int64
	// trouble is the first loss. It has a severity, a position and a message.
	trouble *facts.Finding
	// changed is set if a file vanished or shrank, as under a live broker.
	changed bool

	begun bool
	// failure is what has stood in the way since the last sound batch.
	failure *facts.Finding
}

func (l *contiguousLog) read(ctx context.Context) {
	whole := *l.p
	whole.Only, whole.Gaps = nil, nil
	log, err := partition.OpenLog(ctx, &whole, partition.ReadOptions{SkipDamaged: true, OnFinding: l.note, Segment: l.open})
	if err != nil || log.Batches(ctx, l.next, End, l.readBatch) != nil {
		return // cancelled
	}
	if n := len(l.p.Segments); n > 0 && l.next < l.p.Segments[n-1].BaseOffset {
		l.skipTo(l.p.Segments[n-1].BaseOffset, l.p.File(l.p.Segments[n-1].BaseOffset, ".log"))
	}
	if l.failure != nil {
		l.lose(*l.failure)
	}
}

// note takes what the reader could not read. Whether that costs records shows at the next batch.
func (l *contiguousLog) note(met facts.Finding) {
	f := facts.Finding{Severity: facts.Error, Path: met.Path, Position: met.Position, Message: met.Message}
	switch {
	case met.Code == finding.MissingOffsets, met.Code == finding.BadOffset:
		return // the offsets themselves show that
	case met.Code == finding.SegmentVanished, met.Code == finding.Unreadable:
		f.Severity, f.Remedy, l.changed = facts.Warning, met.Remedy, true
	case met.Severity == facts.Info && !l.p.Marker.Clean():
		return // with the marker, settings rest on no unfinished write, though a broker would cut it off
	}
	l.failure = cmp.Or(l.failure, &f)
}

func isChange(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, segment.ErrShrunk)
}

func (l *contiguousLog) readBatch(c *partition.Cursor) error {
	batch, path := c.Batch(), c.Path()
	switch base := batch.BaseOffset(); {
	case base > l.next:
		l.skipTo(base, path)
	case base < l.next && l.begun:
		// No CRC covers the offset, so the order in the file is the better evidence.
		l.lose(facts.Finding{
			Severity: facts.Error, Path: path, Position: new(c.Position()),
			Message: fmt.Sprintf("offset %d follows offset %d", base, l.next-1),
		})
		l.next = base
	}
	if l.failure = nil; batch.LastOffset() < l.next {
		return nil
	}
	if !batch.Control() {
		if err := l.readRecords(c.Records(), path, c.Position()); err != nil {
			l.failure = new(failureFinding(path, c.Locate(err)))
			return nil
		}
	}
	l.next, l.begun, l.lastWrite = batch.LastOffset()+1, true, max(l.lastWrite, batch.MaxTimestamp())
	return nil
}

func (l *contiguousLog) readRecords(records *record.Reader, path string, position int64) error {
	for records.Next() {
		r := records.Record()
		if r.Offset < l.next {
			continue
		}
		if err := l.apply(r); err != nil && l.trouble == nil {
			l.trouble = new(undecodedFinding(path, position, r.Offset, err))
		}
	}
	return records.Err()
}

// skipTo gives up the offsets below the given one, which was found in the file at path.
func (l *contiguousLog) skipTo(offset int64, path string) {
	f := facts.Finding{Severity: facts.Warning, Path: path, Message: fmt.Sprintf("offsets %d to %d are missing", l.next, offset-1)}
	if l.failure != nil {
		f = *l.failure
	}
	f.Offsets = &facts.OffsetRange{First: l.next, Last: offset - 1}
	l.lose(f)
	l.next, l.failure = offset, nil
}

func (l *contiguousLog) lose(f facts.Finding) {
	l.trouble = cmp.Or(l.trouble, &f)
	l.gap()
}

// failureFinding describes why a file could not be read. The path stands in if the error has none.
func failureFinding(path string, err error) facts.Finding {
	if damage, ok := errors.AsType[*segment.CorruptionError](err); ok {
		return facts.Finding{Severity: facts.Error, Path: damage.Path, Position: &damage.Pos, Message: damage.Err.Error()}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = pathErr.Path, pathErr.Err
	}
	f := facts.Finding{Severity: facts.Warning, Path: path, Message: "this cannot be read: " + err.Error()}
	if errors.Is(err, fs.ErrPermission) {
		f.Remedy = "Run kseg as the broker's user, or as root."
	}
	return f
}

func undecodedFinding(path string, position, offset int64, err error) facts.Finding {
	return facts.Finding{
		Severity: facts.Warning, Path: path, Position: &position, Offsets: &facts.OffsetRange{First: offset, Last: offset},
		Message: fmt.Sprintf("offset %d cannot be decoded (%v)", offset, err),
	}
}
