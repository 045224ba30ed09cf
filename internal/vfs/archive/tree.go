// Package archive shows a tar or zip archive as a tree of files, and unpacks nothing to disk.
//
// A plain tar is read in place. Whatever is compressed is decompressed once, while a [Visitor]
// chooses what to keep in memory. The rest is decompressed again on demand, unless it came from a
// stream.
package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
)

var (
	// ErrRefused marks an archive that is not read at all, for a name, a size or a count.
	ErrRefused = errors.New("the archive is refused")
	// ErrLink is the error for a symbolic or a hard link.
	ErrLink = errors.New("a link in an archive is not followed")
)

// Tree is the content of an archive. It implements [fs.FS], and is safe for concurrent use.
type Tree struct {
	root  *Entry
	count int
	file  *vfs.File // nil for a stream
	// Links are the paths of the symbolic and hard links.
	Links  []string
	damage error
	missed atomic.Bool
	again  rereader
}

func newTree(file *vfs.File) *Tree {
	root := &Entry{name: ".", mode: fs.ModeDir, children: map[string]*Entry{}}
	return &Tree{file: file, root: root, again: rereader{root: root}}
}

// Damage says why the archive could not be read to its end. It is nil if it could.
func (t *Tree) Damage() error { return t.damage }

// Missed reports whether a read has failed because a stream cannot be read again.
func (t *Tree) Missed() bool { return t.missed.Load() }

// Entry is a file or a directory. It implements [fs.FileInfo].
type Entry struct {
	name     string
	mode     fs.FileMode
	modTime  int64
	children map[string]*Entry

	size int64
	// An archive stores a file without its holes. The positions below count in what is stored.
	fragments []fragment // nil unless the file is sparse
	stored    int64
	lost      int64   // the bytes at the end that were not reached
	start     int64   // in the stream, or else in the archive's file
	stream    *stream // nil if the file is read in place
	rank      int64   // the stored bytes of all files that are usually read before it

	kept             []piece
	keepFrom, keepTo int64
	// Digest is for the visitor to set.
	Digest *vfs.Digest
}

// Name implements [fs.FileInfo].
func (e *Entry) Name() string { return e.name }

// Size implements [fs.FileInfo].
func (e *Entry) Size() int64 { return e.size }

// Stored returns the size without the holes.
func (e *Entry) Stored() int64 { return e.stored }

// Mode implements [fs.FileInfo].
func (e *Entry) Mode() fs.FileMode { return e.mode }

// ModTime implements [fs.FileInfo].
func (e *Entry) ModTime() time.Time { return time.UnixMilli(e.modTime) }

// IsDir implements [fs.FileInfo].
func (e *Entry) IsDir() bool { return e.mode.IsDir() }

// Sys returns a [vfs.Info], with the space that the entry would take on a usual file system.
func (e *Entry) Sys() any {
	const block = 4096
	info := vfs.Info{Bytes: e.size, Allocated: (e.stored + block - 1) / block * block, ModTime: e.modTime, Type: e.mode}
	if e.IsDir() {
		info.Allocated = block
	}
	return info
}

// add puts an entry in its place, and returns its clean path. As in unpacking, it replaces an
// earlier file of its name.
func (t *Tree) add(name string, e *Entry) (string, error) {
	switch {
	case len(name) > limits.ArchiveNameBytes:
		return "", refusal("the name %.60q... is longer than the limit of %d bytes", name, limits.ArchiveNameBytes)
	case strings.Contains("/"+strings.ReplaceAll(name, `\`, "/")+"/", "/../"):
		return "", refusal("the name %q has .. in it", name)
	case e.size < 0 || e.size > limits.ArchiveFileBytes:
		return "", refusal("%q claims %d bytes, and the limit for a file is %d GiB",
			name, uint64(e.size), limits.ArchiveFileBytes>>30)
	}
	if name = path.Clean("/" + strings.ToValidUTF8(name, "\uFFFD"))[1:]; name == "" {
		return name, nil
	}
	dir, parts := t.root, strings.Split(name, "/")
	for i, part := range parts {
		child, last := dir.children[part], i == len(parts)-1
		switch wantsDir := !last || e.IsDir(); {
		case child != nil && child.IsDir() != wantsDir:
			return "", refusal("%q is both a directory and a file or link", strings.Join(parts[:i+1], "/"))
		case !wantsDir:
			child = e
		case child == nil:
			child = &Entry{mode: fs.ModeDir, modTime: e.modTime, children: map[string]*Entry{}}
		case !last:
			dir = child
			continue
		}
		if t.count++; t.count > limits.ArchiveEntries {
			return "", refusal("it has more than the limit of %d entries", limits.ArchiveEntries)
		}
		child.name = strings.Clone(part)
		dir.children[child.name], dir = child, child
	}
	if e.mode == fs.ModeSymlink {
		t.Links = append(t.Links, name)
	}
	return name, nil
}

func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

func (t *Tree) find(op, name string, followLink bool) (*Entry, error) {
	e := t.root
	fail := func(err error) error { return &fs.PathError{Op: op, Path: name, Err: err} }
	if !fs.ValidPath(name) {
		return nil, fail(fs.ErrInvalid)
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case name == ".":
		case e.mode == fs.ModeSymlink:
			return nil, fail(ErrLink)
		case e.children[part] != nil:
			e = e.children[part]
		case t.damage != nil:
			return nil, fail(vfs.ErrNotReached)
		default:
			return nil, fail(fs.ErrNotExist)
		}
	}
	if followLink && e.mode == fs.ModeSymlink {
		return nil, fail(ErrLink)
	}
	return e, nil
}

// Open implements [fs.FS].
func (t *Tree) Open(name string) (fs.File, error) {
	e, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	f := &file{tree: t, entry: e}
	if e.mode == 0 && e.stream == nil && e.fragments == nil && e.lost == 0 {
		return contiguous{f}, nil
	}
	return f, nil
}

// Lstat implements [fs.ReadLinkFS].
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	e, err := t.find("lstat", name, false)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// ReadLink implements [fs.ReadLinkFS], and always fails.
func (t *Tree) ReadLink(name string) (string, error) {
	return "", &fs.PathError{Op: "readlink", Path: name, Err: ErrLink}
}

// ReadDir implements [fs.ReadDirFS].
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := t.find("readdir", name, true)
	if err != nil {
		return nil, err
	}
	if !dir.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("not a directory")}
	}
	entries := make([]fs.DirEntry, 0, len(dir.children))
	for _, name := range slices.Sorted(maps.Keys(dir.children)) {
		entries = append(entries, fs.FileInfoToDirEntry(dir.children[name]))
	}
	return entries, nil
}

// rankFrom numbers the bytes below e in the order of topic, partition and offset.
func (e *Entry) rankFrom(rank int64) (next int64) {
	e.rank = rank
	for _, name := range slices.SortedFunc(maps.Keys(e.children), func(a, b string) int {
		stem := func(name string) string { return name[:strings.LastIndexByte(name, '-')+1] }
		if stem(a) == "" && stem(b) == "" {
			return cmp.Compare(a, b)
		}
		return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}) {
		rank = e.children[name].rankFrom(rank)
	}
	return rank + e.stored
}
