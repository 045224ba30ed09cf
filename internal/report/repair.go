package report

import (
	"path/filepath"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
)

// Repair writes the files that are rebuilt, the segments that are salvaged, and what is left to do.
func (p *Printer) Repair(r *repair.Report) {
	if p.Labelled("", repairHeadline(r)); len(r.Salvaged) > 0 && r.Output == "" {
		p.Line("To salvage %s, add --output DIR.", text.Count(len(r.Salvaged), "damaged segment"))
	}
	rebuilt := text.NewTable("FILE", "IS")
	if r.Applied {
		rebuilt = text.NewTable("FILE", "WAS")
	}
	shown := p.shown(len(r.Rebuilt), removalsShown)
	for _, file := range r.Rebuilt[:shown] {
		rebuilt.Row(inPartition(file.Path()), file.Reason())
	}
	if p.Table(rebuilt); shown < len(r.Rebuilt) {
		p.Line("%d more; --all lists them.", len(r.Rebuilt)-shown)
	}
	salvaged := text.NewTable("DAMAGED SEGMENT", ">KEEPS", ">DROPS", "OFFSETS LOST")
	for _, s := range r.Salvaged {
		salvaged.Row(inPartition(s.Path), size(s.KeptBytes), size(s.DroppedBytes), offsetRanges(s.Lost))
	}
	p.Table(salvaged)
	p.skipped(r.Skipped)
	p.findingsBesideSkips(r.Findings)
	p.howToApply(r.Obstacle, r.Running, r.Command)
	if r.Applied && r.Output != "" && len(r.Salvaged) > 0 {
		p.Blank()
		p.Labelled("Install ", "The damaged segments are unchanged. With the broker stopped, this keeps each original in "+r.Output+" and puts its copy in its place:")
		for _, s := range r.Salvaged {
			p.Commands("        ", s.Install...)
		}
	}
}

// howToApply ends a dry run with its command, or with the reason why there is none.
func (p *Printer) howToApply(obstacle string, running []string, command string) {
	if obstacle == "" && command == "" {
		return
	}
	if p.Blank(); !p.obstacle(obstacle) {
		p.applyCommand(running, command)
	}
}

// Install writes the salvaged segments that take the place of the damaged ones.
func (p *Printer) Install(r *repair.InstallReport) {
	table, count := text.NewTable("SEGMENT", "OFFSETS LOST", "THE DAMAGED FILE IS KEPT AS"), 0
	for _, x := range r.Installed {
		if table.Row(inPartition(x.Path), offsetRanges(x.Lost), x.Original); !x.Already {
			count++
		}
	}
	switch what := text.Count(count, "salvaged segment"); {
	case count == 0:
		p.Labelled("", "The salvaged segments are installed already. No log was changed.")
	case r.Applied:
		p.Labelled("", "Installed "+what+".")
	default:
		p.Labelled("", "This would install "+what+". Nothing was changed.")
	}
	p.Table(table)
	p.howToApply(r.Obstacle, r.Running, r.Command)
}

func inPartition(path string) string {
	return filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
}

func repairHeadline(r *repair.Report) string {
	rebuild, salvage := "rebuild ", "salvage "
	if r.Applied {
		rebuild, salvage = "rebuilt ", "salvaged "
	}
	var deeds []string
	if len(r.Rebuilt) > 0 {
		deeds = append(deeds, rebuild+text.Count(len(r.Rebuilt), "file"))
	}
	if len(r.Salvaged) > 0 && r.Output != "" {
		deeds = append(deeds, salvage+text.Count(len(r.Salvaged), "segment")+" into "+r.Output)
	}
	headline := "This would " + text.List(deeds, 2) + ". Nothing was changed."
	if len(deeds) == 0 {
		headline = "There is nothing to rebuild in " + text.Count(r.Checked.Segments, "segment") + ". Nothing was changed."
	} else if r.Applied {
		headline = "This " + text.List(deeds, 2) + "."
	}
	return headline
}
