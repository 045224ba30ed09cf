package measure

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func evict(f *os.File) error {
	return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}
