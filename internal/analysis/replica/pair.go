package replica

// pair is what is known of two copies.
type pair struct {
	a, b *Copy
	// common is the offset up to which they agree. It is a difference if there is evidence, and
	// else the end of the shorter one.
	common   int64
	evidence Evidence
	// checked is set if epochs or records were there to compare, or the copies share no offset.
	checked bool
	// holder is, for ByGap and ByKey, the copy that has the record at the offset lone.
	holder *Copy
	lone   int64
	// gaps counts the records that a lacks and b has, and the reverse, unless the topic is compacted.
	gaps [2]gap
}

type gap struct{ records, committed int64 }

// gapOf returns the count of what one of the two copies lacks.
func (p *pair) gapOf(c *Copy) *gap {
	if c == p.a {
		return &p.gaps[0]
	}
	return &p.gaps[1]
}

// other returns the copy that is not c.
func (p *pair) other(c *Copy) *Copy {
	if c == p.a {
		return p.b
	}
	return p.a
}

// difference returns the first offset at which the pair differs, given that there is evidence.
func (p *pair) difference() int64 {
	if p.holder != nil {
		return p.lone
	}
	return p.common
}

// sharedFrom returns the first offset that both copies have on disk and still serve.
func (p *pair) sharedFrom() int64 {
	from := max(p.a.LogStartOffset, p.b.LogStartOffset)
	for _, c := range []*Copy{p.a, p.b} {
		if len(c.facts.Segments) > 0 {
			from = max(from, c.facts.Segments[0].BaseOffset)
		}
	}
	return from
}

// compareEpochs makes a pair of every two copies whose ends are known. They have parted if one
// would truncate, on following the other, at an offset that both have.
func (p *Partition) compareEpochs() {
	for i := range p.Copies {
		for j := range i {
			a, b := &p.Copies[j], &p.Copies[i]
			if a.LogEndOffset == nil || b.LogEndOffset == nil {
				continue
			}
			both := pair{a: a, b: b, common: min(a.cache.end, b.cache.end)}
			fromA, okA := a.cache.follow(b.cache.elected())
			fromB, okB := b.cache.follow(a.cache.elected())
			both.checked = okA && okB || both.sharedFrom() >= both.common
			if parted := min(fromA, fromB); okA && okB && parted < both.common {
				both.common, both.evidence = parted, ByEpochs
			}
			p.pairs = append(p.pairs, both)
		}
	}
}

func (p *Partition) pairOf(a, b *Copy) *pair {
	for i := range p.pairs {
		if both := &p.pairs[i]; both.a == a && both.b == b || both.a == b && both.b == a {
			return both
		}
	}
	return nil
}
