package retention

import (
	"math"

	"github.com/kseg/kseg/segment/facts"
)

// localLog is a partition as a broker holds it in memory while retention runs.
type localLog struct {
	p      *facts.Partition
	policy Policy
	now    int64
	// hopeful resolves all missing evidence in favour of deleting; otherwise it counts against.
	hopeful bool

	ms, bytes Limit // the limits that apply to local segments
	offsets   Offsets
	total     int64      // the bytes of the segments that remain
	deleted   int        // how many of the oldest segments went
	deletions []deletion // why they went, oldest first
	rolled    bool       // an empty active segment follows the partition's last
}

// deletion is the segments that went for one reason: those before end, back to the deletion before.
type deletion struct {
	end    int
	reason Reason
}

func newLocalLog(p *facts.Partition, policy Policy, now int64, hopeful bool) *localLog {
	if hopeful && p.HighWatermark.State == facts.Unreadable {
		policy.AtLogEnd = true
	}
	l := &localLog{p: p, policy: policy, now: now, hopeful: hopeful, offsets: OffsetsOf(p, policy)}
	l.ms, l.bytes = policy.Limits()
	for i := range p.Segments {
		l.total += l.size(i)
	}
	return l
}

// settle repeats the broker's pass until it changes nothing.
func (l *localLog) settle() {
	if l.wipedAtStart() {
		l.deleted, l.rolled = len(l.p.Segments), true
		l.deletions = []deletion{{l.deleted, ByStartOffset}}
		return
	}
	if l.policy.Compact && l.policy.CleanerOff {
		return
	}
	for {
		deleted, rolled := l.deleted, l.rolled
		l.pass()
		if deleted == l.deleted && rolled == l.rolled {
			return
		}
	}
}

// wipedAtStart reports whether the checkpointed start lies past the log's end, on which a
// starting broker drops every segment, whatever the policy.
func (l *localLog) wipedAtStart() bool {
	return checkpointed(l.p.LogStart) > l.offsets.LogEnd && (l.offsets.EndKnown || l.hopeful)
}

// pass is one call of UnifiedLog.deleteOldSegments.
func (l *localLog) pass() {
	v := l.policy.Version
	order := [...]Reason{ByStartOffset, BySize, ByTime}
	if !v.AtLeast(3, 0) {
		order = [...]Reason{ByTime, BySize, ByStartOffset}
	}
	for _, rule := range order {
		if rule != ByStartOffset || v.AtLeast(2, 1) || l.policy.Delete && v.AtLeast(0, 11) {
			before := l.deleted
			if l.walk(rule); l.deleted > before {
				l.deletions = append(l.deletions, deletion{l.deleted, rule})
			}
		}
	}
}

// walk deletes from the oldest segment on, and stops at the first that must stay.
func (l *localLog) walk(rule Reason) {
	for i := l.deleted; i < len(l.p.Segments); i++ {
		if !l.replicated(i) || !l.breaches(rule, i, l.total) || l.emptyActive(i) {
			return
		}
		uploaded := l.uploaded(i)
		if l.active(i) && (uploaded || l.policy.Version.AtLeast(3, 7)) {
			l.rolled = true // to have a segment left, or so that this one can be uploaded
		}
		if !uploaded {
			return
		}
		l.deleted++
		l.total -= l.size(i)
	}
}

// breaches applies one rule's own test to the i-th segment, as the oldest of total bytes.
func (l *localLog) breaches(rule Reason, i int, total int64) bool {
	switch rule {
	case BySize:
		return l.bytes.set && total-l.size(i) >= l.bytes.value
	case ByTime:
		timestamp, known := l.timestamp(i)
		return l.ms.set && (known && l.now-timestamp > l.ms.value || !known && l.hopeful)
	default:
		return l.belowStart(i)
	}
}

func (l *localLog) belowStart(i int) bool { return !l.active(i) && l.end(i) <= l.offsets.LogStart }

func (l *localLog) replicated(i int) bool {
	return l.offsets.HighWatermark >= l.end(i) || !l.policy.Version.AtLeast(0, 11, 0, 1)
}

func (l *localLog) uploaded(i int) bool {
	tiering := l.policy.Tiering
	switch {
	case !l.policy.uploads(), l.belowStart(i) && l.policy.Version.AtLeast(3, 7):
		return true
	case tiering.Uploaded == nil:
		return l.hopeful
	}
	return l.end(i) > 0 && l.end(i)-1 <= *tiering.Uploaded
}

func (l *localLog) active(i int) bool { return i == len(l.p.Segments)-1 && !l.rolled }

func (l *localLog) emptyActive(i int) bool { return l.active(i) && l.size(i) == 0 }

func (l *localLog) size(i int) int64 { return countedBytes(l.p, i, l.policy.Version) }

// end returns the offset after the i-th segment.
func (l *localLog) end(i int) int64 {
	switch {
	case i+1 < len(l.p.Segments):
		return l.p.Segments[i+1].BaseOffset
	case l.offsets.EndKnown || l.hopeful:
		return l.offsets.LogEnd
	}
	return math.MaxInt64
}

func (l *localLog) timestamp(i int) (ms int64, known bool) {
	ms, source := Timestamp(l.p, i, l.policy.Version)
	if scan := l.p.Segments[i].Scan; source == FromModTime && scan != nil && scan.Tail != facts.TailNone &&
		Rescans(l.p, i, l.policy.Version) {
		ms = max(ms, l.now) // cutting the tail off gives the file a new mtime
	}
	return ms, source != ""
}
