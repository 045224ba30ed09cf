package forecast

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

// Action is what a hosted service does when a disk passes a watermark.
type Action string

// The actions.
const (
	Expire Action = "expired" // delete what retention no longer keeps
	Oldest Action = "oldest"  // delete the oldest data, whatever its retention, until below the watermark
	Drop   Action = "drop"    // delete the oldest share of each partition
	Refuse Action = "refuse"  // refuse writes
)

// Watermark is an action and the use of the disk from which it is taken.
type Watermark struct {
	Percent float64
	Action  Action
	// Share is the percentage of each partition that Drop deletes.
	Share float64
	// EveryMs, unless 0, is the least time between two runs of the action.
	EveryMs int64
}

// ParseWatermark reads PERCENT:ACTION, where the action is expired, oldest, drop-N% or refuse. Any
// but the last may end in /INTERVAL.
func ParseWatermark(given string) (Watermark, error) {
	percent, action, _ := strings.Cut(strings.ToLower(strings.TrimSpace(given)), ":")
	action, interval, paced := strings.Cut(action, "/")
	var w Watermark
	var err error
	if w.Percent, err = ParsePercent(percent); err != nil {
		return w, fmt.Errorf("%q is not PERCENT:ACTION, such as 85:oldest", given)
	}
	switch share, drops := strings.CutPrefix(action, string(Drop)+"-"); {
	case drops:
		if w.Share, err = ParsePercent(share); err != nil || w.Share < 1 {
			return w, fmt.Errorf("%q does not drop a share from 1%% to 100%%", given)
		}
		w.Action = Drop
	case Action(action) == Expire, Action(action) == Oldest, Action(action) == Refuse && !paced:
		w.Action = Action(action)
	default:
		return w, fmt.Errorf("%q has none of the actions expired, oldest, drop-N%% and refuse; the first three may end in /1d", given)
	}
	if paced {
		if w.EveryMs, err = text.ParseDuration(interval); err != nil || w.EveryMs < hour || w.EveryMs > longest {
			return w, fmt.Errorf("%q does not end in an interval of an hour or more, such as /1d", given)
		}
	}
	return w, nil
}

// ParsePercent reads a number from 0 to 100, with or without a percent sign.
func ParsePercent(given string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(given), "%"), 64)
	if err != nil || !(percent >= 0 && percent <= 100) {
		return 0, fmt.Errorf("%q is not a percentage from 0 to 100", given)
	}
	return percent, nil
}

// Effect is what a watermark does within the forecast.
type Effect struct {
	Watermark
	// At is when it is first reached, or 0.
	At int64
	// FirstBytes is what it deletes then, and Bytes what it deletes in all.
	FirstBytes, Bytes int64
	// HistoryMs is the least history that Oldest leaves.
	HistoryMs int64

	lastRun int64
}

// act takes the watermark's action if the disk has reached it, and reports whether writes go on.
func (e *Effect) act(s *simulation, time int64) bool {
	limit := float64(s.Capacity) * e.Percent / 100
	if s.used(time) < limit || e.At != 0 && time-e.lastRun < e.EveryMs {
		return true
	}
	first := e.At == 0
	if e.lastRun = time; first {
		e.At = s.crossing(limit, time)
	}
	var freed float64
	switch e.Action {
	case Refuse:
		return false
	case Expire:
		freed = s.expire(time)
	case Oldest:
		freed = e.deleteOldest(s, time, s.used(time)-limit)
	case Drop:
		// The service looks again far sooner than the next step of the forecast, unless it is paced.
		for last := 1.0; last > 0 && s.used(time) >= limit && (freed == 0 || e.EveryMs == 0); freed += last {
			last = s.unprotected(func(l *simulatedLog) float64 { return l.deleteTo(l.roundDown(l.gone + l.size(time)*e.Share/100)) })
		}
	}
	if e.Bytes += int64(freed); first {
		e.FirstBytes = int64(freed)
	}
	return true
}

// deleteOldest finds by bisection the earliest time before which enough was written, and deletes that.
func (e *Effect) deleteOldest(s *simulation, time int64, excess float64) float64 {
	early, late := time-longest, time
	for late-early > hour/60 {
		middle := early + (late-early)/2
		if s.unprotected(func(l *simulatedLog) float64 { return max(0, l.writtenBy(middle)-l.gone) }) > excess {
			late = middle
		} else {
			early = middle
		}
	}
	if e.Bytes == 0 || time-late < e.HistoryMs {
		e.HistoryMs = time - late
	}
	return s.unprotected(func(l *simulatedLog) float64 { return l.deleteTo(l.writtenBy(late)) })
}
