package groups

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

func isTopic(word string) bool {
	const longest = 249
	return len(word) <= longest && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") == ""
}

// width returns the length of s as Java counts it when it pads.
func width(s string) (units int) {
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

// table is the layout that a heading line announces.
type table struct {
	// margin is what a quotation or an indent puts before each line.
	margin string
	// topicColumn is where the topic's heading starts, after the margin.
	topicColumn        int
	hasGroup, hasEpoch bool
}

var heading = text.Pattern(`^([\s>#|]*)((?:GROUP|Group)\s+)?(?:TOPIC\s+PARTITION|Topic\s+Pid)\s+(LEADER-EPOCH\s+)?` +
	`(?:CURRENT-OFFSET\s+LOG-END-OFFSET\s+LAG|Offset\s+logSize\s+Lag)(\s|$)`)

func parseHeading(line string) *table {
	if !strings.Contains(line, "LAG") && !strings.Contains(line, "Lag") {
		return nil
	}
	m := heading().FindStringSubmatch(line)
	if m == nil {
		return nil
	}
	return &table{margin: m[1], topicColumn: len(m[2]), hasGroup: m[2] != "", hasEpoch: m[3] != ""}
}

// begins reports whether a line that is no row starts like one: with a word under the topic's
// heading or, if that is the first column, with a number in the second.
func (t *table) begins(line string) bool {
	words := splitWords(strings.TrimPrefix(line, t.margin))
	if len(words) < 2 {
		return false
	}
	if !t.hasGroup {
		_, err := strconv.Atoi(words[1].text)
		return err == nil
	}
	return slices.ContainsFunc(words[1:], func(w word) bool { return w.column == t.topicColumn && w.gap > 1 })
}

// word is a run of characters between blanks.
type word struct {
	text string
	// start counts bytes, column counts as Java does, and gap is the number of blanks before it.
	start, column, gap int
}

func splitWords(line string) []word {
	var words []word
	at, column := 0, 0
	for text := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '\t' }) {
		gap := strings.Index(line[at:], text)
		words = append(words, word{text, at + gap, column + gap, gap})
		at, column = at+gap+len(text), column+gap+width(text)
	}
	return words
}

// parseRow finds the topic and the numbers that follow it. Names hold blanks and digits, so it
// prefers the topic's own column, and else takes the first place at which the numbers add up.
// A row without a committed offset has -1.
func (t *table) parseRow(line string) (row facts.GroupRow, shift int, ok bool) {
	line = strings.TrimPrefix(line, t.margin)
	words := splitWords(line)
	for i, w := range words {
		if !t.hasGroup && i > 0 {
			break
		}
		if t.hasGroup && w.column == 0 || ok && w.column != t.topicColumn {
			continue
		}
		if found, fits := t.parseCells(words[i:]); fits {
			found.Group = strings.TrimRight(line[:w.start], " \t")
			if w.column != t.topicColumn {
				found.Group = strings.TrimLeft(found.Group, " \t")
			}
			row, shift, ok = found, t.topicColumn-w.column, true
		}
	}
	return row, shift, ok
}

func (t *table) parseCells(words []word) (facts.GroupRow, bool) {
	const partition, offset, end, lag = 0, 1, 2, 3
	var cells [4]*int64
	at := 1
	for i := range cells {
		if i == offset && t.hasEpoch {
			at++
		}
		if at >= len(words) {
			return facts.GroupRow{}, false
		}
		if n, err := strconv.ParseInt(words[at].text, 10, 64); err == nil {
			cells[i] = &n
		} else if words[at].text != "-" && words[at].text != "unknown" {
			return facts.GroupRow{}, false
		}
		at++
	}
	row := facts.GroupRow{Topic: words[0].text, Offset: -1, LogEnd: cells[end]}
	if cells[partition] == nil { // a member without partitions
		return row, row.Topic == "-" && cells[offset] == nil
	}
	row.Partition = int32(*cells[partition])
	fits := isTopic(row.Topic) && row.Partition >= 0 && int64(row.Partition) == *cells[partition]
	if cells[offset] == nil || *cells[offset] < 0 {
		return row, fits && (cells[offset] != nil || cells[lag] == nil)
	}
	if row.Offset = *cells[offset]; row.LogEnd == nil {
		return row, fits && cells[lag] == nil
	}
	return row, fits && *row.LogEnd >= 0 && cells[lag] != nil && *cells[lag] == *row.LogEnd-row.Offset
}
