//go:build unix

package outfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// SyncDir makes the renames and removals in a directory inside root survive a crash.
func SyncDir(root *os.Root, name string) error {
	dir, err := root.Open(name)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network file systems cannot sync a directory
	}
	return errors.Join(err, dir.Close())
}

func ownerOf(info fs.FileInfo) *Owner {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return &Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
	}
	return nil
}
