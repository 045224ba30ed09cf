package report

import (
	"path/filepath"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
)

// Repair writes the files that are rebuilt, the segments that are salvaged, and what is left to do.
func (p *Printer) Repair(r *repair.Report) {
	p.Lead(besideSkips(r.Findings))
	if p.Labelled("", repairHeadline(r)); len(r.Salvaged) > 0 && r.Output == "" {
		p.Labelled("", "kseg never changes a damaged segment in place. To copy the intact batches out of "+
			text.Count(len(r.Salvaged), "damaged segment")+", add --output with a directory outside the log "+
			"directories.")
	}
	rebuilt := text.NewTable("FILE TO REBUILD", "PROBLEM")
	if r.Applied {
		rebuilt = text.NewTable("REBUILT FILE", "PROBLEM")
	}
	shown := p.shown(len(r.Rebuilt), removalsShown)
	for _, file := range r.Rebuilt[:shown] {
		rebuilt.Row(p.inPartition(file.Path()), file.Reason())
	}
	if p.Table(rebuilt); shown < len(r.Rebuilt) {
		p.Line("Add --all to list %s.", text.Count(len(r.Rebuilt)-shown, "more file"))
	}
	salvaged := text.NewTable("DAMAGED SEGMENT", ">INTACT", ">DAMAGED", "OFFSETS LOST")
	for _, s := range r.Salvaged {
		salvaged.Row(p.inPartition(s.Path), size(s.KeptBytes), size(s.DroppedBytes), offsetRanges(s.Lost))
	}
	p.Table(salvaged)
	p.skipped(r.Skipped)
	p.Caveats(nil, besideSkips(r.Findings))
	p.howToApply(r.Obstacle, r.Running, r.Command, repairLimit(r))
	if r.Applied && r.Output != "" && len(r.Salvaged) > 0 {
		p.Blank()
		p.Labelled("Install ", "The damaged segments are still in the log directory. With the broker stopped, this "+
			"replaces each with its salvaged copy, and keeps the original in "+r.Output+":")
		for _, s := range r.Salvaged {
			p.Commands("        ", s.Install...)
		}
	}
}

// repairLimit says what applying a repair leaves undone.
func repairLimit(r *repair.Report) string {
	if len(r.Salvaged) == 0 {
		return ""
	} else if r.Output != "" {
		return "The command below leaves the damaged segments in place. It then prints how to install their copies."
	}
	return "The command below does not repair the damaged segments. It only rebuilds the " +
		text.Count(len(r.Rebuilt), "file") + " listed under FILE TO REBUILD."
}

// howToApply ends a dry run with any note and its command, or with the reason why there is none.
func (p *Printer) howToApply(obstacle string, running []string, command, note string) {
	if obstacle == "" && command == "" {
		return
	}
	if p.Blank(); !p.obstacle(obstacle) {
		if note != "" {
			p.Labelled("Note    ", note)
		}
		p.applyCommand(running, command)
	}
}

// Install writes the salvaged segments that take the place of the damaged ones.
func (p *Printer) Install(r *repair.InstallReport) {
	table, count := text.NewTable("SEGMENT", "OFFSETS LOST", "THE DAMAGED FILE IS KEPT AS"), 0
	for _, x := range r.Installed {
		if table.Row(p.inPartition(x.Path), offsetRanges(x.Lost), x.Original); !x.Already {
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
	p.howToApply(r.Obstacle, r.Running, r.Command, "")
}

func (p *Printer) inPartition(path string) string {
	return p.Placed(filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)), path)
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
		headline = "There is no index or checkpoint to rebuild for the " + text.Count(r.Checked.Segments,
			"segment") + " that kseg checked. Nothing was changed."
	} else if r.Applied {
		headline = "kseg " + text.List(deeds, 2) + "."
	}
	return headline
}
