package logtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a compression codec in one client's dialect.
type Codec uint8

// The codecs. The first five have Kafka's numbers and are framed as the Java client frames them.
const (
	None   Codec = iota
	Gzip         // one member
	Snappy       // xerial chunks of 32 KiB
	LZ4          // 64 KiB blocks; in magic 0, with Kafka's wrong header checksum
	Zstd         // magic 2 only
	// RawSnappy is one block without framing, as librdkafka, sarama and franz-go write it.
	RawSnappy
	// GoLZ4 declares 4 MiB blocks and has a content checksum, as franz-go writes it.
	GoLZ4
)

// Codecs returns every dialect that the format allows, None included.
func Codecs(f Format) []Codec {
	all := []Codec{None, Gzip, Snappy, LZ4, RawSnappy, GoLZ4}
	if f == Magic2 {
		all = append(all, Zstd)
	}
	return all
}

func (c Codec) String() string {
	return [...]string{"none", "gzip", "snappy", "lz4", "zstd", "raw-snappy", "go-lz4"}[c]
}

func (c Codec) id() byte { return [...]byte{0, 1, 2, 3, 4, 2, 3}[c] }

var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderCRC(false))
	})
)

func (c Codec) compress(dst, src []byte, f Format) []byte {
	switch c {
	case Gzip:
		out, w := bytes.NewBuffer(dst), gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(w)
		w.Reset(out)
		must(w.Write(src))
		must(0, w.Close())
		return out.Bytes()
	case Snappy:
		return appendXerial(dst, src)
	case RawSnappy:
		return append(dst, snappy.Encode(nil, src)...)
	case LZ4:
		return appendJavaLZ4(dst, src, f)
	case GoLZ4:
		out := bytes.NewBuffer(dst)
		w := lz4.NewWriter(out)
		must(w.Write(src))
		must(0, w.Close())
		return out.Bytes()
	case Zstd:
		return must(zstdEncoder()).EncodeAll(src, dst)
	default:
		panic(fmt.Sprintf("logtest: codec %d does not compress", c))
	}
}

func appendXerial(dst, src []byte) []byte {
	dst = append(dst, "\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01"...)
	for chunk := range slices.Chunk(src, 32<<10) {
		block := snappy.Encode(nil, chunk)
		dst = append(be.AppendUint32(dst, uint32(len(block))), block...)
	}
	return dst
}

func appendJavaLZ4(dst, src []byte, f Format) []byte {
	const stored = 1 << 31
	checksum := byte(0x82)
	if f == Magic0 {
		checksum = 0x1a
	}
	dst = append(dst, 0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, checksum)
	for chunk := range slices.Chunk(src, 64<<10) {
		block := make([]byte, lz4.CompressBlockBound(len(chunk)))
		n := must(lz4.CompressBlock(chunk, block, nil))
		if n == 0 || n >= len(chunk) {
			dst = append(binary.LittleEndian.AppendUint32(dst, stored|uint32(len(chunk))), chunk...)
		} else {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(n)), block[:n]...)
		}
	}
	return append(dst, 0, 0, 0, 0)
}

// must unwraps a result of compressing into memory, which cannot fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
