package compaction

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for huge pages under a table, which is read at random and so misses the TLB.
func adviseHugePages(slots []slot) {
	const hugePage = 2 << 20
	start := unsafe.Pointer(unsafe.SliceData(slots))                             //nolint:gosec // the advice takes bytes
	bytes := unsafe.Slice((*byte)(start), len(slots)*int(unsafe.Sizeof(slot{}))) //nolint:gosec // the same memory
	if len(bytes) >= hugePage {
		_ = unix.Madvise(bytes[int(-uintptr(start)%uintptr(os.Getpagesize())):], unix.MADV_HUGEPAGE) // only advice
	}
}
