package repair

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// setLock prefers a lock of the open file, which closing another descriptor does not release.
func setLock(f *os.File, request *unix.Flock_t) error {
	if err := unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, request); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return unix.FcntlFlock(f.Fd(), unix.F_SETLK, request)
}
