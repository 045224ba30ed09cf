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
	"github.com/kseg/kseg/segment/retention"
)

// removalsShown is how many rows of one table of prune or repair are listed by default.
const removalsShown = 20

// Prune writes what goes, what of it the broker would keep, what is skipped, and how to apply it.
func (p *Printer) Prune(r *repair.PruneReport) {
	findings := besideSkips(r.Findings)
	p.Lead(findings)
	p.Labelled("", pruneHeadline(r))
	p.AsOf(r.Basis)
	p.removals("A running broker would delete these itself:", r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, false), x.State != facts.Stray && !x.Reassigned
	})
	const beyond = "The broker would keep these, so removing them goes beyond retention:"
	p.removals(beyond, r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, true), !x.Directory
	})
	const strays = "These are stray directories, which the broker neither serves nor deletes:"
	p.removals(strays, r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, false), x.State == facts.Stray && !x.Reassigned
	})
	const reassigned = "These were reassigned to other brokers, where all their replicas are in sync:"
	p.removals(reassigned, r.Partitions, func(x repair.Removal) (removalRow, bool) {
		return removalOf(x, false), x.Reassigned
	})
	p.skipped(r.Skipped)
	p.Caveats(r.Assumptions, findings)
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
	parts := countsOf([]int{segments, leftovers, directories}, "segment", "leftover file", "partition directory")
	var skipped int64
	for _, skip := range r.Skipped {
		skipped += skip.Bytes
	}
	if len(parts) == 0 && skipped > 0 {
		return "kseg skips all " + text.Bytes(skipped) + " that it might have removed, for the reasons below. " +
			"Nothing was changed."
	} else if len(parts) == 0 {
		return "There is nothing to prune. Nothing was changed."
	}
	what := fmt.Sprintf("%s (%s)", text.Bytes(r.Bytes), text.List(parts, len(parts)))
	if r.HardLinkedBytes > 0 {
		what = fmt.Sprintf("%s (freeing only %s, since %s has other hard links)",
			text.List(parts, len(parts)), text.Bytes(r.Bytes), text.Bytes(r.HardLinkedBytes))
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
	id       inspect.Identity
	offsets  string
	bytes    int64
	segments int
	why      []string
}

var removalReasons = map[retention.Reason]string{
	retention.ByTime: "past retention.ms", retention.BySize: "over retention.bytes",
	retention.ByStartOffset: "below the log start offset",
	repair.ByBefore:         "chosen by --before", repair.ByFree: "needed for --free",
}

func removalOf(x repair.Removal, beyond bool) removalRow {
	row := removalRow{id: x.Identity, offsets: "-"}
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
		if why := cmp.Or(removalReasons[s.Reason], string(s.Reason)); !slices.Contains(row.why, why) {
			row.why = append(row.why, why)
		}
	}
	if !beyond && len(x.Leftovers) > 0 {
		row.bytes, row.why = row.bytes+x.LeftoverBytes, append(row.why, text.Count(len(x.Leftovers), "leftover file"))
	}
	return row
}

// directoryLabel names a partition's directory, with its broker and disk if several were read.
func (p *Printer) directoryLabel(id inspect.Identity) string {
	if filepath.Base(id.Path) == "." {
		return id.Name()
	}
	return p.Placed(filepath.Base(id.Path), id.Path)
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
		table.Row(p.directoryLabel(row.id), size(row.bytes), segments, row.offsets, strings.Join(row.why, ", "))
	}
	var rest int64
	for _, row := range rows[shown:] {
		rest += row.bytes
	}
	if shown < len(rows) {
		table.Row(fmt.Sprintf("%d others", len(rows)-shown), size(rest), "", "", "add --all to list them")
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
		names[skip.Message] = append(names[skip.Message], p.directoryLabel(skip.Identity))
	}
	if len(causes) > 0 {
		p.Blank()
	}
	shown := p.shown(len(causes), removalsShown)
	for _, cause := range causes[:shown] {
		p.Labelled("Skipped ", text.List(names[cause], p.shown(len(names[cause]), removalsShown))+": "+sentence(cause))
	}
	if shown < len(causes) {
		p.Line("Add --all to see what is skipped for %s.", text.Count(len(causes)-shown, "other reason"))
	}
}

// besideSkips returns the findings that [Printer.skipped] does not show.
func besideSkips(findings []facts.Finding) []facts.Finding {
	skip := func(f facts.Finding) bool { return f.Code == finding.PartitionSkipped }
	return slices.DeleteFunc(slices.Clone(findings), skip)
}

func (p *Printer) pruneAdvice(r *repair.PruneReport) {
	const vouch = "kseg cannot check that: with --settings-unchanged in the command below, you vouch for it."
	if slices.ContainsFunc(r.Partitions, func(x repair.Removal) bool { return len(x.Segments) > 0 }) {
		p.Labelled("Loses   ", describeUnread(r.Unread, r.Coverage))
	}
	if r.GoesBeyond() {
		p.Labelled("Scope   ", "If this broker later becomes the leader of a pruned partition, the other replicas "+
			"delete these records too.")
	}
	if len(r.Unconfirmed) > 0 && !r.Applied {
		source := "this disk"
		if r.MetadataLastWrite != nil {
			source = "the cluster's metadata, last written " + text.Time(*r.MetadataLastWrite)
		}
		p.Labelled("Check   ", fmt.Sprintf("The settings of %s come from %s. Make sure that nobody has raised "+
			"their retention since. "+vouch,
			text.List(r.Unconfirmed, 5), source))
	}
	if len(r.Reassigned()) > 0 && !r.Applied {
		p.Labelled("Check   ", "Make sure that the output of kafka-topics --describe is this cluster's, that it was saved "+
			"after this broker stopped, and that nothing was reassigned since. "+vouch)
	}
	if p.obstacle(r.Obstacle) {
		return
	}
	if r.Command != "" {
		note := "The broker must be stopped. The removal is permanent."
		if r.MoveTo != "" {
			note = "The broker must be stopped. The files are kept in " + r.MoveTo + "."
		}
		p.Labelled("Note    ", note+" --plan ties the command to this preview, so it removes nothing that is not shown here.")
		p.readFirst(besideSkips(r.Findings))
	}
	p.applyCommand(r.Running, r.Command)
	then := "Start the broker."
	if r.ThenBytes > 0 {
		then += " Once it runs, retention deletes " + text.Bytes(r.ThenBytes) + " more by itself."
	}
	p.Labelled("Then    ", then)
}

// obstacle writes why a plan cannot be applied, and reports whether there is such a cause.
func (p *Printer) obstacle(why string) bool {
	if why != "" {
		p.Labelled("Apply   ", "This cannot be applied: "+sentence(why))
	}
	return why != ""
}

// readFirst keeps a command from being pasted past the errors and warnings above it.
func (p *Printer) readFirst(findings []facts.Finding) {
	advice := "Read the problems above before you apply this."
	if slices.ContainsFunc(findings, func(f facts.Finding) bool { return f.Code == finding.MoveFreesNothing }) {
		advice += " This move frees no space."
	}
	if slices.ContainsFunc(findings, func(f facts.Finding) bool { return f.Severity.AtLeast(facts.Warning) }) {
		p.Labelled("First   ", advice)
	}
}

func (p *Printer) applyCommand(running []string, command string) {
	if len(running) > 0 {
		p.Labelled("First   ", "Stop the broker that is using "+text.List(running, 3)+". kseg changes nothing "+
			"while it runs.")
	}
	if command != "" {
		p.Commands("Apply   ", command)
	}
}
