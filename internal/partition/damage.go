package partition

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func codeOfDamage(damage *segment.CorruptionError, atEnd bool) facts.Code {
	switch err := damage.Err; {
	case damage.Tail == facts.TailZeros:
		return finding.ZeroTail
	case damage.Tail == facts.TailTorn && atEnd:
		return finding.TornTail
	case errors.Is(err, record.ErrChecksum):
		return finding.BadCRC
	case errors.Is(err, record.ErrMagic):
		return finding.BadMagic
	case errors.Is(err, record.ErrSize), errors.Is(err, record.ErrTruncated):
		return finding.BadLength
	case errors.Is(err, record.ErrInflateLimit):
		return finding.NotDecoded
	}
	return finding.BadRecords
}

// trouble is something that a reading has met.
type trouble struct {
	facts.Finding
	// cause is set if the read goes on only where damage is skipped.
	cause error
}

func (l *Log) onTrouble(t trouble) error {
	switch f := t.In(l.p); {
	case l.options.OnDamage != nil && f.Severity != facts.Info:
		return l.options.OnDamage(f, t.asError())
	case l.options.OnFinding != nil:
		l.options.OnFinding(f)
	}
	if t.cause == nil || l.options.SkipDamaged {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrIncomplete, t.cause)
}

func (t trouble) asError() error {
	switch {
	case t.cause != nil:
		return t.cause
	case t.Code == finding.SegmentVanished:
		return &fs.PathError{Op: "open", Path: t.Path, Err: fs.ErrNotExist}
	}
	clause := strings.ToLower(t.Message[:1]) + strings.TrimSuffix(t.Message[1:], ".")
	return &segment.CorruptionError{Path: t.Path, Pos: *cmp.Or(t.Position, new(int64)), Err: errors.New(clause)}
}

// baseOf returns the base offset of the i-th segment, or behind the last what is known of the log end.
func (r *reading) baseOf(i int) int64 {
	if i < len(r.bases) {
		return r.bases[i]
	}
	return max(r.log.bounds.LogEnd, r.log.p.HighWatermark.Offset)
}

func (r *reading) unreadableFile(i int, err error) trouble {
	f := Unreadable(r.log.path(r.bases[i]), err)
	f.Offsets = Span(max(r.bases[i], r.reached), r.baseOf(i+1))
	return trouble{f, err}
}

func (r *reading) vanishedFile(base int64, following int) trouble {
	return trouble{Finding: facts.Finding{
		Code: finding.SegmentVanished, Severity: facts.Warning, Path: r.log.path(base),
		Offsets: Span(base, r.baseOf(following)),
		Message: "the file was removed before it could be read, as a running broker does by retention or compaction",
		Remedy:  "Read a copy, or a stopped broker's directory, to get one consistent state.",
	}}
}

func (f *fileReading) misplacedBatch(pos, offset, due int64) trouble {
	return trouble{Finding: facts.Finding{
		Code: finding.BadOffset, Severity: facts.Error, Path: f.path, Position: &pos, DataLost: new(false),
		Message: fmt.Sprintf("a batch has offset %d where %d was expected. "+
			"No CRC covers offsets, so those of this file may be wrong", offset, due),
		Remedy: "Run kseg verify to list every such batch.",
	}}
}

// passDamage reports the damage at the cursor and moves behind it.
func (f *fileReading) passDamage() (more bool, err error) {
	c := &f.cursor
	damage := &segment.CorruptionError{Path: f.path, Pos: c.pos, Err: c.cause}
	if err := c.segment.Err(); err != nil && !errors.As(err, &damage) {
		return false, err
	}
	var behind progress
	next := c.next
	if c.inside && c.cause != nil { // the CRC holds, so the header is right
		b := c.Batch()
		behind = progress{pos: c.pos + int64(b.Size()), next: b.LastOffset() + 1}
		next = behind.next
	} else if behind, err = f.resync(damage); err != nil {
		return false, err
	}
	atEnd := behind.pos == f.file.Size()
	switch t := f.damaged(damage, behind.pos, Span(max(c.next, f.from), behind.next)); {
	case atEnd && f.isUnfinished(damage):
		f.refusal = f.onTrouble(unfinishedTail(t.Finding))
	case atEnd || behind.next > f.from || f.from <= f.bases[f.index]: // or else a seek has only passed through
		f.refusal = f.onTrouble(t)
	}
	c.moveTo(progress{pos: behind.pos, next: next})
	return !atEnd, nil
}

