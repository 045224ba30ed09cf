package index

import "sort"

// TimeEntry says that Timestamp was the segment's largest when the entry was written, and that
// the batch which holds Offset was the first to have it.
type TimeEntry struct {
	Timestamp int64
	Offset    int64
}

// Times is a view of a .timeindex file.
type Times struct {
	b    []byte
	base int64
}

// NewTimes views b as the time index of the segment with the given base offset.
func NewTimes(b []byte, baseOffset int64) Times { return Times{b, baseOffset} }

// Len returns the number of whole slots.
func (x Times) Len() int { return len(x.b) / TimeEntrySize }

// Entry returns slot i. Padding reads as timestamp 0 at the base offset.
func (x Times) Entry(i int) TimeEntry {
	slot := x.b[i*TimeEntrySize:][:TimeEntrySize]
	return TimeEntry{Timestamp: i64(slot), Offset: x.base + i32(slot[8:])}
}

// Valid returns the longest prefix whose timestamps rise, and whose offsets never fall and lie
// below nextOffset, the offset after the segment's last. A first slot of zeros counts as padding,
// unless an entry follows it.
func (x Times) Valid(nextOffset int64) Times {
	n, last := 0, TimeEntry{Timestamp: -1, Offset: x.base}
	for ; n < x.Len(); n++ {
		e := x.Entry(n)
		if e.Timestamp <= last.Timestamp || e.Offset < last.Offset || e.Offset >= nextOffset {
			break
		}
		last = e
	}
	if last == (TimeEntry{Offset: x.base}) {
		n = 0
	}
	return Times{x.b[:n*TimeEntrySize], x.base}
}

// Lookup returns where a scan for timestamp starts: the last entry at or before it, or else
// timestamp -1 at the base offset. The view must be valid.
func (x Times) Lookup(timestamp int64) TimeEntry {
	n := sort.Search(x.Len(), func(i int) bool { return x.Entry(i).Timestamp > timestamp })
	if n == 0 {
		return TimeEntry{Timestamp: -1, Offset: x.base}
	}
	return x.Entry(n - 1)
}
