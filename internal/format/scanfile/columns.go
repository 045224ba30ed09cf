package scanfile

import (
	"errors"
	"math"

	"github.com/kseg/kseg/segment/facts"
)

// columns is the segments of one partition. Each number is the difference to the one before, which
// keeps it short.
type columns struct {
	BaseOffset, Bytes, ModTime, IndexTimestamp []int64
	// Flags has TimeIndex in its two lowest bits, and then those below.
	Flags []int64
	// Scans are keyed by the segment's place in the partition.
	Scans map[int]*facts.Scan `json:",omitempty"`
}

const (
	presenceMask = 3
	hasIndex     = 1 << (iota + 1)
	hasTxnIndex
	badTxnIndex
	unreadable
)

func columnsOf(segments []facts.Segment) columns {
	c := columns{Scans: map[int]*facts.Scan{}}
	var last facts.Segment
	for i, s := range segments {
		c.BaseOffset = append(c.BaseOffset, s.BaseOffset-last.BaseOffset)
		c.Bytes = append(c.Bytes, s.Bytes-last.Bytes)
		c.ModTime = append(c.ModTime, s.ModTime-last.ModTime)
		c.IndexTimestamp = append(c.IndexTimestamp, s.IndexTimestamp-last.IndexTimestamp)
		c.Flags = append(c.Flags, int64(s.TimeIndex)|bit(s.HasIndex, hasIndex)|bit(s.HasTxnIndex, hasTxnIndex)|
			bit(s.BadTxnIndex, badTxnIndex)|bit(s.Unreadable, unreadable))
		if last = s; s.Scan != nil {
			c.Scans[i] = s.Scan
		}
	}
	return c
}

func bit(set bool, flag int64) int64 {
	if set {
		return flag
	}
	return 0
}

// reset empties the columns and keeps their room.
func (c *columns) reset() {
	*c = columns{
		BaseOffset: c.BaseOffset[:0], Bytes: c.Bytes[:0], ModTime: c.ModTime[:0],
		IndexTimestamp: c.IndexTimestamp[:0], Flags: c.Flags[:0],
	}
}

func (c *columns) segments() ([]facts.Segment, error) {
	n := len(c.BaseOffset)
	if len(c.Bytes) != n || len(c.ModTime) != n || len(c.IndexTimestamp) != n || len(c.Flags) != n {
		return nil, errors.New("its columns differ in length")
	}
	segments := make([]facts.Segment, n)
	var last facts.Segment
	for i, flags := range c.Flags {
		last = facts.Segment{
			BaseOffset: last.BaseOffset + c.BaseOffset[i], Bytes: last.Bytes + c.Bytes[i],
			ModTime: last.ModTime + c.ModTime[i], IndexTimestamp: last.IndexTimestamp + c.IndexTimestamp[i],
			Scan: c.Scans[i], TimeIndex: facts.Presence(flags & presenceMask),
			HasIndex: flags&hasIndex != 0, HasTxnIndex: flags&hasTxnIndex != 0, BadTxnIndex: flags&badTxnIndex != 0,
			Unreadable: flags&unreadable != 0,
		}
		if last.BaseOffset < 0 || i > 0 && c.BaseOffset[i] <= 0 || last.Bytes < 0 || last.Bytes > math.MaxInt64/int64(n) {
			return nil, errors.New("a segment has an impossible offset or size")
		}
		segments[i] = last
	}
	return segments, nil
}
