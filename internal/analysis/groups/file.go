package groups

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

// ErrNoTable is the error for text without a table of offsets.
var ErrNoTable = errors.New("no table of offsets: give the output of kafka-consumer-groups --describe " +
	"(without --members or --state) or of ConsumerOffsetChecker, with its heading line")

// ParseFile reads the output of kafka-consumer-groups --describe or of ConsumerOffsetChecker, as
// it is saved or pasted. Prompts and notices are passed over; a row that is cut or garbled is an
// error, since it could hide a group. The path only labels the result and its errors.
func ParseFile(path string, data []byte) (facts.GroupsFile, error) {
	rows, err := parseRows(data)
	if err != nil {
		return facts.GroupsFile{}, fmt.Errorf("%s: %w", path, err)
	}
	return facts.GroupsFile{Path: path, Rows: rows}, nil
}

func parseRows(data []byte) ([]facts.GroupRow, error) {
	if len(data) > limits.GroupsFileBytes {
		return nil, fmt.Errorf("larger than %d MiB, the limit for a list of offsets", limits.GroupsFileBytes>>20)
	}
	content, err := plaintext.Decode(data)
	if err != nil {
		return nil, err
	}
	var p fileParser
	for number, line := range plaintext.Lines(content) {
		if len(line) > limits.GroupsLineBytes {
			return nil, fmt.Errorf("line %d: longer than %d KiB, the limit for a row", number, limits.GroupsLineBytes>>10)
		}
		if p.take(number, strings.ToValidUTF8(line, "\uFFFD")); p.sawTable && p.badLine > 0 {
			break
		}
	}
	switch p.settle(); {
	case !p.sawTable:
		return nil, ErrNoTable
	case p.badLine > 0:
		return nil, fmt.Errorf("line %d: this row is cut, garbled or not below a heading line; "+
			"save the output again as the tool prints it", p.badLine)
	}
	return p.rows, nil
}

// fileParser follows the tables of one file.
type fileParser struct {
	rows []facts.GroupRow
	// table is the one whose heading came last, or nil.
	table    *table
	sawTable bool
	// named is the group that a prompt or a notice named last, for tables without that column.
	named string
	// loose are the lines since the last row or heading. They may be the start of a group's name.
	loose []string
	// suspect is the first of them that looks like a row, and badLine the first that stayed one.
	suspect, badLine int
}

var (
	commandGroup = text.Pattern(`kafka-consumer-groups.*--group[ =]+(?:'([^']*)'|"([^"]*)"|(\S+))`)
	noticeGroup  = text.Pattern(`[Cc]onsumer group '(.*)' (?:has|is) `)
	notice       = text.Pattern(`^\s*(\[\d{4}-|(Warning|Error|Note|SLF4J|log4j):|at )|kafka-consumer-groups|ConsumerOffsetChecker`)
	rowLike      = text.Pattern(`(^|\s)\d+\s+(\d[\d,.]*|-)\s+(\d[\d,.]*|-)(\s|$)`)
	otherHeading = text.Pattern(`^[\s>#|]*(GROUP\s+)?(CONSUMER-ID|COORDINATOR \(ID\))\s`)
)

func (p *fileParser) take(number int, line string) {
	if t := parseHeading(line); t != nil {
		p.settle()
		p.table, p.sawTable = t, true
		return
	}
	if p.table != nil {
		if row, shift, ok := p.table.parseRow(line); ok {
			p.add(row, shift)
			return
		}
	}
	if otherHeading().MatchString(line) {
		p.settle()
		p.table = nil
		return
	}
	for _, pattern := range []*regexp.Regexp{commandGroup(), noticeGroup()} {
		if m := pattern.FindStringSubmatch(line); m != nil {
			p.named = strings.Clone(strings.Join(m[1:], ""))
			return
		}
	}
	if notice().MatchString(line) {
		return
	}
	if len(p.loose) == mostNameLines {
		p.settle()
	}
	p.loose = append(p.loose, line)
	if p.suspect == 0 && (rowLike().MatchString(line) || p.table != nil && p.table.begins(line)) {
		p.suspect = number
	}
}

// mostNameLines bounds the line breaks in a group's name.
const mostNameLines = 16

// add takes a row whose topic stands shift columns left of its heading.
func (p *fileParser) add(row facts.GroupRow, shift int) {
	// A name with line breaks is printed as it is, and padded as one piece.
	for i := len(p.loose) - 1; i >= 0 && shift > 0; i-- {
		if shift -= width(p.loose[i]) + 1; shift == 0 {
			row.Group = strings.Join(append(p.loose[i:], row.Group), "\n")
			if i == 0 {
				p.suspect = 0
			}
		}
	}
	p.settle()
	if !p.table.hasGroup {
		row.Group = p.named
	}
	if row.Offset >= 0 {
		row.Group, row.Topic = strings.Clone(row.Group), strings.Clone(row.Topic)
		p.rows = append(p.rows, row)
	}
}

func (p *fileParser) settle() {
	if p.badLine == 0 {
		p.badLine = p.suspect
	}
	p.loose, p.suspect = p.loose[:0], 0
}
