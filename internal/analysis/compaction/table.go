package compaction

import (
	"hash/maphash"
	"math"
	"math/bits"
	"unsafe"
)

// digest stands for a key. With 96 bits, a billion keys collide with odds below one in 10^11.
type digest struct {
	hash  uint64 // chooses the slot
	class uint32 // chooses the round
}

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func hashOf(key []byte) uint64 { return maphash.Bytes(seeds[0], key) }

func classOf(key []byte) uint32 { return uint32(maphash.Bytes(seeds[1], key)) }

// slot is a key in a table. It is free if count is 0.
type slot struct {
	hash   uint64
	class  uint32
	count  uint32
	latest int64
}

// share is the keys whose class lies from first up to, but not including, end.
type share struct{ first, end uint64 }

const classes = 1 << 32

var allKeys = share{0, classes}

func (s share) has(class uint32) bool { return uint64(class)-s.first < s.end-s.first }

// table maps one share of the keys to their latest offsets, by open addressing.
//
// It grows fourfold up to a bound and keeps each array for its next use, so it leaves no garbage and
// takes at most a third more than the largest.
type table struct {
	slots  []slot
	used   int
	share  share
	level  int
	arrays [][]slot
	sizes  []int
}

const (
	growth     = 4
	leastSlots = 16
	// The load in percent at which a table grows, and at which the largest is full.
	growLoad, fullLoad = 50, 85
)

// newTable returns a table whose arrays together take no more than bytes.
func newTable(bytes int64) *table {
	t := new(table)
	largest := min(bytes/growth*(growth-1)/int64(unsafe.Sizeof(slot{})), math.MaxInt32)
	for size := max(int(largest), leastSlots); size >= leastSlots; size /= growth {
		t.sizes = append([]int{size}, t.sizes...)
	}
	t.arrays = make([][]slot, len(t.sizes))
	t.reset(allKeys)
	return t
}

// capacity returns the most keys that the table can hold.
func (t *table) capacity() int { return t.sizes[len(t.sizes)-1] * fullLoad / 100 }

// reset empties the table. It stays as large as the keys that it held demand, since it is about to
// hold as many again.
func (t *table) reset(s share) {
	for t.level > 0 && t.used <= t.sizes[t.level-1]*growLoad/100 {
		t.level--
	}
	t.used, t.share = 0, s
	t.useLevel()
}

func (t *table) useLevel() {
	if t.arrays[t.level] == nil {
		t.arrays[t.level] = make([]slot, t.sizes[t.level])
		adviseHugePages(t.arrays[t.level])
	} else {
		clear(t.arrays[t.level])
	}
	t.slots = t.arrays[t.level]
}

func (t *table) home(hash uint64) uint64 {
	i, _ := bits.Mul64(hash, uint64(len(t.slots)))
	return i
}

// find returns the slot that holds d, or else the free one where it belongs.
func (t *table) find(d digest) *slot {
	for i := t.home(d.hash); ; {
		if s := &t.slots[i]; s.count == 0 || s.hash == d.hash && s.class == d.class {
			return s
		}
		if i++; i == uint64(len(t.slots)) {
			i = 0
		}
	}
}

// prefetch draws the slots of the share's records, and the ones after them, into the cache. The loop
// does not branch on what it loads, so the misses overlap.
func (t *table) prefetch(records []entry) (sum uint32) {
	last := uint64(len(t.slots) - 1)
	for i := range records {
		at := t.home(records[i].hash)
		if !t.share.has(records[i].class) {
			at = 0
		}
		sum += t.slots[at].count + uint32(t.slots[min(at+1, last)].latest)
	}
	return sum
}

// put notes a record of a key in the table's share, and reports whether the key is new. The table
// must not be full.
func (t *table) put(d digest, offset int64) (fresh bool) {
	s := t.find(d)
	if s.count > 0 {
		s.latest, s.count = offset, max(s.count, s.count+1)
		return false
	}
	*s = slot{d.hash, d.class, 1, offset}
	if t.used++; t.used > len(t.slots)*growLoad/100 && t.level < len(t.sizes)-1 {
		t.grow()
	}
	return true
}

func (t *table) full() bool {
	return t.level == len(t.sizes)-1 && t.used >= len(t.slots)*fullLoad/100
}

func (t *table) grow() {
	old := t.slots
	t.level++
	t.useLevel()
	for _, s := range old {
		if s.count > 0 {
			*t.find(digest{s.hash, s.class}) = s
		}
	}
}

// narrow gives up the last quarter of the share, whose keys are left to a later round.
func (t *table) narrow() {
	t.share.end -= (t.share.end - t.share.first) / 4
	// From a free slot on, each key moves only towards its home, over slots that are already done.
	start := 0
	for t.slots[start].count > 0 {
		start++
	}
	for _, part := range [][]slot{t.slots[start:], t.slots[:start]} {
		for i, s := range part {
			if part[i] = (slot{}); s.count > 0 && t.share.has(s.class) {
				*t.find(digest{s.hash, s.class}) = s
			} else if s.count > 0 {
				t.used--
			}
		}
	}
}

// putShared is put for any key: it passes over those outside the share, and narrows a full table.
func (t *table) putShared(d digest, offset int64) (fresh bool) {
	if !t.share.has(d.class) {
		return false
	}
	fresh = t.put(d, offset)
	for t.full() {
		t.narrow()
	}
	return fresh
}

// nextShare returns the share that follows the table's, sized so that it should just fit.
func (t *table) nextShare() (share, bool) {
	width := float64(t.share.end-t.share.first) * 0.97 * float64(t.capacity()) / float64(max(t.used, 1))
	return share{t.share.end, min(t.share.end+uint64(min(width, classes))+1, classes)}, t.share.end < classes
}

// bitset is a set of small numbers.
type bitset []uint64

func (b *bitset) add(n int64) {
	for int(n>>6) >= len(*b) {
		*b = append(*b, 0)
	}
	(*b)[n>>6] |= 1 << (n & 63)
}

func (b bitset) has(n int64) bool { return int(n>>6) < len(b) && b[n>>6]>>(n&63)&1 == 1 }
