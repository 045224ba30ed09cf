//go:build linux || darwin

package vfs

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"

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

func infoOfStat(raw *unix.Stat_t) Info {
	info := Info{
		Bytes: raw.Size, Allocated: raw.Blocks * 512, Type: fs.ModeIrregular,
		ModTime: int64(raw.Mtim.Sec)*1000 + int64(raw.Mtim.Nsec)/1e6, //nolint:unconvert // the types differ by platform
	}
	switch raw.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type = 0
	case unix.S_IFDIR:
		info.Type = fs.ModeDir
	case unix.S_IFLNK:
		info.Type = fs.ModeSymlink
	}
	if raw.Nlink > 1 && !info.IsDir() {
		info.HardLink = FileID{uint64(raw.Dev), raw.Ino} //nolint:unconvert // likewise
	}
	return info
}

func statAt(dirFD int, name string, followLink bool) (Info, error) {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if followLink {
		flags = 0
	}
	var raw unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(dirFD, name, &raw, flags) })
	return infoOfStat(&raw), err
}

func statDisk(path string, followLink bool) (Info, error) {
	return statAt(unix.AT_FDCWD, path, followLink)
}

// Stat examines one of the directory's entries.
func (d *Dir) Stat(name string, followLink bool) (Info, error) {
	if d.file == nil {
		return d.statByPath(name, followLink)
	}
	return statAt(d.fd, name, followLink)
}

// ReadLastSlot fills slot from the end of an index, and reports whether there is a whole one.
// For a file that is known to be regular, lengthOnly spares the rest of the stat.
func (d *Dir) ReadLastSlot(name string, slot []byte, lengthOnly bool) (stat Info, whole bool, err error) {
	if d.file == nil {
		return d.readLastSlotByPath(name, slot)
	}
	var fd, n int
	if err := uninterrupted(func() (err error) {
		fd, err = d.open(name)
		return err
	}); err != nil {
		stat, _ = d.Stat(name, true) // its size still counts
		return stat, false, err
	}
	defer unix.Close(fd)
	for n < len(slot) { // a read comes short if the broker has just trimmed the file
		before := stat
		switch stat, err = statOpen(fd, lengthOnly); {
		case err != nil:
			return stat, false, err
		case !stat.IsRegular():
			return stat, false, ErrNotRegular
		case lastSlotAt(stat.Bytes, slot) < 0:
			return stat, false, nil
		case stat.Bytes == before.Bytes:
			return stat, false, unix.EIO
		}
		if err := uninterrupted(func() (err error) {
			n, err = unix.Pread(fd, slot, lastSlotAt(stat.Bytes, slot))
			return err
		}); err != nil {
			return stat, false, err
		}
	}
	return stat, true, nil
}

// open opens an entry for reading. Where it may, it keeps the time of access: a broker seldom reads
// a closed time index, so the kernel would otherwise write the inode of each.
func (d *Dir) open(name string) (int, error) {
	const flags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC
	if !d.foreign.Load() {
		if fd, err := unix.Openat(d.fd, name, flags|keepAccessTime, 0); !errors.Is(err, unix.EPERM) {
			return fd, err
		}
		d.foreign.Store(true)
	}
	return unix.Openat(d.fd, name, flags, 0)
}

func statOpen(fd int, lengthOnly bool) (Info, error) {
	if lengthOnly {
		length, err := unix.Seek(fd, 0, io.SeekEnd)
		return Info{Bytes: length}, err
	}
	var raw unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstat(fd, &raw) })
	return infoOfStat(&raw), err
}

// isLocked asks who holds a broker's fcntl lock, without taking it.
func isLocked(path string) bool {
	file, err := openDisk(path)
	if err != nil {
		return false
	}
	defer Close(file)
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.disk.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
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
		TotalBytes: int64(disk.Blocks) * block, UsedBytes: int64(disk.Blocks-disk.Bfree) * block,
		AvailableBytes: int64(disk.Bavail) * block,
	}
}
