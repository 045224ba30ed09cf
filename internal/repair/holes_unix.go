//go:build linux || darwin

package repair

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func readOnly(path string) bool { return errors.Is(unix.Access(path, unix.W_OK), unix.EROFS) }

// nextData returns the first stretch of a file at or after a position that is no hole.
func nextData(f *os.File, from, size int64) (start, end int64) {
	start, err := f.Seek(from, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, size
	} else if err == nil {
		end, err = f.Seek(start, unix.SEEK_HOLE)
	}
	if err != nil || end <= start {
		return from, size // the file system does not tell
	}
	return min(start, size), min(end, size)
}
