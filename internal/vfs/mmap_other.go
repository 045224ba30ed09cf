//go:build !unix

package vfs

import (
	"errors"
	"os"
)

// mapFile always fails here. On Windows a mapping would keep a broker from truncating its file.
func mapFile(*os.File, int64, int64) (Mapping, error) { return nil, errors.ErrUnsupported }

// Close has nothing to do.
func (Mapping) Close() error { return nil }

// Release has nothing to do.
func (Mapping) Release(_, _ int64) {}
