package traffic

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
)

// mark says that a log had so many bytes at a time.
type mark struct{ bytes, time int64 }

// marksOf returns the marks that loading has found, the oldest batch and each segment's end, with
// some more. They rise in bytes and in time.
func (t *topic) marksOf(r *model.Replica, more []mark) []mark {
	marks := slices.Clone(more)
	if r.Oldest != nil {
		marks = append(marks, mark{0, r.Oldest.MaxTimestamp})
	}
	var bytes int64
	for i, s := range r.Segments {
		if length := partition.Written(s); length > 0 {
			bytes += length
			ms, _ := r.Timestamp(i)
			marks = append(marks, mark{bytes, ms})
		}
	}
	marks = slices.DeleteFunc(marks, func(m mark) bool { return !believable(m.time, t.latest) })
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.bytes, b.bytes) })
	for i := 1; i < len(marks); i++ {
		marks[i].time = max(marks[i].time, marks[i-1].time)
	}
	return marks
}

// spread makes a series of the bytes from each mark to the next, as if they came evenly.
func spread(logs [][]mark, from, to int64) (s *series, byLog []int64) {
	first, last := to, from
	for _, marks := range logs {
		if len(marks) > 0 {
			first, last = min(first, max(marks[0].time, from)), max(last, min(marks[len(marks)-1].time, to))
		}
	}
	s, byLog = newSeries(), make([]int64, len(logs))
	for first < last && (last-first)/s.interval >= pointsKept/2 {
		s.interval = longerThan(s.interval)
	}
	for i, marks := range logs {
		for k := 1; k < len(marks); k++ {
			a, b := marks[k-1], marks[k]
			end := max(b.time, a.time+1)
			by := func(ms int64) int64 {
				return int64(float64(b.bytes-a.bytes) * (float64(ms-a.time) / float64(end-a.time)))
			}
			for ms := max(a.time, from); ms < min(end, to); {
				next := min(s.startOf(ms)+s.interval, end, to)
				if bytes := by(next) - by(ms); bytes > 0 {
					s.add(ms, Counts{Bytes: bytes})
					byLog[i] += bytes
				}
				ms = next
			}
		}
	}
	return s, byLog
}

// fromSegments describes a topic without reading it. There may be further marks for each replica.
func (t *topic) fromSegments(options Options, more map[*model.Replica][]mark) Topic {
	logs := make([][]mark, len(t.replicas))
	for i, r := range t.replicas {
		logs[i] = t.marksOf(r, more[r])
	}
	from, to := options.window()
	s, byPartition := spread(logs, from, to)
	if !options.selectsTime() { // undated segments count too
		for i, r := range t.replicas {
			byPartition[i] = 0
			for _, segment := range r.Segments {
				byPartition[i] += partition.Written(segment)
			}
		}
	}
	return t.describe(byPartition, s)
}
