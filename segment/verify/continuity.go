package verify

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// checkContinuity looks for offsets that are missing between the segments or after the last, or
// that two segments hold.
func (p *partitionCheck) checkContinuity() {
	if len(p.Gaps) > 0 && p.Gaps[0].Kind == facts.GapAtStart {
		f, _ := partition.GapFinding(p.Partition, p.Gaps[0], p.compaction())
		p.report(f)
	}
	for _, s := range p.loose {
		switch {
		case s.last():
			p.checkLastJump(s)
			p.checkEnd(s)
		case s.next > s.limit:
			p.reportOverlap(s)
		case !p.mixed():
			p.checkHole(s)
		}
	}
	if p.previous == nil {
		p.reportGap(partition.EndGap(p.Partition, 0, p.log.snapshots), p.Path, false)
	}
}

// loneJump reports whether the only sign of compaction in s is a jump before the log's last batch.
func (s *scan) loneJump() bool {
	return s.last() && s.jump != nil && s.jump.position > 0 && s.thinned == 1
}

func (p *partitionCheck) checkLastJump(s *scan) {
	if !s.loneJump() || p.thinned || slices.Contains(s.logEnds, s.next) {
		return
	}
	j := s.jump
	gap := facts.Gap{Kind: facts.GapBeforeLastBatch, Offsets: *span(j.from, j.first), Segment: s.base, Position: j.position}
	if f, matters := partition.GapFinding(p.Partition, gap, p.compaction()); matters {
		f.Path, f.Offsets = s.log, span(j.from, j.fits())
		p.report(f)
	}
}

func (p *partitionCheck) reportOverlap(s *scan) {
	f := facts.Finding{
		Code: CodeOverlap, Severity: facts.Warning, Path: s.log, Offsets: span(s.limit, s.next), DataLost: new(false),
		Message: p.orTheCopy(fmt.Sprintf("The segment goes on to offset %d, though the next one starts at %d. "+
			"A broker does not notice.", s.next-1, s.limit)),
		Remedy: "Compare the partition with another replica.",
	}
	if p.mixed() {
		f.Severity = facts.Info // the cleaner merged the two while they were being copied
	}
	p.report(f)
}

func (p *partitionCheck) checkHole(s *scan) {
	before := facts.Segment{BaseOffset: s.base, Bytes: s.bytes}
	gap := partition.GapBetween(p.Partition, before, s.loaded.end, s.limit, s.times.ahead || s.offsets.ahead)
	p.reportGap(gap, s.log, s.thinned > 0 || p.thinned && !p.compacted())
}

func (p *partitionCheck) checkEnd(s *scan) {
	end := s.loaded.end
	if s.open && !s.damaged() {
		end = s.next
	}
	p.reportGap(partition.EndGap(p.Partition, end, p.log.snapshots), s.log, false)
}

// reportGap judges a gap, if there is one. thinned says that other gaps speak for compaction.
func (p *partitionCheck) reportGap(gap *facts.Gap, path string, thinned bool) {
	if gap == nil {
		return
	}
	f, matters := partition.GapFinding(p.Partition, *gap, partition.Compaction{Configured: p.settings.Compacted, Seen: thinned})
	if !matters {
		return
	}
	if f.Path = path; f.Severity != facts.Info {
		p.log.missing = append(p.log.missing, gap.Offsets)
	}
	p.report(f)
}
