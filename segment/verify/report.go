package verify

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// mostPerFile bounds the findings for the damage in one log. The last of them sums up the rest.
const mostPerFile = 20

// reportSegment turns a scan into findings, and into the result's entry for it.
func (p *partitionCheck) reportSegment(s *scan) {
	result := Segment{BaseOffset: s.base, Path: s.log, Damage: s.damage, Unreadable: s.err != nil}
	if s.err != nil {
		p.unreadable(s.log, s.err)
	} else {
		p.result.Totals = p.result.Totals.Add(s.totals)
		p.reportDamage(s)
		p.reportOddities(s)
	}
	if s.err != nil || s.damaged() || s.explained {
		result.Index, result.TimeIndex, result.TxnIndex = IndexUnchecked, IndexUnchecked, IndexUnchecked
	} else {
		result.Index, result.TimeIndex, result.TxnIndex = p.reportOffsetIndex(s), p.reportTimeIndex(s), p.reportTxnIndex(s)
	}
	if len(s.damage) > 0 || result.Index != IndexSound || result.TimeIndex != IndexSound || result.TxnIndex != IndexSound {
		p.result.Segments = append(p.result.Segments, result)
	}
}

func (p *partitionCheck) reportDamage(s *scan) {
	for i := range s.damage {
		d := &s.damage[i]
		if s.explained && d == s.trailingDamage() {
			return
		}
		f := p.damageFinding(s, d)
		// A copy of a preallocated file keeps the zeros that it read before the broker wrote there.
		if s.open && !s.unfinished(d) && !d.sealed() {
			f.Message = p.orTheCopy(f.Message)
		}
		if rest := s.damage[i+1:]; i == mostPerFile-1 && len(rest) > 0 {
			for _, d := range rest {
				if f.Bytes += d.Bytes; d.Offsets != nil {
					f.Offsets, f.DataLost = widen(f.Offsets, d.Offsets.First, d.Offsets.Last), new(true)
				}
			}
			f.Message += fmt.Sprintf(" The file is damaged in %s more, with intact batches between them.",
				text.Count(len(rest), "place"))
			p.report(f)
			return
		}
		p.report(f)
	}
}

func (p *partitionCheck) damageFinding(s *scan, d *Damage) facts.Finding {
	f := facts.Finding{
		Code: d.Kind, Severity: facts.Error, Path: s.log, Position: new(d.Position), Bytes: d.Bytes, Offsets: d.Offsets,
		Message: "A batch is damaged.",
	}
	if d.Kind == CodeGarbage || d.Kind == CodeZeros {
		f.Message = "The log is damaged."
	}
	f = adviseSalvage(f, p.Partition)
	switch {
	case s.unfinished(d) && d.Kind == CodeZeros:
		f.Severity, f.DataLost, f.Bytes = facts.Info, new(false), 0
		f = finding.Advise(f, "")
		f.Message = "The log ends with preallocated zeros, which the broker truncates at its next start."
	case s.unfinished(d):
		f.Severity, f.DataLost = facts.Info, new(false)
		f = finding.Advise(f, "")
		f.Message = "The last batch is incomplete, as a crash or a copy of a running broker leaves it. " +
			"The broker truncates it at its next start."
	case d.Offsets == nil && s.last() && d == s.trailingDamage() && d.Kind != CodeZeros && !p.clean():
		f.Message += " Nothing tells which offsets were there."
	case d.Offsets == nil:
		f.DataLost = new(false)
		f.Message += " No offset is missing."
	case d.Offsets.Last < p.log.start:
		f.DataLost = new(false)
		f.Message += " The records there have already been deleted."
	default:
		f.DataLost = new(true)
		f.Message += fmt.Sprintf(" A consumer cannot get %s.", partition.Describe(*d.Offsets))
	}
	if !s.unfinished(d) {
		f.Message += " " + sentence(d.detail)
	}
	return f
}

func (p *partitionCheck) reportOddities(s *scan) {
	if s.overflows() {
		p.report(facts.Finding{
			Code: CodeOverflow, Severity: facts.Warning, Path: s.log, Offsets: span(s.base+1<<31, s.next), DataLost: new(false),
			Message: "The segment spans more offsets than its indexes can name, as the cleaner of old brokers could leave it.",
			Remedy:  "You need not do anything: the broker splits the segment when it next cleans or recovers it.",
		})
	}
	if s.undecoded > 0 {
		p.report(facts.Finding{
			Code: CodeNotDecoded, Severity: facts.Warning, Path: s.log,
			Message: fmt.Sprintf("The records in %d of its batches were not checked, "+
				"since they decompress to more than kseg's limit. Their checksums are right.", s.undecoded),
		})
	}
}

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

