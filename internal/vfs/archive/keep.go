package archive

import (
	"bytes"
	"io"
	"slices"

	"github.com/kseg/kseg/internal/vfs"
)

// A Visitor is shown each regular file that cannot be read in place, as it goes by. It may call
// [Entry.Keep], and then read content, though only forwards. It may call [Entry.Forget] on any entry.
type Visitor interface {
	Visit(path string, e *Entry, content io.ReaderAt)
	// Passed follows once all that is kept of the entry is in memory.
	Passed(path string, e *Entry)
}

// piece is stored bytes in memory. Zeros at its end, as in a preallocated index, take no room.
type piece struct {
	at, end int64
	data    []byte
}

func newPiece(at int64, data []byte) piece {
	var zeros [512]byte
	p := piece{at: at, end: at + int64(len(data))}
	for bytes.HasSuffix(data, zeros[:]) {
		data = data[:len(data)-len(zeros)]
	}
	p.data = bytes.Clone(bytes.TrimRight(data, "\x00"))
	return p
}

func (p piece) read(into []byte, at int64) int {
	into = into[:min(int64(len(into)), p.end-at)]
	clear(into[copy(into, p.data[min(at-p.at, int64(len(p.data))):]):])
	return len(into)
}

// Keep holds the bytes between two positions in memory.
func (e *Entry) Keep(from, to int64) {
	e.keepFrom, _, _ = e.locate(max(from, 0))
	e.keepTo, _, _ = e.locate(min(to, e.size))
}

// Forget lets go of what is held outside two positions.
func (e *Entry) Forget(from, to int64) {
	e.Keep(from, to)
	e.kept = slices.DeleteFunc(e.kept, func(p piece) bool { return p.end <= e.keepFrom || p.at >= e.keepTo || from >= to })
	for i, p := range e.kept {
		start, end := max(p.at, e.keepFrom), min(p.end, e.keepTo)
		if n := int64(len(p.data)); start > p.at || end < p.end {
			e.kept[i] = piece{start, end, bytes.Clone(p.data[min(start-p.at, n):min(end-p.at, n)])}
		}
	}
}

// Held reports whether all of the file that was reached is in memory.
func (e *Entry) Held() bool {
	n := len(e.kept)
	return e.stored == e.lost || n > 0 && e.kept[0].at == 0 && e.kept[n-1].end == e.stored-e.lost
}

// HeldBytes returns the memory that the file's content takes.
func (e *Entry) HeldBytes() (n int64) {
	for _, p := range e.kept {
		n += int64(len(p.data))
	}
	return n
}

// feed passes one entry's stored bytes by, and holds those that are to be kept.
type feed struct {
	entry   *Entry
	r       io.Reader
	scratch []byte
	pos     int64
	err     error
}

// pass reads all of an entry from r, and shows it to the visitor.
func (t *Tree) pass(path string, e *Entry, r io.Reader, scratch []byte, visitor Visitor) error {
	f := &feed{entry: e, r: r, scratch: scratch}
	if e.mode == 0 {
		visitor.Visit(path, e, &file{tree: t, entry: e, feed: f})
		defer visitor.Passed(path, e)
	}
	f.skipTo(e.stored)
	if e.lost = e.stored - f.pos; e.lost > 0 {
		e.Digest = nil
	}
	return f.err
}

func (f *feed) readAt(p []byte, at int64) (int, error) {
	if at < f.pos {
		return 0, vfs.ErrOnePass
	}
	if f.skipTo(at); f.err != nil {
		return 0, f.err
	}
	return f.read(p[:min(len(p), chunkBytes)]), f.err
}

func (f *feed) skipTo(at int64) {
	for f.pos < at && f.err == nil {
		f.read(f.scratch[:min(at-f.pos, int64(len(f.scratch)))])
	}
}

func (f *feed) read(p []byte) (n int) {
	if n, f.err = io.ReadFull(f.r, p); f.err == io.EOF { //nolint:errorlint // ReadFull returns it bare
		f.err = io.ErrUnexpectedEOF
	}
	e := f.entry
	if from, to := max(f.pos, e.keepFrom), min(f.pos+int64(n), e.keepTo); from < to {
		next, last := newPiece(from, p[from-f.pos:to-f.pos]), len(e.kept)-1
		if last >= 0 && len(next.data) == 0 {
			e.kept[last].end = to
		} else {
			e.kept = append(e.kept, next)
		}
	}
	f.pos += int64(n)
	return n
}
