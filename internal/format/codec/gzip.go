package codec

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

const gzipMagic = "\x1f\x8b"

// Gzip decodes all members of src. Like Java, it ignores trailing bytes that start no member.
func (d *Decoder) Gzip(src []byte, limit int) ([]byte, error) {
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
