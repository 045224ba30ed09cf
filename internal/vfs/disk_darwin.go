package vfs

import "golang.org/x/sys/unix"

// keepAccessTime is a flag that only Linux has.
const keepAccessTime = 0

// blockSize returns the unit of a file system's block counts.
func blockSize(disk *unix.Statfs_t) int64 { return int64(disk.Bsize) }
