package codec

import (
	"encoding/binary"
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
	if stored, ok := zstdStored(src); ok && len(stored) <= limit {
		return stored, nil
	}
	return d.zstdAny(src, limit)
}

// zstdStored returns the content of a frame that is one raw block, as a small batch often is. The
// frame states neither a size nor a checksum, and its window is one that any decoder takes.
func zstdStored(src []byte) (content []byte, ok bool) {
	const plainFrame, head, lastRaw, leastWindow, window8MiB = "\x28\xb5\x2f\xfd\x00", 9, 1, 1 << 10, 13 << 3
	if len(src) <= head || len(src)-head > leastWindow || string(src[:len(plainFrame)]) != plainFrame || src[5] > window8MiB {
		return nil, false
	}
	return src[head:len(src):len(src)], int(binary.LittleEndian.Uint32(src[5:])>>8) == (len(src)-head)<<3|lastRaw
}

func (d *Decoder) zstdAny(src []byte, limit int) ([]byte, error) {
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
