package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// Safe returns s as one line that cannot act on a terminal. Control characters, direction
// overrides and bytes that are not UTF-8 are written as Go would escape them.
func Safe(s string) string {
	if isPlain(s) {
		return s
	}
	return string(AppendSafe(nil, []byte(s)))
}

// AppendSafe appends b to dst, escaped as by [Safe].
func AppendSafe(dst, b []byte) []byte {
	const hex = "0123456789abcdef"
	for len(b) > 0 {
		n := 0
		for n < len(b) && b[n] >= ' ' && b[n] <= '~' {
			n++
		}
		if dst, b = append(dst, b[:n]...), b[n:]; len(b) == 0 {
			break
		}
		r, size := utf8.DecodeRune(b)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = append(dst, '\\', 'x', hex[b[0]>>4], hex[b[0]&15])
		case unicode.IsGraphic(r):
			dst = append(dst, b[:size]...)
		default:
			var room [16]byte
			quoted := strconv.AppendQuoteRuneToASCII(room[:0], r)
			dst = append(dst, quoted[1:len(quoted)-1]...)
		}
		b = b[size:]
	}
	return dst
}

// SafeLines is [Safe] for text that is meant to have several lines.
func SafeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Safe(line)
	}
	return strings.Join(lines, "\n")
}

func isPlain(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) })
}

// Quote returns s as one word of a shell command that is also safe to print. A word with control
// characters takes the $'...' form of bash, zsh and POSIX.1-2024.
func Quote(s string) string {
	if isPlain(s) {
		return shellescape.Quote(s)
	}
	word := []byte("$'")
	for _, c := range []byte(s) {
		if c >= ' ' && c <= '~' && c != '\'' && c != '\\' && c != '!' {
			word = append(word, c)
		} else {
			word = append(word, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		}
	}
	return string(word) + "'"
}

// Flag returns a flag and its value as words of a shell command. A value that starts with a dash
// is joined to the flag, so that it is not taken for another flag.
func Flag(name, value string) string {
	if strings.HasPrefix(value, "-") {
		return name + "=" + Quote(value)
	}
	return name + " " + Quote(value)
}

// Path returns a path as a word of a shell command that is not taken for a flag.
func Path(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return Quote(path)
}
