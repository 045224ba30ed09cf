package forecast

import (
	"cmp"
	"slices"
)

// HorizonMs is how far ahead a disk is simulated.
const HorizonMs = 365 * day

// Disk is a disk with the partitions on it.
type Disk struct {
	// Capacity is 0 if it is not known.
	Capacity int64
	// Other is what the disk holds beside the partitions. It is taken to stay as it is.
	Other      int64
	Partitions []*Partition
	// Watermarks need a Capacity. If one of them is Expire, retention runs only when that acts.
	Watermarks []Watermark
}

// Point is the use of a disk at one time.
type Point struct{ Time, Bytes int64 }

// Forecast is how a disk fills.
type Forecast struct {
	// Curve starts at the present, and ends at the horizon or where writes are refused. It takes no
	// notice of the capacity, so it shows what the disk would need to hold.
	Curve   []Point
	Effects []Effect
	// tail is the growth per millisecond at the horizon, of the partitions that no limit levels off.
	tail float64
}

type simulation struct {
	Disk
	logs  []*simulatedLog
	curve []Point
}

// Simulate lets the traffic go on from the time now.
func Simulate(disk Disk, now int64) Forecast {
	s := &simulation{Disk: disk}
	var forecast Forecast
	for _, p := range disk.Partitions {
		s.logs = append(s.logs, newLog(p, now))
		if _, levels := p.Level(now); !levels {
			forecast.tail += (p.Traffic.written(HorizonMs+day) - p.Traffic.written(HorizonMs)) / day
		}
	}
	for _, w := range disk.Watermarks {
		forecast.Effects = append(forecast.Effects, Effect{Watermark: w})
	}
	slices.SortStableFunc(forecast.Effects, func(a, b Effect) int { return cmp.Compare(a.Percent, b.Percent) })
	routine := !slices.ContainsFunc(disk.Watermarks, func(w Watermark) bool { return w.Action == Expire })

	s.curve = []Point{{now, int64(s.used(now))}}
	for ahead, open := int64(0), true; ahead <= HorizonMs && open; ahead += stepAt(ahead) {
		if routine {
			s.expire(now + ahead)
		}
		for i := 0; i < len(forecast.Effects) && open; i++ {
			open = forecast.Effects[i].act(s, now+ahead)
		}
		s.curve = append(s.curve, Point{now + ahead, int64(min(s.used(now+ahead), 1<<62))})
	}
	if forecast.Curve = s.curve; len(disk.Watermarks) > 0 {
		forecast.tail = 0
	}
	return forecast
}

// stepAt returns the length of the step that starts so far ahead. The near future gets short ones.
func stepAt(ahead int64) int64 {
	switch {
	case ahead < 7*day:
		return hour
	case ahead < 60*day:
		return 6 * hour
	}
	return day
}

func (s *simulation) used(time int64) float64 {
	total := float64(s.Other)
	for _, l := range s.logs {
		total += l.size(time)
	}
	return total
}

func (s *simulation) expire(time int64) (freed float64) {
	for _, l := range s.logs {
		freed += l.expire(time)
	}
	return freed
}

// unprotected adds up what fn returns for each log that a watermark may delete from.
func (s *simulation) unprotected(fn func(*simulatedLog) float64) (sum float64) {
	for _, l := range s.logs {
		if !l.Protected {
			sum += fn(l)
		}
	}
	return sum
}

// crossing returns when the use passed a limit, within the step that ends at a time.
func (s *simulation) crossing(limit float64, time int64) int64 {
	return between(s.curve[len(s.curve)-1], Point{time, int64(s.used(time))}, int64(limit))
}

func between(from, to Point, bytes int64) int64 {
	if from.Bytes >= bytes || to.Bytes <= from.Bytes {
		return from.Time
	}
	return from.Time + int64(float64(to.Time-from.Time)*float64(bytes-from.Bytes)/float64(to.Bytes-from.Bytes))
}

// Reaches returns when the disk first holds so many bytes. Past the horizon, only the partitions
// without a limit grow on. It is false if that never happens.
func (f Forecast) Reaches(bytes int64) (int64, bool) {
	for i, point := range f.Curve {
		if point.Bytes >= bytes {
			return between(f.Curve[max(i-1, 0)], point, bytes), true
		}
	}
	last := f.Curve[len(f.Curve)-1]
	if wait := float64(bytes-last.Bytes) / f.tail; wait < longest {
		return last.Time + int64(wait), true
	}
	return 0, false
}
