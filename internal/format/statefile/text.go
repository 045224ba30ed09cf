// Package statefile parses the names in a Kafka log directory and its small state files:
// checkpoints, meta.properties, partition.metadata, the clean marker and producer snapshots.
//
// Each parser accepts what a broker accepts and refuses what it refuses, so an error here predicts
// the broker's own. The one difference is that digits must be ASCII. Errors name the line or byte
// and the cause; the caller adds the path. Nothing here does I/O.
package statefile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// lines reads lines as Java does: each ends with LF, CRLF or CR.
type lines struct {
	rest   string
	number int
}

func (l *lines) next() (line string, ok bool) {
	l.number++
	end := strings.IndexAny(l.rest, "\r\n")
	if end < 0 {
		line, l.rest = l.rest, ""
		return line, line != ""
	}
	line, l.rest = l.rest[:end], l.rest[end:]
	l.rest = strings.TrimPrefix(strings.TrimPrefix(l.rest, "\r"), "\n")
	return line, true
}

// wrap places err at the line last read.
func (l *lines) wrap(err error) error { return fmt.Errorf("line %d: %w", l.number, err) }

// blanks are the characters of \s in Java.
const blanks = " \t\n\v\f\r"

// split divides a line at runs of blanks into exactly len(fields) fields. As in Java, blanks at
// the start make an empty first field, and those at the end make none.
func split(line string, fields []string) bool {
	line = strings.TrimRight(line, blanks)
	for i := range len(fields) - 1 {
		end := strings.IndexAny(line, blanks)
		if end < 0 {
			return false
		}
		fields[i], line = line[:end], strings.TrimLeft(line[end:], blanks)
	}
	fields[len(fields)-1] = line
	return !strings.ContainsAny(line, blanks)
}

func parseInt(what, text string, bits int) (int64, error) {
	n, err := strconv.ParseInt(text, 10, bits)
	if err != nil {
		return 0, fmt.Errorf("%s %s is not a %d-bit integer%s", what, quote(text), bits, hint(text))
	}
	return n, nil
}

// hint names a cause that cannot be seen in an editor.
func hint(text string) string {
	switch {
	case strings.HasPrefix(text, "\ufeff"):
		return " (it starts with a byte order mark)"
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		return " (the file was saved as UTF-16)"
	case strings.HasPrefix(text, "\x00"):
		return " (zero bytes, as a crash can leave)"
	case text == "":
		return " (it is blank)"
	}
	return ""
}

func quote(text string) string {
	const most = 40
	if len(text) > most {
		return strconv.QuoteToASCII(text[:most]) + "..."
	}
	return strconv.QuoteToASCII(text)
}

// parseUUID returns a UUID in the form in which Kafka prints it.
func parseUUID(text string) (string, error) {
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimSuffix(text, "=="))
	if err != nil || len(raw) != 16 || strings.ContainsAny(text, "\r\n") {
		return "", errors.New(quote(text) + " is not a UUID of 22 base64 characters")
	}
	return base64.RawURLEncoding.EncodeToString(raw), nil
}
