package traffic

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/text"
)

const (
	// leastFactor is how far two rates must differ, and leastSteps how many intervals each must last.
	leastFactor, leastSteps = 2, 2
	// leastEvidence is the logarithm of how much likelier two rates must make the batches than one does.
	leastEvidence     = 8
	contributorsNamed = 5
)

// curve is the bytes that had been written by each of some rising times.
type curve struct {
	times, bytes []int64
	// grain is the usual size of a batch, in which chance moves the bytes. It is 0 if it is not known.
	grain float64
}

func curveOf(t Timeline, since int64) curve {
	first, _ := slices.BinarySearchFunc(t.Points, since-since%t.IntervalMs, func(p Point, ms int64) int { return cmp.Compare(p.Time, ms) })
	points := withoutStragglers(t.Points[first:])
	var c curve
	var sum int64
	for i, p := range points {
		c.times, c.bytes = append(c.times, p.Time), append(c.bytes, sum)
		if sum += p.Bytes; p.Batches > 0 {
			c.grain += float64(p.Bytes) * float64(p.Bytes) / float64(p.Batches)
		}
		// A point lasts until the next, unless a silence follows that is long for this topic.
		usual := t.IntervalMs
		if i > 0 {
			usual = p.Time - points[i-1].Time
		}
		if i > 1 {
			usual = min(usual, points[i-1].Time-points[i-2].Time)
		}
		if i+1 == len(points) || points[i+1].Time > p.Time+2*usual {
			c.times, c.bytes = append(c.times, p.Time+usual), append(c.bytes, sum)
		}
	}
	c.grain /= float64(max(sum, 1))
	return c
}

// rate returns the bytes a millisecond between two of the times.
func (c curve) rate(i, j int) float64 {
	return float64(c.bytes[j]-c.bytes[i]) / float64(c.times[j]-c.times[i])
}

// fit returns the log-likelihood of one steady rate between two of the times, for Poisson arrivals.
func (c curve) fit(i, j int) float64 {
	if c.bytes[j] == c.bytes[i] {
		return math.Inf(-1)
	}
	return float64(c.bytes[j]-c.bytes[i]) * math.Log(c.rate(i, j))
}

// split returns where two rates explain the curve from i to j best, and the second divided by the
// first. That factor is 1 if one rate does about as well.
func (c curve) split(i, j int) (at int, factor float64) {
	best := math.Inf(-1)
	for k := i + leastSteps; k <= j-leastSteps; k++ {
		if fit := c.fit(i, k) + c.fit(k, j); fit > best {
			at, best = k, fit
		}
	}
	if at == 0 || best-c.fit(i, j) < leastEvidence*c.grain {
		return 0, 1
	}
	if factor = c.rate(at, j) / c.rate(i, at); max(factor, 1/factor) < leastFactor {
		return 0, 1
	}
	return at, factor
}

// recurs reports whether the stretch from i to j is no more than the topic's earlier peaks, such as a nightly job.
func (c curve) recurs(i, j int) bool {
	length, from := c.times[j]-c.times[i], 0
	for to := 1; to <= i; to++ {
		for from < to && c.times[to]-c.times[from] > length {
			from++
		}
		if 3*(c.bytes[to]-c.bytes[from]) > 2*(c.bytes[j]-c.bytes[i]) {
			return true
		}
	}
	return false
}

// findChange returns the rise that stands out from since on, which may have ended, or else the fall.
func findChange(t Timeline, since int64) *Change {
	c := curveOf(t, since)
	last := len(c.times) - 1
	at, factor := c.split(0, last)
	end := last
	switch {
	case factor == 1:
		return nil
	case factor > 1:
		if fall, factor := c.split(at, last); factor < 1 && c.rate(fall, last) < leastFactor*c.rate(0, at) {
			end = fall
		}
	default:
		if rise, factor := c.split(0, at); factor > 1 {
			at, end = rise, at
		}
	}
	before, after := c.rate(0, at), c.rate(at, end)
	// A fall is news only if the old rate lasted: otherwise it is the end of a first burst.
	if after > before && c.recurs(at, end) || after < before && 10*(c.times[at]-c.times[0]) < c.times[end]-c.times[at] {
		return nil
	}
	change := &Change{
		At: c.times[at], Before: before * 1000, After: after * 1000, Factor: after / before,
		Bytes: c.bytes[end] - c.bytes[at], since: c.times[0], end: c.times[end],
	}
	change.AddedBytes = change.Bytes - change.atOldRate(c.bytes[at])
	if end < last {
		change.Until = change.end
	}
	return change
}

// atOldRate returns what would have been written during the change, given the bytes before it.
func (c *Change) atOldRate(bytes int64) int64 {
	return int64(float64(bytes) * float64(c.end-c.At) / float64(c.At-c.since))
}

// attribute names the producers whose own rates moved most with the topic's.
func (c *Change) attribute(writes *tally[write, struct{}]) {
	before, after := map[int64]int64{}, map[int64]int64{}
	for _, e := range writes.entries {
		switch id := e.key.producer; {
		case e.key.time < c.since || e.key.time >= c.end:
		case e.key.time < c.At:
			before[id] += e.Bytes
			after[id] += 0
		default:
			after[id] += e.Bytes
		}
	}
	share := func(p Contribution) float64 { return float64(p.AddedBytes) / float64(c.AddedBytes) }
	var all []Contribution
	for id, bytes := range after {
		if p := (Contribution{ProducerID: id, Bytes: bytes, AddedBytes: bytes - c.atOldRate(before[id])}); share(p) >= 0.01 {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b Contribution) int {
		return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(a.ProducerID, b.ProducerID))
	})
	c.Producers, c.Approximate = slices.Clone(all[:min(len(all), contributorsNamed)]), writes.maxError() > 0
}

// endQuietChanges gives an end to the rises of topics that fell silent while others went on.
func endQuietChanges(topics []Topic) {
	var newest int64
	for _, t := range topics {
		_, to := t.Timeline.Span()
		newest = max(newest, to-t.Timeline.IntervalMs)
	}
	for _, t := range topics {
		if c := t.Change; c != nil && c.Factor > 1 && newest-c.end > max(text.Hour, (c.end-c.At)/4) {
			c.Until = c.end
		}
	}
}
