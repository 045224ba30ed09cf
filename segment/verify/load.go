package verify

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// loadableLog is a partition as a starting broker meets it. It touches no file.
type loadableLog struct {
	// start and recoveryPoint are the checkpoints' entries, or 0.
	start, recoveryPoint int64
	expires              bool
	segments             []loadable
	// snapshots are the offsets of the sound producer snapshots.
	snapshots []int64
	// missing are offsets that are gone already; replaced are those that swap files destroy.
	missing, replaced []facts.OffsetRange
	// malformed names the small files that do not parse.
	malformed       []string
	badRaftSnapshot string
}

// loadable is a segment as a starting broker meets it.
type loadable struct {
	path string
	// end follows the last offset that the segment holds or has held.
	base, end, bytes int64
	// recovered is what recovery leaves, and trusted what the broker finds without it.
	recovered, trusted ending
	// unreplayable is set if reading all the batches raises an error.
	unreplayable *failure
	// oversized is set if the indexes on disk are too long for an active segment.
	oversized *failure
	harms     []harm
	// rebuilt is set if an index is missing or visibly wrong, so that every start recovers it.
	rebuilt bool
	// undated is set if the time index ends with zeros.
	undated bool
	// unfinished is set if all that recovery cuts is a write that never completed.
	unfinished bool
}

// ending is where a broker stops reading a segment.
type ending struct {
	bytes, next int64
	failure     *failure
}

// failure is an exception in the broker.
type failure struct {
	position int64
	cause    string
	// remedy is empty if the segment must be salvaged.
	remedy string
	// disorder is set for offsets out of order, which recovery after a crash survives.
	disorder bool
}

func newLog(p *facts.Partition, settings Settings) loadableLog {
	l := loadableLog{expires: !settings.NeverExpires && p.State == facts.Live && !p.IsMetadataLog(), malformed: p.Malformed}
	if p.LogStart.State == facts.Present && !p.IsMetadataLog() {
		l.start = p.LogStart.Offset
	}
	if p.RecoveryPoint.State == facts.Present && !p.IsMetadataLog() {
		l.recoveryPoint = p.RecoveryPoint.Offset
	}
	return l
}

func (l *loadableLog) addMalformed(name string) {
	if !slices.Contains(l.malformed, name) {
		l.malformed = append(slices.Clip(l.malformed), name)
	}
}

// logOf builds a log from the facts alone, taking every batch that they do not speak of as sound.
func logOf(p *facts.Partition, settings Settings) *loadableLog {
	l := newLog(p, settings)
	if p.State == facts.Delete {
		return &l
	}
	for i := range p.Segments {
		s := &p.Segments[i]
		if s.Unreadable || p.Incomplete {
			return nil
		}
		end := s.BaseOffset
		if s.Scan != nil {
			end = s.Scan.NextOffset
		} else if i+1 < len(p.Segments) {
			end = p.Segments[i+1].BaseOffset
		}
		l.segments = append(l.segments, loadableOf(p, s, end))
	}
	return &l
}

func loadableOf(p *facts.Partition, s *facts.Segment, end int64) loadable {
	sound := ending{bytes: s.Bytes, next: end}
	l := loadable{
		path: p.File(s.BaseOffset, ".log"), base: s.BaseOffset, end: end, bytes: s.Bytes, recovered: sound, trusted: sound,
		rebuilt: !s.HasIndex || s.BadTxnIndex,
		undated: s.TimeIndex == facts.Present && s.IndexTimestamp == 0 && s.Scan != nil && s.Scan.MaxTimestamp > 0,
	}
	if s.Scan != nil && s.Scan.Tail != facts.TailNone {
		l.recovered.bytes, l.trusted.bytes = s.Scan.ValidBytes, s.Scan.ValidBytes
		l.unfinished = s.Scan.Tail != facts.TailCorrupt
		if s.Scan.Tail == facts.TailZeros {
			l.trusted.failure = &failure{position: s.Scan.ValidBytes, cause: "zeros follow the last batch"}
		}
	}
	return l
}

