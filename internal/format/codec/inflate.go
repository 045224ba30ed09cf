package codec

import (
	"encoding/binary"
	"sync"
)

// inflater decodes a DEFLATE stream (RFC 1951) that is in memory, into one buffer. It needs eight
// bytes behind the stream, where gzip has its trailer. It says only whether it could: what is wrong
// with a stream is for the library to tell.
type inflater struct {
	in bitReader
	// out has all its room as its length. The stream's bytes are those before written.
	out     []byte
	written int

	lengths, distances huffman
	dynamic            tables
}

// tables decode the symbols of one block.
type tables struct{ lengths, distances table }

// bitReader holds the next bits of src, lowest first.
type bitReader struct {
	src  []byte
	at   int // of the first byte that is not counted in held
	bits uint64
	// held counts the bits in its low byte. That turns negative if more were taken than there are.
	held uint32
}

// refill makes 56 bits ready, or all that the stream has left. It reports whether those taken so
// far were there.
func (r *bitReader) refill() bool {
	if r.at+8 > len(r.src) {
		return int8(r.held) >= 0
	}
	r.bits |= binary.LittleEndian.Uint64(r.src[r.at:]) << (r.held & 63)
	r.at += int(^r.held >> 3 & 7)
	r.held |= 56
	return true
}

func (r *bitReader) take(n uint32) uint32 {
	taken := uint32(r.bits) & (1<<(n&31) - 1)
	r.bits >>= n & 63
	r.held -= n
	return taken
}

// rest drops the bits up to the next byte, and returns the bytes from there on.
func (r *bitReader) rest() ([]byte, bool) {
	if int8(r.held) < 0 {
		return nil, false
	}
	return r.src[r.at-int(r.held&63>>3):], true
}

// The types of block.
const (
	storedBlock = iota
	fixedBlock
	dynamicBlock
)

// inflate decodes the stream that starts src, and returns the bytes behind it too.
func (d *Decoder) inflate(src []byte, limit int) (out, rest []byte, result outcome) {
	if d.inflater == nil {
		d.inflater = new(inflater)
	}
	f := d.inflater
	f.in, f.out, f.written = bitReader{src: src}, d.buf[:cap(d.buf)], 0
	result = done
	for last := false; !last && result == done; {
		if !f.in.refill() {
			result = refused
			break
		}
		last = f.in.take(1) == 1
		switch kind := f.in.take(2); {
		case kind == storedBlock:
			result = d.copyBlock(limit)
		case kind == fixedBlock:
			result = d.decodeBlock(fixedTables(), limit)
		case kind == dynamicBlock && f.readCodes():
			result = d.decodeBlock(&f.dynamic, limit)
		default:
			result = refused
		}
	}
	out = f.out[:f.written]
	rest, ok := f.in.rest()
	if f.in.src, f.out = nil, nil; !ok {
		result = refused
	}
	return out, rest, result
}

// outcome is why decoding stopped.
type outcome int

const (
	done outcome = iota
	full
	refused
)

// makeRoom lets n more bytes be written, unless the limit is passed.
func (d *Decoder) makeRoom(n, limit int) bool {
	f := d.inflater
	if f.written > limit {
		return false
	}
	out := d.reserve(f.out[:f.written], n, limit)
	f.out = out[:cap(out)]
	return true
}

func (d *Decoder) copyBlock(limit int) outcome {
	f := d.inflater
	src, ok := f.in.rest()
	if !ok || len(src) < 4 {
		return refused
	}
	n := int(binary.LittleEndian.Uint16(src))
	switch {
	case uint16(n) != ^binary.LittleEndian.Uint16(src[2:]) || n > len(src)-4:
		return refused
	case !d.makeRoom(n, limit):
		return full
	}
	f.written += copy(f.out[f.written:], src[4:4+n])
	f.in = bitReader{src: src[4+n:]}
	return done
}

func (d *Decoder) decodeBlock(t *tables, limit int) outcome {
	for {
		if result := d.inflater.decodeSymbols(t); result != full || !d.makeRoom(symbolRoom, limit) {
			return result
		}
	}
}

// fixedTables are those of RFC 1951, 3.2.6.
var fixedTables = sync.OnceValue(func() *tables {
	var lengths, distances huffman
	symbol := 0
	for _, run := range []struct{ end, size int }{{144, 8}, {256, 9}, {280, 7}, {lengthSymbols, 8}} {
		for ; symbol < run.end; symbol++ {
			lengths.add(symbol, uint32(run.size))
		}
	}
	for symbol := range 32 {
		distances.add(symbol, 5)
	}
	t := new(tables)
	lengths.build(&t.lengths, lengthBits, lengthEntries)
	distances.build(&t.distances, distanceBits, distanceEntries)
	return t
})

// codeSizeOrder is the order in which a block's header gives the lengths of its own code.
var codeSizeOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// readCodes reads the header of a dynamic block (RFC 1951, 3.2.7) into f.dynamic.
func (f *inflater) readCodes() bool {
	lengths, distances, given := int(f.in.take(5))+257, int(f.in.take(5))+1, f.in.take(4)+4
	var sizes [len(codeSizeOrder)]uint32
	for i, symbol := range codeSizeOrder[:given] {
		if i%16 == 0 && !f.in.refill() {
			return false
		}
		sizes[symbol] = f.in.take(3)
	}
	// The header's own code borrows the places of the distances.
	f.distances.reset()
	for symbol, size := range sizes {
		f.distances.add(symbol, size)
	}
	return lengths <= 286 && distances <= 30 &&
		f.distances.build(&f.dynamic.distances, codeSizeBits, codeSizeEntries) &&
		f.readCodeSizes(lengths, lengths+distances) &&
		f.lengths.build(&f.dynamic.lengths, lengthBits, lengthEntries) &&
		f.distances.build(&f.dynamic.distances, distanceBits, distanceEntries)
}

// readCodeSizes reads the length of the code of each symbol. Those of distances start at split.
func (f *inflater) readCodeSizes(split, end int) bool {
	const repeat, fewZeros, manyZeros = 16, 17, 18
	f.lengths.reset()
	f.distances.reset()
	in := &f.in
	var size uint32
	symbol := 0
	for symbol < end && in.refill() {
		entry := f.dynamic.distances[in.bits%(1<<codeSizeBits)]
		in.take(entry & 0xff)
		times := 1
		switch entry >> 16 {
		case fewZeros:
			symbol, size = symbol+3+int(in.take(3)), 0
			continue
		case manyZeros:
			symbol, size = symbol+11+int(in.take(7)), 0
			continue
		case repeat:
			if times = 3 + int(in.take(2)); symbol == 0 || symbol+times > end {
				return false
			}
		default:
			size = entry >> 16
		}
		for ; times > 0; times, symbol = times-1, symbol+1 {
			if symbol < split {
				f.lengths.add(symbol, size)
			} else {
				f.distances.add(symbol-split, size)
			}
		}
	}
	return symbol == end
}
