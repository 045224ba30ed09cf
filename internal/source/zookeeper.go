package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/zookeeper"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// ErrNoData is what package logdir exports under that name.
var ErrNoData = errors.New("no Kafka data")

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
	defer vfs.Close(file)
	var head [4]byte
	_, err = file.ReadAt(head[:], 0)
	return err == nil && string(head[:]) == parsed.Magic()
}

// NeedBroker returns an error that wraps [ErrNoData] if a snapshot holds only ZooKeeper's
// data, in which a question about segments would find nothing to object to.
func NeedBroker(snap *facts.Snapshot) error {
	if len(snap.Brokers) > 0 || len(snap.ZooKeepers) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s is ZooKeeper's, and holds no segments. Give a broker's log directory as well",
		ErrNoData, snap.ZooKeepers[0].Dirs[0].Path)
}
