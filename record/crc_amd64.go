//go:build !purego

package record

import (
	"hash/crc32"

	"golang.org/x/sys/cpu"
)

var hasCRCAssembly = cpu.X86.HasSSE42 && cpu.X86.HasPCLMULQDQ

// crcFactors has for each n the factor that moves a CRC past n bytes: x^(8n-33), modulo the
// polynomial, in reflected bit order.
var crcFactors [shortBatch]uint32

func init() {
	factor := uint32(1 << 31)
	for range 33 {
		factor = factor<<1 ^ (crc32.Castagnoli<<1&(1<<32-1)|1)*(factor>>31)
	}
	for n := range crcFactors {
		crcFactors[n], factor = factor, castagnoli[byte(factor)]^factor>>8
	}
}

// crcShort is crc32c for crcLine to shortBatch bytes. It takes a fraction of the instructions of
// hash/crc32, and prefetches what follows b.
//
//go:noescape
func crcShort(b []byte) uint32

// crcBlocks is crc32c for one or more whole blocks of crcBlock bytes. It prefetches four blocks
// ahead, since the processor's own prefetching stops at the end of each page.
//
//go:noescape
func crcBlocks(b []byte) uint32
