//go:build !unix

package mmap

import (
	"errors"
	"io/fs"
	"os"
)

// Map always fails here. On Windows a mapping would keep a broker from truncating its file.
func Map(f *os.File, _ int64) (Mapping, error) {
	return nil, &fs.PathError{Op: "mmap", Path: f.Name(), Err: errors.ErrUnsupported}
}

// Close has nothing to do.
func (Mapping) Close() error { return nil }

// Release has nothing to do.
func (Mapping) Release(_, _ int64) {}
