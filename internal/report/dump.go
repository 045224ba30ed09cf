package report

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// FindingLine writes a finding on one line, for the standard error of a command that streams.
func (p *Printer) FindingLine(f facts.Finding) {
	var parts []string
	if f.Path != "" {
		parts = append(parts, f.Path)
	}
	if f.Position != nil {
		parts = append(parts, fmt.Sprintf("byte %d", *f.Position))
	}
	if r := f.Offsets; r != nil && r.First == r.Last {
		parts = append(parts, fmt.Sprintf("offset %d", r.First))
	} else if r != nil {
		parts = append(parts, fmt.Sprintf("offsets %d to %d", r.First, r.Last))
	}
	line := strings.Join(append(parts, strings.TrimSuffix(f.Message, ".")), ": ") + " [" + string(f.Code) + "]. " +
		f.Remedy
	p.write(p.Severity(f.Severity) + " " + text.Safe(strings.TrimSpace(line)) + "\n")
}
