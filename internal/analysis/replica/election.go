package replica

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/model"
)

// conclude draws the verdict and the predictions from the pairs.
func (p *Partition) conclude() {
	if len(p.Copies) == 1 {
		p.Verdict = Single
		return
	}
	p.Verdict = p.agreement()
	if first := p.firstDifference(); first != nil {
		p.Verdict, p.FirstDifference, p.Evidence = Diverged, new(first.difference()), first.evidence
	}
	if slices.ContainsFunc(p.Copies, func(c Copy) bool { return c.LogEndOffset == nil }) {
		return // any prediction could be wrong by all that the unreadable copy holds
	}
	leader := p.best(func(a, b *Copy) int {
		return cmp.Or(cmp.Compare(a.lastEpoch(), b.lastEpoch()),
			model.Prefer(a.replica.Role == model.Leader, b.replica.Role == model.Leader), cmp.Compare(a.cache.end, b.cache.end))
	})
	leader.Leads = true
	for i := range p.Copies {
		c := &p.Copies[i]
		if c.IfElected = p.elect(c); c != leader {
			c.TruncatesTo = c.following(leader)
			_, c.DropsAll = c.dropsAllFor(leader)
		}
		if lost, count := p.earlyLoss(c, leader); count.records > 0 {
			c.lostEarly = &lost
			c.IfElected.LostRecords += count.records
			c.IfElected.LostCommitted += count.committed
			if p.Verdict == InStep || p.Verdict == Behind {
				p.Verdict = StartsLate
			}
		}
	}
	p.best(compareCompleteness).MostComplete = true
}

// compareCompleteness ranks two copies of a concluded partition: the greater loses less if elected.
func compareCompleteness(a, b *Copy) int {
	return cmp.Or(cmp.Compare(b.IfElected.LostRecords, a.IfElected.LostRecords), model.Prefer(a.damage == nil, b.damage == nil),
		cmp.Compare(b.LogStartOffset, a.LogStartOffset), model.Prefer(a.Leads, b.Leads))
}

func (p *Partition) agreement() Verdict {
	verdict := InStep
	for i := range p.Copies {
		c := &p.Copies[i]
		if c.LogEndOffset == nil || c.damage != nil {
			return Unknown
		}
		if c.cache.end != p.Copies[0].cache.end {
			verdict = Behind
		}
	}
	if slices.ContainsFunc(p.pairs, func(both pair) bool { return !both.checked }) {
		return Unknown
	}
	return verdict
}

func (p *Partition) firstDifference() *pair {
	var first *pair
	for i := range p.pairs {
		if both := &p.pairs[i]; both.evidence != "" && (first == nil || both.difference() < first.difference()) {
			first = both
		}
	}
	return first
}

// best returns the first of the greatest copies.
func (p *Partition) best(compare func(a, b *Copy) int) *Copy {
	best := &p.Copies[0]
	for i := range p.Copies {
		if compare(&p.Copies[i], best) > 0 {
			best = &p.Copies[i]
		}
	}
	return best
}

// lastEpoch counts an epoch without records too, since only its leader has written that down.
func (c *Copy) lastEpoch() int32 {
	if len(c.Epochs) == 0 {
		return -1
	}
	return c.Epochs[len(c.Epochs)-1].Epoch
}

// following returns where the copy's log ends after truncating for a leader, or nil if not known.
func (c *Copy) following(leader *Copy) *int64 {
	if start, drops := c.dropsAllFor(leader); drops {
		return &start
	}
	if end, ok := c.cache.follow(leader.cache.elected()); ok {
		return &end
	}
	if c.LogStartOffset >= c.cache.end {
		return new(min(c.cache.end, leader.cache.end))
	}
	if c.HighWatermark == nil {
		return nil
	}
	return new(min(*c.HighWatermark, leader.cache.end))
}

// elect returns what the other copies give up if leader is elected.
func (p *Partition) elect(leader *Copy) *Election {
	e := &Election{Truncations: []Truncation{}}
	var lacks gap
	for i := range p.Copies {
		c := &p.Copies[i]
		if c == leader {
			continue
		}
		if to := c.following(leader); to != nil && *to != c.cache.end {
			e.Truncations = append(e.Truncations, Truncation{c.BrokerID, c.Path, *to})
		}
		if c.LogStartOffset < leader.LogStartOffset && !p.compacted {
			e.MovesStartTo = &leader.LogStartOffset
		}
		from := max(p.pairOf(c, leader).common, c.LogStartOffset)
		e.LostRecords += p.uncounted(i, leader, from, func(c *Copy) int64 { return c.cache.end })
		e.LostCommitted += p.uncounted(i, leader, from, (*Copy).committed)
		g := p.pairOf(c, leader).gapOf(leader)
		lacks = gap{max(lacks.records, g.records), max(lacks.committed, g.committed)}
	}
	e.LostRecords, e.LostCommitted = e.LostRecords+lacks.records, e.LostCommitted+lacks.committed
	return e
}

func (c *Copy) committed() int64 {
	if c.HighWatermark == nil {
		return c.LogStartOffset
	}
	return *c.HighWatermark
}

// uncounted returns how many offsets the i-th copy has between from and its bound that no earlier
// follower has below its own.
func (p *Partition) uncounted(i int, leader *Copy, from int64, bound func(*Copy) int64) int64 {
	type span struct{ from, to int64 }
	c := &p.Copies[i]
	var counted []span
	for j := range i {
		if other := &p.Copies[j]; other != leader {
			counted = append(counted, span{other.LogStartOffset, min(p.pairOf(c, other).common, bound(other))})
		}
	}
	slices.SortFunc(counted, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var n int64
	for _, s := range counted {
		if s.from < s.to {
			n += max(0, min(s.from, bound(c))-from)
			from = max(from, s.to)
		}
	}
	return n + max(0, bound(c)-from)
}
