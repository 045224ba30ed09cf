//go:build unix && !linux

package repair

import (
	"os"

	"golang.org/x/sys/unix"
)

// setLock takes a lock that closing any descriptor of the file releases, so nothing else opens it.
func setLock(f *os.File, request *unix.Flock_t) error {
	return unix.FcntlFlock(f.Fd(), unix.F_SETLK, request)
}
