package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/analysis/balance"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

const disksShown = 12

// Balance writes what a reassignment does to each disk, what it rests on, and then its commands.
func (p *Printer) Balance(r *balance.Report) {
	p.Lead(r.Findings)
	p.Labelled("", balanceHeadline(r))
	disks := slices.Clone(r.Disks)
	shown := p.shown(len(disks), disksShown)
	if shown < len(disks) {
		change := func(d balance.Disk) int64 { return max(d.BytesAfter-d.BytesBefore, d.BytesBefore-d.BytesAfter) }
		slices.SortStableFunc(disks, func(a, b balance.Disk) int { return cmp.Compare(change(b), change(a)) })
	}
	table := text.NewTable(">BROKER", "LOG DIRECTORY", ">BEFORE", ">AFTER")
	for _, d := range disks[:shown] {
		table.Row(fmt.Sprint(d.BrokerID), cmp.Or(d.Path, "(new broker)"), text.Bytes(d.BytesBefore),
			text.Bytes(d.BytesAfter))
	}
	if p.Table(table); shown < len(disks) {
		p.Line("Add --all to list %s, which change less.", text.Count(len(disks)-shown, "more log directory"))
	}
	if len(r.Reassignment.Partitions) == 0 {
		p.Caveats(nil, r.Findings)
		return
	}
	var assumptions []inspect.Assumption
	for _, a := range r.Assumptions {
		assumptions = append(assumptions, inspect.Assumption(a))
	}
	p.Caveats(assumptions, r.Findings)
	p.Blank()
	p.balanceCommands(r)
}

func balanceHeadline(r *balance.Report) string {
	var before, after int64
	for _, d := range r.Disks {
		before, after = max(before, d.BytesBefore), max(after, d.BytesAfter)
	}
	if len(r.Reassignment.Partitions) == 0 {
		return "No reassignment would make these disks more even. The fullest holds " + text.Bytes(before) + "."
	}
	return fmt.Sprintf("This plan moves %s (%s). The fullest disk holds %s before it, and %s after it. "+
		"These are the sizes that retention will leave. Nothing has been changed.",
		text.Count(r.MovedReplicas, "replica"), text.Bytes(r.MovedBytes), text.Bytes(before), text.Bytes(after))
}

func (p *Printer) balanceCommands(r *balance.Report) {
	p.Labelled("", fmt.Sprintf("Copying takes about %s at %s a second for each broker, and longer while producers write. "+
		"A disk gets its space back only when the new copies are in sync.",
		text.Duration(max(r.DurationMs, text.Second)), text.Bytes(r.Throttle)))
	c := r.Commands
	if c == nil {
		p.Labelled("", fmt.Sprintf("The plan changes %s, which is too many for one command. To get the commands, "+
			"run this again with -o plan.json.", text.Count(len(r.Reassignment.Partitions), "partition")))
		return
	}
	step := func(advice string, commands ...string) {
		if commands[0] != "" {
			p.Blank()
			p.Labelled("", advice)
			p.Commands("  ", commands...)
		}
	}
	step("Set BOOTSTRAP to the host:port of a running broker, and start the reassignment:", c.Execute)
	step("Repeat this until it reports every partition as complete. Only then does it remove the throttle:", c.Verify)
	step("To cancel the reassignment while it runs:", c.Cancel)
	step("To undo the reassignment once it is complete, run the first of these, and repeat the second:", c.Undo,
		c.VerifyUndo)
}
