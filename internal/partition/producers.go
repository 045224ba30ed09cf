package partition

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// Snapshot is a producer snapshot: the state of the producers below Offset.
type Snapshot struct {
	statefile.Snapshot
	Offset, Bytes int64
}

// CorruptSnapshotError says why a producer snapshot does not parse. A broker removes such a one.
type CorruptSnapshotError struct {
	error
	Path  string
	Empty bool
}

// ReadSnapshot reads the producer snapshot at an offset.
func ReadSnapshot(p *facts.Partition, offset int64) (*Snapshot, error) {
	path := p.File(offset, ".snapshot")
	data, err := vfs.ReadFile(p.FS, path, limits.ProducerSnapshotBytes)
	if err != nil {
		return nil, err
	}
	snapshot, err := statefile.ParseSnapshot(data)
	if err != nil {
		return nil, &CorruptSnapshotError{err, path, len(data) == 0}
	}
	return &Snapshot{snapshot, offset, int64(len(data))}, nil
}

// SnapshotOffsets returns those of the producer snapshots from first to last, in order.
func (l *Listing) SnapshotOffsets(first, last int64) (offsets []int64) {
	for _, f := range l.Of(statefile.ProducerSnapshot) {
		if f.Offset >= first && f.Offset <= last {
			offsets = append(offsets, f.Offset)
		}
	}
	return offsets
}

// NewestSnapshot returns the snapshot from which a broker replays the log: the newest of those at
// the offsets that is there and parses. It is nil if there is none. It also returns the corrupt ones
// that it passed over, and fails on one that cannot be read.
func NewestSnapshot(p *facts.Partition, offsets []int64) (snapshot *Snapshot, passed []*CorruptSnapshotError, err error) {
	for _, offset := range slices.Backward(offsets) {
		snapshot, err := ReadSnapshot(p, offset)
		if corrupt, ok := errors.AsType[*CorruptSnapshotError](err); ok {
			passed = append(passed, corrupt)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return snapshot, passed, err
		}
	}
	return nil, passed, nil
}

// ReplayFrom returns the newest usable snapshot from first to last. If there is none, it returns an
// empty one at first, from where the whole log has to be replayed.
func ReplayFrom(p *facts.Partition, first, last int64) (*Snapshot, error) {
	var snapshot *Snapshot
	listing, err := List(p)
	if err == nil {
		snapshot, _, err = NewestSnapshot(p, listing.SnapshotOffsets(first, last))
	}
	if snapshot == nil {
		snapshot = &Snapshot{Offset: first}
	}
	return snapshot, err
}
