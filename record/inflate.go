package record

import (
	"errors"
	"fmt"

	"github.com/kseg/kseg/internal/format/codec"
	"github.com/kseg/kseg/internal/limits"
)

// inflate replaces data with what it decompresses to, or fails the batch.
func (r *Reader) inflate(c Codec, magic int8) {
	var err error
	switch {
	case c == LZ4:
		if codec.LZ4Dependent(r.data) {
			r.warning = ErrDependentBlocks
		}
		r.data, err = r.decoder.LZ4(r.data, r.limit(), magic > 0)
	case c == Snappy:
		r.data, err = r.decoder.Snappy(r.data, r.limit())
	case c == Gzip:
		r.data, err = r.decoder.Gzip(r.data, r.limit())
	case c == Zstd && magic == 2:
		r.data, err = r.decoder.Zstd(r.data, r.limit())
	default:
		err = fmt.Errorf("magic %d has no such codec", magic)
	}
	if err == nil {
		return
	}
	r.warning = nil
	if errors.Is(err, codec.ErrLimit) {
		r.fail(fmt.Errorf("%w of %d bytes", ErrInflateLimit, r.limit()))
	} else {
		r.fail(fmt.Errorf("%w %s: %w", ErrCompression, c, err))
	}
}

func (r *Reader) limit() int {
	if r.InflateLimit <= 0 {
		return limits.InflatedBatchBytes
	}
	return r.InflateLimit
}
