package vfs

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
)

// Entry is a name in a directory.
type Entry struct {
	Name string
	// Type is as in [Info], of the entry itself and not of what it links to.
	Type fs.FileMode
}

// IsDir reports whether the entry is a directory.
func (e Entry) IsDir() bool { return e.Type == fs.ModeDir }

// IsLink reports whether the entry is a symbolic link.
func (e Entry) IsLink() bool { return e.Type == fs.ModeSymlink }

// ReadDir returns the entries of a directory by name.
func ReadDir(fsys fs.FS, path string) ([]Entry, error) {
	dir, err := OpenDir(fsys, path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.Entries()
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, err
}

// Dir is an open directory. Where the system allows it, files are reached relative to it, which
// spares the kernel the walk along the path for each. Stat and ReadLastSlot may run concurrently.
type Dir struct {
	fsys fs.FS
	path string
	file *os.File // nil unless the directory is on the disk
	fd   int
	// foreign is set once a file has proved to be another user's.
	foreign atomic.Bool
}

// OpenDir opens a directory. It does not wait on a FIFO that stands in its place.
func OpenDir(fsys fs.FS, path string) (*Dir, error) {
	if Tree(fsys, path) != nil {
		return &Dir{fsys: fsys, path: path}, nil
	}
	file, err := os.Open(path + string(os.PathSeparator) + ".")
	if err != nil {
		return nil, pathError("open", path, err)
	}
	return &Dir{path: path, file: file, fd: int(file.Fd())}, nil
}

// Close releases the directory.
func (d *Dir) Close() { _ = d.file.Close() } // it was only read, and a nil file only returns an error

// Entries returns the directory's entries, in no order. Call it once.
func (d *Dir) Entries() (entries []Entry, err error) {
	switch tree, name := locate(d.fsys, d.path); {
	case tree == nil:
		entries, err = d.diskEntries()
	case !fs.ValidPath(name):
		err = fs.ErrNotExist
	default:
		entries, err = entriesOf(fs.ReadDir(tree, name))
	}
	return entries, pathError("list", d.path, err)
}

func entriesOf(listed []fs.DirEntry, err error) ([]Entry, error) {
	entries := make([]Entry, len(listed))
	for i, entry := range listed {
		entries[i] = Entry{Name: entry.Name(), Type: typeOf(entry.Type())}
	}
	return entries, err
}

func (d *Dir) statByPath(name string, followLink bool) (Info, error) {
	return stat(d.fsys, filepath.Join(d.path, name), followLink)
}

func (d *Dir) readLastSlotByPath(name string, slot []byte) (info Info, whole bool, err error) {
	if info, err = d.statByPath(name, true); err == nil && !info.IsRegular() {
		err = ErrNotRegular
	}
	if err != nil || lastSlotAt(info.Bytes, slot) < 0 {
		return info, false, err
	}
	file, err := Open(d.fsys, filepath.Join(d.path, name))
	if err != nil {
		return info, false, err
	}
	defer Close(file)
	_, err = file.ReadAt(slot, lastSlotAt(info.Bytes, slot))
	return info, err == nil, err
}

// lastSlotAt returns where the last whole slot of an index starts, or a negative number.
func lastSlotAt(fileBytes int64, slot []byte) int64 {
	size := int64(len(slot))
	return fileBytes - fileBytes%size - size
}
