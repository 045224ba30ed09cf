package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// findingsShown is how many findings of one code and severity are listed by default.
const findingsShown = 3

// Findings writes findings after an empty line. Those of one code stand together, with one remedy.
func (p *Printer) Findings(findings []facts.Finding) {
	type kind struct {
		code     facts.Code
		severity facts.Severity
	}
	var kinds []kind
	groups := map[kind][]facts.Finding{}
	for _, f := range findings {
		k := kind{f.Code, f.Severity}
		if groups[k] == nil {
			kinds = append(kinds, k)
		}
		groups[k] = append(groups[k], f)
	}
	if len(kinds) > 0 {
		p.Blank()
	}
	for _, k := range kinds {
		p.findingsOfOneKind(groups[k])
	}
}

func (p *Printer) findingsOfOneKind(findings []facts.Finding) {
	most := findingsShown
	if findings[0].Severity == facts.Info {
		most = 1
	}
	shown := p.shown(len(findings), most)
	for i, f := range findings[:shown] {
		p.write(p.Severity(f.Severity) + " " + text.Safe(strings.TrimSpace(p.onBroker(placeOf(f), f.Path)+" ["+string(f.Code)+
			"]")) + "\n")
		p.Labelled(labelIndent, messageOf(f))
		if f.Remedy != "" && (i == shown-1 || findings[i+1].Remedy != f.Remedy) {
			p.steps(labelIndent, finding.Steps(f))
		}
	}
	if rest := findings[shown:]; len(rest) > 0 {
		var bytes int64
		for _, f := range rest {
			bytes += f.Bytes
		}
		more := text.Count(len(rest), "more finding")
		if bytes > 0 {
			more += " (" + text.Bytes(bytes) + ")"
		}
		p.Line("%sAdd --all to see %s of this kind.", labelIndent, more)
	}
}

func placeOf(f facts.Finding) string {
	if f.Position != nil {
		return fmt.Sprintf("%s: byte %d", f.Path, *f.Position)
	}
	return cmp.Or(f.Path, f.Topic)
}

// steps wraps advice, but not a command, which must stay fit to paste. Only the first line has the label.
func (p *Printer) steps(label string, steps []finding.Step) {
	indent := strings.Repeat(" ", len(label))
	for _, step := range steps {
		if step.Text != "" {
			p.Labelled(label, step.Text)
			label = indent
		}
		if step.Command != "" {
			p.Commands(label, step.Command)
			label = indent
		}
	}
}

// messageOf returns a finding's message as a sentence. A first word that is a name, such as a
// setting's, a file's or the topic's, keeps its case.
func messageOf(f facts.Finding) string {
	word, _, _ := strings.Cut(f.Message, " ")
	if word == "is" { // the message goes on from the path
		return sentence("This " + f.Message)
	}
	if word == "" || word == "kseg" || word == f.Topic || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
		return sentence(f.Message)
	}
	return sentence(strings.ToUpper(word[:1]) + f.Message[1:])
}

// sentence ends a message with a full stop.
func sentence(message string) string {
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?") {
		return message
	}
	return message + "."
}

// AsOf writes the time and the rules that an answer goes by.
func (p *Printer) AsOf(basis inspect.Basis) {
	lastWrite := ""
	if last := basis.LastWrite; last != nil && *last == basis.Now {
		lastWrite = ", when the broker last wrote"
	} else if last != nil && *last < basis.Now {
		lastWrite = ", " + text.Duration(basis.Now-*last) + " after the broker last wrote"
	}
	p.Line("This is as of %s%s, by the rules of Kafka %s.",
		text.Time(basis.Now), lastWrite, text.List(basis.KafkaVersions, 4))
}

// Assumptions writes each assumption once, after an empty line, with the flag that settles it.
func (p *Printer) Assumptions(assumptions []inspect.Assumption) {
	for i, a := range assumptions {
		if i == 0 {
			p.Blank()
		}
		p.Line("ASSUMED %s, for %s:", a.Code, text.Count(a.Partitions, "partition"))
		p.Labelled(labelIndent, a.Message)
	}
}
