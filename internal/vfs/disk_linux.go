package vfs

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// keepAccessTime is the flag with which reading a file leaves its inode alone.
const keepAccessTime = unix.O_NOATIME

// blockSize returns the unit of a file system's block counts.
func blockSize(disk *unix.Statfs_t) int64 {
	return int64(cmp.Or(disk.Frsize, disk.Bsize)) //nolint:unconvert // 32 bits on some platforms
}
