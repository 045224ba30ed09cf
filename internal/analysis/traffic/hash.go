package traffic

import (
	"encoding/binary"
	"math/bits"
)

// Odd constants whose bits look random.
const golden, secret0, secret1, secret2 = 0x9e3779b97f4a7c15, 0xa0761d6478bd642f, 0xe7037ed1a0b428db, 0x8ebc6af09c88c6e3

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// hashOf folds 16 bytes into each multiplication, since every record passes through it. Unlike
// hash/maphash it gives the same value in every run, and so do the estimates.
func hashOf(b []byte, seed uint64) uint64 {
	le, n := binary.LittleEndian, len(b)
	seed ^= secret0
	var x, y uint64
	switch {
	case n > 16:
		x, y = le.Uint64(b[n-16:]), le.Uint64(b[n-8:])
		other := seed
		for ; len(b) > 32; b = b[32:] {
			seed = mix(le.Uint64(b)^secret1, le.Uint64(b[8:])^seed)
			other = mix(le.Uint64(b[16:])^secret2, le.Uint64(b[24:])^other)
		}
		if seed += other; len(b) > 16 {
			seed = mix(le.Uint64(b)^secret1, le.Uint64(b[8:])^seed)
		}
	case n >= 8:
		x, y = le.Uint64(b), le.Uint64(b[n-8:])
	case n >= 4:
		x, y = uint64(le.Uint32(b)), uint64(le.Uint32(b[n-4:]))
	case n > 0:
		x = uint64(b[0])<<16 | uint64(b[n/2])<<8 | uint64(b[n-1])
	}
	high, low := bits.Mul64(x^secret1, y^seed)
	return mix(low^secret0^uint64(n), high^secret1)
}
