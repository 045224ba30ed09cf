// Package source tells what kind of thing a path is, and makes archives and streams readable as
// the directories that they hold.
package source

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/format/scanfile"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/internal/vfs/archive"
	"github.com/kseg/kseg/record"
)

// Kind is a kind of path.
type Kind uint8

// The kinds of directory, which [OfDir] tells apart.
const (
	Folder    Kind = iota // any other, which may have those below it
	LogDir                // one of a broker's log.dirs
	Partition             // holds a partition's files, whatever its name
	Tiered                // holds copies of segments, as tiered storage names them
)

// The kinds of file.
const (
	Foreign       Kind = iota + 32 // none of the following
	SegmentFile                    // a .log or one of its indexes, under the name that a broker uses
	PartitionFile                  // any other file of a partition that has no batches
	LogDirFile                     // a file that only a log directory has
	Batches                        // a retired or unfinished segment, a KRaft snapshot, or a renamed segment
	Kafka07                        // a segment of Kafka 0.7 or older
	Scan                           // written by kseg scan
	Archive                        // a tar, perhaps compressed, or a zip
	Compressed                     // in a form that kseg does not open
	Stream                         // standard input or a pipe, which can be read only once
)

// HasNoRecords reports whether a path of this kind is one of Kafka's files that holds no batches.
func (k Kind) HasNoRecords(path string) bool {
	return k == PartitionFile || k == LogDirFile || k == SegmentFile && filepath.Ext(path) != ".log"
}

// MayHoldData reports whether a file of this kind may explain a folder that shows no Kafka data.
func (k Kind) MayHoldData() bool { return k == Archive || k == Compressed || k == Kafka07 }

// OfDir tells a directory by its entries, since names mislead: kafka-logs-1 parses as a partition.
func OfDir(entries []vfs.Entry) Kind {
	has := func(test func(name string) bool) bool {
		return slices.ContainsFunc(entries, func(e vfs.Entry) bool { return !e.IsDir() && test(e.Name) })
	}
	switch {
	case has(MarksLogDir):
		return LogDir
	case has(MarksPartition):
		return Partition
	case has(isTiered):
		return Tiered
	}
	return Folder
}

// LogDirFiles are the files that only a log directory has.
var LogDirFiles = []string{
	statefile.MetaFile, statefile.MarkerFile, statefile.HighWatermarkFile, statefile.RecoveryPointFile,
	statefile.LogStartFile, statefile.CleanerFile,
}

// MarksLogDir reports whether only a log directory has a file of this name.
func MarksLogDir(name string) bool { return slices.Contains(LogDirFiles, name) }

// InUseByKafka reports whether a directory of the disk is a log directory, even one that cannot be
// listed, or is a partition by both its name and its files.
func InUseByKafka(dir string) bool {
	if _, named := statefile.ParseDirName(filepath.Base(dir)); named {
		if entries, _ := vfs.ReadDir(nil, dir); OfDir(entries) == Partition {
			return true
		}
	}
	return slices.ContainsFunc(LogDirFiles, func(name string) bool {
		_, err := vfs.Lstat(nil, filepath.Join(dir, name))
		return err == nil
	})
}

// MarksPartition reports whether only a partition has a file of this name.
func MarksPartition(name string) bool { return statefile.ParseFileName(name).Canonical }

func isTiered(name string) bool {
	_, _, ok := statefile.ParseTieredName(name)
	return ok
}

// OfName tells a file by its name alone.
func OfName(name string) Kind {
	switch f := statefile.ParseFileName(name); {
	case !f.Canonical:
	case f.Kind == statefile.RaftSnapshot, f.Kind == statefile.Log && f.Suffix != statefile.NoSuffix:
		return Batches
	case f.Suffix == statefile.NoSuffix && f.Kind >= statefile.Log && f.Kind <= statefile.TxnIndex:
		return SegmentFile
	default:
		return PartitionFile
	}
	if MarksLogDir(name) {
		return LogDirFile
	}
	lower := strings.ToLower(name)
	if strings.HasSuffix(lower, ".tar.gz") || strings.HasSuffix(lower, ".tar.zst") {
		return Archive
	}
	switch filepath.Ext(lower) {
	case ".tar", ".tgz", ".tzst", ".zip":
		return Archive
	case ".gz", ".zst", ".bz2", ".xz", ".7z":
		return Compressed
	case ".scan":
		return Scan
	case ".kafka":
		return Kafka07
	}
	return Foreign
}

// Of tells what a path that the user gave is. Any directory is a Folder here. A file that is not
// named like one of Kafka's is told by how it starts.
func Of(fsys fs.FS, path string) (Kind, error) {
	if m, ok := fsys.(*vfs.Mounts); ok && m.Streams[path] != nil {
		if head, _ := m.Streams[path].Peek(scanfile.HeadBytes); !scanfile.Is(head) {
			return Foreign, nil
		}
		return Scan, nil
	}
	if isStream(path) && vfs.Tree(fsys, path) == nil {
		return Stream, nil
	}
	switch info, err := vfs.Stat(fsys, path); {
	case err != nil:
		return Foreign, err
	case info.IsDir():
		return Folder, nil
	case !info.IsRegular():
		return Foreign, vfs.ErrNotRegular
	}
	named := OfName(filepath.Base(path))
	if named >= SegmentFile && named <= Kafka07 {
		return named, nil
	}
	file, err := vfs.Open(fsys, path)
	if err != nil {
		return Foreign, err
	}
	defer vfs.Close(file)
	head := make([]byte, record.HeaderSize)
	n, _ := io.ReadFull(file, head) // what cannot be read shows no sign
	switch {
	case scanfile.Is(head[:n]):
		return Scan, nil
	case archive.Is(file):
		return Archive, nil
	case startsWithBatch(file, head[:n]):
		return Batches, nil
	}
	return named, nil
}

func isStream(path string) bool {
	return path == "-" || path == "/dev/stdin" ||
		filepath.Dir(path) == "/dev/fd" || filepath.Dir(path) == "/proc/self/fd"
}

func startsWithBatch(file *vfs.File, head []byte) bool {
	header, err := record.ParseBatchHeader(head, min(file.Size(), limits.InflatedBatchBytes))
	if err != nil {
		return false
	}
	data := make([]byte, header.Size())
	if _, err := file.ReadAt(data, 0); err != nil {
		return false
	}
	batch, err := record.ParseBatch(data)
	return err == nil && batch.ValidCRC()
}
