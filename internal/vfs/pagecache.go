package vfs

import "sync"

// Uncached is the stretches of a file that the page cache did not hold at one time. Dropping them
// after a read leaves the cache as it was found. A nil Uncached has none.
type Uncached struct {
	file *File

	mu    sync.Mutex
	spans []span // in order, without what has been dropped
}

type span struct{ from, to int64 }

// Uncached notes which pages of the file are not in the page cache. It is nil where that cannot be
// told: outside Linux, and for a file that is not on the disk. To a user who neither owns the file
// nor may write it, Linux says that all pages are there.
func (f *File) Uncached() *Uncached {
	if f.disk == nil || f.start != 0 || f.size == 0 {
		return nil
	}
	if spans := uncachedSpans(f); len(spans) > 0 {
		return &Uncached{file: f, spans: spans}
	}
	return nil
}

// largestFolio is the largest unit of the usual page cache, which drops only whole units.
const largestFolio = 2 << 20

// DropBefore takes the noted pages before a position out of the page cache, but for the last few.
// Pages that are mapped stay.
func (u *Uncached) DropBefore(pos int64) {
	if u == nil {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for pos -= pos % largestFolio; len(u.spans) > 0 && u.spans[0].from < pos; u.spans = u.spans[1:] {
		s := &u.spans[0]
		dropCached(u.file, span{s.from, min(s.to, pos)})
		if s.to > pos {
			s.from = pos
			return
		}
	}
}

// Drop takes the rest of the noted pages out of the page cache. Call it when the file is no longer
// mapped, and before it is closed.
func (u *Uncached) Drop() {
	if u != nil {
		u.DropBefore(u.file.size + 2*largestFolio)
	}
}
