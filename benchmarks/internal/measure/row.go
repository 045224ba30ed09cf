package measure

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// Times has a wall time for each contender, by name.
type Times = map[string]time.Duration

// Row is one job, done by kseg and by its peers on the same bytes.
type Row struct {
	Name  string
	Kseg  Contender
	Peers []Peer
	// Inputs are the files that are read into the page cache beforehand. If a row names none, a run of
	// kseg that does not count warms the cache.
	Inputs []string
	// Reread takes the Inputs out of the page cache first, for contenders that map different files. The
	// cache keeps a file in pieces as large as its writes were, and small ones cost more to map.
	Reread bool
	// Paired is for times that move with the disk's mood. The contenders run equally often, and medians
	// count in place of the best: those of the times, and those of each round's ratios.
	Paired bool
	// Prepare, if set, fills in the rest of a row whose input takes long to make, once it is chosen.
	Prepare func(*Row)
	// Note, if set, gives the last cell of the table from the best times.
	Note func(best Times) string
}

// Peer is a contender with bounds on kseg's speed relative to it: its time divided by kseg's.
type Peer struct {
	Contender
	// Target is the ratio aimed for, in wall time. The table marks a miss. Zero means none.
	Target float64
	// Floor is the ratio, in CPU time, below which the gate fails. Zero keeps the peer out of it.
	Floor float64
}

// Once a contender has had its share of time it runs no more. After usualRounds that ends the row,
// so that only rows in which all are quick get more, and there all get the same.
const (
	usualRounds  = 12
	maxRounds    = 100
	pairedRounds = 7
	share        = time.Second / 2
	slow         = 2 * time.Second
)

// Result is a row with the best wall time of each contender.
type Result struct {
	Row
	Best Times
	// Ratios has kseg's speed relative to each peer, by name.
	Ratios map[string]float64
}

// Measure runs the contenders in turns, so that the machine's ups and downs reach all alike. Each
// runs at least three times, or once if it is slow.
func (r Row) Measure() (Result, error) {
	if r.Paired {
		return r.measurePairs()
	}
	if err := r.warm(); err != nil {
		return Result{}, fmt.Errorf("%s: %w", r.Name, err)
	}
	contenders, best, spent := r.contenders(), Times{}, Times{}
	var digests crossCheck
	spentShare := func(c Contender) bool { return spent[c.Name] > share }
	for round := 0; round < usualRounds || round < maxRounds && !slices.ContainsFunc(contenders, spentShare); round++ {
		for _, c := range contenders {
			if best[c.Name] > slow || round >= 3 && spentShare(c) {
				continue
			}
			s, err := digests.run(c)
			if err != nil {
				return Result{}, fmt.Errorf("%s: %w", r.Name, err)
			}
			if spent[c.Name] += s.Wall; round == 0 || s.Wall < best[c.Name] {
				best[c.Name] = s.Wall
			}
		}
	}
	ratios := map[string]float64{}
	for _, p := range r.Peers {
		ratios[p.Name] = float64(best[p.Name]) / float64(best[r.Kseg.Name])
	}
	return Result{r, best, ratios}, nil
}

func (r Row) contenders() []Contender {
	contenders := []Contender{r.Kseg}
	for _, p := range r.Peers {
		contenders = append(contenders, p.Contender)
	}
	return contenders
}

func (r Row) measurePairs() (Result, error) {
	contenders, times := r.contenders(), map[string][]time.Duration{}
	var digests crossCheck
	for range pairedRounds {
		for _, c := range contenders {
			s, err := digests.run(c)
			if err != nil {
				return Result{}, fmt.Errorf("%s: %w", r.Name, err)
			}
			times[c.Name] = append(times[c.Name], s.Wall)
		}
		slices.Reverse(contenders)
	}
	result := Result{r, Times{}, map[string]float64{}}
	for name, walls := range times {
		ratios := make([]float64, len(walls))
		for i, wall := range walls {
			ratios[i] = float64(wall) / float64(times[r.Kseg.Name][i])
		}
		result.Best[name], result.Ratios[name] = median(walls), median(ratios)
	}
	return result, nil
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (r Row) warm() error {
	if len(r.Inputs) == 0 {
		_, err := r.Kseg.Run()
		return err
	}
	for _, path := range r.Inputs {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if r.Reread {
			_ = evict(f) // where that cannot be done, the file stays as it was written
		}
		_, err = io.Copy(io.Discard, f)
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// crossCheck makes sure that all contenders of a row read the same.
type crossCheck struct {
	digest uint64
	by     string
}

func (x *crossCheck) run(c Contender) (Sample, error) {
	s, err := c.Run()
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w", c.Name, err)
	case x.digest == 0:
		x.digest, x.by = s.Digest, c.Name
	case s.Digest != 0 && s.Digest != x.digest:
		return s, fmt.Errorf("%s has the digest %d, but %s has %d", c.Name, s.Digest, x.by, x.digest)
	}
	return s, nil
}
