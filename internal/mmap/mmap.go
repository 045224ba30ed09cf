// Package mmap opens regular files for reading, maps them, and turns the faults of a mapping
// into errors.
package mmap

import (
	"errors"
	"os"
	"runtime/debug"
	"unsafe"

	"github.com/kseg/kseg/internal/infile"
)

// ErrFault means that a mapped page could not be read: the file shrank, or the storage failed.
var ErrFault = errors.New("a mapped page cannot be read")

// Open opens a regular file for reading, and returns the length to give to Map.
func Open(path string) (*os.File, int64, error) {
	f, info, err := infile.Open(path)
	if err != nil {
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// Mapping is a file's bytes, mapped read-only. Read them only within Guard.
type Mapping []byte

// Guard runs fn, and returns ErrFault if it faults in m on this goroutine. Any other panic goes on.
func (m Mapping) Guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		r := recover()
		if fault, ok := r.(interface{ Addr() uintptr }); ok && m.contains(fault.Addr()) {
			err = ErrFault
		} else if r != nil {
			panic(r)
		}
	}()
	return fn()
}

func (m Mapping) contains(addr uintptr) bool {
	return addr-uintptr(unsafe.Pointer(unsafe.SliceData(m))) < uintptr(len(m))
}
