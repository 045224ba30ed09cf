//go:build !unix

package outfile

import (
	"io/fs"
	"os"
)

// SyncDir does nothing, since this system cannot sync a directory.
func SyncDir(*os.Root, string) error { return nil }

func ownerOf(fs.FileInfo) *Owner { return nil }
