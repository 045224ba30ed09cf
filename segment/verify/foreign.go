package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kseg/kseg/segment"
)

// A disk that misdirects a write puts another file's block into a log. The batches in it have CRCs
// that hold, so only their offsets and their place show that they do not belong there.

// diskBlock is the unit in which a file system writes.
const diskBlock = 4 << 10

// errForeign asks for another reading, now that the foreign batches are known.
var errForeign = errors.New("batches of another log")

// sequence is batches whose CRCs hold, and that follow each other in the file and in their offsets.
type sequence struct {
	position, end int64
	first, last   int64
}

func (q sequence) bytes() int64 { return q.end - q.position }

// findForeign fills s.foreign, and returns errForeign if any of those batches was taken for sound.
func (s *scan) findForeign(ctx context.Context, f *segment.File) error {
	if s.foreign != nil || !s.damaged() || s.live || s.merged() {
		return nil
	}
	var all []sequence
	if err := f.View(ctx, func(c *segment.Cursor) error { all = sequencesOf(c); return nil }); err != nil {
		return err
	}
	overlaps := len(all) > 0 && all[0].first == s.base && s.passesEnd(all[0]) // the cleaner's work, not the disk's
	chain := s.heaviestChain(slices.DeleteFunc(slices.Clone(all), func(q sequence) bool {
		return q.first < s.base || q.last < q.first || s.passesEnd(q) && !overlaps
	}))
	own := map[sequence]bool{}
	for i, q := range chain {
		own[q] = i+1 == len(chain) || !s.fillsBlock(chain[:i], q, chain[i+1])
	}
	foreign := slices.DeleteFunc(all, func(q sequence) bool { return own[q] })
	takenForSound := func(q sequence) bool { d := s.damageAt(q.position); return d == nil || d.end() < q.end }
	if !slices.ContainsFunc(foreign, takenForSound) {
		return nil
	}
	s.foreign = foreign
	return errForeign
}

func sequencesOf(c *segment.Cursor) (all []sequence) {
	// resume is the offset after a write that was repeated, from which the log goes on.
	resume := int64(-1)
	for {
		read := c.Next()
		if !read && c.Err() == nil {
			return all
		}
		if !read || !c.Batch().ValidCRC() {
			if resume = -1; !c.Resync() {
				return all
			}
			continue
		}
		b := c.Batch()
		q := sequence{c.Position(), c.Position() + int64(b.Size()), b.BaseOffset(), b.LastOffset()}
		if n := len(all); n > 0 && all[n-1].end == q.position {
			if before := &all[n-1]; q.first <= before.last {
				resume = before.last + 1
			} else if q.first == before.last+1 && q.first != resume {
				before.end, before.last = q.end, q.last
				continue
			}
		}
		all = append(all, q)
	}
}

// passesEnd reports whether a sequence has offsets that the segment cannot hold. Checkpoints may be
// stale, so they speak against no more than one block.
func (s *scan) passesEnd(q sequence) bool {
	return q.last >= s.limit || s.trusted && len(s.logEnds) > 0 && q.last >= slices.Max(s.logEnds) && q.bytes() <= diskBlock
}

// fillsBlock reports whether a sequence lies inside one block, damage covers that block's edges and
// little else, and the lengths of the batches do not lead across it.
func (s *scan) fillsBlock(earlier []sequence, q, next sequence) bool {
	from := q.position / diskBlock * diskBlock
	if to := from + diskBlock; q.end > to || next.position < to || next.position >= to+diskBlock || next.position == q.end {
		return false
	}
	breaks := func(d *Damage) bool { return d != nil && d.blocks && d.Kind != CodeLength }
	if q.position == 0 {
		return q.first != s.base && breaks(s.damageAt(q.end))
	}
	var end int64
	if len(earlier) > 0 {
		end = earlier[len(earlier)-1].end
	}
	return end <= from && end > from-diskBlock && breaks(s.damageAt(q.position-1))
}

// heaviestChain returns the sequences that have rising offsets and the most bytes. One that ends
// where other files say that the segment ends outweighs a block.
func (s *scan) heaviestChain(all []sequence) (own []sequence) {
	type chain struct {
		sequence
		weight int64
		before *chain
	}
	best := []*chain{{sequence: sequence{last: -1}}} // by rising last offset and weight
	for _, q := range all {
		endingFrom := func(offset int64) int {
			i, _ := slices.BinarySearchFunc(best, offset, func(c *chain, offset int64) int { return cmp.Compare(c.last, offset) })
			return i
		}
		before := best[endingFrom(q.first)-1]
		c := &chain{q, before.weight + q.bytes(), before}
		if q.end == s.bytes && (q.last+1 == s.limit || slices.Contains(s.logEnds, q.last+1)) {
			c.weight += min(s.bytes, diskBlock)
		}
		from := endingFrom(q.last)
		to := from
		for to < len(best) && best[to].weight < c.weight {
			to++
		}
		if best[from-1].weight < c.weight && (to == len(best) || best[to].last > q.last) {
			best = slices.Replace(best, from, to, c)
		}
	}
	for c := best[len(best)-1]; c.before != nil; c = c.before {
		own = append(own, c.sequence)
	}
	slices.Reverse(own)
	return own
}

func (d *Damage) end() int64 { return d.Position + d.Bytes }

// damageAt returns the damage that covers a position, or nil.
func (s *scan) damageAt(position int64) *Damage {
	i, _ := slices.BinarySearchFunc(s.damage, position+1, func(d Damage, end int64) int { return cmp.Compare(d.end(), end) })
	if i == len(s.damage) || s.damage[i].Position > position {
		return nil
	}
	return &s.damage[i]
}

// isForeign reports whether the batch to come belongs to another log.
func (s *scan) isForeign() bool {
	i, _ := slices.BinarySearchFunc(s.foreign, s.position+1, func(q sequence, end int64) int { return cmp.Compare(q.end, end) })
	return i < len(s.foreign) && s.foreign[i].position <= s.position
}
