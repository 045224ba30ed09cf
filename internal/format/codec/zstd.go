package codec

import (
	"errors"

	"github.com/klauspost/compress/zstd"
)

const (
	// zstdSlack is room for one more block than fits, so that a full buffer can be told from damage.
	zstdSlack = 2 * zstdMaxBlock
	// zstdMaxBlock is the most that a block, of four bytes or more, can hold.
	zstdMaxBlock = 128 << 10
)

// Zstd decodes all frames of src. Java's frames do not state their size, so the buffer grows, and
// decoding starts again, until the output fits.
func (d *Decoder) Zstd(src []byte, limit int) ([]byte, error) {
	if d.zstd == nil {
		dec, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
		d.zstd = dec
	}
	buf := d.reserve(d.buf, 2*zstdSlack, limit)
	for {
		out, err := d.zstd.DecodeAll(src, buf)
		full := errors.Is(err, zstd.ErrDecoderSizeExceeded) || cap(buf)-len(out) < zstdSlack
		switch {
		case err == nil:
			return d.finish(out, limit)
		case !full || cap(buf)/zstdMaxBlock > len(src)/4+2:
			return nil, err
		case cap(buf)-zstdSlack >= limit:
			return nil, ErrLimit
		}
		buf = d.reserve(buf, min(cap(buf), limit/4+1)*4+zstdSlack, limit)
	}
}
