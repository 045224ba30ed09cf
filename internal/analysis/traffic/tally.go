package traffic

import (
	"cmp"
	"slices"
)

// tally counts traffic by key in bounded memory, as the Space-Saving algorithm does. When it is full
// it forgets the lighter half. A count is never too high, and too low by at most maxError, which
// stays below twice the total divided by the limit for each tally that was merged.
type tally[K comparable, Note any] struct {
	limit   int
	at      map[K]int32
	entries []entry[K, Note]
	// floor is the most that a forgotten key had, and inherited the error of the tallies merged in.
	floor, inherited int64
}

type entry[K comparable, Note any] struct {
	note Note
	key  K
	Counts
	missed int64 // the floor when the key came in
}

func newTally[K comparable, Note any](limit int) *tally[K, Note] {
	return &tally[K, Note]{limit: limit, at: map[K]int32{}}
}

// of returns a key's entry, which is valid until the next call.
func (t *tally[K, Note]) of(key K) *entry[K, Note] {
	if i, found := t.at[key]; found {
		return &t.entries[i]
	}
	if len(t.entries) >= t.limit {
		t.forgetLighterHalf()
	}
	t.at[key] = int32(len(t.entries))
	t.entries = append(t.entries, entry[K, Note]{key: key, missed: t.floor})
	return &t.entries[len(t.entries)-1]
}

func (t *tally[K, Note]) forgetLighterHalf() {
	weights := make([]int64, len(t.entries))
	for i := range t.entries {
		weights[i] = t.entries[i].Bytes + t.entries[i].missed
	}
	slices.Sort(weights)
	t.floor = weights[len(weights)/2]
	t.entries = slices.DeleteFunc(t.entries, func(e entry[K, Note]) bool { return e.Bytes+e.missed <= t.floor })
	clear(t.at)
	for i := range t.entries {
		t.at[t.entries[i].key] = int32(i)
	}
}

func (t *tally[K, Note]) merge(other *tally[K, Note]) {
	t.inherited += other.maxError()
	for _, theirs := range other.entries {
		ours := t.of(theirs.key)
		ours.note = theirs.note
		ours.add(theirs.Counts)
	}
}

func (t *tally[K, Note]) maxError() int64 { return t.floor + t.inherited }

// heaviest returns up to n entries by bytes, and ends the counting.
func (t *tally[K, Note]) heaviest(n int, tie func(a, b K) int) []entry[K, Note] {
	t.at = nil
	slices.SortFunc(t.entries, func(a, b entry[K, Note]) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), tie(a.key, b.key)) })
	return t.entries[:min(n, len(t.entries))]
}
