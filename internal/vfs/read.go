package vfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// Close closes something that was only read, so that a failure loses nothing.
func Close(input io.Closer) { _ = input.Close() }

// ReadFile returns the content of a regular file, up to a limit.
func ReadFile(fsys fs.FS, path string, limit int64) ([]byte, error) {
	f, err := Open(fsys, path)
	if err != nil {
		return nil, err
	}
	defer Close(f)
	return readAll(f, path, f.size, limit)
}

// ReadGiven is [ReadFile] for a file that the user named, which on the disk may also be a pipe.
func ReadGiven(fsys fs.FS, path string, limit int64) ([]byte, error) {
	if m, ok := fsys.(*Mounts); ok && m.Streams[path] != nil {
		return readAll(m.Streams[path], path, 0, limit)
	} else if Tree(fsys, path) != nil {
		return ReadFile(fsys, path, limit)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer Close(f)
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return readAll(f, path, info.Size(), limit)
}

// OpenGiven opens a file that the user named, to be read once from its start. On the disk it may
// also be a pipe, or "-" for standard input.
func OpenGiven(fsys fs.FS, path string) (io.ReadCloser, error) {
	if m, ok := fsys.(*Mounts); ok && m.Streams[path] != nil {
		return io.NopCloser(m.Streams[path]), nil
	}
	switch {
	case Tree(fsys, path) != nil:
		return Open(fsys, path)
	case path == "-":
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(path)
}

// pieceBytes is how much is read at a time beyond a file's stated size, which for a pipe is zero.
const pieceBytes = 1 << 20

// readAll joins its pieces only at the end, so that refusing endless input takes no more memory
// than the limit.
func readAll(f io.Reader, path string, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, tooLarge(path, limit)
	}
	var pieces [][]byte
	for room, total := size+1, int64(0); ; room = pieceBytes {
		piece := make([]byte, room)
		n, err := io.ReadFull(f, piece)
		pieces, total = append(pieces, piece[:n]), total+int64(n)
		switch ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
		case total > limit:
			return nil, tooLarge(path, limit)
		case ended && len(pieces) == 1:
			return pieces[0], nil
		case ended:
			return slices.Concat(pieces...), nil
		case err != nil:
			return nil, err
		}
	}
}

func tooLarge(path string, limit int64) error {
	return &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)}
}
