package forms

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode returns data as text. A byte order mark selects UTF-16; without one the bytes are kept,
// since every key and every value that matters is ASCII.
func (f *file) decode(data []byte) (string, error) {
	plain, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("decoding the text: %w", err)
	}
	f.marked = bytes.HasPrefix(data, []byte("\uFEFF"))
	return unpaste(string(plain)), nil
}

var colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// unpaste undoes what a terminal or a web page adds to text: colours, and spaces that do not break.
func unpaste(text string) string {
	if strings.Contains(text, "\x1b[") {
		text = colour.ReplaceAllLiteralString(text, "")
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\u00A0", " "), "\uFEFF", "")
}

// lines yields each line with its number. A line ends in LF, CR or CRLF.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, rest := 1, text; rest != ""; number++ {
			line := rest
			if end := strings.IndexAny(rest, "\r\n"); end < 0 {
				rest = ""
			} else if line = rest[:end]; strings.HasPrefix(rest[end:], "\r\n") {
				rest = rest[end+2:]
			} else {
				rest = rest[end+1:]
			}
			if !yield(number, line) {
				return
			}
		}
	}
}

// clip shortens text that is no valid value. It may have swallowed the next line, so nothing
// after an equals sign is kept.
func clip(value string) string {
	const most = 40
	end := min(len(value), most)
	if i := strings.IndexByte(value[:end], '='); i > 0 {
		end = i
	}
	if end < len(value) {
		value = value[:end] + "..."
	}
	return own(value)
}

// own returns valid UTF-8 that does not keep the file's text alive.
func own(s string) string { return strings.Clone(strings.ToValidUTF8(s, "\uFFFD")) }
