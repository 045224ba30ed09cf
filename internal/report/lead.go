package report

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// Lead opens a screen with the start of the worst error or warning. It writes
// nothing if there is none. The remedy is left to [Printer.Caveats], since it may hold a command.
func (p *Printer) Lead(findings []facts.Finding) {
	serious := slices.DeleteFunc(slices.Clone(findings), func(f facts.Finding) bool {
		return !f.Severity.AtLeast(facts.Warning)
	})
	if len(serious) == 0 {
		return
	}
	worst := slices.MinFunc(serious, facts.CompareFindings)
	if i := slices.IndexFunc(serious, forbidsStart); i >= 0 {
		worst = serious[i]
	}
	first := opening(messageOf(worst))
	if subject := p.subjectOf(worst); subject != "" {
		first = subject + ": " + first
	}
	p.headline(worst.Severity, sentence(first))
	if len(serious) == 1 {
		p.Line("%sSee [%s] below for what to do.", labelIndent, worst.Code)
	} else {
		p.Line("%sThis is the worst of %s. See [%s] below for what to do.",
			labelIndent, text.Count(len(serious), "problem"), worst.Code)
	}
	p.Blank()
}

// headline writes wrapped prose after a severity, whose colour takes no room.
func (p *Printer) headline(severity facts.Severity, prose string) {
	var wrapped strings.Builder
	(&Printer{Out: &wrapped}).Labelled(labelIndent, prose)
	p.write(p.Severity(severity) + " " + strings.TrimPrefix(wrapped.String(), labelIndent))
}

// forbidsStart reports whether a finding says that the broker cannot, or must not, be started.
func forbidsStart(f facts.Finding) bool {
	return f.Severity == facts.Error &&
		(f.Code == finding.StartRefused || f.Code == finding.StartDestroysRecords || f.Code == finding.StartForgetsTopics)
}

// opening returns the first sentence of a message, and the second too if the first is short, since
// a short one tends to give a cause without its effect.
func opening(message string) string {
	const short = 72
	sentences := strings.SplitN(message, ". ", 3)
	if len(sentences) > 1 && len(sentences[0]) < short {
		return sentences[0] + ". " + sentences[1]
	}
	return sentences[0]
}

// subjectOf names what a finding is about: its partition, or else its file or its topic.
func (p *Printer) subjectOf(f facts.Finding) string {
	if f.Topic == "" || f.Partition == nil {
		return p.onBroker(cmp.Or(f.Path, f.Topic), f.Path)
	}
	name := (&facts.Partition{Topic: f.Topic, Number: *f.Partition}).Name()
	switch dir, file := filepath.Split(f.Path); {
	case strings.HasPrefix(file, name), filepath.Ext(file) == ".log":
		return p.Placed(name, f.Path)
	case strings.HasPrefix(filepath.Base(dir), name):
		return p.Placed(name+"/"+file, f.Path)
	}
	return name // the path is not this partition's, as with a group's commits, so it does not place it
}

// Caveats writes what was assumed, then the errors and warnings about input that is missing, and
// then the other findings. A screen calls it before it prints any command of its own, so that no
// command stands above something that it rests on.
func (p *Printer) Caveats(assumptions []inspect.Assumption, findings []facts.Finding) {
	p.Assumptions(assumptions)
	var missing, others []facts.Finding
	for _, f := range findings {
		if f.Severity.AtLeast(facts.Warning) && finding.AboutMissingInput(f.Code) {
			missing = append(missing, f)
		} else {
			others = append(others, f)
		}
	}
	p.Findings(append(missing, others...))
}
