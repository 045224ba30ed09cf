package report

import (
	"fmt"

	"github.com/kseg/kseg/internal/finding"
)

// Explanations writes what each code means, and what to do.
func (p *Printer) Explanations(listing finding.Listing) {
	for _, entry := range listing.Codes {
		p.write(p.Severity(entry.Severity) + " [" + string(entry.Code) + "]\n")
		p.Labelled("What it means  ", entry.Explanation)
		p.Labelled("What to do     ", entry.Advice)
	}
}

// Codes lists the codes under their areas.
func (p *Printer) Codes(listing finding.Listing) {
	p.Line("These are the codes that kseg prints in brackets. Give one to kseg explain to learn what to do.")
	for i, entry := range listing.Codes {
		if i == 0 || listing.Codes[i-1].Area != entry.Area {
			p.Blank()
			p.Line("%s", entry.Area)
		}
		p.Labelled(fmt.Sprintf("  %-28s %-7s  ", entry.Code, entry.Severity), entry.Explanation)
	}
}
