package dumplog

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/kseg/kseg/internal/vfs"
)

// indexFile is an open index. It is read as far as needed, since most of it may be padding.
type indexFile struct {
	*vfs.File
	base int64
}

func (d *dumper) openIndex(path string, base int64) (indexFile, error) {
	file, err := vfs.Open(d.Segment.FS, path)
	return indexFile{file, base}, err
}

// errEnough stops eachSlot without a failure.
var errEnough = errors.New("enough")

// eachSlot passes the whole slots of the given length to use, in order.
func (f indexFile) eachSlot(length int, use func(i int64, slot []byte) error) error {
	r, slot := bufio.NewReaderSize(f, 64<<10), make([]byte, length)
	for i := range f.Size() / int64(length) {
		if _, err := io.ReadFull(r, slot); err != nil {
			return fmt.Errorf("%s: byte %d: %w", f.Path(), i*int64(length), err)
		}
		if err := use(i, slot); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ends returns the first and the last whole slot, one after the other, or nothing if there is none.
func (f indexFile) ends(length int) ([]byte, error) {
	slots := f.Size() / int64(length)
	if slots == 0 {
		return nil, nil
	}
	both := make([]byte, 2*length)
	_, errFirst := f.ReadAt(both[:length], 0)
	_, errLast := f.ReadAt(both[length:], (slots-1)*int64(length))
	if err := errors.Join(errFirst, errLast); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path(), err)
	}
	return both, nil
}
