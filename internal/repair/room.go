package repair

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
)

// block is the unit in which most file systems give out space.
const block = 4 << 10

func inBlocks(bytes int64) int64 { return (bytes + block - 1) / block * block }

// nearest returns a path if it exists, and otherwise the closest directory above it that does.
func nearest(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		return nearest(filepath.Dir(path))
	}
	return path
}

// whyUnwritable says why so many bytes cannot be written to a directory, which need not exist yet.
// It returns "" if they can, or if the system does not tell.
func whyUnwritable(dir string, bytes int64) string {
	existing := nearest(dir)
	if readOnly(existing) {
		return dir + " is on a file system that is mounted read-only"
	}
	if disk := vfs.StatFileSystem(nil, existing); disk != nil && disk.TotalBytes > 0 && disk.AvailableBytes < bytes {
		return fmt.Sprintf("%s has %s free, and needs %s", dir, text.Bytes(disk.AvailableBytes), text.Bytes(bytes))
	}
	return ""
}

// treeBytes returns the space that a copy of a directory takes, if it keeps the holes.
func treeBytes(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := vfs.Lstat(nil, path)
		total += inBlocks(min(info.Bytes, info.Allocated))
		return err
	})
	return total, err
}
