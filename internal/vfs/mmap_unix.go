//go:build unix

package vfs

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapFile maps size bytes from start, which need not be the start of a page.
func mapFile(f *os.File, start, size int64) (Mapping, error) {
	lead := start % int64(os.Getpagesize())
	if size > math.MaxInt-lead {
		return nil, unix.ENOMEM
	}
	pages, err := unix.MmapPtr(int(f.Fd()), start-lead, nil, uintptr(lead+size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(pages, lead)), size), nil
}

// lead returns how far into its page the mapping starts.
func (m Mapping) lead() int64 {
	return int64(uintptr(unsafe.Pointer(unsafe.SliceData(m))) % uintptr(os.Getpagesize()))
}

// Close unmaps the bytes. No slice of them may be used afterwards.
func (m Mapping) Close() error {
	if m == nil {
		return nil
	}
	return unix.MunmapPtr(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m)), -m.lead()), uintptr(m.lead())+uintptr(len(m)))
}

// Release takes the whole pages between two positions out of the process. They stay in the page
// cache, and come back when they are touched.
func (m Mapping) Release(from, to int64) {
	page, lead := int64(os.Getpagesize()), m.lead()
	if from, to = (lead+from+page-1)/page*page-lead, (lead+to)/page*page-lead; from < to {
		_ = unix.Madvise(m[from:to], unix.MADV_DONTNEED) // only advice
	}
}
