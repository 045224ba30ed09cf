//go:build unix

package repair

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/vfs"
)

func noRoom(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EROFS)
}

func sameDevice(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}

// createLockFile makes an empty .lock, which takes no block. A broker does not start on one that it
// cannot open, so the file has its owner before it has its name, in case kseg is killed.
func createLockFile(root *os.Root) error {
	const temp = statefile.LockFile + outfile.TempSuffix
	_ = root.Remove(temp) // if it stays, creating it fails
	if err := createForBroker(root, temp); err != nil {
		return err
	}
	err := root.Link(temp, statefile.LockFile)
	_ = root.Remove(temp) // a broker ignores it
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return createForBroker(root, statefile.LockFile) // not every file system has hard links
	}
	return err
}

func createForBroker(root *os.Root, name string) error {
	model, err := root.Lstat(statefile.MetaFile)
	for _, other := range []string{".", statefile.HighWatermarkFile} { // the last is surely the broker's work
		if info, statErr := root.Lstat(other); statErr == nil && (err != nil || !info.IsDir()) {
			model, err = info, nil
		}
	}
	if err != nil {
		return err
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	like := outfile.Like(model)
	mode := like.Mode&0o666 | 0o600
	if f.Chown(like.Owner.UID, like.Owner.GID) != nil {
		mode = 0o666 // only root gives a file away
	}
	_ = f.Chmod(mode) // some mounts have fixed modes
	return f.Close()
}

// lockFile takes the fcntl lock that Java's FileChannel.tryLock conflicts with. A flock would not.
func lockFile(root *os.Root) (*os.File, error) {
	if info, err := root.Lstat(statefile.LockFile); err == nil && !info.Mode().IsRegular() {
		return nil, vfs.ErrNotRegular
	}
	request := unix.Flock_t{Type: unix.F_WRLCK}
	f, err := root.OpenFile(statefile.LockFile, os.O_RDWR, 0)
	if errors.Is(err, unix.EROFS) {
		request.Type = unix.F_RDLCK // it keeps a broker out as well, and salvage only reads
		f, err = root.Open(statefile.LockFile)
	}
	if err != nil {
		return nil, err
	}
	if err = setLock(f, &request); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = ErrRunning
	} else if err == nil {
		err = stillNamed(root, f)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func stillNamed(root *os.Root, f *os.File) error {
	held, err := f.Stat()
	if err != nil {
		return err
	}
	named, err := root.Lstat(statefile.LockFile)
	if err == nil && !os.SameFile(held, named) {
		return fs.ErrNotExist
	}
	return err
}
