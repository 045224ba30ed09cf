package compaction

import (
	"math"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Reason says what keeps the cleaner from a partition, or from a part of it.
type Reason string

// The reasons. They are stable, so scripts may match on them.
const (
	NotManaged      Reason = "not-managed"      // the directory is no live replica of a topic
	Undecided       Reason = "unknown"          // a deciding setting or file cannot be read
	NotCompacted    Reason = "not-compacted"    // cleanup.policy has no compact
	CleanerOff      Reason = "cleaner-off"      // log.cleaner.enable is false, or there is no thread
	CorruptBatch    Reason = "corrupt-batch"    // the cleaner picks the partition, and fails on it
	OpenTransaction Reason = "open-transaction" // a transaction holds the last stable offset
	HighWatermark   Reason = "high-watermark"   // the rest is not replicated
	MinLag          Reason = "min-lag"          // the rest is younger than min.compaction.lag.ms
	ActiveSegment   Reason = "active-segment"   // the rest is in the active segment
	DirtyRatio      Reason = "dirty-ratio"      // the ratio is not above min.cleanable.dirty.ratio
	NothingDirty    Reason = "nothing-dirty"    // all of the log is clean
)

// Status is the cleaner's view of one partition.
type Status struct {
	Offsets retention.Offsets
	// FirstDirty and FirstUncleanable bound the offsets that a pass maps.
	FirstDirty, FirstUncleanable int64
	LastStable                   int64
	// CleanBytes and DirtyBytes are as the cleaner counts them: a segment that holds FirstDirty in
	// its middle counts in both. UncleanableBytes is the segments from FirstUncleanable on.
	CleanBytes, DirtyBytes, UncleanableBytes int64
	// Limit says what makes FirstUncleanable, and HeldBytes is the closed segments behind it.
	Limit     Reason
	HeldBytes int64
	// DirtyRatio is DirtyBytes over CleanBytes and DirtyBytes, or 0 if there are none.
	DirtyRatio float64
	// Overdue is set if a dirty segment begins more than max.compaction.lag.ms ago.
	Overdue bool
	// OldestDirty is the timestamp of the oldest segment that is not clean, or facts.NoTimestamp.
	OldestDirty int64
	// Eligible says whether the cleaner would pick the partition.
	Eligible bool
	// Stop says what keeps the partition from being cleaned. It is empty if nothing does.
	Stop Reason
	// Damage is the place on which the cleaner fails, if Stop is CorruptBatch.
	Damage *Damage
	// Transactions are the open transactions, oldest first.
	Transactions []Transaction
}

// Damage is bytes that the cleaner cannot read.
type Damage struct {
	Path     string
	Position int64
	Cause    string
}

// Clock holds the times that a partition is judged by.
type Clock struct {
	Now int64
	// AtWork is the last time at which the broker is known to have run. A transaction does not
	// grow overdue while its coordinator is stopped.
	AtWork int64
	// OwnModTimes is set if the files have the mtimes that the broker gave them.
	OwnModTimes bool
}

// Assess returns the cleaner's view of p. Without evidence it goes by the facts alone.
func Assess(p *facts.Partition, s Settings, evidence *Evidence, clock Clock) Status {
	v := newView(p, s)
	status := Status{Offsets: v.offsets, FirstDirty: v.firstDirty(), Limit: ActiveSegment, OldestDirty: facts.NoTimestamp}
	status.Transactions = v.transactions(evidence, clock)
	if len(p.Segments) > 0 {
		v.divide(&status, evidence, clock.Now)
		status.Overdue = v.overdue(status.FirstDirty, evidence, clock.Now)
	}
	status.Stop = v.stop(&status)
	if status.Eligible = status.Stop == ""; status.Eligible {
		status.failOn(v.damageBelow(status.FirstUncleanable))
	}
	return status
}

// failOn notes damage in the range that a pass reads.
func (s *Status) failOn(damage *Damage) {
	if damage != nil && s.Eligible {
		s.Stop, s.Damage = CorruptBatch, damage
	}
}

func (v view) firstDirty() int64 {
	c := v.CleanerOffset
	if c.State != facts.Present || c.Offset < v.offsets.LogStart || v.checkpointPastEnd() && v.settings.Policy.Version.AtLeast(2, 4) {
		return v.offsets.LogStart
	}
	return c.Offset
}

func (v view) checkpointPastEnd() bool {
	return v.CleanerOffset.State == facts.Present && v.offsets.EndKnown && v.CleanerOffset.Offset > v.offsets.LogEnd
}

// divide finds the first uncleanable offset, and counts the bytes of the three parts.
func (v view) divide(s *Status, evidence *Evidence, now int64) {
	dirty, end := v.holding(s.FirstDirty), v.active()
	limit := func(offset int64, reason Reason) {
		if i := v.holding(max(offset, s.FirstDirty)); i < end {
			end, s.Limit = i, reason
		}
	}
	unstable := firstUnstable(s.Transactions, evidence)
	s.LastStable = min(max(unstable, v.offsets.LogStart), v.offsets.HighWatermark)
	limit(v.firstWithinLag(dirty, now), MinLag)
	if v.settings.Policy.Version.AtLeast(3, 1) {
		limit(v.offsets.HighWatermark, HighWatermark)
	}
	if evidence != nil {
		limit(evidence.Unreplicated, HighWatermark)
	}
	limit(firstUnstable(s.Transactions, nil), OpenTransaction)

	s.FirstUncleanable = v.Segments[end].BaseOffset
	s.CleanBytes, s.DirtyBytes = v.bytes(0, v.below(s.FirstDirty)), v.bytes(dirty, end)
	s.HeldBytes = v.bytes(end, v.active())
	s.UncleanableBytes = s.HeldBytes + v.size(v.active())
	if s.DirtyBytes > 0 {
		s.DirtyRatio = float64(s.DirtyBytes) / float64(s.CleanBytes+s.DirtyBytes)
	}
	if timestamp, source := v.timestamp(dirty); source != "" && s.FirstDirty < v.offsets.LogEnd {
		s.OldestDirty = timestamp
	}
}

// firstWithinLag returns the base of the first closed segment from i on that is too young.
func (v view) firstWithinLag(i int, now int64) int64 {
	for ; i < v.active() && v.settings.MinLagMs > 0; i++ {
		if timestamp, _ := v.timestamp(i); timestamp > now-v.settings.MinLagMs {
			return v.Segments[i].BaseOffset
		}
	}
	return math.MaxInt64
}

func (v view) overdue(firstDirty int64, evidence *Evidence, now int64) bool {
	for i := v.holding(firstDirty); i < v.active() && v.settings.MaxLagMs < math.MaxInt64; i++ {
		if first := v.firstTimestamp(i, evidence); first > 0 && first < now-v.settings.MaxLagMs {
			return true
		}
	}
	return false
}

// firstTimestamp returns the timestamp of a segment's first batch. Where that was not read it
// returns the segment's largest, by which the segment falls due no earlier.
func (v view) firstTimestamp(i int, evidence *Evidence) int64 {
	s := &v.Segments[i]
	if evidence != nil {
		if timestamp, ok := evidence.FirstTimestamps[s.BaseOffset]; ok {
			return timestamp
		}
	}
	switch timestamp, source := v.timestamp(i); {
	case s.Scan != nil && s.Scan.First != nil:
		return s.Scan.First.MaxTimestamp
	case i == 0 && s.Bytes > 0 && v.Oldest != nil:
		return v.Oldest.MaxTimestamp
	case s.Bytes > 0 && source == retention.FromTimeIndex:
		return timestamp
	}
	return facts.NoTimestamp
}

func (v view) stop(s *Status) Reason {
	switch {
	case v.State != facts.Live || v.IsMetadataLog():
		return NotManaged
	case v.settings.Problem != "":
		return Undecided
	case !v.settings.Policy.Compact:
		return NotCompacted
	case v.settings.cleanerOff():
		return CleanerOff
	case v.undecided() != "":
		return Undecided
	case v.worthCleaning(s.CleanBytes, s.DirtyBytes, s.Overdue):
		return ""
	case s.HeldBytes > 0 && (s.DirtyBytes == 0 || v.worthCleaning(s.CleanBytes, s.DirtyBytes+s.HeldBytes, false)):
		return s.Limit
	case s.DirtyBytes > 0:
		return DirtyRatio
	case s.UncleanableBytes > 0:
		return ActiveSegment
	}
	return NothingDirty
}

// undecided says which deciding setting or file cannot be read, if any.
func (v view) undecided() string {
	switch {
	case v.settings.Problem != "":
		return v.settings.Problem
	case v.Incomplete:
		return "some of its segments cannot be examined"
	case v.CleanerOffset.State == facts.Unreadable:
		return statefile.CleanerFile + " cannot be read"
	case v.HighWatermark.State == facts.Unreadable && !v.settings.Policy.AtLogEnd:
		return statefile.HighWatermarkFile + " cannot be read"
	}
	return ""
}

func (v view) worthCleaning(clean, dirty int64, overdue bool) bool {
	return dirty > 0 && (overdue || float64(dirty)/float64(clean+dirty) > v.settings.MinDirtyRatio)
}

// damageBelow returns the first bytes below offset that a scan found to be no batch.
func (v view) damageBelow(offset int64) *Damage {
	for i := range v.below(offset) {
		if s := &v.Segments[i]; s.Scan != nil && s.Scan.ValidBytes < v.size(i) {
			return &Damage{v.File(s.BaseOffset, ".log"), s.Scan.ValidBytes, "no complete batch starts here"}
		}
	}
	return nil
}
