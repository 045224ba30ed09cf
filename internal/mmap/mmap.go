// Package mmap opens regular files for reading, maps them, and turns the faults of a mapping
// into errors.
package mmap

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"
	"unsafe"
)

var (
	// ErrFault means that a mapped page could not be read: the file shrank, or the storage failed.
	ErrFault = errors.New("a mapped page cannot be read")
	// ErrNotRegular refuses a directory, FIFO, socket or device.
	ErrNotRegular = errors.New("not a regular file")
)

// Open opens a regular file for reading and returns its length. It does not wait on a FIFO.
func Open(path string) (*os.File, int64, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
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
