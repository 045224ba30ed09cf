//go:build !purego

package record

import "golang.org/x/sys/cpu"

var (
	hasCRCShort  = cpu.X86.HasSSE42
	hasCRCBlocks = cpu.X86.HasSSE42 && cpu.X86.HasPCLMULQDQ
)

// crcShort is crc32c for at least eight bytes. On a few hundred it takes a quarter of the
// instructions of hash/crc32, and it prefetches what follows b.
//
//go:noescape
func crcShort(b []byte) uint32

// crcBlocks is crc32c for one or more whole blocks of crcBlock bytes. It prefetches four blocks
// ahead, since the processor's own prefetching stops at the end of each page.
//
//go:noescape
func crcBlocks(b []byte) uint32
