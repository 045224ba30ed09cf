package record

import "hash/crc32"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

const (
	// shortBatch is the length up to which crcShort is the faster.
	shortBatch = 1024
	// crcStep is how much is checksummed at once. From 4032 bytes on, hash/crc32 reads three places
	// far apart in turns, which defeats the processor's prefetching on data that is not in its cache.
	crcStep = 7 * 504
)

func crc32c(b []byte) (crc uint32) {
	for ; len(b) > crcStep; b = b[crcStep:] {
		crc = crc32.Update(crc, castagnoli, b[:crcStep])
	}
	return crc32.Update(crc, castagnoli, b)
}
