package compaction

import (
	"math"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// graceMs is how long an eligible partition may wait for its turn, beyond the pass itself.
	graceMs = text.Hour
	// slowRate is the speed of a slow but working cleaner, in bytes per second.
	slowRate = 10 << 20
)

// atWork returns the last time at which a broker is known to have run. Where a copy has reset the
// mtimes, a record's timestamp counts instead, unless it is later still.
func atWork(m *model.Model, b *facts.Broker) (latest int64) {
	if b.Metadata != nil {
		latest = b.Metadata.LastWrite
	}
	for dir, p := range b.Partitions() {
		if dir.Locked {
			return b.TakenAt
		}
		own := m.OwnModTimes(dir)
		if own {
			latest = max(latest, dir.LastWrite)
		}
		for i := max(0, len(p.Segments)-2); i < len(p.Segments); i++ {
			if s := &p.Segments[i]; own {
				latest = max(latest, s.ModTime)
			} else if written := model.RecordTime(s); written <= s.ModTime {
				latest = max(latest, written)
			}
		}
	}
	return latest
}

// isWhatIf reports whether a setting was given that the topic is known not to have, so that the
// broker never saw the partition as it is judged here.
func isWhatIf(topic *config.Settings) bool {
	return slices.ContainsFunc(topicKeys, func(key string) bool {
		given := topic.Get(key)
		return given.Source == config.SourceSet && topic.Override(key).Known && len(given.Outranked) > 0 &&
			given.Outranked[0].Value != given.Value
	})
}

// waitingSince returns the time from which an eligible partition has been so without a break, at
// the latest. It goes by when each dirty segment was closed and came of age.
func (v view) waitingSince(s *Status, evidence *Evidence, ownModTimes bool) int64 {
	var dirty, cleanableAt int64
	since, due := int64(math.MaxInt64), int64(math.MaxInt64)
	for i := v.holding(s.FirstDirty); i < v.below(s.FirstUncleanable); i++ {
		closed := v.Segments[i+1].ModTime
		if next, _ := v.timestamp(i + 1); !ownModTimes && next > 0 {
			closed = min(closed, next)
		}
		if cleanableAt = max(cleanableAt, closed); v.settings.MinLagMs > 0 {
			own, _ := v.timestamp(i)
			cleanableAt = max(cleanableAt, plus(own, v.settings.MinLagMs))
		}
		if first := v.firstTimestamp(i, evidence); first > 0 {
			due = min(due, plus(first, v.settings.MaxLagMs))
		}
		if dirty += v.size(i); v.worthCleaning(s.CleanBytes, dirty, false) {
			return min(since, cleanableAt)
		} else if dirty > 0 {
			since = min(since, max(cleanableAt, due))
		}
	}
	return since
}

// looksDead reports whether the broker ran for longer than any cleaner needs while the partition
// was eligible, and nothing on the disk accounts for the wait.
func (v view) looksDead(s *Status, waitedMs, atWork int64) bool {
	rate := min(slowRate, max(v.settings.MaxRate/float64(max(v.settings.Threads, 1)), 1))
	passMs := int64(min(float64(s.CleanBytes+s.DirtyBytes)/rate*1000, 1<<60))
	cleaning := slices.ContainsFunc(v.Leftovers, func(l facts.Leftover) bool {
		return strings.HasSuffix(l.Name, ".cleaned") && atWork-l.ModTime < graceMs
	})
	maybeHeld := slices.ContainsFunc(s.Transactions, func(t Transaction) bool { return t.FirstOffset < s.FirstUncleanable })
	// Without the checkpoint file, as in a partition that was copied alone, a clean log looks dirty.
	seen := v.CleanerOffset.State != facts.Missing || v.Marker != facts.MarkerUnknown
	return seen && !cleaning && !maybeHeld && waitedMs > plus(graceMs+passMs, v.settings.BackoffMs)
}
