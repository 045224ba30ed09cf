// Package vfs is the one place that opens, lists, examines and maps input.
//
// Every function takes a source and a path. A nil source is the disk, which is reached by system
// calls alone. Any other is an [fs.FS], in which the path is cleaned and taken from the root, or
// a [Mounts], which shows such trees at paths of the disk.
package vfs

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Causes of a refusal, inside an [fs.PathError].
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file is larger than the limit")
)

// Cause returns err without the path that an [fs.PathError] repeats.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// pathError names the whole path in an error that came from a system call or from a tree.
func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: Cause(err)}
}

// Mounts is a source in which some paths, such as those of archives, stand for trees of files.
type Mounts struct {
	// Base has every other path. Nil is the disk.
	Base fs.FS
	// Trees are keyed by clean paths.
	Trees map[string]fs.FS
	// Streams have been opened to see how they start, and [OpenGiven] takes them from here.
	Streams map[string]*bufio.Reader
}

// Open implements [fs.FS].
func (m *Mounts) Open(path string) (fs.File, error) {
	tree, name := locate(m, path)
	if tree == nil {
		return os.Open(name)
	}
	return tree.Open(name)
}

// locate returns the tree that has a path and its name there, or nil and the path for the disk.
func locate(fsys fs.FS, path string) (tree fs.FS, name string) {
	m, mounted := fsys.(*Mounts)
	switch {
	case fsys == nil:
		return nil, path
	case !mounted:
		return fsys, filepath.ToSlash(filepath.Clean(path))
	}
	clean := filepath.Clean(path)
	for at, below := clean, ""; at != below; at, below = filepath.Dir(at), at {
		if tree := m.Trees[at]; tree != nil {
			return locate(tree, strings.TrimPrefix(clean[len(at):], string(filepath.Separator)))
		}
	}
	return locate(m.Base, path)
}

// Tree returns the tree that has a path, or nil if the path is on the disk.
func Tree(fsys fs.FS, path string) fs.FS {
	tree, _ := locate(fsys, path)
	return tree
}

// Abs returns a path that names the same file from any working directory.
func Abs(fsys fs.FS, path string) string {
	if Tree(fsys, path) == nil {
		if absolute, err := filepath.Abs(path); err == nil {
			return absolute
		}
	}
	return filepath.Clean(path)
}

// Resolve returns the one name of a file that has no symbolic link in it.
func Resolve(fsys fs.FS, path string) string {
	if path = Abs(fsys, path); Tree(fsys, path) == nil {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	return path
}

// SameFile reports whether two paths of the disk lead to one file.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
