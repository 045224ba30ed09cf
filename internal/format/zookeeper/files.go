// Package zookeeper reads the snapshots and transaction logs of ZooKeeper 3.4 to 3.9, and turns
// Kafka's nodes in them into facts. All other nodes, every ACL and all credentials are passed over.
package zookeeper

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Folder is the name of the folder, under dataDir and under dataLogDir, that holds the files.
const Folder = "version-2"

// Name is what the name of one of ZooKeeper's files says.
type Name struct {
	// Snapshot is false for a transaction log.
	Snapshot bool
	// Zxid is the id of a log's first transaction, or of the last before a snapshot was begun.
	Zxid int64
	// Codec is "gz" or "snappy" for a compressed snapshot.
	Codec string
}

// ParseName reads a name such as log.1a or snapshot.200000206.gz.
func ParseName(name string) (Name, bool) {
	kind, rest, _ := strings.Cut(name, ".")
	if kind != "snapshot" && kind != "log" {
		return Name{}, false
	}
	number, codec, hasCodec := strings.Cut(rest, ".")
	zxid, err := strconv.ParseUint(number, 16, 63)
	known := !hasCodec || kind == "snapshot" && (codec == "gz" || codec == "snappy")
	//nolint:gosec // 63 bits
	return Name{Snapshot: kind == "snapshot", Zxid: int64(zxid), Codec: codec}, err == nil && known
}

// Magic returns the first bytes of such a file, after decompression.
func (n Name) Magic() string {
	if n.Snapshot {
		return "ZKSN"
	}
	return "ZKLG"
}

// File is a snapshot or a transaction log.
type File struct {
	Name
	Path  string
	Bytes int64
	Open  func() (io.ReadCloser, error)
}

// split returns the snapshots and the logs, each by zxid. Of logs with one name, the last given counts.
func split(files []File) (snapshots, logs []File) {
	for _, f := range slices.Backward(files) {
		if f.Snapshot {
			snapshots = append(snapshots, f)
		} else {
			logs = append(logs, f)
		}
	}
	byZxid := func(a, b File) int { return cmp.Compare(a.Zxid, b.Zxid) }
	slices.SortStableFunc(snapshots, byZxid)
	slices.SortStableFunc(logs, byZxid)
	return snapshots, slices.CompactFunc(logs, func(a, b File) bool { return a.Zxid == b.Zxid })
}

// firstNeeded returns the index of the last log that begins at or below zxid, or else 0.
func firstNeeded(logs []File, zxid int64) int {
	after, _ := slices.BinarySearchFunc(logs, zxid, func(f File, zxid int64) int {
		return cmp.Or(cmp.Compare(f.Zxid, zxid), -1)
	})
	return max(after-1, 0)
}

// KeptSnapshots is the default of autopurge.snapRetainCount, and the least that it may be.
const KeptSnapshots = 3

// Purgeable returns the files that ZooKeeper's own purge removes when it keeps [KeptSnapshots].
func Purgeable(files []File) []File {
	snapshots, logs := split(files)
	if len(snapshots) == 0 {
		return nil
	}
	oldest := max(len(snapshots)-KeptSnapshots, 0)
	return slices.Concat(snapshots[:oldest], logs[:firstNeeded(logs, snapshots[oldest].Zxid)])
}
