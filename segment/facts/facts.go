// Package facts describes what was found on a broker's disk, as plain values.
//
// A fact is evidence, never a conclusion: a [Segment] holds its last time index slot, its scanned
// maximum and its mtime, and package retention decides which of them the broker would go by.
// Facts hold no payloads, secrets or open files, so they can be saved and judged elsewhere.
//
// The hierarchy is [Snapshot] > [Broker] > [Dir] > [Partition] > [Segment]. Times are epoch
// milliseconds. An offset is always a Kafka offset; a place in a file is a position.
package facts

import (
	"io/fs"
	"iter"
)

// Snapshot is everything that one reading found.
type Snapshot struct {
	// Paths are the paths that were given.
	Paths []string
	// TakenAt is when the disk was read; for several scan files, the latest of their times.
	TakenAt int64
	// Saved is set if any of the facts come from a scan file, so that their paths cannot be opened.
	Saved bool
	// Detail is how much was read.
	Detail Detail
	// Topics are the patterns that selected the topics, or nil if all were read.
	Topics []string
	// Brokers are ordered by cluster, node id and path.
	Brokers []Broker
	// ZooKeepers are the ZooKeeper servers whose data was found, by path.
	ZooKeepers []ZooKeeper `json:",omitempty"`
	// Outside counts what lies below the given paths but in no log directory or partition.
	// It is filled from DetailSurvey on.
	Outside Usage
	// Configs are the settings files that were given, in order.
	Configs []Config
	// GroupsFiles are the lists of committed offsets that were given, in order.
	GroupsFiles []GroupsFile
	// Findings are the troubles met while reading.
	Findings []Finding
}

// Detail says how much of a directory is read. Each level includes those before it.
type Detail uint8

// The levels of detail.
const (
	// DetailVerdict is the least that a retention verdict needs: a stat and one time index slot
	// for each closed segment, and the two ends of the active one.
	DetailVerdict Detail = iota
	// DetailSurvey adds the size of every file, and each partition's oldest batch, leader epochs
	// and newest producer snapshot. Its time still follows the number of files, not their bytes.
	DetailSurvey
	// DetailDeep reads every batch once and checks its CRC.
	DetailDeep
)

// Broker is the log directories that share a cluster id and a node id.
type Broker struct {
	// ClusterID is empty if no meta.properties gives one.
	ClusterID string
	// ID is the node id, or nil if no meta.properties gives one.
	ID *int32
	// TakenAt is when this broker's disk was read.
	TakenAt int64
	Dirs    []Dir
	// Metadata is the replayed KRaft metadata log on this broker's disks, or nil.
	Metadata *Metadata
	// Groups is what was read of the broker's partitions of __consumer_offsets, by number.
	Groups []OffsetsLog
	// Uploads is what the remote log metadata on this broker's disks says of tiered partitions.
	Uploads []Upload
	// Earlier is the oldest reading of the same disks, if several scan files show them.
	Earlier *Broker
}

// Partitions yields every partition of the broker with the directory that holds it.
func (b *Broker) Partitions() iter.Seq2[*Dir, *Partition] {
	return func(yield func(*Dir, *Partition) bool) {
		for d := range b.Dirs {
			dir := &b.Dirs[d]
			for p := range dir.Partitions {
				if !yield(dir, &dir.Partitions[p]) {
					return
				}
			}
		}
	}
}

// Internal returns the broker's live partitions of one internal topic, asked for or not.
func (b *Broker) Internal(topic string) []*Partition {
	var found []*Partition
	for d := range b.Dirs {
		for _, list := range [][]Partition{b.Dirs[d].Partitions, b.Dirs[d].Related} {
			for p := range list {
				if list[p].Topic == topic && list[p].State == Live {
					found = append(found, &list[p])
				}
			}
		}
	}
	return found
}

// Dir is one log directory, or the folder around a partition that was copied alone.
type Dir struct {
	Path string
	// FS opens the paths of the directory's files. It is nil for the disk, and is not saved.
	FS fs.FS `json:"-"`
	// Partial is set if only some of the directory's partitions were asked for.
	Partial bool
	// Linked is set if the directory lies behind a symbolic link, where du(1) does not count it.
	Linked bool
	// Meta is the directory's meta.properties, or nil.
	Meta *Meta
	// Marker is the state of the clean shutdown file.
	Marker Marker
	// Locked is set if a process, presumably a running broker, held the lock on .lock.
	Locked bool
	// NoLockFile is set if there is no .lock, which a broker removes when it stops cleanly or gives
	// the directory up.
	NoLockFile bool `json:",omitempty"`
	// LastWrite is the newest mtime of the directory's checkpoints and marker, or 0.
	LastWrite int64
	// FileSystem is the disk that holds the directory, which for a copy is not the broker's.
	// It is nil where the operating system does not tell.
	FileSystem *FileSystem
	// Partitions are ordered by topic, number and path.
	Partitions []Partition
	// Related are the partitions of Kafka's internal topics that were not asked for, but read as
	// evidence about those that were.
	Related []Partition
	// Foreign names the subdirectories that are no partitions, on which a broker refuses to start.
	Foreign []string
	// Malformed names the directory's own files that were read and do not parse.
	Malformed []string
	// CleanerOrphans are the entries of cleaner-offset-checkpoint whose partitions have no live or
	// future directory here, by topic and number.
	CleanerOrphans []CheckpointEntry
	// Gone are the same for replication-offset-checkpoint, where the high watermark is above 0.
	Gone []CheckpointEntry `json:",omitempty"`
	// BadBootstrap is set if bootstrap.checkpoint does not begin with a sound batch.
	BadBootstrap bool `json:",omitempty"`
	// Usage counts what is in the directory but in none of its partitions, from DetailSurvey on.
	Usage Usage
}

// OnlyMetadata reports whether the directory holds the metadata log and has never been loaded as a
// log directory, which leaves checkpoints: it is a metadata.log.dir, or a controller's.
func (d *Dir) OnlyMetadata() bool {
	return d.LastWrite == 0 && len(d.Partitions) == 1 && d.Partitions[0].IsMetadataLog()
}

// CheckpointEntry is one line of an offset checkpoint file.
type CheckpointEntry struct {
	Topic  string
	Number int32
	Offset int64
}

// Meta is a meta.properties file, apart from the ids that Broker holds.
type Meta struct {
	// Version is 0 under ZooKeeper and 1 under KRaft.
	Version int
	// DirectoryID is written by Kafka 3.7 and later.
	DirectoryID string
	ModTime     int64
}

// Marker is the state of a log directory's .kafka_cleanshutdown.
type Marker uint8

// The states of the marker.
const (
	MarkerUnknown Marker = iota // the log directory itself was not seen
	MarkerAbsent                // the broker is running, or it crashed
	MarkerEmpty                 // a clean stop, as Kafka records it up to 3.6
	MarkerJSON                  // a clean stop, as Kafka records it from 3.7
)

// Clean reports whether the marker is there, so that a starting broker skips recovery.
func (m Marker) Clean() bool { return m == MarkerEmpty || m == MarkerJSON }

// FileSystem is what statfs tells of a disk.
type FileSystem struct {
	// Device is equal for directories on the same disk of one machine.
	Device uint64
	// TotalBytes is the capacity; UsedBytes and AvailableBytes are as df prints them.
	TotalBytes, UsedBytes, AvailableBytes int64
}