// resync returns the position of the next sound batch, or of the end of the file.
func (f *fileReading) resync(damage *segment.CorruptionError) (progress, error) {
	c, end := &f.cursor, progress{pos: f.file.Size(), next: f.baseOf(f.index + 1)}
	if damage.Tail == facts.TailZeros {
		return end, nil
	}
	claimed := int64(len(c.Batch().Bytes()))
	// False headers can each claim most of the file. Checking them all would take quadratic time.
	f.wasted += claimed
	c.wary = f.wasted > f.file.Size()
	c.segment.SeekPosition(c.pos)
	if c.segment.Resync() && c.segment.Next() {
		return progress{pos: c.segment.Position(), next: c.Batch().BaseOffset()}, nil
	}
	if err := c.segment.Err(); err != nil || claimed == 0 {
		return end, err
	}
	// In preallocated space a torn batch fails its CRC, and zeros follow it.
	if c.segment.SeekPosition(c.pos + claimed); !c.segment.Next() && errors.Is(c.segment.Err(), segment.ErrZeroTail) {
		damage.Tail = facts.TailTorn
	}
	return end, nil
}

// isUnfinished reports whether the last bytes of a file are what a broker at work leaves there, or
// zeros that stand in the place of no record.
func (f *fileReading) isUnfinished(damage *segment.CorruptionError) bool {
	p, active, whole := f.log.p, f.index == len(f.bases)-1, f.cursor.next == f.high
	if active {
		whole = f.log.bounds.LogEnd >= max(p.HighWatermark.Offset, p.RecoveryPoint.Offset)
	}
	// A file without a segment's name was not being appended to.
	_, numbered := segment.ParseName(f.path)
	return damage.Tail == facts.TailZeros && whole || numbered && Unfinished(p, active, damage.Tail)
}

// checkGap reports the offsets that are missing behind the i-th segment, which was read to its end.
func (r *reading) checkGap(i int) error {
	p := r.log.p
	if i+1 >= len(r.bases) || r.reached >= r.bases[i+1] || max(r.from, r.reached) >= r.to || !hasGaps(p) {
		return nil
	}
	at, found := Find(p.Segments, r.bases[i])
	if !found || at+1 == len(p.Segments) {
		return nil
	}
	_, gap := r.gaps.after(r.ctx, at)
	if gap == nil || gap.Offsets.First >= r.to {
		return nil
	}
	if f, matters := GapFinding(p, *gap, r.log.compaction()); matters {
		return r.onTrouble(trouble{Finding: f})
	}
	return nil
}

func (f *fileReading) damaged(damage *segment.CorruptionError, end int64, offsets *facts.OffsetRange) trouble {
	t := trouble{cause: damage, Finding: facts.Finding{
		Code: codeOfDamage(damage, end == f.file.Size()), Severity: facts.Error, Path: f.path, Position: new(damage.Pos),
		Offsets: offsets, Bytes: end - damage.Pos, DataLost: new(true),
	}}
	t.Message = fmt.Sprintf("the log is damaged, and %s cannot be read: %v", text.Count(t.Bytes, "byte"), damage.Err)
	if t.Code == finding.NotDecoded {
		t.DataLost, t.Message = new(false), damage.Err.Error()
		t.cause = fmt.Errorf("%s: byte %d: %w", f.path, damage.Pos, damage.Err)
	}
	return t
}

func unfinishedTail(f facts.Finding) trouble {
	what := "a batch that was not written to its end"
	if f.Code == finding.ZeroTail {
		what = "preallocated zeros"
	}
	f.Severity, f.Offsets, f.DataLost = facts.Info, nil, new(false)
	f.Message = fmt.Sprintf("the file ends in %s of %s", text.Count(f.Bytes, "byte"), what)
	return trouble{Finding: f}
}
