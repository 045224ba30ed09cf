//go:build !purego

package record

import "golang.org/x/sys/cpu"

var hasCRCShort = cpu.X86.HasSSE42

// crcShort is crc32c for at least eight bytes. On a few hundred it takes a quarter of the
// instructions of hash/crc32, and it prefetches what follows b.
//
//go:noescape
func crcShort(b []byte) uint32
