package forecast

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kseg/kseg/internal/timestamp"
)

// Traffic is how fast a partition is written to.
type Traffic struct {
	// PerDay is in bytes, at the end of the history.
	PerDay float64
	// Rise is by how much PerDay grows each day. It is 0 unless the history shows a steady rise.
	Rise float64
	// SpanMs is the length of the history that was used, or 0 if there was too little.
	SpanMs int64
}

// written returns the bytes written in the given time from now on.
func (t Traffic) written(ms int64) float64 {
	days := float64(max(ms, 0)) / day
	return t.PerDay*days + t.Rise*days*days/2
}

const (
	// mostDays bounds the history, since older traffic says little of today's.
	mostDays = 28
	// leastSpan is the shortest history that gives a rate.
	leastSpan = 60 * 1000
	// leastMarks is how many marks a history must pass to show a rise.
	leastMarks = 4
	// leastRise is the smallest daily rise that is not taken for noise.
	leastRise = 0.005
)

// mark says that a partition held some bytes at some time.
type mark struct {
	time  int64
	bytes float64
}

// sizeOverTime is a partition's marks, in the order of both their times and their bytes.
type sizeOverTime []mark

// Measure fills in the Traffic of a topic's partitions, as their segments show it up to the time
// end. Whole days are used where there are any, so that a daily cycle cancels out. A rise is taken
// from all the partitions together, since one alone is too uneven.
func Measure(topic []*Partition, end int64) {
	var measured []*Partition
	var histories []sizeOverTime
	for _, p := range topic {
		h := marksOf(p.Segments, p.Begin, end)
		if p.Traffic = (Traffic{}); len(h) < 2 || end-h[0].time < leastSpan {
			continue
		}
		span := min(end-h[0].time, mostDays*day)
		if span >= day {
			span -= span % day
		}
		p.Traffic = Traffic{PerDay: (h.bytesAt(end) - h.bytesAt(end-span)) / float64(span) * day, SpanMs: span}
		if measured = append(measured, p); len(h) > leastMarks {
			histories = append(histories, h)
		}
	}
	rise, centre := relativeRise(histories, end)
	for _, p := range measured {
		// The mean rate is that of the middle of the span, and the rise is relative to that at centre.
		middle := end - p.Traffic.SpanMs/2
		p.Traffic.Rise = rise * p.Traffic.PerDay / max(1+rise*float64(middle-centre)/day, 0.5)
		p.Traffic.PerDay += p.Traffic.Rise * float64(end-middle) / day
	}
}

// leastFit is the share of the daily totals' variance that a rise must explain to be believed, for
// a history of 3 days, 4 days and so on. Chance alone does that about once in twenty times.
var leastFit = []float64{0.97, 0.81, 0.65, 0.53, 0.45}

// relativeRise returns by what share of its value at the time centre the histories' daily total
// grows each day. It is 0 if that could be chance.
func relativeRise(histories []sizeOverTime, end int64) (rise float64, centre int64) {
	if len(histories) == 0 {
		return 0, end
	}
	// The span is one that three quarters of the histories cover.
	slices.SortFunc(histories, func(a, b sizeOverTime) int { return cmp.Compare(a[0].time, b[0].time) })
	from := max(histories[len(histories)*3/4][0].time, end-mostDays*day)
	days := int((end - from) / day)
	if days < 3 {
		return 0, end
	}
	const step = day / 8 // the days overlap, which evens out where the segments happen to end
	totals := make([]float64, (end-from-day)/step+1)
	from = end - day - int64(len(totals)-1)*step
	for _, h := range histories {
		for i := 0; i < len(totals) && h[0].time <= from; i++ {
			totals[i] += h.bytesAt(from+int64(i)*step+day) - h.bytesAt(from+int64(i)*step)
		}
	}
	mean, slope, fit := regress(totals)
	if slope <= 0 || fit < leastFit[min(days-3, len(leastFit)-1)] || slope*day/step < leastRise*mean {
		return 0, end
	}
	return slope * day / step / mean, (from + end) / 2
}

// marksOf marks the end of each segment whose timestamp can be believed. The bytes of any other
// count towards the next mark.
func marksOf(segments []Segment, begin, end int64) sizeOverTime {
	believable := func(ms int64) bool {
		return ms > 0 && timestamp.Of(ms, 0, end) == timestamp.Plausible
	}
	var all sizeOverTime
	if believable(begin) {
		all = append(all, mark{min(begin, end), 0})
	}
	total := 0.0
	for _, s := range segments {
		if total += float64(s.Bytes); s.Bytes > 0 && believable(s.Timestamp) {
			all = append(all, mark{min(s.Timestamp, end), total})
		}
	}
	h := all.longestInOrder().withoutEarlyOutliers()
	if n := len(h); n > 0 && h[n-1].bytes < total {
		h = append(h, mark{end, total})
	}
	return h
}

// longestInOrder drops the fewest marks that leave the times in order.
func (h sizeOverTime) longestInOrder() sizeOverTime {
	var ends []int // for each length, the mark that ends the best run of it
	before := make([]int, len(h))
	for i, m := range h {
		length := sort.Search(len(ends), func(n int) bool { return h[ends[n]].time > m.time })
		if length == len(ends) {
			ends = append(ends, 0)
		}
		if ends[length] = i; length > 0 {
			before[i] = ends[length-1]
		}
	}
	run := make(sizeOverTime, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		if run[n] = h[ends[n]]; n > 0 {
			ends[n-1] = before[ends[n]]
		}
	}
	return run
}

// withoutEarlyOutliers drops the first marks if they lie far before all the others. A backdated
// record there is in order, and would spread the traffic over a time in which there was none.
func (h sizeOverTime) withoutEarlyOutliers() sizeOverTime {
	const mostDropped, leastKept = 2, 4
	for first := min(mostDropped, len(h)-leastKept); first > 0; first-- {
		if gap := h[first].time - h[first-1].time; gap > day && gap > h[len(h)-1].time-h[first].time {
			return h[first:]
		}
	}
	return h
}

// bytesAt interpolates between the marks.
func (h sizeOverTime) bytesAt(time int64) float64 {
	i := sort.Search(len(h), func(i int) bool { return h[i].time > time })
	if i == 0 || i == len(h) {
		return h[max(i-1, 0)].bytes
	}
	from, to := h[i-1], h[i]
	return from.bytes + (to.bytes-from.bytes)*float64(time-from.time)/float64(to.time-from.time)
}

// regress fits a line to evenly spaced values. It returns their mean, the slope, and the share
// of their variance that the line explains.
func regress(values []float64) (mean, slope, fit float64) {
	if slices.Min(values) == slices.Max(values) {
		return values[0], 0, 0
	}
	var xy, xx, yy float64
	for _, y := range values {
		mean += y / float64(len(values))
	}
	for i, y := range values {
		x := float64(i) - float64(len(values)-1)/2
		xy, xx, yy = xy+x*(y-mean), xx+x*x, yy+(y-mean)*(y-mean)
	}
	return mean, xy / xx, xy * xy / (xx * yy)
}
