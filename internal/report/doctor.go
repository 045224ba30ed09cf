package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// causesExplained get their remedies, and causesListed a sentence, so that all fits one screen.
	causesExplained = 2
	causesListed    = 7
)

// Doctor writes a diagnosis: the worst finding, the state of the disk, what kseg does not know, and
// then the causes by rank.
func (p *Printer) Doctor(r *doctor.Report) {
	// A note that costs little space is not worth a line at three in the morning.
	causes := slices.DeleteFunc(slices.Clone(r.Causes), func(c doctor.Cause) bool {
		return !p.All && c.Severity == facts.Info && len(c.Plans) == 0 && c.Bytes <= r.LogBytes/10
	})
	causes = causes[:p.shown(len(causes), causesListed)]
	explained := 0
	for i, c := range causes {
		if p.All || i < causesExplained && c.Severity != facts.Info || i == 0 && worthActingOn(c, r) {
			explained++
		}
	}
	if healthy(r) {
		p.Line("%s %s", DoctorHeadline(r), doctorSummary(r))
	} else {
		p.headline(r.Causes[0].Severity, DoctorHeadline(r))
		p.Labelled(labelIndent, doctorSummary(r))
		p.Blank()
	}
	if explained == 0 {
		p.Line("%s", quietCaveats(r))
	} else {
		p.Labelled("", strings.Join([]string{notChecked(r), missingInput(r), aboutBootstrap(causes[:explained])}, " "))
		p.Assumptions(r.Assumptions)
	}
	for i, cause := range causes {
		if i <= explained {
			p.Blank()
		}
		p.write(fmt.Sprintf("%d %s %8s  %s\n", i+1, p.Severity(cause.Severity), size(cause.Bytes),
			text.Safe(strings.TrimSpace(placing(r).causePlace(cause)+" ["+string(cause.Code)+"]"))))
		if i < explained {
			p.explainCause(cause, placing(r))
		} else {
			p.Labelled("  ", firstSentence(cause.Finding))
		}
	}
	if more := len(r.Causes) - explained; more > 0 && explained > 0 {
		p.Prose("Add --all to see " + text.Count(more, "more finding") + " in full.")
	}
}

// worthActingOn reports whether a note, which may be deliberate, has a remedy for a third of the logs.
func worthActingOn(c doctor.Cause, r *doctor.Report) bool {
	return len(c.Plans) > 0 && c.Plans[0].FreesBytes > r.LogBytes/3
}

func notChecked(r *doctor.Report) string {
	switch n := len(r.NotChecked); n {
	case 0:
		return ""
	case 1:
		return "kseg did not check " + r.NotChecked[0] + "."
	default:
		return "kseg did not check " + strings.Join(r.NotChecked[:n-1], ", ") + " or " + r.NotChecked[n-1] + "."
	}
}

// quietCaveats is the one line of caveats on a screen that suggests no command.
func quietCaveats(r *doctor.Report) string {
	words := cmp.Or(notChecked(r), "kseg ran all of its checks.")
	counts := countsOf([]int{len(r.Assumptions), len(r.Causes)}, "assumption", "note")
	if len(counts) > 0 {
		words += " Add --all to see " + text.List(counts, 2) + "."
	}
	return words
}

// missingInput warns of what could not be read, wherever that ranks among the causes.
func missingInput(r *doctor.Report) string {
	var codes []string
	for _, c := range r.Causes {
		if c.Severity.AtLeast(facts.Warning) && finding.AboutMissingInput(c.Code) {
			codes = append(codes, "["+string(c.Code)+"]")
		}
	}
	if slices.Sort(codes); len(codes) == 0 {
		return ""
	}
	return "Part of the input is missing or was not read, so the advice may be incomplete: see " +
		text.List(slices.Compact(codes), 3) + "."
}

func aboutBootstrap(causes []doctor.Cause) string {
	const variable = "$BOOTSTRAP"
	inStep := func(s doctor.Step) bool { return strings.Contains(s.Command, variable) }
	inPlan := func(plan doctor.Plan) bool { return slices.ContainsFunc(plan.Steps, inStep) }
	for _, c := range causes {
		if strings.Contains(c.Commands, variable) || slices.ContainsFunc(c.Plans, inPlan) {
			return "Before you paste a Kafka command, set BOOTSTRAP to the host:port of a running broker."
		}
	}
	return ""
}

// causePlace returns the partition, topic or file that a cause is about, and how many more.
func (p *Printer) causePlace(c doctor.Cause) string {
	place := p.onBroker(cmp.Or(c.Topic, c.Path), c.Path)
	if c.Topic != "" && c.Partition != nil {
		place = p.subjectOf(c.Finding)
	}
	if len(c.More) > 0 {
		place += fmt.Sprintf(" and %d more like it", len(c.More))
	}
	return strings.TrimSpace(place)
}

func (p *Printer) explainCause(c doctor.Cause, places *Printer) {
	p.Labelled("  Why    ", messageOf(c.Finding))
	if c.Path != "" && c.Topic != "" && len(c.Plans) == 0 {
		p.Line("  Where  %s", placeOf(c.Finding))
	}
	var others []string
	named := map[string]bool{"": true, places.subjectOf(c.Finding): true}
	for _, f := range c.More {
		if subject := places.subjectOf(f); !named[subject] {
			others, named[subject] = append(others, subject), true
		}
	}
	if len(others) > 0 {
		p.Labelled("  Also   ", "The same goes for "+text.List(others, p.shown(len(others), findingsShown))+".")
	}
	for i, plan := range c.Plans {
		if i == 0 && plan.Room != nil {
			p.Labelled("  Needs  ", plan.Room.Explanation)
		} else if i > 0 {
			p.Blank()
		}
		p.plan(fmt.Sprintf("  %-7s", planLabel(c.Plans, i)), plan)
	}
	if len(c.Plans) == 0 {
		p.steps("  Do     ", finding.Steps(c.Finding))
	}
	if c.Avoid != "" {
		p.Labelled("  Avoid  ", c.Avoid)
	}
}

// planLabel tells the first remedy from an alternative to it, and from one for after the broker's start.
func planLabel(plans []doctor.Plan, i int) string {
	switch {
	case i == 0:
		return "Do"
	case plans[0].Room != nil && plans[i].Room == nil:
		return "Later"
	}
	return "Or"
}

func (p *Printer) plan(label string, plan doctor.Plan) {
	p.steps(label, planSteps(plan))
	p.Labelled("  Frees  ", describeFrees(plan))
	p.Labelled("  Loses  ", plan.Loses)
	p.Labelled("  Check  ", plan.Check)
	if plan.Undo != "" {
		p.steps("  Undo   ", []doctor.Step{{Text: "This restores the setting, but not deleted records:", Command: plan.Undo}})
	}
}

// planSteps returns the steps of a plan, after the one that makes room for it.
func planSteps(plan doctor.Plan) []doctor.Step {
	if plan.NeedsFreeBytes == 0 {
		return plan.Steps
	}
	first := doctor.Step{Text: "First make sure that " + text.Bytes(plan.NeedsFreeBytes) +
		" is free, because compaction writes new segments before it deletes the old ones."}
	return append([]doctor.Step{first}, plan.Steps...)
}

func describeFrees(plan doctor.Plan) string {
	frees := text.Bytes(plan.FreesBytes)
	switch {
	case plan.FreesBytes == 0:
		frees = "no space now"
	case plan.Estimated && plan.Offline:
		frees += " if the assumptions above hold"
	case plan.Estimated:
		frees = "at most " + frees
	}
	return "This frees " + frees + ". " + plan.Takes
}