// loader goes through the steps of Kafka's LogLoader.
type loader struct {
	*loadableLog
	// kept are the segments that are left, and recovered says which of them were.
	kept      []loadable
	recovered []bool

	outcome
}

// outcome is what loading does to a partition.
type outcome struct {
	rescanBytes int64
	rebuilt     []int64
	logEnd      int64
	// cuts are the ranges that the start destroys, each with its reason.
	cuts []cut
	lost []facts.OffsetRange
	// stuck is set if the broker appends where no consumer can read.
	stuck *loadable
	// failed is the segment on which the broker dies, for the reason in failure.
	failed  string
	failure *failure
}

type cut struct {
	path    string
	offsets facts.OffsetRange
	// why is empty if only an unfinished write goes, or if another finding tells.
	why string
}

func (l *loadableLog) load(clean bool) outcome {
	ld := loader{loadableLog: l, kept: slices.Clone(l.segments), recovered: make([]bool, len(l.segments))}
	for _, r := range l.replaced {
		ld.cuts = append(ld.cuts, cut{offsets: r})
	}
	if ld.rebuildIndexes() && (clean || ld.recoverUnflushed()) && ld.findEnd() && ld.replay(ld.logEnd, clean) {
		ld.expireUndated()
		ld.sumUp()
	}
	return ld.outcome
}

// rebuildIndexes recovers the segments that lack an index. Later segments stay even if it cuts.
func (ld *loader) rebuildIndexes() bool {
	for i := range ld.kept {
		s := &ld.kept[i]
		if s.bytes > math.MaxInt32 {
			return ld.fail(s, &failure{position: math.MaxInt32, cause: "no segment may be longer than 2,147,483,647 bytes"}, "")
		}
		if s.rebuilt {
			if s.recovered.failure != nil {
				return ld.fail(s, s.recovered.failure, "its indexes must be rebuilt, and ")
			}
			if ld.rebuilt = append(ld.rebuilt, s.base); !ld.replay(s.base, false) {
				return false
			}
			ld.recover(i, "It rebuilds this segment's indexes, and truncates it at the damage.")
		}
	}
	return true
}

// recoverUnflushed recovers from the recovery point on. If that cuts a segment, all later ones go.
func (ld *loader) recoverUnflushed() bool {
	first, exact := slices.BinarySearchFunc(ld.kept, ld.recoveryPoint, func(s loadable, offset int64) int {
		return cmp.Compare(s.base, offset)
	})
	if !exact {
		first = max(0, first-1)
	}
	if first < len(ld.kept) && !ld.replay(ld.kept[first].base, false) {
		return false
	}
	for i := first; i < len(ld.kept); i++ {
		s := &ld.kept[i]
		why := "It recovers this segment, and truncates the log at the damage."
		if f := s.recovered.failure; f != nil && !f.disorder {
			return ld.fail(s, f, "it must be recovered, and ")
		} else if f != nil {
			s.recovered, why = ending{next: s.base}, "It recovers this segment, finds offsets out of order, "+
				"and empties the log from the segment's start."
		}
		if ld.recover(i, why) {
			if last := len(ld.kept) - 1; i < last {
				ld.cut(s.path, max(s.end, ld.kept[i+1].base), ld.kept[last].end, why)
			}
			ld.kept = ld.kept[:i+1]
		}
	}
	return true
}

// recover reports whether the segment lost bytes.
func (ld *loader) recover(i int, why string) bool {
	s := &ld.kept[i]
	if !ld.recovered[i] {
		ld.rescanBytes += s.bytes
	}
	ld.recovered[i], s.trusted, s.undated, s.unreplayable, s.oversized = true, s.recovered, false, nil, nil
	if s.recovered.bytes == s.bytes {
		return false
	}
	if s.unfinished {
		why = ""
	}
	from := s.recovered.next
	// The last batch that stays may claim a wrong offset.
	if i := slices.IndexFunc(s.harms, func(h harm) bool { return h.position == s.recovered.bytes }); i >= 0 {
		from = s.harms[i].lost.First
	}
	ld.cut(s.path, from, s.end, why)
	s.bytes = s.recovered.bytes
	return true
}

