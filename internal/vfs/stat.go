package vfs

import (
	"io/fs"

	"github.com/kseg/kseg/segment/facts"
)

// Info is what kseg needs of stat(2).
type Info struct {
	// Bytes is the length. Allocated is the space in use where the source tells, or else the length.
	Bytes, Allocated int64
	// ModTime is in epoch milliseconds.
	ModTime int64
	// Type is 0 for a regular file, or else ModeDir, ModeSymlink or ModeIrregular.
	Type fs.FileMode
	// HardLink identifies a file with several names. It is zero for any other.
	HardLink FileID
}

// FileID tells the files of one machine apart.
type FileID struct{ Device, Inode uint64 }

// IsDir reports whether the file is a directory.
func (i Info) IsDir() bool { return i.Type == fs.ModeDir }

// IsRegular reports whether the file is a regular one.
func (i Info) IsRegular() bool { return i.Type == 0 }

// Stat examines the file that a path leads to.
func Stat(fsys fs.FS, path string) (Info, error) { return stat(fsys, path, true) }

// Lstat is [Stat] that does not follow a last symbolic link.
func Lstat(fsys fs.FS, path string) (Info, error) { return stat(fsys, path, false) }

// IsDir reports whether a path leads to a directory.
func IsDir(fsys fs.FS, path string) bool {
	info, err := Stat(fsys, path)
	return err == nil && info.IsDir()
}

// IsRegular reports whether a path leads to a regular file.
func IsRegular(fsys fs.FS, path string) bool {
	info, err := Stat(fsys, path)
	return err == nil && info.IsRegular()
}

func stat(fsys fs.FS, path string, followLink bool) (info Info, err error) {
	switch tree, name := locate(fsys, path); {
	case tree == nil:
		info, err = statDisk(name, followLink)
	case !fs.ValidPath(name):
		err = fs.ErrNotExist
	case followLink:
		info, err = infoOf(fs.Stat(tree, name))
	default:
		info, err = infoOf(fs.Lstat(tree, name))
	}
	return info, pathError("stat", path, err)
}

// infoOf takes an Info from the Sys of a tree that knows more than [fs.FileInfo] can say.
func infoOf(file fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	if info, ok := file.Sys().(Info); ok {
		return info, nil
	}
	info := Info{Bytes: file.Size(), Allocated: file.Size(), Type: typeOf(file.Mode())}
	if !file.ModTime().IsZero() {
		info.ModTime = file.ModTime().UnixMilli()
	}
	return info, nil
}

func typeOf(mode fs.FileMode) fs.FileMode {
	if kind := mode.Type(); kind == 0 || kind == fs.ModeDir || kind == fs.ModeSymlink {
		return kind
	}
	return fs.ModeIrregular
}

// StatFileSystem says how full the disk under a path is. It returns nil where the system does not
// tell, and for any source but the disk.
func StatFileSystem(fsys fs.FS, path string) *facts.FileSystem {
	if Tree(fsys, path) != nil {
		return nil
	}
	return statFileSystem(path)
}

// IsLocked reports whether a process holds an fcntl lock on a file of the disk. It takes no lock.
func IsLocked(fsys fs.FS, path string) bool { return Tree(fsys, path) == nil && isLocked(path) }
