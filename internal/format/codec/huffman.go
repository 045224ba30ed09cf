package codec

import "math/bits"

// A decoding table is indexed by the next bits of the input. An entry holds, from its low end: in
// eight bits, how many to take for the code and its extra bits; in four, how many of those are the
// code; four flags; and in sixteen a literal, a base length, a base distance or a subtable's place.
const (
	entryLiteral  = 1 << 15
	entryUnusual  = 1 << 14 // one of the next two, or else a code that means nothing
	entrySubtable = 1 << 13 // in place of the code's length stands the subtable's, in bits
	entryEnd      = 1 << 12 // of the block
)

const (
	maxCodeBits   = 15
	lengthBits    = 11 // index the main table of literals and lengths
	distanceBits  = 8
	codeSizeBits  = 7 // index the table for a block's header, whose codes are no longer
	lengthSymbols = 288
	endOfBlock    = 256
	// tableSize has room for the most subtables: 144 of 16 entries for lengths, 16 of 128 for distances.
	tableSize = 1 << 13
)

type table [tableSize]uint32

// What the symbols of the three alphabets mean (RFC 1951, 3.2.5), as entries that lack their code.
var lengthEntries, distanceEntries, codeSizeEntries = alphabets()

func alphabets() (lengths, distances, codeSizes *[lengthSymbols]uint32) {
	lengths, distances, codeSizes = new([lengthSymbols]uint32), new([lengthSymbols]uint32), new([lengthSymbols]uint32)
	for i := range uint32(endOfBlock) {
		lengths[i], codeSizes[i] = i<<16|entryLiteral, i<<16
	}
	for i, base := 0, uint32(3); i < 28; i++ {
		extra := uint32(max(i/4-1, 0))
		lengths[endOfBlock+1+i], base = base<<16|extra, base+1<<extra
	}
	for i, base := 0, uint32(1); i < 30; i++ {
		extra := uint32(max(i/2-1, 0))
		distances[i], base = base<<16|extra, base+1<<extra
	}
	lengths[endOfBlock], lengths[285] = entryUnusual|entryEnd, 258<<16
	lengths[286], lengths[287], distances[30], distances[31] = entryUnusual, entryUnusual, entryUnusual, entryUnusual
	return lengths, distances, codeSizes
}

// huffman is a canonical code: for each length of code, the symbols that have it, in rising order.
type huffman struct {
	count   [maxCodeBits + 1]uint16
	symbols [maxCodeBits + 1][lengthSymbols]uint16
}

func (h *huffman) reset() { clear(h.count[:]) }

func (h *huffman) add(symbol int, size uint32) {
	size &= maxCodeBits
	h.symbols[size][h.count[size]] = uint16(symbol)
	h.count[size]++
}

// span returns the shortest and the longest length, and which share of all 1<<15 bit strings has a code.
func (h *huffman) span() (shortest, longest, covered int) {
	for size := maxCodeBits; size > 0; size-- {
		if n := int(h.count[size]); n > 0 {
			shortest, longest, covered = size, max(longest, size), covered+n<<(maxCodeBits-size)
		}
	}
	return shortest, longest, covered
}

// build fills t, whose main part is indexed by width bits. It refuses a code that is ambiguous or
// has gaps, but for one of a single bit or none, which encoders write for distances.
func (h *huffman) build(t *table, width int, meanings *[lengthSymbols]uint32) bool {
	shortest, longest, covered := h.span()
	if covered != 1<<maxCodeBits {
		if longest > 1 || covered > 1<<maxCodeBits || meanings != distanceEntries {
			return false
		}
		shortest, t[0], t[1] = 1, entryUnusual, entryUnusual
	}
	// Each code is entered once, in a table as wide as the code is long, which then doubles.
	var code uint16 // aligned to the left
	for size := shortest; size <= width; size++ {
		step, sizes := uint16(1)<<((16-size)&15), uint32(size<<8|size)
		for _, symbol := range h.symbols[size][:h.count[size]] {
			t[bits.Reverse16(code)%tableSize] = meanings[symbol] + sizes
			code += step
		}
		if size < width {
			copy(t[1<<size:], t[:1<<size])
		}
	}
	if longest > width {
		h.buildSubtables(t, width, longest, code, meanings)
	}
	return true
}

// buildSubtables enters the codes that are longer than width, from code on. Those that begin alike
// share a subtable, which the rest of their bits index.
func (h *huffman) buildSubtables(t *table, width, longest int, code uint16, meanings *[lengthSymbols]uint32) {
	subtableSize, start, end, prefix := 1<<(longest-width), 0, 1<<width, -1
	for size := width + 1; size <= longest; size++ {
		rest := size - width
		for _, symbol := range h.symbols[size][:h.count[size]] {
			reversed := int(bits.Reverse16(code))
			if head := reversed & (1<<width - 1); head != prefix {
				prefix, start, end = head, end, end+subtableSize
				t[head] = uint32(start<<16 | entryUnusual | entrySubtable | (longest-width)<<8 | width)
			}
			for i := start + reversed>>width; i < end; i += 1 << rest {
				t[i] = meanings[symbol] + uint32(rest<<8|rest)
			}
			code += 1 << (16 - size)
		}
	}
}
