package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// headerBytes bounds all the blocks before one entry's data.
const headerBytes = 4 << 20

// tarReader fills a tree from a tar. Package tar parses each header, and the data is left to it.
type tarReader struct {
	ctx     context.Context
	tree    *Tree
	visitor Visitor
	// stream is nil if the files are read in place. In then starts anew behind each large one.
	stream *stream
	in     *bufio.Reader
	pos    int64
	// blocks are those of the header that is being read.
	blocks  []byte
	scratch []byte
}

func (r *tarReader) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	n, err := r.in.Read(p)
	r.pos += int64(n)
	return n, err
}

// headerRecorder notes what package tar reads.
type headerRecorder struct{ *tarReader }

func (r headerRecorder) Read(p []byte) (int, error) {
	if len(r.blocks) > headerBytes {
		return 0, refusal("a header is longer than the limit of %d MiB", headerBytes>>20)
	}
	n, err := r.tarReader.Read(p)
	r.blocks = append(r.blocks, p[:n]...)
	return n, err
}

// readAll returns an error that says where the archive stops making sense.
func (r *tarReader) readAll() error {
	for place := "its first header"; ; {
		if block, _ := r.in.Peek(blockBytes); len(block) == blockBytes && isZero(block) {
			return r.readEnd(place)
		}
		r.blocks = r.blocks[:0]
		h, err := tar.NewReader(headerRecorder{r}).Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return r.locate(err, place)
		}
		if err := r.readEntry(h); err != nil {
			return r.locate(err, fmt.Sprintf("%q", h.Name))
		}
		place = fmt.Sprintf("the header after %q", h.Name)
	}
}

func isZero(b []byte) bool { return len(b) == 0 || b[0] == 0 && bytes.Equal(b[1:], b[:len(b)-1]) }

// readEnd reads the zeros that end an archive, and so the checksum of its compression. Zeros with
// more behind them are a hole.
func (r *tarReader) readEnd(place string) error {
	for start := r.pos; ; {
		n, err := r.Read(r.scratch)
		switch {
		case !isZero(r.scratch[:n]):
			return fmt.Errorf("it has zeros at byte %d, in place of %s, and then goes on", start, place)
		case err == io.EOF: //nolint:errorlint // a wrapped one is a failure
			return nil
		case err != nil:
			return r.locate(err, "its end")
		}
	}
}

func (r *tarReader) locate(err error, place string) error {
	switch {
	case errors.Is(err, ErrRefused):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is cut off in %s, after %d bytes of tar", place, r.pos)
	}
	return fmt.Errorf("it is damaged in %s, after %d bytes of tar (%w)", place, r.pos, err)
}

func (r *tarReader) readEntry(h *tar.Header) error {
	e := &Entry{modTime: h.ModTime.UnixMilli(), stream: r.stream, start: r.pos, mode: fs.ModeIrregular}
	switch h.Typeflag {
	case tar.TypeXGlobalHeader:
		return r.skip(padded(r.pos) - r.pos)
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		e.mode, e.size, e.stored = 0, h.Size, h.Size
		if err := e.readMap(h, r.blocks); err != nil {
			return err
		}
	case tar.TypeLink, tar.TypeSymlink:
		e.mode = fs.ModeSymlink
	case tar.TypeDir:
		e.mode = fs.ModeDir
	case tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
	case 'D': // a directory with its listing, from tar --listed-incremental
		e.mode, e.size, e.stored = fs.ModeDir, h.Size, h.Size
	default:
		e.size, e.stored = h.Size, h.Size
	}
	path, err := r.tree.add(h.Name, e)
	if err != nil {
		return err
	}
	if r.stream == nil {
		e.lost = max(0, e.start+e.stored-r.tree.file.Size())
		return r.skip(padded(e.stored))
	}
	r.stream.entries = append(r.stream.entries, e)
	if err := r.tree.pass(path, e, r, r.scratch, r.visitor); err != nil {
		return err
	}
	return r.skip(padded(r.pos) - r.pos)
}

func (r *tarReader) skip(n int64) error {
	if file := r.tree.file; r.stream == nil && n > int64(r.in.Buffered()) {
		if r.pos += n; r.pos > file.Size() {
			r.pos = file.Size()
			return io.ErrUnexpectedEOF
		}
		r.in.Reset(io.NewSectionReader(file, r.pos, file.Size()-r.pos))
		return nil
	}
	skipped, err := r.in.Discard(int(n))
	r.pos += int64(skipped)
	return err
}
