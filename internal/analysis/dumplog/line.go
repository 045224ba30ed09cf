package dumplog

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// line is output under construction. Each method adds a label and a value.
type line []byte

func (l line) int(label string, n int64) line { return appendInt(append(l, label...), n) }
func (l line) bool(label string, b bool) line { return strconv.AppendBool(append(l, label...), b) }
func (l line) text(label, s string) line      { return append(append(l, label...), s...) }

func (l line) optional(label string, n int64, present bool) line {
	if !present {
		return l.text(label, "OptionalLong.empty")
	}
	return append(appendInt(l.text(label, "OptionalLong["), n), ']')
}

// appendInt is strconv.AppendInt in base 10, which would otherwise take two fifths of a dump's time.
func appendInt(dst []byte, n int64) []byte {
	const block = 100_000_000
	switch {
	case n == -1:
		return append(dst, '-', '1')
	case n < 0 || n >= block*block:
		return strconv.AppendInt(dst, n, 10)
	case n < 10:
		return append(dst, '0'+byte(n))
	case n < block:
		return appendTrimmed(dst, eightDigits(uint64(n)))
	default:
		dst = appendTrimmed(dst, eightDigits(uint64(n)/block))
		return binary.LittleEndian.AppendUint64(dst, eightDigits(uint64(n)%block)|asciiZeros)
	}
}

const asciiZeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 100,000,000, one in each byte and the first in
// the lowest. It halves all groups of digits at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10_486 >> 20 & 0x0000007F0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return tens | (twos-10*tens)<<8
}

// appendTrimmed appends digits, which are not all zero, without the leading zeros.
func appendTrimmed(dst []byte, digits uint64) []byte {
	zeros := bits.TrailingZeros64(digits) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros))
	return dst[:len(dst)-zeros]
}
