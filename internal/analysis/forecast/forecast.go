// Package forecast forecasts how a disk fills: from each partition's past traffic, with retention
// at work. It touches no file and no clock. Times are epoch milliseconds.
package forecast

import (
	"github.com/kseg/kseg/segment/retention"
)

const (
	hour = 60 * 60 * 1000
	day  = 24 * hour
)

// Segment is a segment's size and the timestamp that retention goes by.
type Segment struct{ Bytes, Timestamp int64 }

// Partition is what a forecast needs of one partition.
type Partition struct {
	// Segments are oldest first; the last is the active one.
	Segments []Segment
	// Begin is the timestamp of the first batch, or 0 if it is not known.
	Begin   int64
	Traffic Traffic
	// Ms and Bytes are the retention limits.
	Ms, Bytes retention.Limit
	// SegmentBytes and SegmentMs say when a segment rolls.
	SegmentBytes, SegmentMs int64
	// Protected is set if no watermark deletes from it, as for Kafka's own state.
	Protected bool
}

// Size returns the partition's present size.
func (p *Partition) Size() int64 {
	var total int64
	for _, s := range p.Segments {
		total += s.Bytes
	}
	return total
}

// TypicalSegment returns the size at which a segment rolls under the present traffic.
func (p *Partition) TypicalSegment() int64 {
	return int64(min(float64(p.SegmentBytes), p.Traffic.PerDay*float64(p.SegmentMs)/day))
}

// Level returns the size at which retention levels the partition off under its present traffic,
// just before a segment goes. It is false if the partition grows without bound.
func (p *Partition) Level(now int64) (int64, bool) {
	ms, timed := p.Ms.Value()
	bytes, sized := p.Bytes.Value()
	timed = timed && ms < longest && !p.blocked(now)
	switch {
	case p.Traffic.PerDay == 0 && timed:
		return 0, true
	case p.Traffic.PerDay == 0:
		return p.Size(), true
	case timed && (!sized || p.Traffic.PerDay*float64(ms)/day < float64(bytes)):
		bytes = int64(min(p.Traffic.PerDay*float64(ms)/day, mostBytes))
	case !sized || bytes > mostBytes:
		return 0, false
	}
	return bytes + p.TypicalSegment(), true
}

// WorstCase returns the most that the settings let the partition hold, whatever its traffic: its
// size limit and one segment. It is false if there is no size limit.
func (p *Partition) WorstCase() (int64, bool) {
	bytes, sized := p.Bytes.Value()
	return bytes + p.SegmentBytes, sized && bytes <= mostBytes
}

// Limits beyond these stand for none. They keep sums within 64 bits.
const (
	longest   = 100 * 365 * day
	mostBytes = 1 << 46
)

// blocked reports whether a future timestamp keeps the time limit from working.
func (p *Partition) blocked(now int64) bool {
	for _, s := range p.Segments {
		if s.Timestamp > now+day {
			return true
		}
	}
	return false
}

// Budget returns the space that partitions may fill on a disk: what a reserve leaves of it, less a
// percentage of headroom.
func Budget(capacity, reserve int64, headroom float64) int64 {
	return max(0, int64(float64(capacity-reserve)*(100-headroom)/100))
}

// indexShare is an upper bound on what indexes add to a log at the default interval.
const indexShare = 0.005

// DiskFor returns the disk that keeps some days of a partition's traffic on each of its replicas,
// with their indexes, the segment that waits to go, and a percentage of headroom.
func DiskFor(p *Partition, days float64, replicas int, headroom float64) int64 {
	one := p.Traffic.PerDay*days*(1+indexShare) + float64(p.TypicalSegment())
	return int64(min(one*float64(replicas)*(100+headroom)/100, mostBytes))
}
