package index

import "sort"

// OffsetEntry says that a scan from Position finds Offset and all later offsets. Offset need not
// lie in the batch at Position: followers and the cleaner of older brokers name a later one.
type OffsetEntry struct {
	Offset   int64
	Position int64
}

// Offsets is a view of a .index file.
type Offsets struct {
	b    []byte
	base int64
}

// NewOffsets views b as the offset index of the segment with the given base offset.
func NewOffsets(b []byte, baseOffset int64) Offsets { return Offsets{b, baseOffset} }

// Len returns the number of whole slots.
func (x Offsets) Len() int { return len(x.b) / OffsetEntrySize }

// Entry returns slot i. Padding reads as the base offset at position 0.
func (x Offsets) Entry(i int) OffsetEntry {
	slot := x.b[i*OffsetEntrySize:][:OffsetEntrySize]
	return OffsetEntry{Offset: x.base + i32(slot), Position: i32(slot[4:])}
}

// Valid returns the longest prefix whose offsets and positions both rise, and whose positions lie
// within a log of logBytes. The first batch is never indexed, so no entry has position 0.
func (x Offsets) Valid(logBytes int64) Offsets {
	n, last := 0, OffsetEntry{Offset: x.base - 1}
	for ; n < x.Len(); n++ {
		e := x.Entry(n)
		if e.Offset <= last.Offset || e.Position <= last.Position || e.Position >= logBytes {
			break
		}
		last = e
	}
	return Offsets{x.b[:n*OffsetEntrySize], x.base}
}

// Lookup returns where a scan for offset starts: the last entry at or below it, or else the base
// offset at position 0. The view must be valid.
func (x Offsets) Lookup(offset int64) OffsetEntry {
	n := sort.Search(x.Len(), func(i int) bool { return x.Entry(i).Offset > offset })
	if n == 0 {
		return OffsetEntry{Offset: x.base}
	}
	return x.Entry(n - 1)
}
