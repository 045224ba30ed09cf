package segment

import (
	"context"
	"sort"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/vfs"
)

// blockSize is how much of an index is read at once: a whole number of slots of either kind.
const blockSize = 20 * 24

// hints reads a segment's indexes, a few slots at a time. An index that cannot be opened has no
// slots, and one that cannot be read has zeros, which are padding.
type hints struct {
	ctx            context.Context
	log            *File
	offsets, times slots
	err            error // of the context or the hook
}

type slots struct {
	opened bool
	file   *vfs.File
	n      int // the slots that may hold entries
	size   int // of a slot
	block  [blockSize]byte
	loaded int // the block's number plus one
}

func (c *Cursor) indexes() *hints {
	if c.hints == nil {
		c.hints = &hints{ctx: c.ctx, log: c.file}
	}
	return c.hints
}

func (h *hints) close() {
	if h != nil {
		_, _ = h.offsets.file.Close(), h.times.file.Close() // nothing was written
	}
}

func (h *hints) open(s *slots, extension string, size int) {
	if s.opened {
		return
	}
	if s.opened, s.size = true, size; h.log.unindexed {
		return
	}
	if file, err := vfs.Open(h.log.options.FS, h.log.Companion(extension)); err == nil {
		s.file, s.n = file.Paged(), int(min(file.Size()/int64(size), h.log.size/minBatch+1))
	}
}

func (h *hints) slot(s *slots, i int) []byte {
	at := int64(i) * int64(s.size)
	if block := int(at/blockSize) + 1; s.loaded != block {
		s.loaded, s.block = block, [blockSize]byte{}
		start := at - at%blockSize
		n := min(blockSize, int64(s.n)*int64(s.size)-start)
		if h.err == nil {
			h.err = h.log.admit(h.ctx, int(n))
		}
		if h.err == nil {
			_, _ = s.file.ReadAt(s.block[:n], start)
		}
	}
	return s.block[at%blockSize:][:s.size]
}

func (h *hints) offsetEntry(i int) index.OffsetEntry {
	return index.NewOffsets(h.slot(&h.offsets, i), h.log.base).Entry(0)
}

func (h *hints) timeEntry(i int) index.TimeEntry {
	return index.NewTimes(h.slot(&h.times, i), h.log.base).Entry(0)
}

// lastOffsetSlot returns the last slot of the offset index that points into the log and that
// accept takes, or -1. Accept must take a prefix of a sound index.
func (h *hints) lastOffsetSlot(accept func(index.OffsetEntry) bool) int {
	h.open(&h.offsets, ".index", index.OffsetEntrySize)
	return lastSlot(h.offsets.n, func(i int) bool {
		e := h.offsetEntry(i)
		return e.Position > 0 && e.Position < h.log.size && accept(e)
	})
}

// lastTimeSlot is lastOffsetSlot for the time index.
func (h *hints) lastTimeSlot(accept func(index.TimeEntry) bool) int {
	h.open(&h.times, ".timeindex", index.TimeEntrySize)
	return lastSlot(h.times.n, func(i int) bool {
		e := h.timeEntry(i)
		return e != index.TimeEntry{Offset: h.log.base} && accept(e)
	})
}

// lastSlot bisects n slots for the last that accept takes. It tries the very last one first.
func lastSlot(n int, accept func(int) bool) int {
	if n == 0 || accept(n-1) {
		return n - 1
	}
	return sort.Search(n-1, func(i int) bool { return !accept(i) }) - 1
}
