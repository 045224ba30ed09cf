package replica

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Followers take their leader's log start offset. So a copy that has lost its oldest segments
// deletes those records everywhere on the day that it is elected.

// trimmedOffline reports whether the copy lost its oldest segments while its broker was stopped. A
// broker that moves the log start also moves the first leader epoch up to it.
func (c *Copy) trimmedOffline() bool {
	return len(c.Epochs) > 0 && len(c.facts.Segments) > 0 && c.facts.Segments[0].BaseOffset == c.LogStartOffset &&
		c.Epochs[0].StartOffset < c.LogStartOffset
}

// earlyLoss returns the records below c's log start that other copies have and retention keeps.
func (p *Partition) earlyLoss(c, leader *Copy) (lost facts.OffsetRange, count gap) {
	r := c.replica
	// Without a trace on the disk, only known limits tell a removal from retention.
	unsure := p.compacted || r.Settings.Get("retention.ms").Assumed
	if r.Policy.Tiering != nil || unsure && !c.trimmedOffline() || p.sizeLimitReaches(c) {
		return lost, count
	}
	var next int64 // the first offset that is neither counted nor deleted by the cluster itself
	if !leader.trimmedOffline() {
		next = leader.LogStartOffset
	}
	if !leader.facts.Marker.Clean() && len(leader.Epochs) > 0 {
		next = max(next, leader.Epochs[0].StartOffset) // a running broker checkpoints its log start only once a minute
	}
	var holders []*Copy
	for i := range p.Copies {
		if other := &p.Copies[i]; other.LogStartOffset < c.LogStartOffset {
			holders, next = append(holders, other), max(next, other.expiredUpTo(c.LogStartOffset))
		}
	}
	slices.SortFunc(holders, func(a, b *Copy) int { return cmp.Compare(a.LogStartOffset, b.LogStartOffset) })
	for _, other := range holders {
		from, to := max(next, other.LogStartOffset), min(c.LogStartOffset, p.pairOf(c, other).common)
		if from >= to {
			continue
		}
		if count.records == 0 {
			lost.First = from
		}
		count = gap{count.records + to - from, count.committed + max(0, min(to, other.committed())-from)}
		lost.Last, next = to-1, to
	}
	return lost, count
}

// sizeLimitReaches reports whether retention.bytes explains c's log start: what is left from there
// on is never less than the limit.
func (p *Partition) sizeLimitReaches(c *Copy) bool {
	_, bytes := c.replica.Policy.Limits()
	limit, limited := bytes.Value()
	return limited && slices.ContainsFunc(p.Copies, func(other Copy) bool {
		return other.replica.BytesFrom(c.LogStartOffset) >= limit
	})
}

// expiredUpTo returns how far below offset the copy's records may have expired. Other copies roll
// at other offsets, so a segment counts as expired if its first record may be.
func (c *Copy) expiredUpTo(offset int64) (end int64) {
	r := c.replica
	first, known := int64(0), r.Oldest != nil
	if known {
		first = r.Oldest.MaxTimestamp
	}
	for i := 0; i < len(r.Segments) && r.Segments[i].BaseOffset < offset; i++ {
		newest, _ := r.Timestamp(i)
		if !r.Expired(newest) {
			if r.End(i) > offset && known && r.Expired(first) {
				return offset
			}
			break
		}
		end, first, known = min(r.End(i), offset), newest, true
	}
	return end
}

// dropsAllFor returns the offset at which the copy begins anew on following a leader that no longer
// has the records after its end.
func (c *Copy) dropsAllFor(leader *Copy) (start int64, drops bool) {
	start = leader.LogStartOffset
	if leader.replica.Policy.Tiering != nil && len(leader.facts.Segments) > 0 {
		start = max(start, leader.facts.Segments[0].BaseOffset)
	}
	return start, c.cache.end < start && c.LogStartOffset < c.cache.end
}

func (p *Partition) startsLate(c *Copy) facts.Finding {
	message := fmt.Sprintf("The replica of %s on %s starts at offset %d, although retention keeps %s before that on "+
		"other brokers. If it becomes the leader, every replica deletes those records.",
		p.Name(), c.Label(), c.LogStartOffset, text.Count(c.lostEarly.Last-c.lostEarly.First+1, "record"))
	if c.replica.Settings.AssumesBroker() || c.replica.Settings.AssumesOverrides() {
		message += " This assumes Kafka's defaults for the settings that kseg was not given."
	}
	f := finding.New(finding.ReplicaStartsLate, c.Path, message)
	f.Offsets = c.lostEarly
	return f.In(c.facts)
}
