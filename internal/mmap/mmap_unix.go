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
