package partition

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Span returns the offsets from first to before end, or nil if that is none or not known.
func Span(first, end int64) *facts.OffsetRange {
	if end <= first || end == End {
		return nil
	}
	return &facts.OffsetRange{First: first, Last: end - 1}
}

// RecordedEnds returns the offsets that the log has reached according to the checkpoints, and to the
// newest of its producer snapshots. After a clean stop they are all its end.
func RecordedEnds(p *facts.Partition, snapshots []int64) []int64 {
	ends := slices.Clone(snapshots[max(0, len(snapshots)-1):])
	for _, c := range []facts.Checkpoint{p.HighWatermark, p.RecoveryPoint} {
		if c.State == facts.Present && p.State == facts.Live {
			ends = append(ends, c.Offset)
		}
	}
	return slices.Clip(ends)
}

// EndGap returns the gap between a log's end and the furthest recorded one, or nil.
func EndGap(p *facts.Partition, end int64, snapshots []int64) *facts.Gap {
	missing := Span(max(end, p.LogStart.Offset), slices.Max(append(RecordedEnds(p, snapshots), 0)))
	if missing == nil {
		return nil
	}
	gap := &facts.Gap{Kind: facts.GapAtEnd, Offsets: *missing, Segment: -1}
	if n := len(p.Segments); n > 0 {
		gap.Segment = p.Segments[n-1].BaseOffset
	}
	// In a copy of a running broker the checkpoints may be newer than the log. A producer snapshot
	// cannot be: its name is listed before the log is read.
	if _, orphan := OrphanIndex(p, *missing); orphan {
		gap.Trace = facts.TraceOrphanIndex
	} else if n := len(snapshots); n > 0 && snapshots[n-1] > missing.First {
		gap.Trace = facts.TraceSnapshot
	}
	return gap
}

// GapBetween returns the gap from the end of a segment to the base offset of the next, or nil.
// indexAhead says that the segment's index reaches further than its log.
func GapBetween(p *facts.Partition, s facts.Segment, end, next int64, indexAhead bool) *facts.Gap {
	missing := Span(max(end, p.LogStart.Offset), next)
	if missing == nil {
		return nil
	}
	gap := &facts.Gap{Kind: facts.GapBetween, Offsets: *missing, Segment: s.BaseOffset, Position: s.Bytes}
	if _, orphan := OrphanIndex(p, *missing); indexAhead {
		gap.Trace = facts.TraceIndex
	} else if orphan {
		gap.Trace = facts.TraceOrphanIndex
	}
	return gap
}

// hasGaps reports whether gaps in p mean anything: it is a whole partition that is not about to go,
// nor in the middle of a swap.
func hasGaps(p *facts.Partition) bool {
	return p.Number >= 0 && !p.Incomplete && p.State != facts.Delete && !Swapping(p)
}

// GapFinder looks for missing offsets, and reads as little as that takes.
type GapFinder struct {
	Partition *facts.Partition
	Options   segment.Options
	// thinned is set once the log has shown signs of compaction.
	thinned bool
}

// Find fills in the partition's gaps, and the scans of the closed segments that prove faulty.
// lastIndexed has, for each segment, the offset in the last slot of its time index. That accounts
// for a segment's offsets at no cost. Only where it does not, and in the newest closed segments,
// is the end of a log read.
func (g *GapFinder) Find(ctx context.Context, listing *Listing, lastIndexed []int64, newest int) {
	p, active := g.Partition, len(g.Partition.Segments)-1
	if !hasGaps(p) || p.Only != nil {
		return
	}
	g.add(g.atStart())
	for i := range active {
		if s := &p.Segments[i]; s.Scan != nil || i >= active-newest || g.inDoubt(i, lastIndexed[i]) {
			scan, gap := g.after(ctx, i)
			if g.add(gap); scan != nil && (scan.Tail != facts.TailNone || misdated(s, scan)) {
				s.Scan = scan
			}
		}
	}
	snapshots := listing.SnapshotOffsets(0, End)
	if active < 0 {
		g.add(EndGap(p, 0, snapshots))
	} else if scan := p.Segments[active].Scan; scan != nil && !BadTail(p, active) {
		if ends := RecordedEnds(p, snapshots); scan.ValidBytes > 0 && slices.Max(append(ends, -1)) != scan.NextOffset {
			g.add(g.beforeLastBatch(ctx, &p.Segments[active], ends))
		}
		g.add(EndGap(p, scan.NextOffset, snapshots))
	}
}

