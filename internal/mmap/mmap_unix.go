//go:build unix

package mmap

import (
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// Map maps the first size bytes of f, which must be at least one.
func Map(f *os.File, size int64) (Mapping, error) {
	if size > math.MaxInt {
		return nil, &fs.PathError{Op: "mmap", Path: f.Name(), Err: unix.ENOMEM}
	}
	b, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &fs.PathError{Op: "mmap", Path: f.Name(), Err: err}
	}
	return b, nil
}

// Close unmaps the bytes. No slice of them may be used afterwards.
func (m Mapping) Close() error {
	if m == nil {
		return nil
	}
	return unix.Munmap(m)
}

// Release takes the whole pages between two positions out of the process. They stay in the page
// cache, and come back when they are touched.
func (m Mapping) Release(from, to int64) {
	page := int64(os.Getpagesize())
	if from, to = (from+page-1)/page*page, to/page*page; from < to {
		_ = unix.Madvise(m[from:to], unix.MADV_DONTNEED) // only advice
	}
}
