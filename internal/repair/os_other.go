//go:build !unix

package repair

import (
	"errors"
	"os"
)

var errNoLock = errors.New("kseg cannot take a broker's lock on this operating system, so --apply needs Linux or macOS")

func noRoom(error) bool { return false }

func sameDevice(_, _ os.FileInfo) bool { return false }

func createLockFile(*os.Root) error { return errNoLock }

func lockFile(*os.Root) (*os.File, error) { return nil, errNoLock }