func misdated(s *facts.Segment, scan *facts.Scan) bool {
	return s.TimeIndex == facts.Present && scan.MaxTimestamp >= 0 && s.IndexTimestamp != scan.MaxTimestamp
}

// add keeps a gap, unless the disk itself shows that it is none.
func (g *GapFinder) add(gap *facts.Gap) {
	if gap == nil {
		return
	}
	if _, matters := GapFinding(g.Partition, *gap, Compaction{}); matters {
		g.Partition.Gaps = append(g.Partition.Gaps, *gap)
	}
}

// atStart finds a first log that went without its indexes. Whole segments that were removed from
// the start leave no trace, since that is what retention does.
func (g *GapFinder) atStart() *facts.Gap {
	p := g.Partition
	if len(p.Segments) == 0 {
		return nil
	}
	first := p.Segments[0].BaseOffset
	base, found := OrphanIndex(p, facts.OffsetRange{Last: first - 1})
	if missing := Span(max(base, p.LogStart.Offset), first); found && missing != nil {
		return &facts.Gap{Kind: facts.GapAtStart, Offsets: *missing, Segment: base, Trace: facts.TraceOrphanIndex}
	}
	return nil
}

// unindexedShare bounds the offsets that may follow a closed segment's newest timestamp, as a
// fraction of those before it. Where producers' clocks differ, the last few batches always do.
const unindexedShare = 1024

// inDoubt reports whether the i-th segment may end before the next one starts.
func (g *GapFinder) inDoubt(i int, lastIndexed int64) bool {
	p := g.Partition
	s, next := &p.Segments[i], p.Segments[i+1].BaseOffset
	if _, orphan := OrphanIndex(p, facts.OffsetRange{First: s.BaseOffset, Last: next - 1}); orphan || s.Bytes == 0 {
		return true
	}
	if g.thinned || p.CleanerOffset.State == facts.Present && next <= p.CleanerOffset.Offset {
		return false
	}
	return lastIndexed >= next || next-1-lastIndexed > (lastIndexed-s.BaseOffset)/unindexedShare
}

// after returns the ends of the i-th segment, and the gap between it and the next. Either is nil if
// the segment cannot be read, which is left to those who need its content.
func (g *GapFinder) after(ctx context.Context, i int) (*facts.Scan, *facts.Gap) {
	p := g.Partition
	s, next := p.Segments[i], p.Segments[i+1].BaseOffset
	if s.Scan == nil {
		s.Scan = g.summarize(ctx, i, facts.DepthEnds)
	}
	if s.Scan == nil || s.Scan.Tail != facts.TailNone || s.Scan.NextOffset >= next {
		return s.Scan, nil
	}
	gap := GapBetween(p, s, s.Scan.NextOffset, next, g.indexReaches(s.BaseOffset, s.Scan.NextOffset, next))
	if gap == nil || gap.Trace != "" {
		return s.Scan, gap
	}
	if _, matters := GapFinding(p, *gap, Compaction{}); !matters || g.showsCompaction(ctx, i) {
		return s.Scan, nil
	}
	return s.Scan, gap
}

// summarize returns nil also if a running broker has replaced the segment since it was listed.
func (g *GapFinder) summarize(ctx context.Context, i int, depth facts.Depth) *facts.Scan {
	s := &g.Partition.Segments[i]
	file, err := OpenSegment(g.Partition, s.BaseOffset, g.Options)
	if err != nil {
		return nil
	}
	defer file.Close()
	scan, err := file.Summarize(ctx, depth)
	if err != nil || file.Size() != s.Bytes {
		return nil
	}
	return &scan
}

