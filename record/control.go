package record

import "fmt"

// ControlType is the kind of a record in a control batch.
type ControlType int16

// The types of control record, with Kafka's numbers. All but the first two belong to KRaft.
const (
	ControlAbort ControlType = iota
	ControlCommit
	ControlLeaderChange
	ControlSnapshotHeader
	ControlSnapshotFooter
	ControlKRaftVersion
	ControlKRaftVoters
)

// String returns Kafka's name for the type, or UNKNOWN.
func (t ControlType) String() string {
	if t < 0 || t > ControlKRaftVoters {
		return "UNKNOWN"
	}
	return [...]string{
		"ABORT", "COMMIT", "LEADER_CHANGE", "SNAPSHOT_HEADER", "SNAPSHOT_FOOTER", "KRAFT_VERSION", "KRAFT_VOTERS",
	}[t]
}

// ControlType reads the key of a record from a control batch. Like Kafka it accepts longer keys,
// later versions and unknown types.
func (r *Record) ControlType() (ControlType, error) {
	if len(r.Key) < 4 || i16(r.Key, 0) < 0 {
		return -1, fmt.Errorf("%w: offset %d has no control key", ErrRecord, r.Offset)
	}
	return ControlType(i16(r.Key, 2)), nil
}

// Marker ends a transaction.
type Marker struct {
	// Type is [ControlAbort] or [ControlCommit].
	Type             ControlType
	CoordinatorEpoch int32
}

// Marker reads a control record of type [ControlAbort] or [ControlCommit], and fails on any other.
func (r *Record) Marker() (Marker, error) {
	t, err := r.ControlType()
	if err != nil {
		return Marker{}, err
	}
	if t != ControlAbort && t != ControlCommit || len(r.Value) < 6 || i16(r.Value, 0) < 0 {
		return Marker{}, fmt.Errorf("%w: offset %d is no transaction marker", ErrRecord, r.Offset)
	}
	return Marker{Type: t, CoordinatorEpoch: i32(r.Value, 2)}, nil
}