func (ld *loader) cut(path string, first, end int64, why string) {
	r := span(max(first, ld.start), end)
	if r == nil {
		return
	}
	if n := len(ld.cuts); n > 0 && ld.cuts[n-1].path == path && ld.cuts[n-1].why == why {
		ld.cuts[n-1].offsets.Last = r.Last
		return
	}
	ld.cuts = append(ld.cuts, cut{path, *r, why})
}

func (ld *loader) findEnd() bool {
	if ld.logEnd = ld.start; len(ld.kept) == 0 {
		return true
	}
	active := &ld.kept[len(ld.kept)-1]
	if active.trusted.failure != nil {
		return ld.fail(active, active.trusted.failure, "the broker reads it to find the log's end, and ")
	}
	if active.trusted.next < ld.start {
		if r := span(ld.kept[0].base, active.end); r != nil {
			ld.cuts = []cut{{offsets: *r,
				why: "The log ends below its entry in log-start-offset-checkpoint, so the broker deletes every segment."}}
		}
		ld.kept = nil
		return true
	}
	if active.oversized != nil {
		return ld.fail(active, active.oversized, "it is the active segment, and ")
	}
	ld.logEnd = active.trusted.next
	if active.trusted.bytes != active.bytes || !ld.recovered[len(ld.kept)-1] && ld.logEnd < active.recovered.next {
		ld.stuck = active
		if r := span(ld.logEnd, active.end); r != nil {
			ld.lost = append(ld.lost, *r)
		}
	}
	return true
}

// replay rebuilds the producers' state up to an offset, from the newest snapshot at or below it.
// After a clean stop without any snapshot, the broker assumes that there are no producers.
func (ld *loader) replay(to int64, clean bool) bool {
	n, _ := slices.BinarySearch(ld.snapshots, to+1)
	from := ld.start
	if n > 0 {
		from = max(from, ld.snapshots[n-1])
	} else if clean {
		return true
	}
	i, _ := slices.BinarySearchFunc(ld.kept, to, func(s loadable, offset int64) int { return cmp.Compare(s.base, offset) })
	// Each recovery ends with a snapshot, so nothing before a recovered segment is read again.
	for i--; from < to && i >= 0 && !ld.recovered[i] && ld.kept[i].end > from; i-- {
		if s := &ld.kept[i]; s.unreplayable != nil {
			return ld.fail(s, s.unreplayable, "the broker reads it for want of a producer snapshot, and ")
		}
	}
	return true
}

// expireUndated is the first retention pass, for the oldest segments that look like 1970.
func (ld *loader) expireUndated() {
	for i := 0; ld.expires && i < len(ld.kept) && ld.kept[i].undated; i++ {
		s := &ld.kept[i]
		ld.cut(s.path, s.base, s.end,
			"The segment's time index ends with zeros, so the first retention pass takes it for 1970 and deletes it.")
	}
}

func (ld *loader) fail(s *loadable, f *failure, context string) bool {
	ld.failed, ld.failure = s.path, &failure{position: f.position, cause: context + f.cause, remedy: f.remedy}
	return false
}

func (ld *loader) sumUp() {
	ld.lost = append(ld.lost, ld.missing...)
	for _, c := range ld.cuts {
		ld.lost = append(ld.lost, c.offsets)
	}
	for i := range ld.kept {
		for _, h := range ld.kept[i].harms {
			if r := span(max(h.lost.First, ld.start), h.lost.Last+1); r != nil {
				ld.lost = append(ld.lost, *r)
			}
		}
	}
	ld.lost = joined(ld.lost)
}

// joined sorts ranges, and makes one of those that touch.
func joined(ranges []facts.OffsetRange) []facts.OffsetRange {
	slices.SortFunc(ranges, func(a, b facts.OffsetRange) int { return cmp.Compare(a.First, b.First) })
	var out []facts.OffsetRange
	for _, r := range ranges {
		if n := len(out); n > 0 && r.First <= out[n-1].Last+1 {
			out[n-1].Last = max(out[n-1].Last, r.Last)
		} else {
			out = append(out, r)
		}
	}
	return out
}
