package archive

import (
	"archive/tar"
	"bytes"
	"sort"
	"strconv"
	"strings"
)

// fragment is a stretch of a sparse file that is no hole.
type fragment struct{ pos, length, stored int64 }

// locate returns where a position of the file is stored, and how far the file goes on in the same
// way. For a hole it returns where the data behind it is stored.
func (e *Entry) locate(pos int64) (at, run int64, hole bool) {
	if e.fragments == nil {
		return pos, e.size - pos, false
	}
	i := sort.Search(len(e.fragments), func(i int) bool { return e.fragments[i].pos+e.fragments[i].length > pos })
	if i == len(e.fragments) {
		return e.stored, e.size - pos, true
	}
	f := e.fragments[i]
	if pos < f.pos {
		return f.stored, f.pos - pos, true
	}
	return f.stored + pos - f.pos, f.pos + f.length - pos, false
}

// Where a tar header has its fields, and where GNU's has its map.
const (
	blockBytes                     = 512
	atSize, numberBytes, atType    = 124, 12, 156
	atMap, atExtended, atExtension = 386, 482, 504
)

// readMap takes the map of a sparse file from the blocks that made its header. Package tar has
// checked that map but does not give it out, and would yield 10 MiB of zeros for each active index.
func (e *Entry) readMap(h *tar.Header, blocks []byte) error {
	var numbers []int64
	list, listed := h.PAXRecords["GNU.sparse.map"]
	switch {
	case h.Typeflag == tar.TypeGNUSparse:
		numbers = gnuMap(ownHeader(blocks))
	case h.PAXRecords["GNU.sparse.major"] == "1" && h.PAXRecords["GNU.sparse.minor"] == "0":
		blocks = ownHeader(blocks)
		if numbers = decimals(string(blocks[min(blockBytes, len(blocks)):]), "\n"); len(numbers) > 0 {
			numbers = numbers[1:][:max(0, min(2*numbers[0], int64(len(numbers)-1)))]
		}
	case listed:
		numbers = decimals(list, ",")
	default:
		return nil
	}
	e.fragments, e.stored = []fragment{}, 0
	for end := int64(0); len(numbers) >= 2; numbers = numbers[2:] {
		pos, length := numbers[0], numbers[1]
		if pos < end || length < 0 || length > e.size-pos {
			return tar.ErrHeader
		}
		e.fragments = append(e.fragments, fragment{pos, length, e.stored})
		e.stored, end = e.stored+length, pos+length
	}
	return nil
}

// ownHeader skips the headers that only carry a long name or attributes for the next.
func ownHeader(blocks []byte) []byte {
	for len(blocks) >= blockBytes && strings.IndexByte("xLK", blocks[atType]) >= 0 {
		skip := blockBytes + padded(max(0, number(blocks[atSize:])))
		blocks = blocks[min(skip, int64(len(blocks))):]
	}
	return blocks
}

func gnuMap(blocks []byte) (numbers []int64) {
	for from, to := atMap, atExtended; len(blocks) >= blockBytes; from, to = 0, atExtension {
		for ; from < to && blocks[from] != 0; from += 2 * numberBytes {
			numbers = append(numbers, number(blocks[from:]), number(blocks[from+numberBytes:]))
		}
		blocks = blocks[blockBytes:]
	}
	return numbers
}

// number reads a field of a header, which is octal or, with its first bit set, binary.
func number(field []byte) (n int64) {
	if field = field[:numberBytes]; field[0]&0x80 == 0 {
		n, _ = strconv.ParseInt(string(bytes.Trim(field, " \x00")), 8, 64) // an empty field is zero
		return n
	}
	for _, b := range field[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// decimals reads numbers up to the first word that is none.
func decimals(list, separator string) (numbers []int64) {
	for word := range strings.SplitSeq(list, separator) {
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func padded(n int64) int64 { return (n + blockBytes - 1) / blockBytes * blockBytes }
