package facts

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
)

// The internal topics that hold evidence about other topics.
const (
	MetadataTopic     = "__cluster_metadata"    // the KRaft metadata log
	OffsetsTopic      = "__consumer_offsets"    // what groups have committed
	TransactionsTopic = "__transaction_state"   // what coordinators know of transactions
	UploadsTopic      = "__remote_log_metadata" // what tiered storage has copied
)

// State is what a partition directory's name says of it.
type State string

// The states of a partition directory.
const (
	Live   State = "live"
	Future State = "future" // the target of a move between log directories
	Stray  State = "stray"  // set aside by the broker, which never deletes it
	Delete State = "delete" // waiting for removal
	Tiered State = "tiered" // copies of closed segments in tiered storage, and no broker's directory
)

// Partition is one partition directory.
type Partition struct {
	Path string
	// FS opens the paths of the partition's files. It is nil for the disk, and is not saved.
	FS fs.FS `json:"-"`
	// Topic and Number come from the directory's name. For segments in a folder that is not named
	// like a partition, Topic is the folder's name and Number is -1.
	Topic  string
	Number int32
	State  State
	// Linked is set if the directory lies behind a symbolic link, where du(1) does not count it.
	Linked bool
	// TopicID comes from partition.metadata. It is empty if that is missing or unreadable.
	TopicID string
	// TopicIDFile tells which of the two it is.
	TopicIDFile Presence
	// Marker repeats the log directory's, so that a partition can be judged alone.
	Marker Marker
	// Locked repeats the log directory's too. It is not saved.
	Locked bool `json:"-"`

	// The partition's entries in the log directory's four offset checkpoints.
	HighWatermark, RecoveryPoint, LogStart, CleanerOffset Checkpoint

	// Segments are the .log files, by base offset. The last is the active one.
	Segments []Segment
	// SegmentIDs has the id in the names of each segment's files, by base offset, if State is Tiered.
	SegmentIDs map[int64]string `json:",omitempty"`
	// Only has the base offsets of the segments that were asked for, in order, if the paths were
	// single files.
	Only []int64
	// Incomplete is set if the directory could not be listed, or a .log in it not examined, so
	// that Segments may have holes.
	Incomplete bool
	// Malformed names the small files that were read and do not parse. Misnamed names those that
	// have the suffix of a segment's file but no number. A broker starts on neither.
	Malformed, Misnamed []string
	// Leftovers are the .deleted, .cleaned and .swap files and the indexes without a .log.
	Leftovers []Leftover
	// Gaps are the missing offsets that were noticed, in order. An older scan file may lack them.
	Gaps []Gap
	// Oddities are the implausible timestamps that were found, by offset.
	Oddities []Oddity
	// Snapshots are the KRaft snapshots of a metadata log, oldest first.
	Snapshots []RaftSnapshot
	// Quorum is a metadata log's quorum-state, or nil.
	Quorum *Quorum `json:",omitempty"`

	// The rest is filled from DetailSurvey on.

	// Oldest is the first batch on disk, or nil if there is none.
	Oldest *BatchHeader
	// Epochs is the leader epoch checkpoint.
	Epochs []Epoch
	// Producers is the newest readable producer snapshot, or nil.
	Producers *Producers
	Usage     Usage
}

// Name returns the topic and the number as Kafka joins them, such as orders-3.
func (p *Partition) Name() string {
	if p.Number < 0 {
		return p.Topic
	}
	return p.Topic + "-" + strconv.Itoa(int(p.Number))
}

// File returns the path of the file with the given base offset and suffix, such as ".log".
func (p *Partition) File(baseOffset int64, suffix string) string {
	if id, tiered := p.SegmentIDs[baseOffset]; tiered {
		suffix = "-" + id + suffix
	}
	return filepath.Join(p.Path, fmt.Sprintf("%020d%s", baseOffset, suffix))
}

// Asked reports whether the segment with this base offset was asked for.
func (p *Partition) Asked(baseOffset int64) bool {
	_, found := slices.BinarySearch(p.Only, baseOffset)
	return found || p.Only == nil
}

// IsMetadataLog reports whether this is KRaft's own log, to which topic settings do not apply.
func (p *Partition) IsMetadataLog() bool {
	return p.Topic == MetadataTopic || p.Topic == "@metadata" // the name in the 2.8 preview
}

// SchemasTopic is where a schema registry keeps its schemas, unless it was told otherwise.
const SchemasTopic = "_schemas"

// IsEvidence reports whether this is a live partition of a topic that tells of other topics.
func (p *Partition) IsEvidence() bool {
	return p.State == Live && (p.IsMetadataLog() || p.Topic == OffsetsTopic || p.Topic == UploadsTopic ||
		p.Topic == TransactionsTopic || p.Topic == SchemasTopic)
}

// Bytes returns the total length of the .log files.
func (p *Partition) Bytes() int64 {
	var total int64
	for i := range p.Segments {
		total += p.Segments[i].Bytes
	}
	return total
}

// Checkpoint is a partition's entry in one offset checkpoint file.
type Checkpoint struct {
	State Presence
	// Offset is meaningful if State is Present.
	Offset int64
}

// Presence says whether a piece of evidence was there.
type Presence uint8

// The kinds of presence.
const (
	Missing    Presence = iota // there is no such file
	Empty                      // the file is there and has no entry
	Present                    // the entry was read
	Unreadable                 // the file cannot be read or parsed
)

// Leftover is a file that a starting broker would remove or rename.
type Leftover struct {
	Name           string
	Bytes, ModTime int64
}

// RaftSnapshot is a finished .checkpoint file of the metadata log.
type RaftSnapshot struct {
	EndOffset      int64
	Epoch          int32
	Bytes, ModTime int64
}

// Quorum is what a node last knew of the controllers.
type Quorum struct {
	// Leader is -1 if it knew none.
	Leader int32
	// Voters is empty in a dynamic quorum.
	Voters []int32
}

// Epoch is an entry of leader-epoch-checkpoint.
type Epoch struct {
	Epoch       int32
	StartOffset int64
}

// Producers summarises a producer snapshot.
type Producers struct {
	// Offset is the number in the file's name: the snapshot covers the offsets below it.
	Offset int64
	Bytes  int64
	// Count is the number of producer ids.
	Count int
	// Open are the transactions that were open at Offset, oldest first.
	Open []Transaction
}

// Transaction is a transaction that has no marker yet.
type Transaction struct {
	ProducerID       int64
	ProducerEpoch    int16
	CoordinatorEpoch int32
	FirstOffset      int64
	// LastTimestamp is that of the producer's newest batch.
	LastTimestamp int64
}

// Oddity is the first batch of a segment whose timestamp cannot be a true time of writing.
type Oddity struct {
	// Segment is the base offset of the segment that holds it.
	Segment int64
	// Position is the batch's place in the .log.
	Position int64
	// Offset and Timestamp are those of the first offending record.
	Offset, Timestamp int64
	// ProducerID is -1 if the batch has none.
	ProducerID int64
}
