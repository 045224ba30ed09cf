package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// removalsShown is how many rows of one table of prune or repair are listed by default.
const removalsShown = 20

// Prune writes what goes, what of it the broker would keep, what is skipped, and how to apply it.
func (p *Printer) Prune(r *repair.PruneReport) {
	p.Labelled("", pruneHeadline(r))
	p.AsOf(r.Basis)
	p.removals("Due: the broker would remove these itself.", r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, false), x.State != facts.Stray && !x.Reassigned
	})
	p.removals("Beyond retention: the broker would keep these.", r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, true), !x.Directory
	})
	p.removals("Strays: the broker never removes these.", r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, false), x.State == facts.Stray && !x.Reassigned
	})
	p.removals("Reassigned away: other brokers have these, with every replica in the ISR.", r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, false), x.Reassigned
	})
	p.skipped(r.Skipped)
	p.Assumptions(r.Assumptions)
	p.findingsBesideSkips(r.Findings)
	if len(r.Partitions) > 0 {
		p.Blank()
		p.pruneAdvice(r)
	}
}

func pruneHeadline(r *repair.PruneReport) string {
	var segments, leftovers, directories int
	for _, x := range r.Partitions {
		if segments, leftovers = segments+len(x.Segments), leftovers+len(x.Leftovers); x.Directory {
			directories++
		}
	}
	parts := countsOf([]int{segments, leftovers, directories}, "segment", "leftover file", "whole partition")
	var skipped int64
	for _, skip := range r.Skipped {
		skipped += skip.Bytes
	}
	if len(parts) == 0 && skipped > 0 {
		return "All that could go, " + text.Bytes(skipped) + ", is skipped. Nothing was changed."
	} else if len(parts) == 0 {
		return "There is nothing to prune. Nothing was changed."
	}
	what := fmt.Sprintf("%s (%s)", text.Bytes(r.Bytes), text.List(parts, len(parts)))
	if r.HardLinkedBytes > 0 {
		what = fmt.Sprintf("%s (freeing only %s, since %s has other hard links)", text.List(parts, len(parts)), text.Bytes(r.Bytes), text.Bytes(r.HardLinkedBytes))
	}
	switch {
	case r.Applied && r.MoveTo != "":
		return "Moved " + what + " to " + r.MoveTo + "."
	case r.Applied:
		return "Removed " + what + "."
	case r.MoveTo != "":
		return "This would move " + what + " to " + r.MoveTo + ". Nothing was changed."
	}
	return "This would remove " + what + ". Nothing was changed."
}

// countsOf returns each count that is not zero with its noun.
func countsOf(counts []int, nouns ...string) (parts []string) {
	for i, n := range counts {
		if n > 0 {
			parts = append(parts, text.Count(n, nouns[i]))
		}
	}
	return parts
}

// removalRow is what goes from a partition, either within retention or beyond it.
type removalRow struct {
	name, offsets string
	bytes         int64
	segments      int
	why           []string
}

func removalOf(x repair.Removal, beyond bool) removalRow {
	row := removalRow{name: directoryLabel(x.Identity), offsets: "-"}
	if x.Directory {
		row.bytes, row.offsets, row.why = x.Bytes+x.HardLinkedBytes, "all", []string{"the whole directory"}
	}
	var first int64
	for i, s := range x.Segments {
		if s.Beyond != beyond {
			continue
		}
		end := x.KeptFrom
		if i+1 < len(x.Segments) {
			end = x.Segments[i+1].BaseOffset
		}
		if row.segments == 0 {
			first = s.BaseOffset
		}
		row.segments, row.bytes, row.offsets = row.segments+1, row.bytes+s.Bytes, fmt.Sprintf("%d-%d", first, end-1)
		if !slices.Contains(row.why, string(s.Reason)) {
			row.why = append(row.why, string(s.Reason))
		}
	}
	if !beyond && len(x.Leftovers) > 0 {
		row.bytes, row.why = row.bytes+x.LeftoverBytes, append(row.why, text.Count(len(x.Leftovers), "leftover file"))
	}
	return row
}

// directoryLabel names a partition with its log directory, since several may be given.
func directoryLabel(id inspect.Identity) string {
	if filepath.Base(id.Path) == "." {
		return id.Name()
	}
	return filepath.Join(filepath.Base(filepath.Dir(id.Path)), filepath.Base(id.Path))
}

