// Package codec decompresses the payload of a Kafka batch into a reused buffer. It accepts what
// Kafka's own reader accepts, in every dialect that producers write, and starts no goroutines, so
// its input may be mapped memory.
package codec

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// ErrLimit means that the output would pass the limit. Any other error means damaged input.
var ErrLimit = errors.New("output passes the limit")

const (
	minBuffer = 64 << 10
	// keptBuffer is the largest buffer that outlives a payload that needed little of it.
	keptBuffer = 16 << 20
	// overshoot is how far the output may pass the limit before that is seen: the largest lz4 block.
	overshoot = 4 << 20
)

// Decoder holds the buffer and the state of each codec. The zero value is ready. Its methods
// return at most limit bytes, which may be part of the input and are valid until the next call.
type Decoder struct {
	buf      []byte
	src      bytes.Reader
	inflater *inflater
	gzip     *gzip.Reader
	zstd     *zstd.Decoder
}

// reserve returns out, which starts the buffer, with room for n more bytes.
func (d *Decoder) reserve(out []byte, n, limit int) []byte {
	if cap(out)-len(out) >= n {
		return out
	}
	return d.grow(out, n, limit)
}

// grow stays out of line, so that the loops that call reserve keep their state in registers.
//
//go:noinline
func (d *Decoder) grow(out []byte, n, limit int) []byte {
	size := 2 * len(out)
	if size > max(limit/2, keptBuffer) {
		size = limit + overshoot // the last growth, where doubling could take twice the limit
	}
	d.buf = make([]byte, 0, max(len(out)+n, size, minBuffer))
	return append(d.buf, out...)
}

// finish checks the limit, and lets go of a buffer that an earlier, far larger payload left.
func (d *Decoder) finish(out []byte, limit int) ([]byte, error) {
	if cap(d.buf) > keptBuffer && len(out) < cap(d.buf)/16 {
		d.buf = nil
	}
	if len(out) > limit {
		return nil, ErrLimit
	}
	return out, nil
}
