// Package report writes kseg's answers as text, JSON, HTML and metrics. Text leads with the worst
// finding and the answer, and ends with the commands. Names from the disk are always escaped.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Printer writes text. It does not report write errors: give it a [bufio.Writer] and check the flush.
type Printer struct {
	Out io.Writer
	// Color marks severities in colour, which never carries meaning alone.
	Color bool
	// All lists every item, where the default is to fold the small ones.
	All bool
	// Args are the paths and the flags that settle verdicts, as words of a shell command, for the
	// hints that suggest another command on the same data.
	Args string
	// Dirs are the log directories that were read, by which partitions are named if there are several.
	Dirs LogDirs
}

// Line writes one line, with any control characters in it escaped.
func (p *Printer) Line(format string, args ...any) {
	p.write(text.Safe(fmt.Sprintf(format, args...)) + "\n")
}

// Blank writes an empty line.
func (p *Printer) Blank() { p.write("\n") }

// Table writes a table that has rows, after an empty line.
func (p *Printer) Table(t *text.Table) {
	if t.Len() > 0 {
		p.write("\n" + t.String())
	}
}

// width is where prose is wrapped.
const width = 100

// labelIndent is as wide as a severity or a label with the space after it.
const labelIndent = "        "

// Prose writes a wrapped paragraph after an empty line, or nothing if it is empty.
func (p *Printer) Prose(prose string) {
	if prose != "" {
		p.Blank()
		p.Labelled("", prose)
	}
}

// Labelled writes prose after a label, wrapped and indented to the label's width.
func (p *Printer) Labelled(label, prose string) {
	line, empty := label, true
	for word := range strings.FieldsSeq(text.Safe(prose)) {
		if unit := strings.HasSuffix(strings.TrimRight(word, ".,;:)"), "iB"); !empty && !unit && len(line)+1+len(word) > width {
			p.write(line + "\n")
			line, empty = strings.Repeat(" ", len(label)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	p.write(line + "\n")
}

// Commands writes commands after a label, one on a line and unwrapped, so that they can be pasted.
func (p *Printer) Commands(label string, commands ...string) {
	for _, command := range commands {
		p.Line("%s%s", label, command)
		label = strings.Repeat(" ", len(label))
	}
}

// Severity returns a severity's name in capitals, padded to one width.
func (p *Printer) Severity(s facts.Severity) string {
	word := fmt.Sprintf("%-7s", strings.ToUpper(string(s)))
	if code := map[facts.Severity]string{facts.Error: "1;31", facts.Warning: "1;33"}[s]; p.Color && code != "" {
		return "\x1b[" + code + "m" + word + "\x1b[0m"
	}
	return word
}

// shown returns how many of n items are listed, if most are by default. It folds no single item.
func (p *Printer) shown(n, most int) int {
	if p.All || n <= most+1 {
		return n
	}
	return most
}

func (p *Printer) write(s string) { _, _ = io.WriteString(p.Out, s) }

// size returns bytes for a table, with a dash for none.
func size(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return text.Bytes(bytes)
}

// optional returns a number that may not be known.
func optional[N int32 | int64](n *N) string {
	if n == nil {
		return "?"
	}
	return fmt.Sprint(*n)
}
