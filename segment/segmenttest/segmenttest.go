// Package segmenttest writes Kafka partitions for tests: logs, indexes, producer snapshots and
// checkpoints, as a broker leaves them at an orderly stop.
//
// What it writes is always valid, and a description that cannot be is an error. To test damage,
// change the files afterwards. It never replaces a partition or a log directory.
package segmenttest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
)

// ErrInvalid means that no broker could have written what was described. Nothing is written then.
var ErrInvalid = errors.New("invalid description")

// Dir is a log directory of a KRaft broker, without the metadata log. All records count as replicated.
type Dir struct {
	// ClusterID is made up if it is empty. A real broker needs its own, and its own NodeID.
	ClusterID  string
	NodeID     int32
	Partitions []Partition
}

// Partition is a partition's directory.
type Partition struct {
	Topic  string
	Number int32
	// TopicID is made up from Topic if it is empty. A real broker keeps the partition only if this
	// is the id that its cluster has for the topic.
	TopicID string
	// StartOffset is the offset of the first record. The others follow without gaps.
	StartOffset int64
	// Segments are ordered from the oldest. The last is the active one, and only it may be empty.
	Segments []Segment
}

// Segment is the batches of one .log. Its files have the time of its newest record as their mtime,
// unless that lies in the future.
type Segment []Batch

// Batch is one batch of at least one record, in the current format.
type Batch struct {
	Records     []Record
	Codec       record.Codec
	Transaction Transaction
}

// Transaction says whether a batch is a transaction of its own, and how that ends.
type Transaction uint8

// The ends of a transaction.
const (
	NoTransaction Transaction = iota
	Committed                 // a commit marker follows the batch, and takes an offset
	Aborted                   // an abort marker does
	Open                      // no marker follows
)

// Record is one record. A nil Key or Value is null, which differs from empty.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// Time is the record's timestamp. Zero means the time of writing.
	Time time.Time
}

// Header is a record header. A nil Value is null.
type Header struct {
	Key   string
	Value []byte
}

// Write creates the log directory at path, which must be absent or empty.
func (d Dir) Write(path string) error {
	if err := checkID("ClusterID", d.ClusterID); err != nil {
		return err
	} else if d.NodeID < 0 {
		return fmt.Errorf("%w: NodeID is negative", ErrInvalid)
	}
	dir := logtest.Dir{ClusterID: d.ClusterID, NodeID: d.NodeID}
	seen := map[string]bool{}
	for _, p := range d.Partitions {
		files, err := p.files()
		if err != nil {
			return err
		} else if seen[files.Name()] {
			return fmt.Errorf("%w: %s comes twice", ErrInvalid, files.Name())
		}
		seen[files.Name()], dir.Partitions = true, append(dir.Partitions, files)
	}
	if err := checkEmpty(path); err != nil {
		return err
	}
	return dir.Write(path)
}

// Write creates the partition's directory, such as orders-0, inside parent, and returns its path.
// It leaves the checkpoints of parent alone.
func (p Partition) Write(parent string) (string, error) {
	files, err := p.files()
	if err != nil {
		return "", err
	}
	if err := checkEmpty(filepath.Join(parent, files.Name())); err != nil {
		return "", err
	}
	return files.Write(parent)
}

func checkEmpty(path string) error {
	entries, err := os.ReadDir(path)
	if len(entries) > 0 {
		return &fs.PathError{Op: "write", Path: path, Err: fs.ErrExist}
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
