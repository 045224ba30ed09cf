package vfs

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func uncachedSpans(f *File) (spans []span) {
	mapping, err := f.Map()
	if err != nil {
		return nil
	}
	defer func() { _ = mapping.Close() }() // nothing was read through it
	page := int64(os.Getpagesize())
	cached := make([]byte, (f.size+page-1)/page)
	//nolint:gosec // Package unix has no mincore.
	_, _, errno := unix.Syscall(unix.SYS_MINCORE,
		uintptr(unsafe.Pointer(&mapping[0])), uintptr(len(mapping)), uintptr(unsafe.Pointer(&cached[0])))
	if errno != 0 {
		return nil
	}
	for i, state := range cached {
		switch at, last := int64(i)*page, len(spans)-1; {
		case state&1 == 1:
		case last >= 0 && spans[last].to == at:
			spans[last].to += page
		default:
			spans = append(spans, span{at, at + page})
		}
	}
	return spans
}

func dropCached(f *File, s span) {
	length := s.to - s.from
	if s.to >= f.size { // A huge page may reach past the end, and goes only whole.
		length += largestFolio - 1 - (s.to-1)%largestFolio
	}
	_ = unix.Fadvise(int(f.disk.Fd()), s.from, length, unix.FADV_DONTNEED) // only advice
}
