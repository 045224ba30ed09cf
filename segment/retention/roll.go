package retention

import (
	"math"

	"github.com/kseg/kseg/segment/facts"
)

// Roll says which append closes an active segment. There is no timer: without an append, nothing
// rolls. A full index or segment.jitter.ms can make it happen sooner.
type Roll struct {
	// BytesLeft is the largest append that still fits.
	BytesLeft int64
	// After is the latest record timestamp that still fits. It is math.MaxInt64 if the segment
	// has no first timestamp to count from.
	After int64
}

// NextRoll returns when the active segment rolls under segment.bytes and segment.ms.
func NextRoll(active *facts.Segment, segmentBytes, segmentMs int64) Roll {
	roll := Roll{BytesLeft: segmentBytes - active.Bytes, After: math.MaxInt64}
	if scan := active.Scan; scan != nil {
		roll.BytesLeft = segmentBytes - scan.ValidBytes
		if scan.First != nil && scan.First.MaxTimestamp >= 0 {
			roll.After = saturatingAdd(scan.First.MaxTimestamp, segmentMs)
		}
	}
	return roll
}

// saturatingAdd adds a length of time, which must not be negative, to an instant.
func saturatingAdd(instant, ms int64) int64 {
	if instant > math.MaxInt64-ms {
		return math.MaxInt64
	}
	return instant + ms
}
