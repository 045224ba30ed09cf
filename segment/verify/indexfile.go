package verify

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kseg/kseg/internal/vfs"
)

// indexFile is one of a segment's indexes, and what was found wrong with it.
type indexFile struct {
	path string // empty if there is none
	err  error
	size int64
	// data is the slots up to the first that is all zeros.
	data     []byte
	slotSize int
	// padded is set if zeros follow data.
	padded bool
	// ahead is set if the entries are in order and go on past the end of the log, and behind if
	// they are right and stop too soon.
	ahead, behind bool
	// problem is the first contradiction, found at byte position.
	problem  string
	position int64
}

// read loads the index, but not its padding, which is megabytes for every active segment. A log
// holds only so many batches, which bounds the rest.
func (x *indexFile) read(s *scan, path string, slotSize int) {
	if x.path, x.slotSize = path, slotSize; path == "" {
		return
	}
	f, err := vfs.Open(s.fsys, path)
	if err != nil {
		x.err = err
		return
	}
	x.size = f.Size()
	x.err = errors.Join(x.readSlots(f, min(x.size/int64(slotSize), s.bytes/minBatch+2)), f.Close())
}

func (x *indexFile) readSlots(f io.Reader, slots int64) error {
	for step := int64(256); slots > 0; step *= 16 {
		start, n := len(x.data), int(min(step, slots))*x.slotSize
		slots -= step
		x.data = slices.Grow(x.data, n)[:start+n]
		n, err := io.ReadFull(f, x.data[start:])
		x.data = x.data[:start+n-n%x.slotSize]
		// The first slot of a time index may be a true entry for timestamp 0.
		for at := max(start, x.slotSize); at < len(x.data); at += x.slotSize {
			if binary.BigEndian.Uint64(x.data[at:]) == 0 && allZero(x.data[at:][:x.slotSize]) {
				x.data, x.padded = x.data[:at], true
				return nil
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil // a running broker has trimmed it
		} else if err != nil {
			return err
		}
	}
	return nil
}

// dropZeroSlot takes a lone slot of zeros for padding.
func (x *indexFile) dropZeroSlot() {
	if len(x.data) == x.slotSize && allZero(x.data) {
		x.data, x.padded = nil, true
	}
}

// fail notes a contradiction in a slot, unless there is an earlier one.
func (x *indexFile) fail(slot int, format string, args ...any) {
	if position := int64(slot) * int64(x.slotSize); x.problem == "" || position < x.position {
		x.problem, x.position = fmt.Sprintf(format, args...), position
	}
}

func (x *indexFile) checkLength() {
	if rest := x.size % int64(x.slotSize); rest != 0 {
		x.fail(int(x.size/int64(x.slotSize)), "the index ends with an incomplete entry, %d bytes of %d", rest, x.slotSize)
	}
}
