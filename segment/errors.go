package segment

import (
	"errors"
	"fmt"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

var (
	// ErrShrunk means that the log became shorter while it was being read.
	ErrShrunk = errors.New("the file shrank while it was being read")
	// ErrFault means that the storage failed under a mapping.
	ErrFault = vfs.ErrFault
	// ErrNotRegular refuses a directory, FIFO, socket or device.
	ErrNotRegular = vfs.ErrNotRegular
	// ErrZeroTail means that only zeros follow. A preallocated log ends so, and is not damaged.
	ErrZeroTail = errors.New("zeros to the end of the file")
)

// CorruptionError locates bytes that are not a sound batch. It outlives the [File].
type CorruptionError struct {
	Path string
	// Pos is where the batch starts, in bytes from the start of the file.
	Pos int64
	// Tail says what stopped the cursor: a torn write, zeros, or bytes that are no batch. It is
	// [facts.TailNone] for damage within a whole batch.
	Tail facts.Tail
	// Err is [ErrZeroTail], or wraps an error of package record.
	Err error
}

func (e *CorruptionError) Error() string { return fmt.Sprintf("%s: byte %d: %v", e.Path, e.Pos, e.Err) }

// Unwrap returns Err.
func (e *CorruptionError) Unwrap() error { return e.Err }