func (p *partitionCheck) reportOffsetIndex(s *scan) IndexState {
	x := &s.offsets.indexFile
	switch {
	case x.path == "" && s.bytes == 0:
		return IndexSound
	case x.path == "":
		p.report(facts.Finding{
			Code: CodeIndexMissing, Severity: facts.Info, Path: p.File(s.base, ".index"), DataLost: new(false),
			Message: p.orTheCopy("The file is missing. A starting broker rebuilds the segment's indexes."),
		})
		return IndexMissing
	case x.padded && x.problem == "" && !s.open && s.bytes > 0:
		x.fail(0, "the index is padded with zeros, though its segment is closed")
		return p.reportIndex(s, x, facts.Finding{Code: CodeIndex, Severity: facts.Warning}, "Look-ups take longer.")
	}
	return p.reportIndex(s, x, facts.Finding{Code: CodeIndex, Severity: facts.Error},
		"A consumer that seeks here may fail, or skip records.")
}

func (p *partitionCheck) reportTimeIndex(s *scan) IndexState {
	x := &s.times.indexFile
	switch {
	case x.path == "" && s.maxTimestamp < 0:
		return IndexSound
	case x.path == "" && p.rebuilds(s):
		return IndexMissing
	case x.path == "":
		p.report(adviseRebuild(facts.Finding{
			Code: CodeTimeIndexMissing, Severity: facts.Warning, Path: p.File(s.base, ".timeindex"), DataLost: new(false),
			Message: p.orTheCopy("The file is missing, and a broker does not rebuild it: " +
				"retention and look-ups by time go by the log file's modification time."),
		}, p.Partition))
		return IndexMissing
	case x.padded && !s.open && s.bytes > 0:
		x.problem = ""
		x.fail(0, "the index is padded with zeros, though its segment is closed")
		return p.reportIndex(s, x, facts.Finding{Code: CodeTimeIndexPadded, Severity: facts.Error, Offsets: span(s.base, s.next)},
			"A broker dates the segment 1970, so look-ups by time skip it and retention deletes it as soon as it is the oldest.")
	}
	return p.reportIndex(s, x, facts.Finding{Code: CodeTimeIndex, Severity: facts.Error},
		"Look-ups by time may be wrong, and retention may be early or late.")
}

func (p *partitionCheck) reportTxnIndex(s *scan) IndexState {
	x := &s.txns
	f := facts.Finding{Code: CodeTxnIndex, Severity: facts.Error, Offsets: x.exposed}
	effect := "Read-committed consumers get aborted records as committed."
	if x.exposed == nil {
		f.Offsets, effect = x.hidden, "Read-committed consumers may miss committed records, or get aborted ones."
	}
	if x.path != "" || x.problem == "" {
		return p.reportIndex(s, &x.indexFile, f, effect)
	}
	x.path, x.problem = p.File(s.base, ".txnindex"), "the file is missing, though the segment has aborted transactions"
	if state := p.reportIndex(s, &x.indexFile, f, effect); state != IndexWrong {
		return state
	}
	return IndexMissing
}

// reportIndex completes and reports f if the index has a problem. The effect is what follows if a
// broker uses the index.
func (p *partitionCheck) reportIndex(s *scan, x *indexFile, f facts.Finding, effect string) IndexState {
	switch {
	case x.err != nil:
		p.unreadable(x.path, x.err)
		return IndexUnchecked
	case s.open && (x.padded || x.ahead || x.behind || x.problem != "" && s.offsets.padded):
		return IndexUnfinished
	case x.problem == "":
		return IndexSound
	}
	f.Path, f.Position, f.DataLost = x.path, new(x.position), new(false)
	f.Message = sentence(x.problem) + " " + effect
	f = adviseRebuild(f, p.Partition)
	switch {
	case s.open:
		f.Severity, f.Message = facts.Info, sentence(x.problem)+" The next start rebuilds it."
		f = finding.Advise(f, "")
	case p.mixed() && !x.padded:
		f.Severity = facts.Info
		f.Message += " A copy of a running broker has this if the cleaner replaced the segment meanwhile."
	case p.rebuilds(s) && !p.running:
		f.Severity, f.Message = facts.Warning, p.orTheCopy(sentence(x.problem)+" The next start rebuilds it.")
		f = finding.Advise(f, "")
	case x.ahead || x.size == 0:
		f.Message = p.orTheCopy(f.Message)
	}
	p.report(f)
	return IndexWrong
}

// rebuilds reports whether the next start is sure to rebuild the segment's indexes.
func (p *partitionCheck) rebuilds(s *scan) bool {
	return s.loaded.rebuilt || s.open || p.Marker != facts.MarkerUnknown && !p.clean() && s.limit > p.log.recoveryPoint
}
