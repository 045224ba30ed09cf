package traffic

import (
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
)

// A change is looked for among pointsKept intervals with traffic, and a timeline has pointsReported.
const pointsKept, pointsReported = 2048, 200

// intervals are the lengths that a series goes through. Each divides the next.
var intervals = []int64{
	text.Second, 5 * text.Second, 15 * text.Second, text.Minute, 5 * text.Minute, 15 * text.Minute,
	text.Hour, 3 * text.Hour, 6 * text.Hour, text.Day,
}

func longerThan(interval int64) int64 {
	if i := slices.Index(intervals, interval); i >= 0 && i+1 < len(intervals) {
		return intervals[i+1]
	}
	return 2 * interval
}

// series is traffic by time. It holds only the intervals that have some, so a stray date costs no detail.
type series struct {
	interval int64
	points   map[int64]Counts
}

func newSeries() *series { return &series{interval: intervals[0], points: map[int64]Counts{}} }

func (s *series) startOf(ms int64) int64 { return ms - ms%s.interval }

func (s *series) add(ms int64, c Counts) {
	start := s.startOf(ms)
	c.add(s.points[start])
	s.points[start] = c
	s.shrinkTo(pointsKept)
}

func (s *series) shrinkTo(points int) {
	for len(s.points) > points {
		s.widen(longerThan(s.interval))
	}
}

func (s *series) widen(interval int64) {
	if interval <= s.interval {
		return
	}
	old := s.points
	s.interval, s.points = interval, map[int64]Counts{}
	for ms, c := range old {
		c.add(s.points[s.startOf(ms)])
		s.points[s.startOf(ms)] = c
	}
}

func (s *series) merge(other *series) {
	s.widen(other.interval)
	for ms, c := range other.points {
		s.add(ms, c)
	}
}

func (s *series) timeline() Timeline {
	t := Timeline{IntervalMs: s.interval, Points: make([]Point, 0, len(s.points))}
	for _, ms := range slices.Sorted(maps.Keys(s.points)) {
		t.Points = append(t.Points, Point{ms, s.points[ms]})
	}
	return t
}

// believable reports whether a timestamp can be a time of writing.
func believable(ms, latest int64) bool {
	const year2001 = 1e12
	return ms >= year2001 && timestamp.Of(ms, 0, latest) == timestamp.Plausible
}

// Span returns the times between which the traffic lies, or zeros if there is none.
func (t Timeline) Span() (from, to int64) {
	if len(t.Points) == 0 {
		return 0, 0
	}
	return t.Points[0].Time, t.Points[len(t.Points)-1].Time + t.IntervalMs
}

// Columns returns the bytes in each of at most n equal lengths of time, for a picture. It leaves out
// a few batches that are dated long before all the others.
func (t Timeline) Columns(n int) (from, length int64, bytes []int64) {
	t.Points = withoutStragglers(t.Points)
	from, to := t.Span()
	if from == to {
		return 0, 0, nil
	}
	length = t.IntervalMs * ((to-from-1)/t.IntervalMs/int64(n) + 1)
	bytes = make([]int64, (to-from-1)/length+1)
	for _, p := range t.Points {
		bytes[(p.Time-from)/length] += p.Bytes
	}
	return from, length, bytes
}

// withoutStragglers drops the first points if they hold next to nothing, and a silence that is
// longer than all the rest follows them.
func withoutStragglers(points []Point) []Point {
	var total, sum int64
	for _, p := range points {
		total += p.Bytes
	}
	first := 0
	for i := 1; i < len(points); i++ {
		if sum += points[i-1].Bytes; sum > total/100 {
			break
		}
		if points[i].Time-points[i-1].Time > points[len(points)-1].Time-points[i].Time {
			first = i
		}
	}
	return points[first:]
}
