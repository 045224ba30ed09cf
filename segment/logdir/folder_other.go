//go:build !linux && !darwin

package logdir

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/infile"
	"github.com/kseg/kseg/segment/facts"
)

// statOf takes a file's length for its allocated space, which only Unix tells cheaply.
func statOf(info fs.FileInfo, err error) (fileStat, error) {
	if err != nil {
		return fileStat{}, err
	}
	return fileStat{bytes: info.Size(), allocated: info.Size(), modTime: info.ModTime().UnixMilli(), regular: info.Mode().IsRegular()}, nil
}

func lstat(path string) (fileStat, error) { return statOf(os.Lstat(path)) }

func (f *folder) stat(name string, followLink bool) (fileStat, error) {
	if followLink {
		return statOf(os.Stat(filepath.Join(f.file.Name(), name)))
	}
	return lstat(filepath.Join(f.file.Name(), name))
}

// readLastSlot fills slot from the end of an index, and reports whether there is a whole one.
func (f *folder) readLastSlot(name string, slot []byte, _ bool) (stat fileStat, whole bool, err error) {
	file, info, err := infile.Open(filepath.Join(f.file.Name(), name))
	if stat, err = statOf(info, err); err != nil {
		return stat, false, err
	}
	defer file.Close()
	if lastSlotAt(stat.bytes, slot) < 0 {
		return stat, false, nil
	}
	_, err = file.ReadAt(slot, lastSlotAt(stat.bytes, slot))
	return stat, err == nil, err
}

// isLocked cannot tell here without taking the lock, which could stop a broker from starting.
func isLocked(string) bool { return false }

func statFileSystem(string) *facts.FileSystem { return nil }
