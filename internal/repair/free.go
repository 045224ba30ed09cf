package repair

import (
	"cmp"
	"hash/crc32"
	"slices"

	"github.com/kseg/kseg/segment/inspect"
)

// rank is a segment's position in the order in which Free takes them. It does not depend on the
// segments before it, so it stays the same when they go.
type rank struct {
	// age is the segment's timestamp, or expired.
	age int64
	// tie keeps partitions apart, so that they need not give up segments of one age together.
	tie uint32
}

// expired is the age of what only waits behind a blocker. It goes before all else.
const expired = -1

// noReach is below every segment.
var noReach = rank{age: expired - 1}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.age, other.age), cmp.Compare(r.tie, other.tie))
}

// ranks returns the rank of each segment.
func (c *candidate) ranks() []rank {
	ranks, tie := make([]rank, len(c.Segments)), crc32.ChecksumIEEE([]byte(c.Name()))
	for i, age := range c.Ages() {
		if ranks[i] = (rank{max(age, 0), tie}); c.Expired(age) {
			ranks[i].age = expired
		}
	}
	return ranks
}

// chooseOldest adds to what is due until the goal is met, the oldest data first. Where some disks
// are short of space, only theirs counts.
func (p *planner) chooseOldest() {
	type step struct {
		rank
		c     *candidate
		bytes int64
	}
	var steps []step
	var freed, more int64
	for _, c := range p.candidates {
		if !p.relieves(c.Dir) {
			continue
		}
		if freed += c.freed(); c.skip != nil || c.whole {
			continue
		}
		highest := noReach // a segment goes only with all before it
		for i, r := range c.ranks()[c.count:c.most] {
			if r.compare(highest) > 0 {
				highest = r
			}
			bytes := c.freedBy(c.count + i)
			steps, more = append(steps, step{highest, c, bytes}), more+bytes
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.compare(b.rank) })
	if !p.pinned {
		p.goal, p.reach = &inspect.Goal{Bytes: p.Free, Reached: freed+more >= p.Free, MostBytes: freed + more}, noReach
		for i := 0; p.goal.Reached && freed < p.Free; i++ {
			freed, p.reach = freed+steps[i].bytes, steps[i].rank
		}
	}
	for _, s := range steps {
		if s.compare(p.reach) <= 0 {
			s.c.count++
		}
	}
}
