package vfs

import (
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Where struct linux_dirent64 has its length, its type and its name, which ends in a zero.
const direntLength, direntType, direntName = 16, 18, 19

// segmentDirent is the length of the entry for a segment's file.
const segmentDirent = 48

var direntBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// diskEntries lists the directory. The names of one
// system call share one string, where [os.File.ReadDir] allocates twice for each.
func (d *Dir) diskEntries() ([]Entry, error) {
	buffer := direntBuffers.Get().(*[64 << 10]byte)
	defer direntBuffers.Put(buffer)
	var files []Entry
	for {
		var n int
		if err := uninterrupted(func() (err error) {
			n, err = unix.Getdents(d.fd, buffer[:])
			return err
		}); err != nil || n == 0 {
			return files, err
		}
		files = slices.Grow(files, n/segmentDirent)
		for at, names := 0, string(buffer[:n]); at < n; at += int(binary.NativeEndian.Uint16(buffer[at+direntLength:])) {
			if name, _, _ := strings.Cut(names[at+direntName:], "\x00"); name != "." && name != ".." {
				files = append(files, Entry{Name: name, Type: d.entryType(name, buffer[at+direntType])})
			}
		}
	}
}

func (d *Dir) entryType(name string, kind byte) fs.FileMode {
	var raw unix.Stat_t
	if kind == unix.DT_UNKNOWN && unix.Fstatat(d.fd, name, &raw, unix.AT_SYMLINK_NOFOLLOW) == nil { // some file systems do not tell
		kind = byte(raw.Mode & unix.S_IFMT >> 12)
	}
	switch kind {
	case unix.DT_REG:
		return 0
	case unix.DT_DIR:
		return fs.ModeDir
	case unix.DT_LNK:
		return fs.ModeSymlink
	}
	return fs.ModeIrregular
}
