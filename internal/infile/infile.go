// Package infile reads a small file whole, up to a limit.
package infile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/kseg/kseg/internal/vfs"
)

// Causes of a refusal, inside an [fs.PathError].
var (
	ErrNotRegular = vfs.ErrNotRegular
	ErrTooLarge   = vfs.ErrTooLarge
)

// Open opens a regular file for reading. It does not wait on a FIFO that stands in its place.
func Open(path string) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) //nolint:forbidigo // for reading only
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// Read returns the content of a regular file that was found on a disk.
func Read(path string, limit int64) ([]byte, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f, info.Size(), limit)
}

// ReadGiven returns the content of a file that the user named, which may also be a pipe.
func ReadGiven(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return readAll(f, info.Size(), limit)
}

// pieceBytes is how much is read at a time beyond a file's stated size, which for a pipe is zero.
const pieceBytes = 1 << 20

// readAll joins its pieces only at the end, so that refusing endless input takes no more memory
// than the limit.
func readAll(f *os.File, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, tooLarge(f, limit)
	}
	var pieces [][]byte
	for room, total := size+1, int64(0); ; room = pieceBytes {
		piece := make([]byte, room)
		n, err := io.ReadFull(f, piece)
		pieces, total = append(pieces, piece[:n]), total+int64(n)
		switch ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
		case total > limit:
			return nil, tooLarge(f, limit)
		case ended && len(pieces) == 1:
			return pieces[0], nil
		case ended:
			return slices.Concat(pieces...), nil
		case err != nil:
			return nil, err
		}
	}
}

func tooLarge(f *os.File, limit int64) error {
	return &fs.PathError{Op: "read", Path: f.Name(), Err: fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)}
}

// Cause returns err without the path that an [fs.PathError] repeats.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
