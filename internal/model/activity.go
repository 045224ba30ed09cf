package model

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// checksMissed is how many retention checks a segment must have outlasted to speak against the settings.
const checksMissed = 3

// activity is what the appends of topic records in one log directory show of the broker's work.
// Checkpoints and the metadata log show nothing: a broker that crashes at each start writes those too.
type activity struct {
	// lastAppend is the time of the newest append.
	lastAppend int64
	// checked is the latest time after which the broker went on appending through several retention
	// checks, without a restart. What was due by then should be gone.
	checked int64
	// likely is the same if restarts that no metadata log records are ruled out.
	likely int64
}

// run tells when one broker served, as far as the metadata records it.
type run struct {
	standings []facts.Standing
	// since and until bound the time that standings cover.
	since, until int64
	// delay passes between a start and the first retention check, and patience is several checks.
	delay, patience int64
}

func (m *Model) runOf(b *facts.Broker) run {
	settings := m.Settings(b)
	r := run{
		delay:    min(settings.Int("log.initial.task.delay.ms"), text.Year),
		patience: checksMissed * min(settings.Int("log.retention.check.interval.ms"), text.Year),
	}
	if metadata := m.Metadata(b); metadata != nil && metadata.History != nil && b.ID != nil {
		r.standings, r.since, r.until = metadata.History.Brokers[*b.ID], metadata.History.Since, metadata.LastWrite
	}
	return r
}

// standingAt returns the newest change of standing up to a time, or false if there is none.
func (r run) standingAt(at int64) (facts.Standing, bool) {
	i := sort.Search(len(r.standings), func(i int) bool { return r.standings[i].At > at })
	if i == 0 {
		return facts.Standing{}, false
	}
	return r.standings[i-1], true
}

// steady reports whether the time between two appends holds several checks, and no recorded restart.
func (r run) steady(from, to int64) bool {
	last, known := r.standingAt(to)
	return from > 0 && to-from >= r.delay+r.patience && (!known || last.At <= max(from, r.since))
}

// seeAppend takes the time of one append.
func (a *activity) seeAppend(r run, at int64) {
	a.lastAppend = max(a.lastAppend, at)
	last, known := r.standingAt(at)
	if !known || at > r.until+text.Second || last.At <= r.since && at-last.At < r.delay+r.patience {
		a.likely = max(a.likely, at-r.delay-r.patience)
	} else if last.Serving && at-last.At >= r.delay+r.patience {
		a.checked = max(a.checked, at-r.patience)
	}
}

// seePartition takes the appends that a partition shows. Where no metadata log tells of restarts, two
// appends in one leader epoch stand for a run, and so do three segments that were closed in turn.
func (a *activity) seePartition(r run, p *facts.Partition) {
	var before [2]int64 // the last appends to the two segments before
	for i := range p.Segments {
		s := &p.Segments[i]
		if s.Bytes == 0 {
			continue
		}
		first, last, closed := before[1], s.ModTime, i < len(p.Segments)-1
		if !closed && s.Scan != nil && s.Scan.First != nil {
			if began := s.Scan.First.MaxTimestamp; began > first && began < last {
				first = began
			}
			// Recovery renews the mtime as it cuts off a torn batch, and does so before the broker serves.
			if standing, _ := r.standingAt(last); !standing.Serving || last > r.until+text.Second {
				last = min(last, s.Scan.MaxTimestamp)
			}
		}
		a.seeAppend(r, last)
		if r.steady(first, last) && oneEpoch(p, i) {
			a.checked = max(a.checked, first)
		} else if closed && r.steady(before[0], last) {
			a.checked = max(a.checked, before[0])
		}
		before = [2]int64{before[1], last}
	}
}

// oneEpoch reports whether no leader epoch is known to begin in the i-th segment.
func oneEpoch(p *facts.Partition, i int) bool {
	from := p.Segments[i].BaseOffset
	if i == len(p.Segments)-1 {
		from++ // its own first batch is the earlier append
	}
	next, _ := slices.BinarySearchFunc(p.Epochs, from, func(e facts.Epoch, offset int64) int { return cmp.Compare(e.StartOffset, offset) })
	if next == len(p.Epochs) {
		return true
	}
	if i+1 < len(p.Segments) {
		return p.Epochs[next].StartOffset >= p.Segments[i+1].BaseOffset
	}
	scan := p.Segments[i].Scan
	return scan != nil && p.Epochs[next].StartOffset >= scan.NextOffset
}

func activityIn(r run, dir *facts.Dir) (a activity) {
	for _, partitions := range [][]facts.Partition{dir.Partitions, dir.Related} {
		for i := range partitions {
			if p := &partitions[i]; p.State == facts.Live && !p.IsMetadataLog() {
				a.seePartition(r, p)
			}
		}
	}
	a.likely = max(a.likely, a.checked)
	return a
}
