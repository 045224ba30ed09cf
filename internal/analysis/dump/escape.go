package dump

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// appendField appends a field whose name is still open, such as `,"key`. Nil is null, and bytes
// that are not UTF-8 go under the name with Base64 added.
func appendField(out []byte, name string, b []byte) []byte {
	if out = append(out, name...); b == nil {
		return append(out, `":null`...)
	}
	named := len(out)
	out, rest := appendSimple(append(out, `":"`...), b)
	if len(rest) > 0 && !utf8.Valid(rest) {
		out, rest = base64.StdEncoding.AppendEncode(append(out[:named], `Base64":"`...), b), nil
	}
	for len(rest) > 0 {
		r, size := utf8.DecodeRune(rest)
		if out, rest = appendRune(out, r), rest[size:]; len(rest) > 0 && widths[rest[0]] != 0 {
			out, rest = appendSimple(out, rest)
		}
	}
	return append(out, '"')
}

// A simple byte is written within a string as itself, or as a backslash and a letter. Spellings has
// those bytes in little-endian order, and widths their number, which is 0 for any other byte.
var spellings, widths = func() (spellings [256]uint16, widths [256]uint8) {
	for c := ' '; c <= '~'; c++ {
		spellings[c], widths[c] = uint16(c), 1
	}
	for c, letter := range map[byte]uint16{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'} {
		spellings[c], widths[c] = '\\'|letter<<8, 2
	}
	return spellings, widths
}()

// escapeBlock is how much of a string is escaped between two checks for room.
const escapeBlock = 512

// escapeRoom holds an escaped block, and the byte that each write may spill.
type escapeRoom [2*escapeBlock + 2]byte

// appendSimple appends b up to its first byte that is not simple, and returns the rest.
func appendSimple(out, b []byte) (result, rest []byte) {
	for len(b) > 0 {
		block := b[:min(len(b), escapeBlock)]
		out = slices.Grow(out, len(escapeRoom{}))
		read, written := (*escapeRoom)(out[len(out):cap(out)]).fill(block)
		if out, b = out[:len(out)+written], b[read:]; read < len(block) {
			break
		}
	}
	return out, b
}

// fill escapes the simple bytes that start a block. It does not branch on a quote, since values are
// often JSON, in which that would be mispredicted.
func (room *escapeRoom) fill(block []byte) (read, written int) {
	put := func(at int, c byte) {
		at &= 2*escapeBlock - 1 // changes nothing, and spares the bounds check
		binary.LittleEndian.PutUint16(room[at:at+2], spellings[c])
	}
	for read, written = room.fillWords(block); read+4 <= len(block); read += 4 {
		c := block[read : read+4]
		w0, w1, w2, w3 := int(widths[c[0]]), int(widths[c[1]]), int(widths[c[2]]), int(widths[c[3]])
		if (w0-1)|(w1-1)|(w2-1)|(w3-1) < 0 {
			break
		}
		put(written, c[0])
		put(written+w0, c[1])
		put(written+w0+w1, c[2])
		put(written+w0+w1+w2, c[3])
		written += w0 + w1 + w2 + w3
	}
	for ; read < len(block) && widths[block[read]] != 0; read++ {
		put(written, block[read])
		written += int(widths[block[read]])
	}
	return read, written
}

// appendRune appends a character of a string. One that could act on a terminal is escaped.
func appendRune(out []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	if unicode.IsGraphic(r) {
		return utf8.AppendRune(out, r)
	}
	var room [2]uint16
	for _, unit := range utf16.AppendRune(room[:0], r) {
		out = append(out, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
	}
	return out
}

// appendDocument appends compact JSON, with the characters of its strings made harmless too.
func appendDocument(out, document []byte) []byte {
	for len(document) > 0 {
		n := 0
		for n < len(document) && document[n] <= '~' {
			n++
		}
		if out, document = append(out, document[:n]...), document[n:]; len(document) > 0 {
			r, size := utf8.DecodeRune(document)
			out, document = appendRune(out, r), document[size:]
		}
	}
	return out
}
