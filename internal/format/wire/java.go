package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// AppendText appends b as Java decodes it: what is not UTF-8 becomes U+FFFD.
func AppendText(dst, b []byte) []byte {
	if surelyASCII(b) || utf8.Valid(b) {
		return append(dst, b...)
	}
	for len(b) > 0 {
		if b[0] < utf8.RuneSelf {
			dst, b = append(dst, b[0]), b[1:]
			continue
		}
		n, valid := sequence(b)
		if valid {
			dst = append(dst, b[:n]...)
		} else {
			dst = append(dst, "\uFFFD"...)
		}
		b = b[n:]
	}
	return dst
}

// surelyASCII is a short cut for most keys and values. It does not judge those below eight bytes.
func surelyASCII(b []byte) bool {
	if len(b) < 8 {
		return false
	}
	bits := binary.LittleEndian.Uint64(b[len(b)-8:])
	for ; len(b) > 8; b = b[8:] {
		bits |= binary.LittleEndian.Uint64(b)
	}
	return bits&0x8080808080808080 == 0
}

// sequence measures the character that begins b, whose first byte is not ASCII. Where Go replaces
// each bad byte, Java replaces a cut-off sequence or an encoded surrogate as a whole.
func sequence(b []byte) (n int, valid bool) {
	want, low, high := 4, byte(0x80), byte(0xBF)
	switch lead := b[0]; {
	case lead < 0xC2 || lead > 0xF4:
		return 1, false
	case lead < 0xE0:
		want = 2
	case lead == 0xE0:
		want, low = 3, 0xA0
	case lead < 0xF0:
		want = 3
	case lead == 0xF0:
		low = 0x90
	case lead == 0xF4:
		high = 0x8F
	}
	for n = 1; n < want; n++ {
		if n == len(b) || b[n] < low || b[n] > high {
			return n, false
		}
		low, high = 0x80, 0xBF
	}
	return n, b[0] != 0xED || b[1] < 0xA0
}

// AppendQuoted appends a JSON string with the escapes that Jackson, Kafka's JSON library, chooses.
func AppendQuoted(dst, b []byte) []byte {
	const special, letters, hex = "\"\\\b\t\n\f\r", `"\btnfr`, "0123456789ABCDEF"
	dst = append(dst, '"')
	plain := 0
	for i, c := range b {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = AppendText(dst, b[plain:i]), i+1
		if short := strings.IndexByte(special, c); short >= 0 {
			dst = append(dst, '\\', letters[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xF])
		}
	}
	return append(AppendText(dst, b[plain:]), '"')
}

// appendDouble appends v in the notation of Java's Double.toString, quoted where JSON has no number.
func appendDouble(dst []byte, v float64) []byte {
	switch {
	case math.IsNaN(v):
		return append(dst, `"NaN"`...)
	case math.IsInf(v, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(v, -1):
		return append(dst, `"-Infinity"`...)
	}
	format := byte('f')
	if size := math.Abs(v); v != 0 && (size < 1e-3 || size >= 1e7) {
		format = 'E'
	}
	digits, exponent, scientific := bytes.Cut(strconv.AppendFloat(nil, v, format, -1, 64), []byte("E"))
	dst = append(dst, digits...)
	if bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if scientific {
		dst = append(dst, 'E')
		if exponent[0] == '-' {
			dst = append(dst, '-')
		}
		dst = append(dst, bytes.TrimLeft(exponent, "+-0")...)
	}
	return dst
}
