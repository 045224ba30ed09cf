package segment

import (
	"hash/crc32"

	"github.com/kseg/kseg/record"
)

// claim is a header's statement that the bytes between two positions have a certain CRC.
type claim struct {
	from, to   int64
	polynomial uint32
	crc        uint32
}

func claimOf(h record.BatchHeader, pos int64) claim {
	c := claim{from: pos + atMagic, to: pos + int64(h.Size()), polynomial: crc32.IEEE, crc: h.CRC()}
	if h.Magic() == 2 {
		c.from, c.polynomial = c.from+5, crc32.Castagnoli // behind the magic and the CRC
	}
	return c
}

// holds checks the claim by reading all its bytes, though never all at once.
func (c claim) holds(w *window) (bool, error) {
	crc, err := w.checksum(0, c.polynomial, c.from, c.to)
	return err == nil && crc == c.crc, err
}

func (w *window) checksum(crc, polynomial uint32, from, to int64) (uint32, error) {
	table := crc32.MakeTable(polynomial) // shared, for these two polynomials
	err := w.each(from, to, func(b []byte) bool {
		crc = crc32.Update(crc, table, b)
		return true
	})
	return crc, err
}

// sumStride is the distance between the running CRCs that rangeSums keeps.
const sumStride = 4 << 10

// rangeSums checks claims in constant time each, after one pass over the bytes. Damaged data can
// hold a false header every few bytes, each claiming most of the file, so reading what each one
// claims would take quadratic time. But CRCs are linear: that of a range follows from the running
// CRCs at its two ends.
type rangeSums struct {
	window  window
	running map[uint32][]uint32 // by polynomial: the CRC up to each stride
	budget  int64               // bytes left for checking claims the plain way
}

func newRangeSums(w *window) *rangeSums {
	return &rangeSums{
		window:  window{ctx: w.ctx, file: w.file, mapping: w.mapping, stop: w.file.size},
		running: map[uint32][]uint32{crc32.IEEE: {0}, crc32.Castagnoli: {0}},
		budget:  w.file.size,
	}
}

func (s *rangeSums) holds(c claim) (bool, error) {
	if n := c.to - c.from; n <= sumStride {
		return c.holds(&s.window)
	} else if n <= s.budget {
		s.budget -= n
		return c.holds(&s.window)
	}
	before, err := s.upTo(c.from, c.polynomial)
	if err != nil {
		return false, err
	}
	through, err := s.upTo(c.to, c.polynomial)
	return err == nil && through^shiftCRC(before, c.to-c.from, c.polynomial) == c.crc, err
}

// upTo returns the CRC of the bytes before pos.
func (s *rangeSums) upTo(pos int64, polynomial uint32) (uint32, error) {
	running, stride := s.running[polynomial], pos/sumStride
	for i := int64(len(running) - 1); i < stride; i++ {
		from := i * sumStride
		crc, err := s.window.checksum(running[i], polynomial, from, from+sumStride)
		if err != nil {
			return 0, err
		}
		running = append(running, crc)
	}
	s.running[polynomial] = running
	return s.window.checksum(running[stride], polynomial, stride*sumStride, pos)
}

// shiftCRC returns what crc contributes to the CRC of data that goes on for n more bytes: its
// product with x to the power of 8n. Polynomials are in reflected bit order.
func shiftCRC(crc uint32, n int64, polynomial uint32) uint32 {
	for power := uint32(1 << (31 - 8)); n > 0; n >>= 1 {
		if n&1 != 0 {
			crc = multiply(crc, power, polynomial)
		}
		power = multiply(power, power, polynomial)
	}
	return crc
}

func multiply(a, b, polynomial uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ polynomial&-(b&1)
	}
	return product
}
