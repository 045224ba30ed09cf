package compaction

// Outcome is a partition after a pass. Counts are of the whole log, and include control records.
type Outcome struct {
	// Checkpoint is the first dirty offset afterwards.
	Checkpoint int64
	Records    int64
	// Bytes is an estimate if Estimated is set: the pass compresses some batches anew.
	Bytes     int64
	Estimated bool
	Removed   Removed
	// OldestRemoved is the timestamp of the oldest superseded record, or facts.NoTimestamp.
	OldestRemoved int64
	Tombstones    Tombstones
	// Remainders has what stays of each segment, in the partition's order.
	Remainders []Remainder
}

// Removed counts the records that a pass removes, by cause.
type Removed struct {
	Superseded int64
	Aborted    int64
	Keyless    int64
	// Tombstones and Markers are those whose time is up.
	Tombstones int64
	Markers    int64
}

// Tombstones counts the tombstones that stay, by what they wait for.
type Tombstones struct {
	// Stamped have a delete horizon, from this pass or an earlier one. The first pass from then
	// on removes them. The horizons lie from FirstHorizon to LastHorizon.
	Stamped      int64
	FirstHorizon int64
	LastHorizon  int64
	// ByModTime go once a later clean segment is delete.retention.ms newer than theirs.
	ByModTime int64
	// Unreached lie in segments that the pass does not rewrite.
	Unreached int64
}

// Remainder is what stays of one segment.
type Remainder struct {
	Records, Bytes int64
	// Into is the base offset of the segment that holds it afterwards.
	Into int64
}

// Kept is a batch that a pass keeps.
type Kept struct {
	LastOffset int64
	// Offsets are those of its records. There are none if only its header stays.
	Offsets []int64
	// Horizon is its delete horizon, or -1.
	Horizon int64
}