// indexReaches reports whether a segment's time index names an offset from first to before end.
func (g *GapFinder) indexReaches(base, first, end int64) bool {
	dir, err := vfs.OpenDir(g.Partition.FS, g.Partition.Path)
	if err != nil {
		return false
	}
	defer dir.Close()
	slot := make([]byte, index.TimeEntrySize)
	_, whole, _ := dir.ReadLastSlot(filepath.Base(g.Partition.File(base, ".timeindex")), slot, false)
	last := index.NewTimes(slot, base).Entry(0)
	return whole && last.Timestamp > 0 && last.Offset >= first && last.Offset < end
}

// showsCompaction reports whether the i-th segment has fewer records than offsets. Where no
// checkpoint says how far the cleaner has come, the following and the first segment count too.
func (g *GapFinder) showsCompaction(ctx context.Context, i int) bool {
	thinned := func(i int) bool {
		scan := g.summarize(ctx, i, facts.DepthHeaders)
		return scan != nil && scan.First != nil && scan.First.Magic == 2 &&
			scan.Records < scan.NextOffset-g.Partition.Segments[i].BaseOffset
	}
	if g.Partition.CleanerOffset.State == facts.Present {
		return thinned(i)
	}
	g.thinned = g.thinned || thinned(i) || i+2 < len(g.Partition.Segments) && thinned(i+1) || i > 0 && thinned(0)
	return g.thinned
}

// beforeLastBatch checks the batch that gives the log's end, when nothing else confirms that end.
// It notes a CRC that fails, and returns the offsets that the batch skips: no CRC covers its own.
func (g *GapFinder) beforeLastBatch(ctx context.Context, s *facts.Segment, recorded []int64) *facts.Gap {
	last := g.lastBatch(ctx, s)
	if last.BadCRC && s.Scan.Tail != facts.TailZeros { // in preallocated space it is being written
		s.Scan.BadCRCs, s.Scan.FirstBadCRC = 1, last.Position
		return nil
	}
	missing := Span(last.Expected, last.BaseOffset)
	if last.Wrapper || missing == nil {
		return nil
	}
	if first := s.Scan.First; last.Position > 0 && first.BaseOffset > s.BaseOffset && first.Magic == 2 {
		g.thinned = true
	}
	gap := &facts.Gap{Kind: facts.GapBeforeLastBatch, Offsets: *missing, Segment: s.BaseOffset, Position: last.Position}
	end := s.Scan.NextOffset
	if slices.Contains(recorded, end-(last.BaseOffset-last.Expected)) && !slices.Contains(recorded, end) {
		gap.Trace = facts.TraceLogEnd
	} else if g.thinned || len(g.Partition.Segments) > 1 && g.showsCompaction(ctx, 0) {
		return nil
	}
	return gap
}

// lastBatch returns the zero value if the batch cannot be read: the scan has met that failure.
func (g *GapFinder) lastBatch(ctx context.Context, s *facts.Segment) (last vfs.LastBatch) {
	p, options := g.Partition, g.Options
	if noted := vfs.DigestOf(p.FS, p.File(s.BaseOffset, ".log")); noted != nil && noted.Scan.ValidBytes == s.Scan.ValidBytes {
		return noted.Last
	}
	options.Access = segment.Pread
	_ = ViewSegment(ctx, p, s.BaseOffset, options, func(c *segment.Cursor) error {
		if !c.SeekOffset(s.Scan.NextOffset-1) || !c.Next() {
			return nil
		}
		b := c.Batch()
		first := b.BaseOffset()
		last = vfs.LastBatch{Position: c.Position(), BaseOffset: first, Expected: first, BadCRC: !b.ValidCRC(), Wrapper: b.Wrapper()}
		if last.BadCRC || last.Wrapper || first == s.BaseOffset || c.SeekOffset(first-1) && c.Position() < last.Position {
			return nil
		}
		last.Expected = s.BaseOffset
		for c.SeekPosition(0); c.Next() && c.Position() < last.Position; {
			last.Expected = c.Batch().LastOffset() + 1
		}
		return nil
	})
	return last
}
