package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/verify"
)

// Verify writes whether there is damage, what each broker does at its next start, and the findings.
func (p *Printer) Verify(r *inspect.VerifyReport) {
	p.Lead(r.Findings)
	p.Line("kseg found %s in %s of %s (%s).",
		verifyVerdict(r.Findings), text.Count(r.Segments, "segment"), p.countPartitions(r.Partitions), text.Bytes(r.Bytes))
	for _, b := range r.Brokers {
		who := "The broker"
		if len(r.Brokers) > 1 && !b.Loose {
			if b.BrokerID != nil {
				who = "Broker " + optional(b.BrokerID)
			}
			who += " (" + text.List(b.Paths, 2) + ")"
			p.Blank()
		}
		if !b.Loose {
			p.brokerStart(who, b)
		} else if len(r.Brokers) == 1 {
			p.Line("kseg cannot say whether the broker will start, because it was not given a complete log directory.")
		}
	}
	p.Caveats(nil, r.Findings)
	if !r.Deep {
		p.Blank()
		p.Line("The records inside the batches were not decoded. Add --deep to check those too.")
	}
}

func verifyVerdict(findings []facts.Finding) string {
	var parts []string
	for _, severity := range []facts.Severity{facts.Error, facts.Warning} {
		others := func(f facts.Finding) bool { return f.Severity != severity }
		if n := len(slices.DeleteFunc(slices.Clone(findings), others)); n > 0 {
			parts = append(parts, text.Count(n, string(severity)))
		}
	}
	if len(parts) == 0 {
		return "no damage"
	}
	return strings.Join(parts, " and ")
}

const failedStart = "If a start fails, the broker forgets that it was shut down cleanly. "

func (p *Printer) brokerStart(who string, b inspect.BrokerStart) {
	if b.Running {
		who += " is running. If it crashed now, it"
	}
	p.Labelled("", who+" "+startSummary(b.Start))
	if second := b.SecondStart; second != nil && !sameHarm(b.Start, *second) {
		p.Labelled("", failedStart+"At the start after that, the broker "+startSummary(*second))
	} else if second != nil && refusesToStart(b.Start) {
		p.Labelled("", failedStart+"The start after that must recover "+text.Bytes(second.RescanBytes)+" of logs.")
	}
	p.lossTable(b.Start)
}

func refusesToStart(s verify.Start) bool { return s.Starts != nil && !*s.Starts }

func startSummary(s verify.Start) string {
	if refusesToStart(s) {
		var names []string
		for _, f := range s.Obstacles {
			names = append(names, filepath.Join(filepath.Base(filepath.Dir(f.Path)), filepath.Base(f.Path)))
		}
		return fmt.Sprintf("will not start, because of %s.", text.List(names, 2))
	}
	summary := "will start"
	if s.Starts == nil {
		summary = "may start (kseg does not know enough to be sure)"
	}
	if len(s.Obstacles) > 0 {
		summary += ", with a log directory offline"
	}
	if s.RescanBytes > 0 {
		summary += ", after recovering " + text.Bytes(s.RescanBytes) + " of logs"
	}
	var cut, lost int64
	for _, partition := range s.Partitions {
		cut, lost = cut+countOffsets(partition.Cut), lost+countOffsets(partition.Lost)
	}
	if summary += "."; cut > 0 {
		summary += fmt.Sprintf(" As it starts, it will delete the records at %s.", text.Count(cut, "offset"))
	}
	if lost > cut {
		summary += fmt.Sprintf(" The records at %s will stay on the disk, but consumers cannot read them.",
			text.Count(lost-cut, "offset"))
	}
	harmed := slices.ContainsFunc(s.Partitions, func(p verify.PartitionStart) bool { return p.SetAside || p.AppendsUnreadable })
	if lost > 0 && cut == 0 && !harmed && s.Starts != nil {
		summary += " This start is safe for the damaged segments: it deletes none of their records."
	}
	return summary
}

func countOffsets(ranges []facts.OffsetRange) (n int64) {
	for _, r := range ranges {
		n += r.Last - r.First + 1
	}
	return n
}

func sameHarm(a, b verify.Start) bool {
	return refusesToStart(a) == refusesToStart(b) && slices.EqualFunc(a.Partitions, b.Partitions, func(a, b verify.PartitionStart) bool {
		return slices.Equal(a.Cut, b.Cut) && slices.Equal(a.Lost, b.Lost)
	})
}

// lossTable lists the partitions that lose offsets at the first start.
func (p *Printer) lossTable(start verify.Start) {
	const most = 10
	losing := slices.DeleteFunc(slices.Clone(start.Partitions), func(s verify.PartitionStart) bool { return len(s.Lost) == 0 })
	table := text.NewTable("PARTITION", "OFFSETS THAT CONSUMERS CANNOT READ", "OFFSETS THAT THE BROKER DELETES",
		">NEW LOG END")
	shown := p.shown(len(losing), most)
	for _, s := range losing[:shown] {
		table.Row(p.Placed(filepath.Base(s.Path), s.Path), offsetRanges(s.Lost), offsetRanges(s.Cut), fmt.Sprint(s.LogEndOffset))
	}
	if p.Table(table); shown < len(losing) {
		p.Line("Add --all to see %s.", text.Count(len(losing)-shown, "more partition"))
	}
}

func offsetRanges(ranges []facts.OffsetRange) string {
	if len(ranges) == 0 {
		return "-"
	}
	words := make([]string, len(ranges))
	for i, r := range ranges {
		if words[i] = fmt.Sprint(r.First); r.Last > r.First {
			words[i] += fmt.Sprint("-", r.Last)
		}
	}
	return text.List(words, 3)
}
