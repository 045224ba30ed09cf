package verify

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// applySwaps replaces segments as a starting broker does: every one whose base offset lies within
// the swap files' offsets, or is that of a swap file. The broker checks nothing.
func (p *partitionCheck) applySwaps(segments, swaps []*scan) []*scan {
	if len(swaps) == 0 {
		return segments
	}
	from, to := swaps[0].base, swaps[0].base
	for _, s := range swaps {
		to = max(to, s.next)
	}
	kept, replacedEnd := slices.Clone(swaps), int64(0)
	for _, s := range segments {
		if s.base >= from && s.base < to || slices.ContainsFunc(swaps, func(swap *scan) bool { return swap.base == s.base }) {
			replacedEnd = max(replacedEnd, s.next)
		} else {
			kept = append(kept, s)
		}
	}
	slices.SortFunc(kept, byBase)
	for i, s := range kept {
		if i+1 < len(kept) {
			s.limit = kept[i+1].base
		}
		if s.swap && s.err == nil {
			p.checkSwap(s, min(replacedEnd, s.limit))
		}
	}
	return kept
}

// checkSwap tells an unfinished swap file from the cleaner's finished work, which may also end
// before the segments that it replaces, but always has its indexes.
func (p *partitionCheck) checkSwap(s *scan, replacedEnd int64) {
	short := s.next < replacedEnd && (!p.compacted() && s.thinned == 0 || s.index == "" || s.offsets.ahead || s.times.ahead)
	if s.trailingDamage() == nil && !short {
		return
	}
	lost := span(s.next, replacedEnd)
	f := facts.Finding{
		Code: CodeSwap, Severity: facts.Error, Path: s.log, Position: new(s.bytes), Offsets: lost, DataLost: new(false),
		Message: p.orTheCopy("This swap file breaks off, and the segments that it was made from are gone."),
	}
	f = adviseSalvage(f, p.Partition)
	if lost != nil {
		f.Message = p.orTheCopy(fmt.Sprintf("This swap file is unfinished, "+
			"yet a starting broker puts it in place of the original, which destroys %s.", partition.Describe(*lost)))
		f = finding.Advise(f, "Before the next start, move this segment's .swap files out of the partition.")
		p.log.replaced = append(p.log.replaced, *lost)
		s.loaded.end = max(s.loaded.end, replacedEnd)
		s.explained = true
	}
	p.report(f)
}
