package facts

// NoTimestamp is Kafka's value for a record, batch or segment without a timestamp.
const NoTimestamp int64 = -1

// Segment is one .log file and the evidence in its companions. It is kept small, since a fleet
// has millions.
type Segment struct {
	// BaseOffset is the number in the file's name.
	BaseOffset int64
	// Bytes is the length of the .log.
	Bytes int64
	// ModTime is the mtime of the .log.
	ModTime int64
	// IndexTimestamp is the timestamp in the last whole slot of the .timeindex, if TimeIndex is
	// Present. A preallocated index has 0 there.
	IndexTimestamp int64
	// Scan is what the batches showed, or nil if the .log was not read.
	Scan *Scan
	// TimeIndex is Empty if the .timeindex is shorter than one slot.
	TimeIndex Presence
	// HasIndex and HasTxnIndex say whether the .index and the .txnindex exist.
	HasIndex, HasTxnIndex bool
	// BadTxnIndex is set if the .txnindex has an entry that ends below BaseOffset, which makes
	// a starting broker recover the segment.
	BadTxnIndex bool
	// Unreadable is set if the batches were needed and could not be read.
	Unreadable bool
}

// Depth says how much of a .log a Scan read.
type Depth uint8

// The depths of a scan.
const (
	// DepthEnds is the first batch header, and the headers from the last index entries that the
	// log confirms. It gives the true maximum and end, and no counts.
	DepthEnds Depth = iota
	// DepthHeaders is every batch header. A compressed legacy batch counts as one record.
	DepthHeaders
	// DepthFull is every batch with its CRC. Counts are exact.
	DepthFull
)

// Scan is what the batches of a segment showed.
type Scan struct {
	Depth Depth
	// First is the first batch, or nil if the segment has none.
	First *BatchHeader
	// NextOffset is the last batch's last offset plus one, or the base offset if there is none.
	NextOffset int64
	// MaxTimestamp is the largest timestamp of any batch, or NoTimestamp.
	MaxTimestamp int64
	// ValidBytes is where the last whole batch ends.
	ValidBytes int64
	// Tail says what follows ValidBytes.
	Tail Tail
	// MinTimestamp is the smallest of the batches' max timestamps, from DepthHeaders on. It is
	// NoTimestamp if any batch has none, or if there is no batch.
	MinTimestamp int64
	// Batches and Records are counted from DepthHeaders on. Records includes control records.
	Batches, Records int64
	// BadCRCs counts the batches whose checksum fails, at DepthFull. FirstBadCRC is the position
	// of the first of them.
	BadCRCs, FirstBadCRC int64
}

// Tail says what lies behind the last whole batch of a .log.
type Tail uint8

// The kinds of tail.
const (
	TailNone    Tail = iota // the file ends there
	TailTorn                // a batch that passes the end of the file
	TailZeros               // zeros to the end of the file, as preallocation leaves them
	TailCorrupt             // bytes that are no batch
)

// BatchHeader is the part of a batch's header that verdicts use.
type BatchHeader struct {
	// BaseOffset is the first offset; for a compressed legacy batch, the last.
	BaseOffset int64
	// MaxTimestamp is NoTimestamp if the batch has none.
	MaxTimestamp int64
	Magic        int8
}
