package source

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/zookeeper"
	"github.com/kseg/kseg/internal/vfs"
)

// IsZooKeeperDir reports whether a directory holds ZooKeeper's snapshots or transaction logs. A name
// such as log.1 is common, so outside a folder called version-2 the file's start has to agree.
func IsZooKeeperDir(fsys fs.FS, path string, entries []vfs.Entry) bool {
	return slices.ContainsFunc(entries, func(e vfs.Entry) bool {
		return !e.IsDir() && IsZooKeeperFile(fsys, path, e.Name)
	})
}

// IsZooKeeperFile reports whether a file in a directory is one of ZooKeeper's.
func IsZooKeeperFile(fsys fs.FS, dir, name string) bool {
	parsed, ok := zookeeper.ParseName(name)
	if !ok || parsed.Codec != "" || filepath.Base(vfs.Abs(fsys, dir)) == zookeeper.Folder {
		return ok
	}
	file, err := vfs.Open(fsys, filepath.Join(dir, name))
	if err != nil {
		return false
	}
	defer file.Close()
	var head [4]byte
	_, err = file.ReadAt(head[:], 0)
	return err == nil && string(head[:]) == parsed.Magic()
}
