package segment

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// The framing that all formats share.
const (
	atSize       = 8
	framingBytes = 12
	atMagic      = 16
	minBatch     = 26
)

const (
	// keptBuffer is the largest pread buffer that outlives its view.
	keptBuffer = 4 << 20
	// tailSample is how much of each end of a zero tail is read by a cursor that only samples it.
	tailSample = 8 << 10
)

// scratch is what one view leaves to the next.
type scratch struct {
	buf     []byte
	records record.Reader
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// Cursor moves over the batches of a log. It exists only within [File.View] or [Walk].
type Cursor struct {
	batch record.Batch
	pos   int64 // of batch, or next if there is none
	next  int64
	end   int64 // no batch that starts here or later is yielded
	err   error

	window
	scratch     *scratch
	sampleZeros bool
	hints       *hints
	sums        *rangeSums
}

func newCursor(ctx context.Context, f *File, mapping vfs.Mapping) *Cursor {
	s, _ := scratchPool.Get().(*scratch)
	s.records.InflateLimit = f.options.InflateLimit
	return &Cursor{end: f.size, scratch: s, window: window{ctx: ctx, file: f, mapping: mapping, buf: s.buf, stop: f.size}}
}

func (c *Cursor) recycle() {
	if len(c.buf) <= keptBuffer {
		c.scratch.buf = c.buf
	}
	scratchPool.Put(c.scratch)
}

// close leaves a cursor that yields nothing, in case it was kept beyond its view.
func (c *Cursor) close() {
	c.hints.close()
	c.release()
	*c = Cursor{err: fs.ErrClosed}
}

// Next moves to the following batch. It checks the framing, but not the CRC. After false, Err is
// nil only if the end was clean.
func (c *Cursor) Next() bool {
	pos := c.next
	if at := pos - c.window.pos; at >= 0 && at <= int64(len(c.data)-record.HeaderSize) && pos < c.end && c.err == nil {
		if rest := c.data[at:]; statedSize(rest) <= int64(len(rest)) {
			if b, err := record.ParseBatch(rest); err == nil {
				c.batch, c.pos, c.next = b, pos, pos+int64(len(b.Bytes()))
				return true
			}
		}
	}
	return c.load()
}

func statedSize(b []byte) int64 { return int64(binary.BigEndian.Uint32(b[atSize:])) + framingBytes }

// load is Next for a batch that is not yet in reach, or does not parse.
func (c *Cursor) load() bool {
	h, ok := c.peek()
	if !ok {
		return false
	}
	var rest []byte
	if rest, c.err = c.from(c.pos, h.Size()); c.err != nil {
		return false
	}
	var err error
	if c.batch, err = record.ParseBatch(rest); err != nil {
		c.err = c.diagnose(rest, err)
		return false
	}
	c.next += int64(len(c.batch.Bytes()))
	return true
}

// peek returns the header of the batch that Next would yield, without reading the rest of it.
func (c *Cursor) peek() (h record.BatchHeader, ok bool) {
	c.pos, c.batch = c.next, record.Batch{}
	if c.err != nil || c.pos >= c.end {
		return h, false
	}
	var rest []byte
	if rest, c.err = c.from(c.pos, record.HeaderSize); c.err != nil {
		return h, false
	}
	h, err := record.ParseBatchHeader(rest, c.file.size-c.pos)
	if err != nil {
		c.err = c.diagnose(rest, err)
	}
	return h, err == nil
}

// diagnose says what lies at the cursor, given that it does not parse.
func (c *Cursor) diagnose(rest []byte, cause error) error {
	damage := &CorruptionError{Path: c.file.path, Pos: c.pos, Tail: facts.TailCorrupt, Err: cause}
	if errors.Is(cause, record.ErrTruncated) && (len(rest) <= atMagic || rest[atMagic] <= 2) {
		damage.Tail = facts.TailTorn
	}
	zeros, err := c.zeroTail()
	if err != nil {
		return err
	}
	if zeros {
		damage.Tail, damage.Err = facts.TailZeros, ErrZeroTail
	}
	return damage
}

func (c *Cursor) zeroTail() (bool, error) {
	pos, size := c.pos, c.file.size
	if c.sampleZeros && size-pos > 2*tailSample {
		if zeros, err := c.zeros(pos, pos+tailSample); !zeros || err != nil {
			return false, err
		}
		pos = size - tailSample
	}
	return c.zeros(pos, size)
}

// Batch returns the batch that Next moved to. It is read-only, and valid until the cursor moves.
func (c *Cursor) Batch() record.Batch { return c.batch }

// Position returns where the current batch starts, in bytes from the start of the file. If there
// is none, it returns where the cursor stands: at the batch to come, at damage, or at the end.
func (c *Cursor) Position() int64 { return c.pos }

// Records starts the cursor's one reader on the records of the current batch, and returns it.
// Check its Err after the loop: damage within a batch does not stop the cursor.
func (c *Cursor) Records() *record.Reader {
	c.scratch.records.Reset(c.batch)
	return &c.scratch.records
}

// Err returns what stopped the cursor: a [*CorruptionError], a failure to read, or the error of
// the context or of [Options.OnRead].
func (c *Cursor) Err() error { return c.err }

// Locate adds the file and position to an error from the current batch's CheckCRC or records. The
// result is a [*CorruptionError], except for nil and for [record.ErrInflateLimit].
func (c *Cursor) Locate(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, record.ErrInflateLimit):
		return fmt.Errorf("%s: byte %d: %w", c.file.path, c.pos, err)
	default:
		return &CorruptionError{Path: c.file.path, Pos: c.pos, Err: err}
	}
}
