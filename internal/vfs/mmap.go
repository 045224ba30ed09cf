package vfs

import (
	"errors"
	"runtime/debug"
	"unsafe"
)

// ErrFault means that a mapped page could not be read: the file shrank, or the storage failed.
var ErrFault = errors.New("a mapped page cannot be read")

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
