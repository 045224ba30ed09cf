package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// DefaultInterval is the default of index.interval.bytes.
const DefaultInterval = 4096

// Errors of a [Builder]. A broker's recovery fails in the same cases.
var (
	// ErrOrder means that an entry would name a lower offset than the entry before it.
	ErrOrder = errors.New("offsets out of order")
	// ErrRange means that an offset is below the base offset, or that an offset or a position is
	// too large for the 31 bits of an entry.
	ErrRange = errors.New("outside the range of a segment")
)

// Builder makes a segment's offset and time index, byte for byte as the recovery of Kafka 2.0 and
// later does. Indexes that a broker wrote while appending may be right and still differ.
type Builder struct {
	base, interval    int64
	position, indexed int64     // of the next batch, and of the last one with an entry
	newest            TimeEntry // the largest timestamp so far
	lastOffset        int64     // in the last offset entry
	lastTime          TimeEntry
	offsets, times    []byte
}

// NewBuilder starts the indexes of the segment with the given base offset. The interval is the
// topic's index.interval.bytes.
func NewBuilder(baseOffset int64, interval int) *Builder {
	none := TimeEntry{Timestamp: -1, Offset: baseOffset}
	return &Builder{base: baseOffset, interval: int64(interval), newest: none, lastTime: none}
}

// Add takes the log's next batch, as its header describes it. After an error, which wraps
// [ErrOrder] or [ErrRange], the Builder is of no further use.
func (b *Builder) Add(lastOffset, maxTimestamp int64, size int) error {
	if lastOffset < b.base || uint64(lastOffset-b.base) > math.MaxInt32 || b.position > math.MaxInt32 {
		return fmt.Errorf("%w: offset %d at byte %d of segment %d", ErrRange, lastOffset, b.position, b.base)
	}
	if maxTimestamp > b.newest.Timestamp {
		b.newest = TimeEntry{Timestamp: maxTimestamp, Offset: lastOffset}
	}
	position := b.position
	b.position += int64(size)
	if position-b.indexed <= b.interval {
		return nil
	}
	if len(b.offsets) > 0 && lastOffset <= b.lastOffset {
		return fmt.Errorf("%w: %d follows %d", ErrOrder, lastOffset, b.lastOffset)
	}
	b.offsets = binary.BigEndian.AppendUint32(b.offsets, uint32(lastOffset-b.base))
	b.offsets = binary.BigEndian.AppendUint32(b.offsets, uint32(position))
	b.lastOffset, b.indexed = lastOffset, position
	return b.addTime()
}

func (b *Builder) addTime() error {
	if b.newest.Offset < b.lastTime.Offset {
		return fmt.Errorf("%w: %d follows %d", ErrOrder, b.newest.Offset, b.lastTime.Offset)
	}
	if b.newest.Timestamp > b.lastTime.Timestamp {
		b.times = binary.BigEndian.AppendUint64(b.times, uint64(b.newest.Timestamp))
		b.times = binary.BigEndian.AppendUint32(b.times, uint32(b.newest.Offset-b.base))
		b.lastTime = b.newest
	}
	return nil
}

// Len returns how many entries the offset index and the time index have so far.
func (b *Builder) Len() (offsets, times int) {
	return len(b.offsets) / OffsetEntrySize, len(b.times) / TimeEntrySize
}

// Finish ends the time index with the segment's largest timestamp, and returns the content of the
// .index and the .timeindex.
func (b *Builder) Finish() (offsets, times []byte, err error) {
	if err := b.addTime(); err != nil {
		return nil, nil, err
	}
	return b.offsets, b.times, nil
}

// Append appends the entry to the content of a .txnindex.
func (e TxnEntry) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(e.Version))
	for _, field := range [...]int64{e.ProducerID, e.FirstOffset, e.LastOffset, e.LastStableOffset} {
		dst = binary.BigEndian.AppendUint64(dst, uint64(field))
	}
	return dst
}
