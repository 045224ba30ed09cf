package forecast

import (
	"math"
	"slices"
	"sort"
)

// simulatedLog is a partition as time goes on. Its bytes lie on one line, from the oldest on the disk now
// to all that will be written; deleting moves a point along that line, from one end of a segment
// to another.
type simulatedLog struct {
	*Partition
	start int64 // the time at which the forecast begins
	// ends and ages describe the segments that are closed at the start. An age is the timestamp,
	// or that of a later segment if that is lower.
	ends        []float64
	ages        []int64
	closed, all float64 // the bytes at the start, without and with the active segment
	unit        float64 // the size of the segments to come

	next int // the first of the closed segments that is still there
	gone float64
}

func newLog(p *Partition, start int64) *simulatedLog {
	l := &simulatedLog{Partition: p, start: start, all: float64(p.Size())}
	closed := p.Segments[:max(len(p.Segments)-1, 0)]
	l.ends, l.ages = make([]float64, len(closed)), make([]int64, len(closed))
	for i, s := range closed {
		l.closed += float64(s.Bytes)
		l.ends[i] = l.closed
	}
	age := start
	for i, s := range slices.Backward(closed) {
		age = min(age, s.Timestamp)
		l.ages[i] = age
	}
	l.unit = max(float64(p.TypicalSegment()), l.all-l.closed, 1)
	return l
}

// end returns the end of the line at a time.
func (l *simulatedLog) end(time int64) float64 { return l.all + l.Traffic.written(time-l.start) }

func (l *simulatedLog) size(time int64) float64 { return l.end(time) - l.gone }

// roundDown returns the last end of a closed segment at or before a point.
func (l *simulatedLog) roundDown(point float64) float64 {
	if point >= l.closed && l.Traffic.PerDay == 0 {
		return l.closed
	} else if point >= l.closed {
		return l.closed + math.Floor((point-l.closed)/l.unit)*l.unit
	}
	if i := sort.Search(len(l.ends), func(i int) bool { return l.ends[i] > point }); i > 0 {
		return l.ends[i-1]
	}
	return 0
}

// writtenBy returns the end of the last segment that holds nothing newer than a time.
func (l *simulatedLog) writtenBy(time int64) float64 {
	if time >= l.start {
		return l.roundDown(l.end(time))
	}
	if i := sort.Search(len(l.ages), func(i int) bool { return l.ages[i] > time }); i > 0 {
		return l.ends[i-1]
	}
	return 0
}

// deleteTo deletes up to a point, and returns the bytes that this frees.
func (l *simulatedLog) deleteTo(point float64) float64 {
	freed := max(0, point-l.gone)
	l.gone += freed
	for l.next < len(l.ends) && l.ends[l.next] <= l.gone {
		l.next++
	}
	return freed
}

// expire runs retention, and returns the bytes that it frees.
func (l *simulatedLog) expire(time int64) float64 {
	before := l.gone
	if limit, sized := l.Bytes.Value(); sized && l.size(time) > float64(limit) {
		l.deleteTo(l.roundDown(l.end(time) - float64(limit)))
	}
	ms, timed := l.Ms.Value()
	if !timed || ms >= longest || len(l.Segments) == 0 {
		return l.gone - before
	}
	for l.next < len(l.ends) && time-l.Segments[l.next].Timestamp > ms {
		l.deleteTo(l.ends[l.next])
	}
	active := l.Segments[len(l.Segments)-1]
	if l.next == len(l.ends) && (l.gone >= l.all || time-active.Timestamp > ms) {
		if l.Traffic.PerDay == 0 {
			l.deleteTo(l.all)
		} else if time-ms > l.start {
			l.deleteTo(l.roundDown(l.end(time - ms)))
		}
	}
	return l.gone - before
}
