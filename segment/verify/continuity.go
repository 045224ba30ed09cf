package verify

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

const restoreRemedy = "Restore the partition from another replica or a backup."

// checkContinuity looks for offsets that are missing between the segments or after the last, or
// that two segments hold.
func (p *partition) checkContinuity() {
	thinned := slices.ContainsFunc(p.scans, func(s *scan) bool { return s.thinned > 0 && !p.loneJump(s) })
	for _, s := range p.scans {
		switch {
		case s.err != nil:
		case s.last():
			p.checkLastJump(s, thinned)
			p.checkEnd(s)
		case s.next > s.limit:
			p.reportOverlap(s)
		case s.loaded.end < s.limit && s.limit > p.log.start:
			p.checkHole(s, thinned)
		}
	}
	if len(p.scans) == 0 {
		p.checkEnd(&scan{setting: setting{files: files{log: p.Path}}, next: p.log.start, loaded: loadable{end: p.log.start}})
	}
}

// loneJump reports whether the only sign of compaction in s is a jump before the log's last batch.
func (p *partition) loneJump(s *scan) bool {
	return s.last() && s.jump != nil && s.jump.position > 0 && s.thinned == 1
}

func (p *partition) checkLastJump(s *scan, thinned bool) {
	if !p.loneJump(s) || thinned || p.compacted() || slices.Contains(s.logEnds, s.next) {
		return
	}
	p.report(facts.Finding{
		Code: CodeOffset, Severity: facts.Warning, Path: s.log, Position: new(s.jump.position), Offsets: span(s.jump.from, s.jump.fits()),
		Message: fmt.Sprintf("The last batch starts at offset %d, where %d is due. Unless the topic is compacted, its base offset is damaged.", s.jump.first, s.jump.from),
		Remedy:  "Compare the partition with another replica.",
	})
}

func (p *partition) reportOverlap(s *scan) {
	f := facts.Finding{
		Code: CodeOverlap, Severity: facts.Warning, Path: s.log, Offsets: span(s.limit, s.next), DataLost: new(false),
		Message: p.orTheCopy(fmt.Sprintf("The segment goes on to offset %d, though the next one starts at %d. A broker does not notice.", s.next-1, s.limit)),
		Remedy:  "Compare the partition with another replica.",
	}
	if p.mixed() {
		f.Severity = facts.Info // the cleaner merged the two while they were being copied
	}
	p.report(f)
}

// checkHole judges offsets that are skipped between s and the next segment.
func (p *partition) checkHole(s *scan, thinned bool) {
	hole := span(max(s.loaded.end, p.log.start), s.limit)
	f := facts.Finding{Code: CodeHole, Severity: facts.Error, Path: s.log, Position: new(s.bytes), Offsets: hole, DataLost: new(true), Remedy: restoreRemedy}
	message := fmt.Sprintf("No segment holds %s, which consumers skip without notice.", describe(*hole))
	switch {
	case p.mixed():
		return
	case s.times.ahead || s.offsets.ahead:
		message += " The segment's index shows that the log was longer."
	case p.orphanWithin(*hole):
		message += " A segment's index is still there, without its log."
	case p.compacted() && (p.CleanerOffset.State != facts.Present || hole.First < p.CleanerOffset.Offset || s.thinned > 0 || s.bytes == 0):
		return
	case p.compacted():
		f.Severity, f.DataLost = facts.Warning, nil
		message += " The cleaner has not got this far here, but a follower may have fetched the log already compacted."
	case thinned:
		f.Severity, f.DataLost, f.Remedy = facts.Info, nil, ""
		message += " The log has other gaps, so it was presumably compacted."
	case p.CleanerOffset.State != facts.Empty:
		f.Severity, f.DataLost = facts.Warning, nil
		message += " That is normal only if the topic is compacted, and nothing here shows that it is."
	}
	if f.Message = p.orTheCopy(message); f.Severity == facts.Error && !p.Marker.Clean() {
		f.Severity = facts.Warning
	}
	if f.Severity != facts.Info {
		p.log.missing = append(p.log.missing, *hole)
	}
	p.report(f)
}

func (p *partition) orphanWithin(r facts.OffsetRange) bool {
	i, _ := slices.BinarySearchFunc(p.listing.orphans, r.First, func(f files, offset int64) int { return int(min(max(f.base-offset, -1), 1)) })
	return i < len(p.listing.orphans) && p.listing.orphans[i].base <= r.Last
}

// checkEnd compares the end of the log with what the broker recorded. In a copy of a running broker
// the checkpoints may be newer than the log. A producer snapshot cannot be: its name is listed
// before the log is read.
func (p *partition) checkEnd(s *scan) {
	end := max(s.loaded.end, p.log.start)
	if s.open && !s.damaged() {
		end = max(s.next, p.log.start)
	}
	missing := span(end, slices.Max(append(p.recordedEnds(), 0)))
	if missing == nil {
		return
	}
	f := facts.Finding{Code: CodeEndsSoon, Severity: facts.Error, Path: s.log, Offsets: missing, DataLost: new(true), Remedy: restoreRemedy}
	f.Message = fmt.Sprintf("The log's end is at offset %d, but the broker recorded %d. It will give %s to new records.", end, missing.Last+1, describe(*missing))
	switch n := len(p.log.snapshots); {
	case p.clean():
	case n > 0 && p.log.snapshots[n-1] > end, p.orphanWithin(*missing), len(p.scans) == 0:
		f.Severity, f.Message = facts.Warning, f.Message+copyNote
	default:
		f.Severity, f.DataLost, f.Remedy = facts.Info, nil, ""
		f.Message = fmt.Sprintf("The checkpoints have reached offset %d, and the log only %d. That is normal in a copy of a running broker. On its own disk, the records between are lost.", missing.Last+1, end)
	}
	if f.Severity != facts.Info {
		p.log.missing = append(p.log.missing, *missing)
	}
	p.report(f)
}
