// Package infile reads a small file whole, up to a limit.
package infile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Causes of a refusal, inside an [fs.PathError].
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file is larger than the limit")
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

func readAll(f *os.File, size, limit int64) ([]byte, error) {
	if size <= limit {
		content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := content.ReadFrom(io.LimitReader(f, limit+1))
		if n <= limit {
			return content.Bytes(), err
		}
	}
	return nil, &fs.PathError{Op: "read", Path: f.Name(), Err: fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)}
}

// Cause returns err without the path that an [fs.PathError] repeats.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
