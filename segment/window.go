package segment

import (
	"context"
	"errors"
	"io"

	"github.com/kseg/kseg/internal/vfs"
)

// A window reads ahead a little after a jump, and twice as far each time it goes straight on.
const (
	minAhead = 512
	maxAhead = 256 << 10
	// shortSkip is the longest gap that still counts as going straight on.
	shortSkip = 4 << 10
	// heldBytes is how much of a mapping stays in the process behind a window.
	heldBytes = 32 << 20
	// faultAround is the most that one fault maps.
	faultAround = 2 << 20
)

// window is the part of a log that is in reach: a slice of the mapping, or a buffer that pread
// filled. It is all that differs between the two ways to read.
type window struct {
	ctx     context.Context
	file    *File
	mapping vfs.Mapping
	buf     []byte
	data    []byte
	pos     int64 // of data in the file
	ahead   int
	stop    int64 // where reading ahead stops
	inChunk bool  // all up to stop will be read
	held    int64 // the mapping has been touched from here on
}

// from returns the bytes in reach from pos on: at least need, unless the file ends before. They
// are valid until the next call.
func (w *window) from(pos int64, need int) ([]byte, error) {
	need = int(min(int64(need), w.file.size-pos))
	end := w.pos + int64(len(w.data))
	var kept []byte
	if w.pos <= pos && pos <= end {
		kept = w.data[pos-w.pos:]
	}
	if len(kept) >= need {
		return kept, nil
	}
	w.readAheadAt(pos, end)
	n := need + int(max(0, min(int64(w.ahead), w.stop-pos-int64(need))))
	if w.data == nil || pos < w.held || pos > w.held+heldBytes {
		w.release()
		if w.data != nil && w.stop == w.file.size { // a walk sees to its chunks
			w.file.uncached.Load().DropBefore(min(w.pos, pos))
		}
		w.held = pos
	}
	w.pos, w.data = pos, nil
	if err := w.file.admit(w.ctx, n-len(kept)); err != nil {
		return nil, err
	}
	if w.ahead == maxAhead {
		w.file.noteUncached()
	}
	if w.mapping != nil {
		w.data = w.mapping[pos : pos+int64(n)]
		return w.data, nil
	}
	return w.fill(kept, n)
}

// release gives back the pages behind the window. That keeps the process small, and lets each of
// several goroutines do its share of the unmapping.
func (w *window) release() {
	if end := w.pos + int64(len(w.data)); w.mapping != nil && w.file.options.SparePageCache {
		// A fault also maps the pages around it, and a mapped page cannot leave the cache.
		w.mapping.Release(max(0, w.held-faultAround), min(end+faultAround, w.file.size))
	} else if w.mapping != nil && w.pos-w.held > maxAhead {
		w.mapping.Release(w.held, w.pos)
	}
}

// fill reads until the buffer holds n bytes from pos, the first of which are known.
func (w *window) fill(kept []byte, n int) ([]byte, error) {
	if n > len(w.buf) {
		w.buf = make([]byte, n+min(n, maxAhead))
	}
	copy(w.buf, kept)
	_, err := w.file.file.ReadAt(w.buf[len(kept):n], w.pos+int64(len(kept)))
	if errors.Is(err, io.EOF) {
		err = w.file.pathError(ErrShrunk)
	}
	if err != nil {
		return nil, err
	}
	w.data = w.buf[:n]
	return w.data, nil
}

// each passes the bytes between two positions to fn, piece by piece, while it returns true.
func (w *window) each(pos, end int64, fn func([]byte) bool) error {
	for pos < end {
		b, err := w.from(pos, int(min(end-pos, shortSkip)))
		if err != nil {
			return err
		}
		b = b[:min(int64(len(b)), end-pos)]
		if !fn(b) {
			break
		}
		pos += int64(len(b))
	}
	return nil
}

// zeros reports whether there are only zeros between two positions.
func (w *window) zeros(pos, end int64) (bool, error) {
	zero := true
	err := w.each(pos, end, func(b []byte) bool {
		// Comparing the bytes with themselves, shifted by one, runs at the speed of memory.
		zero = b[0] == 0 && string(b[1:]) == string(b[:len(b)-1])
		return zero
	})
	return zero, err
}
