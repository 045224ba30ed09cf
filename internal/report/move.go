package report

import (
	"fmt"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
)

// Move writes the partitions that go to the other log directory, and how to apply that.
func (p *Printer) Move(r *repair.MoveReport) {
	if r.Obstacle == "" {
		p.Lead(besideSkips(r.Findings))
	}
	p.Labelled("", moveHeadline(r))
	table := text.NewTable("PARTITION", ">SIZE")
	shown := p.shown(len(r.Partitions), removalsShown)
	for _, move := range r.Partitions[:shown] {
		table.Row(p.directoryLabel(move.Identity), size(move.Bytes))
	}
	if p.Table(table); shown < len(r.Partitions) {
		p.Line("Add --all to list %s.", text.Count(len(r.Partitions)-shown, "more partition"))
	}
	p.skipped(r.Skipped)
	p.Caveats(nil, besideSkips(r.Findings))
	if r.Obstacle != "" || len(r.Partitions) == 0 && !r.Resumed {
		return
	}
	p.Blank()
	if r.DropsMarker {
		p.Labelled("Note    ", "The broker did not close these logs cleanly, so the move removes "+
			".kafka_cleanshutdown from "+r.To+". The next start takes longer, because it recovers them and the "+
			"newest segments of the other logs there.")
	}
	if r.Command != "" {
		p.readFirst(besideSkips(r.Findings))
	}
	p.applyCommand(r.Running, r.Command)
	p.Labelled("Then    ", "Start the broker.")
}

func moveHeadline(r *repair.MoveReport) string {
	what := fmt.Sprintf("%s (%s) to %s.", text.Count(len(r.Partitions), "partition"), text.Bytes(r.Bytes), r.To)
	switch {
	case r.Obstacle != "":
		return "The move is not possible: " + sentence(r.Obstacle) + " Nothing was changed."
	case r.Resumed && r.Applied:
		return "Finished an interrupted move, and moved " + what
	case r.Resumed:
		return "This would finish an interrupted move, and move " + what + " Nothing was changed."
	case len(r.Partitions) == 0:
		return "There is nothing to move to " + r.To + ". Nothing was changed."
	case r.Applied:
		return "Moved " + what
	}
	return "This would move " + what + " Nothing was changed."
}
