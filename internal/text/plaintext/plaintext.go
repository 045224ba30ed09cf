// Package plaintext turns the output of Kafka's tools, as people save or paste it, into plain text.
package plaintext

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Decode returns data as text, without what a terminal, an editor or a web page adds: colours,
// byte order marks and spaces that do not break. A byte order mark selects UTF-16; without one,
// the bytes are kept as they are.
func Decode(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", fmt.Errorf("decoding the text: %w", err)
	}
	if strings.Contains(text, "\x1b[") {
		text = colour.ReplaceAllLiteralString(text, "")
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\u00A0", " "), "\uFEFF", ""), nil
}

// Lines yields each line with its number. A line ends in LF, CR or CRLF.
func Lines(text string) iter.Seq2[int, string] {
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
