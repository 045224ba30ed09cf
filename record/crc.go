package record

import "hash/crc32"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

const (
	// crcLine is the least that crcShort takes, and shortBatch the length up to which it is the faster.
	crcLine    = 64
	shortBatch = 1024
	// crcBlock is how much crcBlocks takes at a time.
	crcBlock = 3 * 256
	// crcStep is how much crcInSteps takes at once. From 4032 bytes on, hash/crc32 reads three places
	// far apart in turns, which defeats the processor's prefetching on data that is not in its cache.
	crcStep = 7 * 504
)

func crc32c(b []byte) uint32 {
	if whole := len(b) - len(b)%crcBlock; whole > 0 && hasCRCAssembly {
		return crc32.Update(crcBlocks(b[:whole]), castagnoli, b[whole:])
	}
	return crcInSteps(b)
}

func crcInSteps(b []byte) (crc uint32) {
	for ; len(b) > crcStep; b = b[crcStep:] {
		crc = crc32.Update(crc, castagnoli, b[:crcStep])
	}
	return crc32.Update(crc, castagnoli, b)
}
