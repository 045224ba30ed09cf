package dumplog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kseg/kseg/internal/mmap"
)

// indexFile is an open index. It is read as far as needed, since most of it may be padding.
type indexFile struct {
	*os.File
	size, base int64
}

func openIndex(path string, base int64) (indexFile, error) {
	file, size, err := mmap.Open(path)
	return indexFile{file, size, base}, err
}

// errEnough stops eachSlot without a failure.
var errEnough = errors.New("enough")

// eachSlot passes the whole slots of the given length to use, in order.
func (f indexFile) eachSlot(length int, use func(i int64, slot []byte) error) error {
	r, slot := bufio.NewReaderSize(f, 64<<10), make([]byte, length)
	for i := range f.size / int64(length) {
		if _, err := io.ReadFull(r, slot); err != nil {
			return fmt.Errorf("%s: byte %d: %w", f.Name(), i*int64(length), err)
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
	slots := f.size / int64(length)
	if slots == 0 {
		return nil, nil
	}
	both := make([]byte, 2*length)
	_, errFirst := f.ReadAt(both[:length], 0)
	_, errLast := f.ReadAt(both[length:], (slots-1)*int64(length))
	if err := errors.Join(errFirst, errLast); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return both, nil
}
