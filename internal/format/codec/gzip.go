package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/gzip"
)

const (
	gzipMagic = "\x1f\x8b"
	// plainGzip starts a member without a name or other optional fields, as all known producers write it.
	plainGzip       = gzipMagic + "\x08\x00"
	gzipHeaderSize  = 10
	gzipTrailerSize = 8
)

// Gzip decodes all members of src. Like Java, it ignores trailing bytes that start no member.
func (d *Decoder) Gzip(src []byte, limit int) ([]byte, error) {
	switch out, result := d.gzipPlain(src, limit); result {
	case done:
		return d.finish(out, limit)
	case full:
		return nil, ErrLimit
	default:
		return d.gzipAny(src, limit)
	}
}

// gzipPlain decodes the usual payload, one plain member, at a multiple of the library's speed. It
// refuses any other, sound or not.
func (d *Decoder) gzipPlain(src []byte, limit int) ([]byte, outcome) {
	if len(src) < gzipHeaderSize || string(src[:len(plainGzip)]) != plainGzip {
		return nil, refused
	}
	out, trailer, result := d.inflate(src[gzipHeaderSize:], limit)
	if result == done && (len(trailer) != gzipTrailerSize ||
		binary.LittleEndian.Uint32(trailer) != crc32.ChecksumIEEE(out) ||
		binary.LittleEndian.Uint32(trailer[4:]) != uint32(len(out))) {
		return nil, refused
	}
	return out, result
}

func (d *Decoder) gzipAny(src []byte, limit int) ([]byte, error) {
	if d.gzip == nil {
		d.gzip = new(gzip.Reader)
	}
	d.src.Reset(src)
	if err := d.gzip.Reset(&d.src); err != nil {
		return nil, err
	}
	out := d.buf
	for {
		var err error
		if out, err = d.gzipMember(out, limit); err != nil {
			return nil, err
		}
		rest := src[len(src)-d.src.Len():]
		if !bytes.HasPrefix(rest, []byte(gzipMagic)) || d.gzip.Reset(&d.src) != nil {
			return d.finish(out, limit)
		}
	}
}

func (d *Decoder) gzipMember(out []byte, limit int) ([]byte, error) {
	d.gzip.Multistream(false)
	for {
		out = d.reserve(out, 1, limit)
		n, err := d.gzip.Read(out[len(out):cap(out)])
		out = out[:len(out)+n]
		switch {
		case len(out) > limit:
			return nil, ErrLimit
		case errors.Is(err, io.EOF):
			return out, nil
		case err != nil:
			return nil, err
		}
	}
}
