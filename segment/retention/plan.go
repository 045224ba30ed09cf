package retention

import (
	"math"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/segment/facts"
)

// Plan returns what a broker does to p under policy at the time now, once its retention passes
// change nothing more.
//
// Where evidence is missing, the passes run once with all of it against deleting and once with
// all of it in favour. A segment that goes only in the second run is Unknown.
func Plan(p *facts.Partition, policy Policy, now int64) Result {
	result := Result{Segments: make([]Decision, len(p.Segments))}
	result.Replan(p, policy, now)
	return result
}

// Replan sets r to what [Plan] returns. It reuses the memory of r.Segments.
func (r *Result) Replan(p *facts.Partition, policy Policy, now int64) {
	n := len(p.Segments)
	*r = Result{Segments: slices.Grow(r.Segments[:0], n)[:n], LogStart: OffsetsOf(p, policy).LogStart}
	if same, ok := sameForAll(p, policy); ok {
		for i := range r.Segments {
			r.Segments[i] = same
		}
		return
	}
	doubt := doubtOf(p, policy)
	sure := newLocalLog(p, policy, now, false)
	if doubt != SwapPending {
		sure.settle()
	}
	possible := sure
	if doubt != "" {
		possible = newLocalLog(p, policy, now, true)
		possible.settle()
	}

	r.Rolls = sure.rolled
	for _, d := range sure.deletions {
		for i := r.Deleted; i < d.end; i++ {
			r.Segments[i] = Decision{Verdict: Delete, Reason: d.reason}
			r.ReclaimableBytes += p.Segments[i].Bytes
			if !policy.uploads() {
				r.LogStart = max(r.LogStart, sure.end(i))
			}
		}
		r.Deleted = d.end
	}
	for i := r.Deleted; i < possible.deleted; i++ {
		r.Segments[i] = Decision{Verdict: Unknown, Reason: doubt}
	}
	possible.explainKept(r)
}

// sameForAll returns the decision for a partition on which no pass runs, or none can be predicted.
func sameForAll(p *facts.Partition, policy Policy) (Decision, bool) {
	switch {
	case p.IsMetadataLog(), p.State == facts.Stray, p.State == facts.Delete, p.State == facts.Tiered:
		return Decision{Verdict: Keep, Reason: NotManaged}, true
	case policy.Abandoned():
		return Decision{Verdict: Keep, Reason: NotAssigned}, true
	case policy.MarkedForDeletion:
		return Decision{Reason: MarkedForDeletion}, true
	case policy.Unresolved:
		return Decision{Reason: Unresolved}, true
	case p.State == facts.Future && policy.Compact:
		return Decision{Verdict: Keep, Reason: NotManaged}, true
	case p.Incomplete:
		return Decision{Reason: Unreadable}, true
	}
	return Decision{}, false
}

// doubtOf names the evidence that is missing, or returns "" if none is.
func doubtOf(p *facts.Partition, policy Policy) Reason {
	nameOf := func(l facts.Leftover) statefile.FileName { return statefile.ParseFileName(l.Name) }
	isLog := func(l facts.Leftover) bool { return nameOf(l).Kind == statefile.Log }
	if slices.ContainsFunc(statefile.FinishedSwaps(p.Leftovers, nameOf), isLog) {
		return SwapPending
	}
	if p.HighWatermark.State == facts.Unreadable && !policy.AtLogEnd || !OffsetsOf(p, policy).EndKnown {
		return Unreadable
	}
	for i := range p.Segments {
		if _, source := Timestamp(p, i, policy.Version); source == "" {
			return Unreadable
		}
	}
	if policy.uploads() && policy.Tiering.Uploaded == nil {
		return UploadUnknown
	}
	return ""
}

// explainKept fills in the decisions for the segments that remain in a settled log.
func (l *localLog) explainKept(result *Result) {
	first, total := l.deleted, l.total
	expiry := int64(0) // when every segment so far has expired
	for i := first; i < len(l.p.Segments); i++ {
		timestamp, known := l.timestamp(i)
		if expiry = max(expiry, saturatingAdd(saturatingAdd(timestamp, l.ms.value), 1)); !known {
			expiry = math.MaxInt64
		}
		decision := Decision{Verdict: Keep, Reason: l.whyKept(i, timestamp, total)}
		if decision.Reason == Blocked {
			decision.BlockedBy = l.p.Segments[first].BaseOffset
			result.BlockedBytes += l.p.Segments[i].Bytes
		}
		waits := decision.Reason == WithinLimits || decision.Reason == FutureTimestamp || decision.Reason == Blocked
		if waits && l.ms.set && expiry > l.now && expiry < math.MaxInt64 {
			decision.DeletableAt = expiry
		}
		result.Segments[i] = decision
		total -= l.size(i)
	}
}

// whyKept returns the first reason that applies to the i-th segment, which with the newer ones
// has total bytes.
func (l *localLog) whyKept(i int, timestamp, total int64) Reason {
	switch {
	case l.emptyActive(i):
		return EmptyActive
	case l.policy.Compact && !l.policy.Delete:
		return CompactOnly
	case l.policy.Compact && l.policy.CleanerOff:
		return CleanerOff
	case !l.ms.set && !l.bytes.set:
		return NoLimit
	case l.ms.set && timestamp > l.now:
		return FutureTimestamp
	case !l.breaches(BySize, i, total) && !l.breaches(ByTime, i, total):
		return WithinLimits
	case !l.replicated(i):
		return HighWatermark
	case !l.uploaded(i):
		return NotUploaded
	}
	return Blocked
}
