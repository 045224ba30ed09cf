// Package peer holds what kseg is measured against: other readers, and bare loops that mark the
// limit. Each reader of a log returns the same digest of what it read.
package peer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/vfs"
)

// Work is how much of a log is read, and so what its digest sums up.
type Work string

// The kinds of work.
const (
	Headers Work = "headers" // each batch's last offset and largest timestamp
	CRCs    Work = "crcs"    // the same, with the CRC checked
	Records Work = "records" // each record's offset, timestamp, key and value length, with the CRC checked
)

// ErrCRC means that a workload is damaged.
var ErrCRC = errors.New("bad CRC")

var (
	be         = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Bare is a plain loop over a mapping that calls the codec libraries into one reused buffer. It
// knows only what the workloads hold, and checks nothing but the CRC.
type Bare struct {
	buf  []byte
	src  bytes.Reader
	gzip gzip.Reader
	zstd *zstd.Decoder
}

// NewBare returns a loop for one thread.
func NewBare() (*Bare, error) {
	z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return &Bare{buf: make([]byte, 4<<20), zstd: z}, err
}

// Mapped calls read with the mapped file.
func Mapped(path string, read func([]byte) (uint64, error)) (uint64, error) {
	f, err := vfs.Open(nil, path)
	if err != nil {
		return 0, err
	}
	defer vfs.Close(f)
	m, err := f.Map()
	if err != nil {
		return 0, err
	}
	digest, err := read(m)
	return digest, errors.Join(err, m.Close())
}

// Read does the work on a run of batches.
func (b *Bare) Read(log []byte, work Work) (digest uint64, err error) {
	crcs, records := work != Headers, work == Records
	for len(log) > 0 {
		batch := log[:12+be.Uint32(log[8:])]
		log = log[len(batch):]
		if crcs && crc32.Checksum(batch[21:], castagnoli) != be.Uint32(batch[17:]) {
			return 0, ErrCRC
		}
		if !records {
			digest += be.Uint64(batch) + uint64(be.Uint32(batch[23:])) + be.Uint64(batch[35:])
			continue
		}
		data := batch[61:]
		if codec := batch[22] & 7; codec != 0 {
			if data, err = b.inflate(codec, data); err != nil {
				return 0, err
			}
		}
		digest += sumRecords(data, be.Uint64(batch)+be.Uint64(batch[27:]))
	}
	return digest, nil
}

// ReadHalves does the work on two threads, which part at a position known beforehand.
func (b *Bare) ReadHalves(other *Bare, log []byte, middle int64, work Work) (uint64, error) {
	var first, second uint64
	var group errgroup.Group
	group.Go(func() (err error) {
		second, err = other.Read(log[middle:], work)
		return err
	})
	first, err := b.Read(log[:middle], work)
	err = errors.Join(err, group.Wait())
	return first + second, err
}

func sumRecords(b []byte, base uint64) (digest uint64) {
	for at := 0; at < len(b); {
		length, start := varint(b, at)
		timestamp, p := varint(b, start+1)
		offset, p := varint(b, p)
		key, p := varint(b, p)
		value, _ := varint(b, p+key)
		digest += base + uint64(timestamp+offset+key+value)
		at = start + length
	}
	return digest
}

func varint(b []byte, at int) (value, next int) {
	var u uint
	for shift := uint(0); ; shift += 7 {
		c := b[at]
		at++
		if u |= uint(c&0x7f) << (shift & 63); c < 0x80 {
			return int(u>>1 ^ -(u & 1)), at
		}
	}
}

func (b *Bare) inflate(codec byte, src []byte) (out []byte, err error) {
	n := 0
	switch codec {
	case 1:
		b.src.Reset(src)
		for err = b.gzip.Reset(&b.src); err == nil; {
			var read int
			read, err = b.gzip.Read(b.buf[n:])
			n += read
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
	case 2:
		for src = src[16:]; len(src) > 0 && err == nil; src = src[4+be.Uint32(src):] {
			out, err = snappy.Decode(b.buf[n:], src[4:4+be.Uint32(src)])
			n += len(out)
		}
	case 3:
		for src = src[7:]; len(src) > 4 && err == nil; {
			word := binary.LittleEndian.Uint32(src)
			block := src[4 : 4+word&^(1<<31)]
			var read int
			if src = src[4+len(block):]; word>>31 != 0 {
				read = copy(b.buf[n:], block)
			} else {
				read, err = lz4.UncompressBlock(block, b.buf[n:])
			}
			n += read
		}
	default:
		return b.zstd.DecodeAll(src, b.buf[:0])
	}
	return b.buf[:n], err
}
