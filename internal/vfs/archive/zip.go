package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/kseg/kseg/internal/vfs"
)

// checkedBytes is the size up to which a file that is stored as it is has its checksum checked.
// The larger ones are mostly logs, which have their own.
const checkedBytes = 1 << 20

// readZip goes on behind a damaged file, and returns the first such damage.
func (t *Tree) readZip(ctx context.Context, scratch []byte, visitor Visitor) (damage error) {
	z, err := zip.NewReader(t.file, t.file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("the table at the end of the zip is cut off or damaged (%w)", err)
	}
	z.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(r, 32<<10))
	})
	z.RegisterDecompressor(zstd.ZipMethodWinZip, func(r io.Reader) io.ReadCloser { return newZstd(r, 1).IOReadCloser() })
	packed, opened := uint64(0), time.Now()
	for _, f := range z.File {
		const encrypted = 1
		if packed += f.CompressedSize64; max(packed, f.CompressedSize64) > uint64(t.file.Size()) {
			return refusal("its files overlap, or claim more bytes than it has")
		} else if f.Flags&encrypted != 0 {
			return refusal("%q is encrypted", f.Name)
		}
		e := zipEntry(f, opened)
		path, err := t.add(strings.ReplaceAll(f.Name, `\`, "/"), e)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if e.mode != 0 {
			continue
		}
		if err := t.readZipped(f, path, e, scratch, visitor); err != nil {
			e.lost, e.kept, e.Digest = e.stored, nil, nil
			damage = cmp.Or(damage, fmt.Errorf("it is damaged in %q (%w)", f.Name, err))
		}
	}
	return damage
}

// zipEntry takes a time without a zone for lost, since it may be off by most of a day. The file then
// has the time of opening, as in any copy that resets mtimes.
func zipEntry(f *zip.File, opened time.Time) *Entry {
	at := f.Modified
	if at.Location() == time.UTC { // package zip gives every known zone a location of its own
		at = opened
	}
	e := &Entry{modTime: at.UnixMilli(), mode: f.Mode().Type()}
	switch {
	case strings.HasSuffix(f.Name, `\`):
		e.mode = fs.ModeDir
	case e.mode == 0:
		e.size, e.stored = int64(f.UncompressedSize64), int64(f.UncompressedSize64)
	case e.mode != fs.ModeDir && e.mode != fs.ModeSymlink:
		e.mode = fs.ModeIrregular
	}
	return e
}

func (t *Tree) readZipped(f *zip.File, path string, e *Entry, scratch []byte, visitor Visitor) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer vfs.Close(r)
	if err := t.checkName(f); err != nil {
		return err
	}
	if f.Method == zip.Store {
		e.start, err = f.DataOffset()
		if err != nil || f.CompressedSize64 != f.UncompressedSize64 || e.start+e.size > t.file.Size() {
			return cmp.Or(err, zip.ErrFormat)
		}
		if e.size > checkedBytes {
			return nil
		}
	} else {
		e.stream = &stream{entries: []*Entry{e}, open: func(int64) (io.Reader, error) { return f.Open() }}
		if err := t.pass(path, e, r, scratch, visitor); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, r) // the checksum is compared at the end
	return err
}

// checkName looks for a file's name in the header before its data. No checksum covers the name in
// the table, so damage there would otherwise move the file without a word.
func (t *Tree) checkName(f *zip.File) error {
	end, err := f.DataOffset()
	if err != nil {
		return err
	}
	for _, extra := range []int{128, math.MaxUint16} { // the usual and the longest field after the name
		header := make([]byte, min(int64(len(f.Name)+extra), end))
		if _, err := t.file.ReadAt(header, end-int64(len(header))); err != nil || bytes.Contains(header, []byte(f.Name)) {
			return err
		}
	}
	return errors.New("the file's own header has another name")
}
