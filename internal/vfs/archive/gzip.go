package archive

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sort"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/kseg/kseg/internal/vfs"
)

// A gzip index has at most mostCheckpoints of 32 KiB each, at least leastSpacing apart.
const mostCheckpoints, leastSpacing = 512, 1 << 20

// gzipIndex has places from which a gzip file can be decompressed again.
type gzipIndex struct {
	file        *vfs.File
	checkpoints []flate.InflateCheckpoint
	spacing     int64
}

func (x *gzipIndex) add(c flate.InflateCheckpoint) {
	if c.Final || c.UncompressedOffset < x.entrance(c.UncompressedOffset)+max(x.spacing, leastSpacing) {
		return
	}
	if len(x.checkpoints) == mostCheckpoints {
		for i := range mostCheckpoints / 2 {
			x.checkpoints[i] = x.checkpoints[2*i+1]
		}
		x.checkpoints, x.spacing = x.checkpoints[:mostCheckpoints/2], 2*max(x.spacing, leastSpacing)
	}
	c.Window = bytes.Clone(c.Window)
	x.checkpoints = append(x.checkpoints, c)
}

func (x *gzipIndex) before(pos int64) (c flate.InflateCheckpoint) {
	if i := sort.Search(len(x.checkpoints), func(i int) bool { return x.checkpoints[i].UncompressedOffset > pos }); i > 0 {
		return x.checkpoints[i-1]
	}
	return c
}

func (x *gzipIndex) entrance(pos int64) int64 { return x.before(pos).UncompressedOffset }

func (x *gzipIndex) open(entrance int64) (io.Reader, error) {
	c := x.before(entrance)
	rest := io.NewSectionReader(x.file, c.CompressedOffset, x.file.Size()-c.CompressedOffset)
	z := &gzipReader{in: bufio.NewReaderSize(rest, inputBytes), resumed: true}
	if entrance > 0 {
		z.member = flate.NewReaderOpts(z.in, flate.WithResumeFrom(c))
	}
	return z, nil
}

// gzipReader is [gzip.Reader] that can note checkpoints, and start from one.
type gzipReader struct {
	in *bufio.Reader
	// If index is set, in reads from section.
	index   *gzipIndex
	section io.Seeker
	resumed bool // the checksums have been checked before
	member  io.Reader
	pos     int64
	crc     uint32
	err     error
}

func (z *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && z.err == nil && len(p) > 0 {
		if z.member == nil {
			z.err = z.beginMember()
			continue
		}
		n, z.err = z.member.Read(p)
		z.pos, z.crc = z.pos+int64(n), crc32.Update(z.crc, crc32.IEEETable, p[:n])
		if z.err == io.EOF { //nolint:errorlint // a wrapped one is a failure
			z.member, z.err = nil, z.endMember()
		}
	}
	return n, z.err
}

func (z *gzipReader) beginMember() error {
	if next, err := z.in.Peek(1); err != nil {
		return err
	} else if next[0] == 0 { // bsdtar pads what it writes to a pipe
		return io.EOF
	}
	if _, err := gzip.NewReader(z.in); err != nil { // it reads just the header
		return err
	}
	var options []flate.ReaderOpt
	if z.index != nil {
		read, _ := z.section.Seek(0, io.SeekCurrent) // a section cannot fail at this
		compressed, uncompressed := read-int64(z.in.Buffered()), z.pos
		options = append(options, flate.WithEobCallback(func(c flate.InflateCheckpoint) {
			c.CompressedOffset, c.UncompressedOffset = c.CompressedOffset+compressed, c.UncompressedOffset+uncompressed
			z.index.add(c)
		}))
	}
	z.member, z.crc = flate.NewReaderOpts(z.in, options...), 0
	return nil
}

func (z *gzipReader) endMember() error {
	var trailer [8]byte
	if _, err := io.ReadFull(z.in, trailer[:]); err != nil {
		return io.ErrUnexpectedEOF
	}
	if !z.resumed && binary.LittleEndian.Uint32(trailer[:]) != z.crc {
		return gzip.ErrChecksum
	}
	return nil
}
