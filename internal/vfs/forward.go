package vfs

import (
	"io"
	"io/fs"
	"sync"
)

// forwardReader reads at any position in a file that is no [io.ReaderAt]. To go back in one that
// cannot seek either, it opens the file again.
type forwardReader struct {
	mu     sync.Mutex
	file   fs.File
	pos    int64
	reopen func() (fs.File, error)
}

func (r *forwardReader) ReadAt(p []byte, pos int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.moveTo(pos); err != nil {
		return 0, err
	}
	for n < len(p) && err == nil { // io.ReadFull would hide whether the file or its connection ended
		var read int
		read, err = r.file.Read(p[n:])
		n += read
	}
	r.pos += int64(n)
	return n, err
}

func (r *forwardReader) moveTo(pos int64) (err error) {
	if seeker, ok := r.file.(io.Seeker); ok && pos != r.pos {
		if _, err = seeker.Seek(pos, io.SeekStart); err == nil {
			r.pos = pos
		}
		return err
	}
	if pos < r.pos {
		file, err := r.reopen()
		if err != nil {
			return err
		}
		r.file, r.pos, err = file, 0, r.file.Close()
		if err != nil {
			return err
		}
	}
	skipped, err := io.CopyN(io.Discard, r.file, pos-r.pos)
	r.pos += skipped
	return err
}

func (r *forwardReader) Close() error { return r.file.Close() }
