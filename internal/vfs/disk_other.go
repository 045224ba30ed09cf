//go:build !linux && !darwin

package vfs

import (
	"os"

	"github.com/kseg/kseg/segment/facts"
)

func statDisk(path string, followLink bool) (Info, error) {
	if followLink {
		return infoOf(os.Stat(path))
	}
	return infoOf(os.Lstat(path))
}

// Stat examines one of the directory's entries.
func (d *Dir) Stat(name string, followLink bool) (Info, error) { return d.statByPath(name, followLink) }

// ReadLastSlot fills slot from the end of an index, and reports whether there is a whole one.
func (d *Dir) ReadLastSlot(name string, slot []byte, _ bool) (info Info, whole bool, err error) {
	return d.readLastSlotByPath(name, slot)
}

// isLocked cannot tell here without taking the lock, which could stop a broker from starting.
func isLocked(string) bool { return false }

func statFileSystem(string) *facts.FileSystem { return nil }
