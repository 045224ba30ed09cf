package logtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The names of a log directory's own files, for Dir.Omit and Dir.Files.
const (
	MetaFile          = "meta.properties"
	MarkerFile        = ".kafka_cleanshutdown"
	HighWatermarkFile = "replication-offset-checkpoint"
	RecoveryPointFile = "recovery-point-offset-checkpoint"
	LogStartFile      = "log-start-offset-checkpoint"
	CleanerFile       = "cleaner-offset-checkpoint"
)

// The names of a partition's own files, for Partition.Omit and Partition.Files.
const (
	TopicIDFile = "partition.metadata"
	EpochsFile  = "leader-epoch-checkpoint"
	// SnapshotFiles stands for all the producer snapshots in Partition.Omit.
	SnapshotFiles = ".snapshot"
)

// NoEntry is the offset that leaves a partition out of a checkpoint.
const NoEntry int64 = -1

// ID returns a UUID in Kafka's text form that depends only on name.
func ID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// Partition is a partition directory. Its leader epoch checkpoint, transaction indexes and
// producer snapshots (one at each roll and one at the end) follow from the batches.
type Partition struct {
	Topic  string
	Number int32
	// State is empty for a live replica, or "delete", "future" or "stray".
	State string
	// TopicID defaults to ID(Topic).
	TopicID  string
	Segments []Segment
	// HighWatermark and RecoveryPoint default to the log end offset. Only a Dir writes them.
	HighWatermark, RecoveryPoint *int64
	// LogStart and CleanerOffset default to NoEntry.
	LogStart, CleanerOffset *int64
	// Omit names the files to leave out.
	Omit []string
	// Files are written last, by name, and may replace others.
	Files map[string]string
}

// Name returns the name of the partition's directory.
func (p Partition) Name() string {
	if p.State == "" {
		return fmt.Sprintf("%s-%d", p.Topic, p.Number)
	}
	return fmt.Sprintf("%s-%d.0123456789abcdef0123456789abcdef-%s", p.Topic, p.Number, p.State)
}

// Write creates the partition's directory inside parent, and returns its path.
func (p Partition) Write(parent string) (string, error) {
	_, err := p.write(parent)
	return filepath.Join(parent, p.Name()), err
}

func (p Partition) write(parent string) (end int64, err error) {
	dir := filepath.Join(parent, p.Name())
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	h := newAppendState()
	files := map[string]string{TopicIDFile: "version: 0\ntopic_id: " + cmp.Or(p.TopicID, ID(p.Topic))}
	if p.Topic == "__cluster_metadata" {
		files[TopicIDFile] = "version: 0\ntopic_id: " + cmp.Or(p.TopicID, "AAAAAAAAAAAAAAAAAAAAAQ")
	}
	snapshots := !slices.Contains(p.Omit, SnapshotFiles)
	for i, s := range p.Segments {
		if s.Base == 0 && len(s.Batches) > 0 {
			s.Base = s.Batches[0].Offset
		}
		s.Base = cmp.Or(s.Base, end)
		if snapshots && i > 0 {
			files[Name(s.Base, SnapshotFiles)] = string(h.snapshot())
		}
		if end, err = s.write(dir, h); err != nil {
			return 0, err
		}
	}
	if snapshots && end > 0 {
		files[Name(end, SnapshotFiles)] = string(h.snapshot())
	}
	files[EpochsFile] = checkpoint(h.epochs)
	return end, errors.Join(writeAll(dir, files, p.Omit, 0), writeAll(dir, p.Files, nil, 0))
}

// Dir is a log directory of a KRaft broker after an orderly stop. Omit MarkerFile for a crash.
type Dir struct {
	// ClusterID defaults to ID("cluster").
	ClusterID string
	NodeID    int32
	// ZooKeeper writes meta.properties in version 0 and an empty clean marker.
	ZooKeeper  bool
	Partitions []Partition
	// ModTime, unless zero, is the mtime of the directory's own files in epoch milliseconds.
	ModTime int64
	// Omit names the files to leave out.
	Omit []string
	// Files are written last, by slash-separated path, and may replace others.
	Files map[string]string
}

// Write creates the log directory at path.
func (d Dir) Write(path string) error {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	entries := map[string][]string{HighWatermarkFile: nil, RecoveryPointFile: nil, LogStartFile: nil, CleanerFile: nil}
	for _, p := range d.Partitions {
		end, err := p.write(path)
		if err != nil {
			return err
		}
		for name, offset := range p.checkpoints(end) {
			if offset != NoEntry {
				entries[name] = append(entries[name], fmt.Sprintf("%s %d %d", p.Topic, p.Number, offset))
			}
		}
	}
	files := d.identity(path)
	for name, lines := range entries {
		files[name] = checkpoint(lines)
	}
	return errors.Join(writeAll(path, files, d.Omit, d.ModTime), writeAll(path, d.Files, nil, d.ModTime))
}

func (p Partition) checkpoints(end int64) map[string]int64 {
	if p.State == "delete" || p.State == "stray" {
		return nil
	}
	return map[string]int64{
		HighWatermarkFile: *cmp.Or(p.HighWatermark, &end),
		RecoveryPointFile: *cmp.Or(p.RecoveryPoint, &end),
		LogStartFile:      *cmp.Or(p.LogStart, new(NoEntry)),
		CleanerFile:       *cmp.Or(p.CleanerOffset, new(NoEntry)),
	}
}

// identity returns meta.properties and the clean marker.
func (d Dir) identity(path string) map[string]string {
	cluster := "cluster.id=" + cmp.Or(d.ClusterID, ID("cluster"))
	if d.ZooKeeper {
		return map[string]string{MetaFile: fmt.Sprintf("version=0\nbroker.id=%d\n%s\n", d.NodeID, cluster), MarkerFile: ""}
	}
	return map[string]string{
		MetaFile:   fmt.Sprintf("version=1\nnode.id=%d\n%s\ndirectory.id=%s\n", d.NodeID, cluster, ID(path)),
		MarkerFile: `{"version":0,"brokerEpoch":1}`,
	}
}

func checkpoint(entries []string) string {
	return strings.Join(append([]string{"0", fmt.Sprint(len(entries))}, entries...), "\n") + "\n"
}

func writeAll(dir string, files map[string]string, omit []string, modTime int64) error {
	for name, content := range files {
		if slices.Contains(omit, name) {
			continue
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), writeFile(path, []byte(content), modTime)); err != nil {
			return err
		}
	}
	return nil
}

// Edit replaces the content of a file with what change makes of it, and keeps its mtime.
func Edit(path string, change func(data []byte) []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return writeFile(path, change(data), info.ModTime().UnixMilli())
}

// Flip inverts the bits of mask in one byte of a file.
func Flip(path string, position int64, mask byte) error {
	return Edit(path, func(data []byte) []byte {
		data[position] ^= mask
		return data
	})
}