func (p *Printer) removals(title string, all []repair.Removal, rowOf func(repair.Removal) (removalRow, bool)) {
	var rows []removalRow
	for _, x := range all {
		if row, ok := rowOf(x); ok && len(row.why) > 0 {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(a, b removalRow) int { return cmp.Compare(b.bytes, a.bytes) })
	table := text.NewTable("PARTITION", ">SIZE", ">SEGMENTS", "OFFSETS", "WHY")
	shown := p.shown(len(rows), removalsShown)
	for _, row := range rows[:shown] {
		segments := "-"
		if row.segments > 0 {
			segments = strconv.Itoa(row.segments)
		}
		table.Row(row.name, size(row.bytes), segments, row.offsets, strings.Join(row.why, ", "))
	}
	var rest int64
	for _, row := range rows[shown:] {
		rest += row.bytes
	}
	if shown < len(rows) {
		table.Row(fmt.Sprintf("%d others", len(rows)-shown), size(rest), "", "", "--all lists them")
	}
	p.write("\n" + title + "\n" + table.String())
}

// skipped writes one paragraph for each cause.
func (p *Printer) skipped(skipped []repair.Skip) {
	var causes []string
	names := map[string][]string{}
	for _, skip := range skipped {
		if names[skip.Message] == nil {
			causes = append(causes, skip.Message)
		}
		names[skip.Message] = append(names[skip.Message], filepath.Base(directoryLabel(skip.Identity)))
	}
	if len(causes) > 0 {
		p.Blank()
	}
	shown := p.shown(len(causes), removalsShown)
	for _, cause := range causes[:shown] {
		p.Labelled("Skipped ", text.List(names[cause], p.shown(len(names[cause]), removalsShown))+": "+sentence(cause))
	}
	if shown < len(causes) {
		p.Line("Skipped for %d more causes; --all lists them.", len(causes)-shown)
	}
}

func (p *Printer) findingsBesideSkips(findings []facts.Finding) {
	p.Findings(slices.DeleteFunc(slices.Clone(findings), func(f facts.Finding) bool { return f.Code == finding.PartitionSkipped }))
}

func (p *Printer) pruneAdvice(r *repair.PruneReport) {
	if slices.ContainsFunc(r.Partitions, func(x repair.Removal) bool { return len(x.Segments) > 0 }) {
		p.Labelled("Loses   ", describeUnread(r.Unread, r.Coverage))
	}
	if r.GoesBeyond() {
		p.Labelled("Scope   ", "A pruned replica that becomes leader spreads its start offset, so the other replicas may lose these records too.")
	}
	if len(r.Unconfirmed) > 0 && !r.Applied {
		source := "this disk"
		if r.MetadataLastWrite != nil {
			source = "a metadata log last written " + text.Time(*r.MetadataLastWrite)
		}
		p.Labelled("Check   ", fmt.Sprintf("The settings of %s come from %s. With --settings-unchanged you vouch that nobody has raised retention since.",
			text.List(r.Unconfirmed, 5), source))
	}
	if len(r.Reassigned()) > 0 && !r.Applied {
		p.Labelled("Check   ", "Describe output from before a reassignment to this broker looks the same, and copying a file can make it look new. "+
			"With --settings-unchanged you vouch that it was taken after the broker stopped, and that nothing was reassigned since.")
	}
	if p.obstacle(r.Obstacle) {
		return
	}
	p.applyCommand(r.Running, r.Command)
	then := "Start the broker."
	if r.ThenBytes > 0 {
		then += " Retention frees " + text.Bytes(r.ThenBytes) + " more by itself."
	}
	p.Labelled("Then    ", then)
}

// obstacle writes why a plan cannot be applied, and reports whether there is such a cause.
func (p *Printer) obstacle(why string) bool {
	if why != "" {
		p.Labelled("Apply   ", "Not possible: "+sentence(why))
	}
	return why != ""
}

func (p *Printer) applyCommand(running []string, command string) {
	if len(running) > 0 {
		p.Labelled("First   ", "Stop the broker that is using "+text.List(running, 3)+": --apply refuses while it runs.")
	}
	if command != "" {
		p.Commands("Apply   ", command)
	}
}
