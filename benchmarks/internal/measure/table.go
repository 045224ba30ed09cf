package measure

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Table renders results in Markdown, with a column for each peer. Times are milliseconds, and a
// ratio is kseg's speed relative to the peer.
func Table(results []Result) string {
	var peers []string
	for _, r := range results {
		for _, p := range r.Peers {
			if !slices.Contains(peers, p.Name) {
				peers = append(peers, p.Name)
			}
		}
	}
	heads, rules := append([]string{"Job", "kseg"}, peers...), "|---|"+strings.Repeat("---:|", len(peers)+1)
	notes := slices.ContainsFunc(results, func(r Result) bool { return r.Note != nil })
	if notes {
		heads, rules = append(heads, "Also"), rules+"---|"
	}
	lines := []string{line(heads), rules}
	for _, r := range results {
		cells := make([]string, len(heads))
		cells[0], cells[1] = r.Name, Milliseconds(r.Best[r.Kseg.Name])
		for _, p := range r.Peers {
			ratio := r.Ratios[p.Name]
			cells[2+slices.Index(peers, p.Name)] = fmt.Sprintf("%s (%s×)%s",
				Milliseconds(r.Best[p.Name]), threeDigits(ratio), Missed(ratio < p.Target, fmt.Sprintf("%.2g×", p.Target)))
		}
		if r.Note != nil {
			cells[len(cells)-1] = r.Note(r.Best)
		}
		lines = append(lines, line(cells))
	}
	return strings.Join(lines, "\n") + "\n"
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

// Missed returns the mark for a missed target, or nothing.
func Missed(missed bool, target string) string {
	if !missed {
		return ""
	}
	return " **misses " + target + "**"
}

// Milliseconds renders a time without its unit.
func Milliseconds(d time.Duration) string { return threeDigits(d.Seconds() * 1000) }

func threeDigits(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	default:
		return fmt.Sprintf("%.0f", x)
	}
}

// Replace puts text between a document's lines <!-- name --> and <!-- /name -->.
func Replace(document, name, text string) (string, error) {
	begin, end := "<!-- "+name+" -->\n", "<!-- /"+name+" -->"
	before, rest, _ := strings.Cut(document, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("the document needs a line <!-- %s --> and, after it, %s", name, end)
	}
	return before + begin + text + end + after, nil
}
