package model

import (
	"cmp"
	"math"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// slowCopyBytesPerMs is the pace of a slow copy, 10 MiB a second. The mtimes that a copy gives
// its files lie no further apart than it took.
const slowCopyBytesPerMs = 10 << 20 / 1000

// ModTimesReset reports whether a directory looks like a copy that gave its files new mtimes.
func (m *Model) ModTimesReset(dir *facts.Dir) bool { return m.reset[dir] }

// modTimesLookReset reports whether the mtimes are bunched, without the records showing that all
// of it was really written in that moment.
func modTimesLookReset(b *facts.Broker, dir *facts.Dir) bool {
	if dir.Locked {
		return false // whatever they are, this broker goes by them
	}
	oldest, newest, samples := int64(math.MaxInt64), int64(math.MinInt64), 0
	see := func(modTime int64) { oldest, newest, samples = min(oldest, modTime), max(newest, modTime), samples+1 }
	if dir.Meta != nil {
		see(dir.Meta.ModTime)
	}
	var bytes int64
	timed, agreeing := 0, 0
	for p := range dir.Partitions {
		for i := range dir.Partitions[p].Segments {
			s := &dir.Partitions[p].Segments[i]
			see(s.ModTime)
			bytes += s.Bytes
			if timestamp := RecordTime(s); timestamp > 0 {
				timed++
				if timestamp > s.ModTime-text.Minute && timestamp < s.ModTime+text.Minute {
					agreeing++
				}
			}
		}
	}
	switch {
	case samples == 0:
		return false
	case b.Metadata != nil && !b.Metadata.Incomplete && b.Metadata.LastWrite > 0 && oldest > b.Metadata.LastWrite+text.Second:
		return true // even the oldest file is newer than the broker's last sign of life
	case newest-oldest > 5*text.Second+bytes/slowCopyBytesPerMs:
		return false
	case b.Metadata != nil && b.Metadata.LastWrite > 0 && oldest > b.Metadata.LastWrite-text.Minute:
		return false // the controller's clock bears them out
	case timed > 0:
		return 2*agreeing <= timed
	}
	return samples > 1 || newest > b.TakenAt-text.Day
}

// RecordTime returns the largest record timestamp that is known of a segment, or a negative number.
func RecordTime(s *facts.Segment) int64 {
	switch {
	case s.Scan != nil:
		return s.Scan.MaxTimestamp
	case s.TimeIndex == facts.Present:
		return s.IndexTimestamp
	}
	return facts.NoTimestamp
}

// LastWrite returns the newest sign on the disk of a broker at work, or 0 if there is none. It is
// never a producer's timestamp, and an mtime that a copy has reset only for want of better.
func LastWrite(snap *facts.Snapshot) int64 { return cmp.Or(lastWrites(snap)) }

// copyTakenForLastWrite returns a finding if the run is as of a last write that only reset mtimes show.
func (m *Model) copyTakenForLastWrite() []facts.Finding {
	if last, doubtful := lastWrites(m.Snapshot); last > 0 || doubtful != m.Now || m.Options.Now.IsZero() || m.Options.TrustModTime {
		return nil
	}
	return []facts.Finding{{
		Code: finding.MtimeReset, Severity: facts.Warning,
		Message: "the time of the last write is probably that of the copy, which reset the files' mtimes, so too much looks expired",
		Remedy:  "Give the time at which the broker stopped with --now, or copy again with tar, cp -a or rsync -a.",
	}}
}

// lastWrites returns the newest sign that can be trusted, and the newest mtime that looks reset.
func lastWrites(snap *facts.Snapshot) (last, doubtful int64) {
	for b := range snap.Brokers {
		broker := &snap.Brokers[b]
		if broker.Metadata != nil {
			last = max(last, broker.Metadata.LastWrite)
		}
		for d := range broker.Dirs {
			if dir := &broker.Dirs[d]; modTimesLookReset(broker, dir) {
				doubtful = max(doubtful, newestModTime(dir))
			} else {
				last = max(last, newestModTime(dir))
			}
		}
	}
	return last, doubtful
}

func newestModTime(dir *facts.Dir) int64 {
	newest := dir.LastWrite
	for p := range dir.Partitions {
		for i := range dir.Partitions[p].Segments {
			newest = max(newest, dir.Partitions[p].Segments[i].ModTime)
		}
	}
	return newest
}

// OwnModTimes reports whether a directory's mtimes are taken to be those that the broker gave it.
func (m *Model) OwnModTimes(dir *facts.Dir) bool { return m.Options.TrustModTime || !m.reset[dir] }
