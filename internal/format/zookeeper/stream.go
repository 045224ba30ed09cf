package zookeeper

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"

	"github.com/kseg/kseg/internal/format/codec"
	"github.com/kseg/kseg/internal/limits"
)

var (
	errCutOff   = errors.New("the file is cut off")
	errChecksum = errors.New("the checksum does not match")
	errHeader   = errors.New("the file does not begin as ZooKeeper's files do")
	errLength   = fmt.Errorf("a length is negative, or above the limit of %d MiB", limits.ZooKeeperRecordBytes>>20)
)

const bufferBytes = 256 << 10

// stream reads the fields of a file. After a failure every call returns zeros, so a caller reads a
// whole record and checks once. A slice that it returns is valid until the next call.
type stream struct {
	ctx    context.Context //nolint:containedctx // a stream lives within one call
	source io.Reader
	err    error
	// unread is what had been read and not taken when the stream failed.
	unread []byte
	// buf starts at the position base. Its bytes before pos have been taken.
	buf  []byte
	base int64
	pos  int
	// sum, if set, has been given the bytes before summed.
	sum    hash.Hash32
	summed int
}

func (s *stream) position() int64 { return s.base + int64(s.pos) }

func (s *stream) fail(err error) {
	if s.err == nil {
		s.err, s.unread, s.buf = err, s.buf[s.pos:], s.buf[:s.pos]
	}
}

// checksum returns the sum of all that has been taken.
func (s *stream) checksum() uint32 {
	_, _ = s.sum.Write(s.buf[s.summed:s.pos]) // a hash takes everything
	s.summed = s.pos
	return s.sum.Sum32()
}

// fill reads until n bytes are ready. The buffer grows only as they arrive.
func (s *stream) fill(n int) bool {
	if s.sum != nil {
		s.checksum()
	}
	s.buf, s.base = s.buf[:copy(s.buf, s.buf[s.pos:])], s.position()
	s.pos, s.summed = 0, 0
	for len(s.buf) < n && s.err == nil {
		if len(s.buf) == cap(s.buf) {
			s.buf = slices.Grow(s.buf, max(len(s.buf), bufferBytes))
		}
		read, err := s.source.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+read]
		switch {
		case s.ctx.Err() != nil:
			s.fail(context.Cause(s.ctx))
		case err == nil || len(s.buf) >= n:
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			s.fail(errCutOff)
		default:
			s.fail(err)
		}
	}
	return s.err == nil
}

// zeros stands in for a field of fixed size that is not there.
var zeros [statBytes]byte

func (s *stream) take(n int) []byte {
	if len(s.buf)-s.pos < n && !s.fill(n) {
		return zeros[:min(n, len(zeros))]
	}
	s.pos += n
	return s.buf[s.pos-n : s.pos]
}

func (s *stream) int32() int { return int(int32(binary.BigEndian.Uint32(s.take(4)))) } //nolint:gosec // it is signed

func (s *stream) int64() int64 { return int64At(s.take(8), 0) }

func int64At(b []byte, at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) } //nolint:gosec // it is signed

// length reads that of a string or a buffer. Null counts as empty.
func (s *stream) length() int {
	n := s.int32()
	if n < -1 || n > limits.ZooKeeperRecordBytes {
		s.fail(errLength)
		return 0
	}
	return max(n, 0)
}

func (s *stream) buffer() []byte { return s.take(s.length()) }

func (s *stream) header(magic string) {
	const version, headerBytes = "\x00\x00\x00\x02", 16
	if head := s.take(headerBytes); string(head[:8]) != magic+version {
		s.fail(errHeader)
	}
}

// onlyZerosLeft takes the rest of the file, and reports whether it is all padding.
func (s *stream) onlyZerosLeft() bool {
	for s.pos < len(s.buf) || s.fill(1) {
		if rest := s.take(len(s.buf) - s.pos); bytes.Count(rest, zeros[:1]) < len(rest) {
			return false
		}
	}
	return true
}

// snappyReader inflates the framing of snappy-java, a chunk at a time.
type snappyReader struct {
	packed  stream
	decoder codec.Decoder
	ready   []byte
}

func (r *snappyReader) Read(p []byte) (n int, err error) {
	const magic, headerBytes = "\x82SNAPPY\x00", 16
	if r.packed.position() == 0 && string(r.packed.take(headerBytes)[:len(magic)]) != magic {
		r.packed.fail(errHeader)
	}
	for len(r.ready) == 0 {
		chunk := r.packed.buffer()
		if r.packed.err != nil {
			return 0, r.packed.err
		}
		if r.ready, err = r.decoder.Snappy(chunk, limits.ZooKeeperRecordBytes); err != nil {
			return 0, err
		}
	}
	n = copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}
