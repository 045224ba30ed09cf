package traffic

import (
	"compress/flate"
	"slices"
	"sync"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/kseg/kseg/record"
)

// The framing that a broker's Java streams put around the compressed bytes.
const (
	// Go ends a deflate stream with an empty block, which zlib does not write.
	gzipFraming, emptyDeflateBlock = 18, 4
	snappyHeader, snappyChunk      = 16, 32 << 10
	lz4Framing, lz4Block           = 11, 64 << 10
	blockLength                    = 4
	// Java flushes the zstd stream before it closes it, which leaves an empty last block.
	emptyZstdBlock = 3
)

// compressor keeps the state of each codec between batches.
type compressor struct {
	out     []byte
	deflate *flate.Writer
	zstd    *zstd.Encoder
}

var compressors = sync.Pool{New: func() any { return new(compressor) }}

// compressedSize returns about how long a broker makes a batch's records, at the codec's default level.
func compressedSize(codec record.Codec, records []byte) int {
	c, _ := compressors.Get().(*compressor)
	defer compressors.Put(c)
	switch codec {
	case record.Gzip:
		return c.gzipSize(records)
	case record.Snappy:
		size := snappyHeader
		for chunk := range slices.Chunk(records, snappyChunk) {
			c.out = snappy.Encode(c.out[:cap(c.out)], chunk)
			size += blockLength + len(c.out)
		}
		return size
	case record.LZ4:
		size := lz4Framing
		for block := range slices.Chunk(records, lz4Block) {
			size += blockLength + min(lz4Size(block), len(block))
		}
		return size
	case record.Zstd:
		if c.zstd == nil { // the options are valid
			c.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2<<20))
		}
		c.out = c.zstd.EncodeAll(records, c.out[:0])
		return len(c.out) + emptyZstdBlock
	}
	return len(records)
}

// counter is a writer that only counts, and so cannot fail.
type counter int

func (n *counter) Write(b []byte) (int, error) {
	*n += counter(len(b))
	return len(b), nil
}

func (c *compressor) gzipSize(records []byte) int {
	var size counter
	if c.deflate == nil {
		c.deflate, _ = flate.NewWriter(nil, flate.DefaultCompression) // the level is valid
	}
	c.deflate.Reset(&size)
	_, _ = c.deflate.Write(records)
	_ = c.deflate.Close()
	return gzipFraming + int(size) - emptyDeflateBlock
}
