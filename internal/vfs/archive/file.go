package archive

import (
	"io"
	"io/fs"
	"sort"
	"sync"

	"github.com/kseg/kseg/internal/vfs"
)

// file is an open entry.
type file struct {
	tree  *Tree
	entry *Entry
	pos   int64 // of Read
	// feed is set while the entry goes by in the first pass.
	feed *feed

	mu     sync.Mutex
	cursor *cursor
}

// contiguous is a file that lies in the archive as it is, and so can be mapped.
type contiguous struct{ *file }

func (c contiguous) Extent() (*vfs.File, int64) { return c.tree.file, c.entry.start }

func (f *file) Stat() (fs.FileInfo, error) { return f.entry, nil }

func (f *file) Sequential() bool { return f.entry.stream != nil && !f.entry.Held() }

func (f *file) Digest() *vfs.Digest {
	if f.Sequential() {
		return f.entry.Digest
	}
	return nil
}

func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tree.again.park(f.cursor)
	f.cursor = nil
	return nil
}

func (f *file) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.pos)
	f.pos += int64(n)
	return n, err
}

func (f *file) ReadAt(p []byte, pos int64) (n int, err error) {
	e := f.entry
	if pos < 0 {
		return 0, fs.ErrInvalid
	}
	for n < len(p) && err == nil {
		if pos >= e.size {
			return n, io.EOF
		}
		at, run, hole := e.locate(pos)
		part := p[n:][:min(int64(len(p)-n), run)]
		read := len(part)
		if hole {
			clear(part)
		} else {
			read, err = f.readStored(part, at)
		}
		n, pos = n+read, pos+int64(read)
	}
	return n, err
}

// readStored reads at least one byte, or fails.
func (f *file) readStored(p []byte, at int64) (int, error) {
	e := f.entry
	reached := e.stored - e.lost - at
	if reached <= 0 {
		return 0, vfs.ErrNotReached
	}
	p = p[:min(int64(len(p)), reached)]
	if f.feed != nil {
		return f.feed.readAt(p, at)
	}
	i := sort.Search(len(e.kept), func(i int) bool { return e.kept[i].end > at })
	if i < len(e.kept) && e.kept[i].at <= at {
		return e.kept[i].read(p, at), nil
	}
	switch {
	case e.stream == nil:
		return f.tree.file.ReadAt(p, e.start+at)
	case f.tree.file == nil:
		f.tree.missed.Store(true)
		return 0, vfs.ErrOnePass
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	chunk, err := f.tree.again.chunk(&f.cursor, e, at-at%chunkBytes)
	if err != nil {
		return 0, err
	}
	return chunk.read(p, at), nil
}
