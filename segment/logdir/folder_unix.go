//go:build linux || darwin

package logdir

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/internal/infile"
	"github.com/kseg/kseg/segment/facts"
)

// uninterrupted repeats a system call that a signal broke off, as happens on network mounts.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func statOf(raw *unix.Stat_t) fileStat {
	stat := fileStat{
		bytes: raw.Size, allocated: raw.Blocks * 512, regular: raw.Mode&unix.S_IFMT == unix.S_IFREG,
		modTime: int64(raw.Mtim.Sec)*1000 + int64(raw.Mtim.Nsec)/1e6, //nolint:unconvert // the types differ by platform
	}
	if raw.Nlink > 1 && raw.Mode&unix.S_IFMT != unix.S_IFDIR {
		stat.shared = fileID{uint64(raw.Dev), raw.Ino} //nolint:unconvert // likewise
	}
	return stat
}

func statAt(dirFD int, name string, flags int) (fileStat, error) {
	var raw unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(dirFD, name, &raw, flags) })
	return statOf(&raw), err
}

func lstat(path string) (fileStat, error) {
	return statAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
}

func (f *folder) stat(name string, followLink bool) (fileStat, error) {
	if followLink {
		return statAt(f.fd, name, 0)
	}
	return statAt(f.fd, name, unix.AT_SYMLINK_NOFOLLOW)
}

// readLastSlot fills slot from the end of an index, and reports whether there is a whole one.
// For a plain file, lengthOnly spares the rest of the stat.
func (f *folder) readLastSlot(name string, slot []byte, lengthOnly bool) (stat fileStat, whole bool, err error) {
	var fd, n int
	if err := uninterrupted(func() (err error) {
		fd, err = unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		return err
	}); err != nil {
		stat, _ = f.stat(name, true) // its size still counts
		return stat, false, err
	}
	defer unix.Close(fd)
	for n < len(slot) { // a read comes short if the broker has just trimmed the file
		before := stat
		switch stat, err = statOpen(fd, lengthOnly); {
		case err != nil:
			return stat, false, err
		case !stat.regular:
			return stat, false, infile.ErrNotRegular
		case lastSlotAt(stat.bytes, slot) < 0:
			return stat, false, nil
		case stat.bytes == before.bytes:
			return stat, false, unix.EIO
		}
		if err := uninterrupted(func() (err error) {
			n, err = unix.Pread(fd, slot, lastSlotAt(stat.bytes, slot))
			return err
		}); err != nil {
			return stat, false, err
		}
	}
	return stat, true, nil
}

func statOpen(fd int, lengthOnly bool) (fileStat, error) {
	if lengthOnly {
		length, err := unix.Seek(fd, 0, io.SeekEnd)
		return fileStat{bytes: length, regular: true}, err
	}
	var raw unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstat(fd, &raw) })
	return statOf(&raw), err
}

// isLocked asks who holds a broker's fcntl lock, without taking it.
func isLocked(path string) bool {
	file, _, err := infile.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

func statFileSystem(path string) *facts.FileSystem {
	var disk unix.Statfs_t
	var dir unix.Stat_t
	if unix.Statfs(path, &disk) != nil || unix.Stat(path, &dir) != nil || disk.Blocks == 0 {
		return nil
	}
	block := blockSize(&disk)
	return &facts.FileSystem{
		Device:     uint64(dir.Dev), //nolint:unconvert // the type differs by platform
		TotalBytes: int64(disk.Blocks) * block, UsedBytes: int64(disk.Blocks-disk.Bfree) * block, AvailableBytes: int64(disk.Bavail) * block,
	}
}
