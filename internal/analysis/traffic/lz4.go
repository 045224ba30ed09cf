package traffic

import "encoding/binary"

// The rules of an LZ4 block: the least match, the literals at its end, and how far from that the last match starts.
const lz4MinMatch, lz4LastLiterals, lz4MatchMargin = 4, 5, 12

// lz4Matcher looks for matches in up to 64 KiB as liblz4 does, which a broker calls. The Go
// libraries search in other ways, and their sizes are off by more than a tenth.
type lz4Matcher struct {
	block []byte
	table [1 << 13]uint16
}

// lz4Size returns the length of a block after compression.
func lz4Size(block []byte) (size int) {
	m := lz4Matcher{block: block}
	done := 0
	for at, match := m.search(1); at > 0; {
		for at > done && match > 0 && block[at-1] == block[match-1] {
			at, match = at-1, match-1
		}
		length := lz4MinMatch
		for at+length < len(block)-lz4LastLiterals && block[at+length] == block[match+length] {
			length++
		}
		const offsetBytes = 2
		size += lz4Literals(at-done) + offsetBytes + lz4ExtraLength(length-lz4MinMatch)
		if done = at + length; done > len(block)-lz4MatchMargin {
			break
		}
		m.swap(done - 2)
		if at, match = done, m.swap(done); m.word(at) != m.word(match) {
			at, match = m.search(done + 1)
		}
	}
	return size + lz4Literals(len(block)-done)
}

// lz4Literals returns the bytes of a token and n literals.
func lz4Literals(n int) int { return 1 + lz4ExtraLength(n) + n }

// lz4ExtraLength returns the bytes that a length takes beyond its half of the token.
func lz4ExtraLength(n int) int { return (n + 255 - 15) / 255 }

func (m *lz4Matcher) word(at int) uint32 { return binary.LittleEndian.Uint32(m.block[at:]) }

// swap notes a position, and returns the last one whose bytes had the same hash.
func (m *lz4Matcher) swap(at int) int {
	slot := &m.table[m.word(at)*2654435761>>(32-13)]
	earlier := *slot
	*slot = uint16(at)
	return int(earlier)
}

// search returns the next position that repeats an earlier one, or 0. Its steps grow while it finds none.
func (m *lz4Matcher) search(at int) (found, match int) {
	for step, tries := 1, 64; at+step <= len(m.block)-lz4MatchMargin+1; at, step, tries = at+step, tries/64, tries+1 {
		if match = m.swap(at); m.word(match) == m.word(at) {
			return at, match
		}
	}
	return 0, 0
}
