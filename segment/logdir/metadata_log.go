package logdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// history reads a log whose offsets have no holes, so that it can tell when records are lost.
// Damage that costs none of the wanted records is passed over.
type history struct {
	p    *facts.Partition
	open segment.Options
	// next is the first offset that is still wanted.
	next int64
	// apply takes each record that is not a control record.
	apply func(*record.Record) error
	// gap is called where records are missing.
	gap func()

	lastWrite int64
	// trouble is the first loss. It has a severity, a place and a message.
	trouble *facts.Finding
	// changed is set if a file vanished or shrank, as under a live broker.
	changed bool

	begun bool
	// failure is what has stood in the way since the last sound batch.
	failure error
}

func (h *history) read(ctx context.Context) {
	segments := h.p.Segments
	for len(segments) > 1 && segments[1].BaseOffset <= h.next {
		segments = segments[1:]
	}
	for _, s := range segments {
		path := h.p.File(s.BaseOffset, ".log")
		if s.BaseOffset > h.next {
			h.skipTo(s.BaseOffset, path)
		}
		if err := viewFile(ctx, path, h.open, func(c *segment.Cursor) error { return h.readSegment(c, path) }); err != nil {
			h.failure = cmp.Or(h.failure, err)
			h.changed = h.changed || isChange(err)
		}
	}
	if h.failure != nil && !h.endsInWrite() {
		h.lose(failureFinding(h.p.Path, h.failure))
	}
}

func viewFile(ctx context.Context, path string, open segment.Options, read func(*segment.Cursor) error) error {
	file, err := segment.Open(path, open)
	if err != nil {
		return err
	}
	return cmp.Or(file.View(ctx, read), file.Close())
}

func isChange(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, segment.ErrShrunk)
}

// endsInWrite reports whether the failure is only the unfinished write of a live or crashed broker.
func (h *history) endsInWrite() bool {
	damage, ok := errors.AsType[*segment.CorruptionError](h.failure)
	if !ok || damage.Path != h.p.File(h.p.Segments[len(h.p.Segments)-1].BaseOffset, ".log") {
		return false
	}
	return (damage.Tail == facts.TailZeros || damage.Tail == facts.TailTorn) && !h.p.Marker.Clean()
}

func (h *history) readSegment(c *segment.Cursor, path string) error {
	if !h.begun {
		c.SeekOffset(h.next)
	}
	for {
		var err error
		if c.Next() {
			err = c.Locate(h.readBatch(c, path))
		} else if err = c.Err(); err == nil {
			return nil
		}
		if err != nil {
			if h.failure = cmp.Or(h.failure, err); !c.Resync() {
				return nil
			}
		}
	}
}

func (h *history) readBatch(c *segment.Cursor, path string) error {
	batch := c.Batch()
	if err := batch.CheckCRC(); err != nil {
		return err
	}
	switch base := batch.BaseOffset(); {
	case base > h.next:
		h.skipTo(base, path)
	case base < h.next && h.begun:
		// No CRC covers the offset, so the order in the file is the better evidence.
		h.lose(facts.Finding{
			Severity: facts.Error, Path: path, Position: new(c.Position()),
			Message: fmt.Sprintf("offset %d follows offset %d", base, h.next-1),
		})
		h.next = base
	}
	if h.failure = nil; batch.LastOffset() < h.next {
		return nil
	}
	if !batch.Control() {
		if err := h.readRecords(c, path); err != nil {
			return err
		}
	}
	h.next, h.begun, h.lastWrite = batch.LastOffset()+1, true, max(h.lastWrite, batch.MaxTimestamp())
	return nil
}

func (h *history) readRecords(c *segment.Cursor, path string) error {
	records := c.Records()
	for records.Next() {
		r := records.Record()
		if r.Offset < h.next {
			continue
		}
		if err := h.apply(r); err != nil && h.trouble == nil {
			h.trouble = new(undecodedFinding(path, c.Position(), r.Offset, err))
		}
	}
	return records.Err()
}

// skipTo gives up the offsets below the given one, which was found in the file at path.
func (h *history) skipTo(offset int64, path string) {
	f := facts.Finding{Severity: facts.Warning, Path: path, Message: fmt.Sprintf("offsets %d to %d are missing", h.next, offset-1)}
	if h.failure != nil {
		f = failureFinding(path, h.failure)
	}
	f.Offsets = &facts.OffsetRange{First: h.next, Last: offset - 1}
	h.lose(f)
	h.next, h.failure = offset, nil
}

func (h *history) lose(f facts.Finding) {
	h.trouble = cmp.Or(h.trouble, &f)
	h.gap()
}

// failureFinding describes why a file could not be read. The path stands in if the error has none.
func failureFinding(path string, err error) facts.Finding {
	if damage, ok := errors.AsType[*segment.CorruptionError](err); ok {
		return facts.Finding{Severity: facts.Error, Path: damage.Path, Position: &damage.Pos, Message: damage.Err.Error()}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = pathErr.Path, pathErr.Err
	}
	f := facts.Finding{Severity: facts.Warning, Path: path, Message: "cannot be read: " + err.Error()}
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
