package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// File is an open regular file. ReadAt and Map are safe for concurrent use.
type File struct {
	path   string
	size   int64
	reader io.ReaderAt
	closer io.Closer
	pos    int64 // of Read
	// disk has the bytes in one piece from start on. It is nil if no file of the disk does.
	disk  *os.File
	start int64
}

// Extent is a file of a tree whose bytes lie in one piece within another file, as in a plain tar.
// It is then mapped as that file would be.
type Extent interface {
	Extent() (within *File, start int64)
}

// Open opens a regular file. It does not wait on a FIFO that stands in its place.
func Open(fsys fs.FS, path string) (*File, error) {
	tree, name := locate(fsys, path)
	if tree == nil {
		return openDisk(path)
	}
	f, err := openInTree(tree, name, path)
	return f, pathError("open", path, err)
}

func openDisk(path string) (*File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) //nolint:forbidigo // for reading only
	if err != nil {
		return nil, err
	}
	size, err := regularSize(f, path)
	if err != nil {
		return nil, err
	}
	return &File{path: path, size: size, reader: f, closer: f, disk: f}, nil
}

func openInTree(tree fs.FS, name, path string) (*File, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrNotExist
	}
	opened, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, closer: opened}
	if f.size, err = regularSize(opened, path); err != nil {
		return nil, err
	}
	var inPlace bool
	if f.reader, inPlace = opened.(io.ReaderAt); !inPlace {
		forward := &forwardReader{file: opened, reopen: func() (fs.File, error) { return tree.Open(name) }}
		f.reader, f.closer = forward, forward
	}
	switch opened := opened.(type) {
	case *os.File:
		f.disk = opened
	case Extent:
		within, start := opened.Extent()
		f.disk, f.start = within.disk, within.start+start
	}
	return f, nil
}

// regularSize closes a file that is not regular.
func regularSize(f fs.File, path string) (int64, error) {
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		return 0, errors.Join(err, f.Close())
	}
	return info.Size(), nil
}

// NewFile makes a file of the first size bytes of r. Closing it leaves r open.
func NewFile(path string, r io.ReaderAt, size int64) *File {
	f := &File{path: path, size: size, reader: r}
	f.disk, _ = r.(*os.File)
	return f
}

// Path returns the path by which the file was opened.
func (f *File) Path() string { return f.path }

// Size returns the length that the file had when it was opened.
func (f *File) Size() int64 { return f.size }

// OnDisk reports whether a read is no more than a system call, and so worth keeping small.
func (f *File) OnDisk() bool { return f.disk != nil }

// ReadAt implements [io.ReaderAt]. It returns no error if it has filled p.
func (f *File) ReadAt(p []byte, pos int64) (int, error) {
	if f.disk == nil && pos >= f.size { // some sources take this for a mistake
		return 0, io.EOF
	}
	n, err := f.reader.ReadAt(p, pos)
	switch {
	case n == len(p):
		return n, nil
	case err == io.EOF: // a wrapped one is a failure, such as a broken connection
		return n, io.EOF
	case err == nil:
		err = io.ErrNoProgress
	}
	return n, pathError("read", f.path, err)
}

// Read implements [io.Reader].
func (f *File) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.pos)
	f.pos += int64(n)
	return n, err
}

// Map maps the file, which must not be empty. It fails for one that is not on the disk.
func (f *File) Map() (Mapping, error) {
	if f.disk == nil {
		return nil, pathError("mmap", f.path, errors.ErrUnsupported)
	}
	mapping, err := mapFile(f.disk, f.start, f.size)
	return mapping, pathError("mmap", f.path, err)
}

// Shrunk reports whether the file on the disk has become shorter since it was opened.
func (f *File) Shrunk() bool {
	info, err := f.disk.Stat() // a nil file only returns an error
	return err == nil && info.Size() < f.start+f.size
}

// Close releases the file, but not its mappings. A nil file has nothing to release.
func (f *File) Close() error {
	if f == nil || f.closer == nil {
		return nil
	}
	return f.closer.Close()
}
