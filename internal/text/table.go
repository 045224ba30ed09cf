package text

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Table lays out rows in columns by their width on a terminal. Cells are escaped as by [Safe].
type Table struct {
	right []bool
	rows  [][]string
}

// NewTable returns a table with the given headings. A heading that starts with ">" names a column
// that is aligned to the right.
func NewTable(headings ...string) *Table {
	t := &Table{right: make([]bool, len(headings))}
	names := make([]string, len(headings))
	for i, heading := range headings {
		names[i], t.right[i] = strings.CutPrefix(heading, ">")
	}
	t.Row(names...)
	return t
}

// Row adds a row. Missing cells are empty, and cells without a heading are left out.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(t.right))
	for i := range min(len(row), len(cells)) {
		row[i] = Safe(cells[i])
	}
	t.rows = append(t.rows, row)
}

// Len returns the number of rows below the headings.
func (t *Table) Len() int { return len(t.rows) - 1 }

// String returns the lines of the table, each ended by a newline.
func (t *Table) String() string {
	widths := make([]int, len(t.right))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if t.right[i] {
				line.WriteString(padding + cell + "  ")
			} else {
				line.WriteString(cell + padding + "  ")
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}
