package report

import (
	"slices"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	// axisLength is the unit of places on a time axis.
	axisLength = 1000
	// leastWidth keeps a mark visible, and blockerWidth leaves room for the sign on a blocker.
	leastWidth, blockerWidth = 6, 16
	// earliestDate is the start of 2010, before which no broker wrote.
	earliestDate = 1_262_304_000_000
)

// timeAxis is a stretch of time in epoch milliseconds.
type timeAxis struct{ from, to int64 }

// axisOver returns the axis for data from oldest to newest. It ends now, unless the time since would
// squash the data, as in an old copy.
func axisOver(oldest, newest, now int64) timeAxis {
	if now-newest <= max(2*(newest-oldest), text.Hour) {
		newest = now
	}
	return timeAxis{min(oldest, newest-text.Minute), newest}
}

// labels returns the names of the two ends.
func (a timeAxis) labels(now int64) (from, to string) {
	if a.to == now {
		return text.Duration(now-a.from) + " ago", "now"
	}
	return text.Time(a.from), text.Time(a.to)
}

func (a timeAxis) at(time int64) int {
	return int(float64(time-a.from) / float64(a.to-a.from) * axisLength)
}

// place sets the ends of marks from the bounds of their segments. It widens the narrow ones at the
// cost of their neighbours.
func (a timeAxis) place(marks []mark, bounds []int64) {
	width := func(m *mark) int {
		if markKinds[m.character] == markBlocker {
			return blockerWidth
		}
		return leastWidth
	}
	edge, end := a.at(bounds[0]), 0
	for i := range marks {
		m := &marks[i]
		end += len(m.segments)
		m.left, m.right = edge, max(a.at(bounds[end]), edge+width(m))
		edge = m.right
	}
	edge = axisLength
	for i := range slices.Backward(marks) {
		m := &marks[i]
		m.right = min(m.right, edge)
		m.left = min(m.left, m.right-width(m))
		edge = m.left
	}
}

// boundsOf returns when the first segment starts and when each one ends, in rising order and no
// later than now. A segment ends at its timestamp. One whose timestamp is impossible, or out of
// order, is put between its neighbours, so that no wrong date stretches the axis. The oldest batch,
// which may be nil, dates the start.
func boundsOf(segments []inspect.SegmentVerdict, oldest *facts.BatchHeader, now int64) []int64 {
	ends := make([]int64, len(segments))
	var dated []int
	for i, s := range segments {
		if t := s.MaxTimestamp; t != nil && *t >= earliestDate && *t-timestamp.Skew <= now {
			ends[i], dated = min(*t, now), append(dated, i)
		}
	}
	anchors := longestRising(dated, ends)
	if len(anchors) == 0 {
		return slices.Repeat([]int64{now}, len(segments)+1)
	}
	first, last := anchors[0], anchors[len(anchors)-1]
	// Without a date, the start gets the room of a usual segment, however many are misdated there.
	start := ends[first] - (ends[last]-ends[first])/int64(max(last-first, 1))
	if oldest != nil && oldest.MaxTimestamp <= ends[first] && oldest.MaxTimestamp >= ends[first]-text.Year {
		start = oldest.MaxTimestamp
	}
	bounds := append(make([]int64, 0, len(segments)+1), start)
	spread := func(from, to int64, n int) {
		for k := 1; k <= n; k++ {
			bounds = append(bounds, from+int64(float64(to-from)*float64(k)/float64(n)))
		}
	}
	spread(start, ends[first], first+1)
	for k, anchor := range anchors[1:] {
		spread(ends[anchors[k]], ends[anchor], anchor-anchors[k])
	}
	spread(ends[last], now, len(segments)-1-last)
	return bounds
}

// longestRising returns the most of the indexes, in their order, whose values never fall.
func longestRising(indexes []int, values []int64) []int {
	// tails[n] ends the chain of n+1 with the lowest last value, and before links each chain backwards.
	var tails []int
	before := make([]int, len(values))
	for _, i := range indexes {
		n, _ := slices.BinarySearchFunc(tails, values[i], func(tail int, value int64) int {
			if values[tail] <= value {
				return -1
			}
			return 1
		})
		if n > 0 {
			before[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	for n := len(tails) - 1; n > 0; n-- {
		tails[n-1] = before[tails[n]]
	}
	return tails
}
