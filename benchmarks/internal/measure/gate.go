package measure

import (
	"fmt"

	"golang.org/x/perf/benchmath"
)

const (
	// pairsPerLook is the least number of samples that gives a median an interval at this confidence.
	pairsPerLook = 6
	confidence   = 0.95
	maxLooks     = 5
)

// Verdict is kseg's speed relative to one peer, in CPU time.
type Verdict struct {
	Row, Peer string
	// Median, Low and High are of the ratios of runs made one after the other.
	Median, Low, High float64
	Pairs             int
	Floor             float64
}

// Passed reports whether the median reaches the floor.
func (v Verdict) Passed() bool { return v.Median >= v.Floor }

func (v Verdict) String() string {
	return fmt.Sprintf("%-34s %-18s %6.2f (%.2f to %.2f, n=%d), floor %.2f", v.Row, v.Peer, v.Median, v.Low, v.High, v.Pairs, v.Floor)
}

// Gate compares kseg with each peer that has a floor. While a median is below its floor, it adds
// samples, so that only a lasting loss fails.
func (r Row) Gate() (verdicts []Verdict, err error) {
	var digests crossCheck
	for _, p := range r.Peers {
		if p.Floor == 0 {
			continue
		}
		v := Verdict{Row: r.Name, Peer: p.Name, Floor: p.Floor}
		var ratios []float64
		for look := 0; look < maxLooks && !v.Passed(); look++ {
			for range pairsPerLook {
				ratio, err := digests.pair(r.Kseg, p.Contender, len(ratios)%2 == 0)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", r.Name, err)
				}
				ratios = append(ratios, ratio)
			}
			s := benchmath.AssumeNothing.Summary(benchmath.NewSample(ratios, &benchmath.DefaultThresholds), confidence)
			v.Median, v.Low, v.High, v.Pairs = s.Center, s.Lo, s.Hi, len(ratios)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

// pair returns b's CPU time divided by a's.
func (x *crossCheck) pair(a, b Contender, aFirst bool) (float64, error) {
	if !aFirst {
		ratio, err := x.pair(b, a, true)
		return 1 / ratio, err
	}
	first, err := x.run(a)
	if err != nil {
		return 0, err
	}
	second, err := x.run(b)
	return float64(second.CPU) / float64(first.CPU), err
}
