package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
)

// HeadBytes is how much of a file [MayStart] needs.
const HeadBytes = blockBytes

// inputBytes is how much compressed input is read at once.
const inputBytes = 128 << 10

type format uint8

const (
	plain format = iota
	gzipped
	zstandard
	zipped
)

func formatOf(head []byte) format {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case isTar(head):
	case starts("\x1f\x8b"):
		return gzipped
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd starts with a frame to skip
		return zstandard
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return zipped
	}
	return plain
}

func isTar(head []byte) bool {
	const atMagic = 257
	return len(head) > atMagic && bytes.HasPrefix(head[atMagic:], []byte("ustar"))
}

// MayStart reports whether an archive may start with these bytes.
func MayStart(head []byte) bool { return isTar(head) || formatOf(head) != plain }

// Is reports whether a file is an archive, going by its content.
func Is(file *vfs.File) bool {
	in := bufio.NewReader(io.NewSectionReader(file, 0, file.Size()))
	head, _ := in.Peek(HeadBytes)
	switch formatOf(head) {
	case zipped:
		return true
	case gzipped:
		head, _ = bufio.NewReader(&gzipReader{in: in}).Peek(HeadBytes)
	case zstandard:
		head, _ = bufio.NewReader(newZstd(in, 1)).Peek(HeadBytes)
	case plain:
	}
	return isTar(head)
}

// Open reads the entries of an archive. The tree goes on using the file. Damage is no error once an
// entry has been read: see [Tree.Damage].
func Open(ctx context.Context, file *vfs.File, visitor Visitor) (*Tree, error) {
	return newTree(file).read(ctx, io.NewSectionReader(file, 0, file.Size()), visitor)
}

// Read is [Open] for a stream, of which the tree has only what the visitor keeps.
func Read(ctx context.Context, r io.Reader, visitor Visitor) (*Tree, error) {
	return newTree(nil).read(ctx, r, visitor)
}

func (t *Tree) read(ctx context.Context, raw io.Reader, visitor Visitor) (*Tree, error) {
	in := bufio.NewReaderSize(raw, inputBytes)
	r := &tarReader{ctx: ctx, tree: t, visitor: visitor, in: in, stream: &stream{}, scratch: make([]byte, chunkBytes)}
	head, _ := in.Peek(HeadBytes)
	switch kind := formatOf(head); {
	case len(head) == 0:
		return nil, errors.New("it is empty")
	case kind == zipped && t.file == nil:
		return nil, errors.New("a zip has its table at the end, so it cannot be read from a stream: " +
			"give the file as the PATH")
	case kind == zipped:
		return t.finish(ctx, t.readZip(ctx, r.scratch, visitor))
	case kind == gzipped:
		z := &gzipReader{in: in}
		if t.file != nil {
			z.index, z.section = &gzipIndex{file: t.file}, raw.(io.Seeker)
			r.stream.open, r.stream.entrance = z.index.open, z.index.entrance
		}
		r.in = bufio.NewReader(z)
	case kind == zstandard:
		const stages = 3 // of the decoder, which then work side by side
		z := newZstd(in, stages)
		defer z.Close()
		r.in = bufio.NewReader(z)
		r.stream.open = func(int64) (io.Reader, error) {
			return newZstd(bufio.NewReaderSize(io.NewSectionReader(t.file, 0, t.file.Size()), inputBytes), 1), nil
		}
	case t.file != nil:
		r.stream, r.in = nil, bufio.NewReader(io.NewSectionReader(t.file, 0, t.file.Size()))
	}
	return t.finish(ctx, r.readAll())
}

func (t *Tree) finish(ctx context.Context, err error) (*Tree, error) {
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, refusal("its zstd window is larger than the limit of %d MiB", limits.ArchiveWindowBytes>>20)
	case errors.Is(err, ErrRefused):
		return nil, err
	case err != nil && t.count == 0:
		return nil, fmt.Errorf("no archive can be read from it: %w", err)
	}
	t.damage = err
	return t, nil
}

// newZstd returns a decoder, which with one stage need not be closed.
func newZstd(r io.Reader, stages int) *zstd.Decoder {
	z, _ := zstd.NewReader(r, // only the options can fail
		zstd.WithDecoderConcurrency(stages), zstd.WithDecoderMaxWindow(limits.ArchiveWindowBytes),
		zstd.WithDecoderLowmem(false))
	return z
}
