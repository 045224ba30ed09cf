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
	leastEvidence     = 12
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

// differs reports whether the rates before and after the k-th time, up to the j-th, are far apart beyond chance.
func (c curve) differs(k, j int) bool {
	if k < leastSteps || j-k < leastSteps {
		return false
	}
	factor := c.rate(k, j) / c.rate(0, k)
	return max(factor, 1/factor) >= leastFactor && c.fit(0, k)+c.fit(k, j)-c.fit(0, j) >= leastEvidence*c.grain
}

// busiest returns the stretch that a rate of its own explains best. That is the one with the most
// bytes beyond a rate between its own and that of the rest, which a few rounds close in on.
func (c curve) busiest() (i, j int) {
	last := len(c.times) - 1
	threshold := c.rate(0, last)
	for range 6 {
		excess := func(k int) float64 { return float64(c.bytes[k]-c.bytes[0]) - threshold*float64(c.times[k]-c.times[0]) }
		lowest, best := 0, math.Inf(-1)
		for k := leastSteps; k <= last; k++ {
			if excess(k-leastSteps) < excess(lowest) {
				lowest = k - leastSteps
			}
			if sum := excess(k) - excess(lowest); sum > best {
				i, j, best = lowest, k, sum
			}
		}
		inside := c.rate(i, j)
		outside := float64(c.bytes[last]-c.bytes[j]+c.bytes[i]-c.bytes[0]) / float64(c.times[last]-c.times[j]+c.times[i]-c.times[0])
		if !(inside > outside && outside > 0) {
			break
		}
		threshold = (inside - outside) / math.Log(inside/outside)
	}
	return i, j
}

// from returns the curve from its k-th time on.
func (c curve) from(k int) curve { return curve{c.times[k:], c.bytes[k:], c.grain} }

// recurs reports whether the stretch from i to j is no more than the topic's other peaks, such as a nightly job.
func (c curve) recurs(i, j int) bool {
	length, from := c.times[j]-c.times[i], 0
	for to := 1; to < len(c.times); to++ {
		if to > i && to <= j {
			from = j
			continue
		}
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
	if last < 2*leastSteps {
		return nil
	}
	i, j := c.busiest()
	if i >= leastSteps {
		return c.rise(i, j)
	}
	if rest := c.from(j); last-j >= 2*leastSteps {
		if rise := rest.rise(rest.busiest()); rise != nil {
			return rise
		}
	}
	// A fall is news only if the old rate lasted: otherwise it is the end of a first burst.
	if !c.differs(j, last) || 10*(c.times[j]-c.times[0]) < c.times[last]-c.times[j] {
		return nil
	}
	return c.change(j, last)
}

// rise returns the change at the start of a busy stretch, if there is one.
func (c curve) rise(i, j int) *Change {
	last := len(c.times) - 1
	if i < leastSteps {
		return nil
	}
	if !c.from(i).differs(j-i, last-i) || c.rate(j, last) >= leastFactor*c.rate(0, i) {
		j = last // the rate has not been seen to go back
	}
	if !c.differs(i, j) || c.rate(i, j) < c.rate(0, i) || c.recurs(i, j) {
		return nil
	}
	return c.change(i, j)
}

func (c curve) change(i, j int) *Change {
	before, after := c.rate(0, i), c.rate(i, j)
	change := &Change{
		At: c.times[i], Before: before * 1000, After: after * 1000, Factor: after / before,
		Bytes: c.bytes[j] - c.bytes[i], since: c.times[0], end: c.times[j],
	}
	change.AddedBytes = change.Bytes - change.atOldRate(c.bytes[i]-c.bytes[0])
	if j < len(c.times)-1 {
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
