package balance

import (
	"cmp"
	"slices"
	"sort"
)

const (
	// FullestPercent is how full a plan makes a disk at most, where its capacity is known.
	FullestPercent = 85
	// A disk within a fiftieth of its share is even enough.
	tolerance = 50
	// A step must lower the fuller disk by a tenth of the bytes that it copies.
	leastYield = 10
)

// place moves replicas until the disks are even, by the steps that copy the fewest bytes.
func (c *cluster) place() {
	var disks, targets []*disk
	for _, b := range c.sortedBrokers() {
		disks = append(disks, b.disks...)
	}
	for _, d := range disks {
		if d.takes() {
			targets = append(targets, d)
		}
	}
	var leaving []*replica
	for _, p := range c.sortedPartitions() {
		for _, r := range p.replicas {
			if p.pinned == "" && r.to.broker.removed {
				leaving = append(leaving, r)
			} else if p.pinned == "" && r.to != &r.to.broker.away {
				r.to.movable = append(r.to.movable, r)
			}
		}
	}
	for _, d := range disks {
		slices.SortStableFunc(d.movable, bySize)
	}
	disks = slices.DeleteFunc(disks, func(d *disk) bool { return d.broker.removed })
	shareOut(disks, leaving)
	evacuate(leaving, targets)
	even(disks, targets)
}

func bySize(a, b *replica) int { return cmp.Compare(a.bytes, b.bytes) }

func byExcess(a, b *disk) int { return cmp.Compare(a.excess(), b.excess()) }

// shareOut gives each disk the same share of the bytes, but none more than it has room for. A disk
// that takes no replicas gets no more than it has.
func shareOut(disks []*disk, leaving []*replica) {
	var total int64
	for _, r := range leaving {
		total += r.bytes
	}
	for _, d := range disks {
		total += d.bytes
		if d.share = d.room; !d.takes() {
			d.share = min(d.room, d.bytes)
		}
	}
	slices.SortStableFunc(disks, func(a, b *disk) int { return cmp.Compare(a.share, b.share) })
	for i, d := range disks {
		d.share = min(d.share, total/int64(len(disks)-i))
		total -= d.share
	}
}

// evacuate puts the largest replicas first, each on the emptiest disk that may have it. The many
// empty partitions of a cluster go round, since they will not stay empty.
func evacuate(leaving []*replica, targets []*disk) {
	slices.SortStableFunc(leaving, bySize)
	for _, r := range slices.Backward(leaving) {
		var best *disk
		for _, d := range targets {
			if !r.mayGo(d) {
				continue
			}
			if best == nil || r.bytes > 0 && d.excess() < best.excess() || r.bytes == 0 && len(d.movable) < len(best.movable) {
				best = d
			}
		}
		if best != nil {
			r.moveTo(best)
		}
	}
}

// even takes the disk that is most above its share again and again. It ends because each step lowers
// the sum of the squares of all excesses.
func even(disks, targets []*disk) {
	stuck, progressed := map[*disk]bool{}, false
	for {
		var fullest *disk
		for _, d := range disks {
			if !stuck[d] && d.excess() > 0 && (fullest == nil || d.excess() > fullest.excess()) {
				fullest = d
			}
		}
		switch {
		case fullest == nil && !progressed:
			return
		case fullest == nil: // what others gave or took may have opened a way
			stuck, progressed = map[*disk]bool{}, false
		case relieve(fullest, targets):
			progressed = true
		default:
			stuck[fullest] = true
		}
	}
}

// relieve moves one replica off a disk or, if none fits anywhere, swaps one for a smaller one.
func relieve(from *disk, targets []*disk) bool {
	slices.SortStableFunc(targets, byExcess)
	tooFull := from.excess() > from.share/tolerance
	for _, to := range targets {
		if !tooFull && -to.excess() <= to.share/tolerance || to.excess() >= from.excess() {
			break
		}
		if r := bestMove(from, to); r != nil {
			r.moveTo(to)
			return true
		}
	}
	for _, to := range targets {
		if !tooFull || !from.takes() || to.excess() >= 0 {
			break
		}
		if out, in := bestSwap(from, to); out != nil {
			out.moveTo(to)
			in.moveTo(from)
			return true
		}
	}
	return false
}

// gain returns by how much the fuller of two disks falls if bytes go from one to the other.
func gain(from, to *disk, bytes int64) int64 {
	return min(bytes, from.excess()-to.excess()-bytes)
}

// bestMove returns the largest replica that leaves neither disk on the other side of its share, or
// else the smallest one that is worth moving.
func bestMove(from, to *disk) *replica {
	wanted := min(from.excess(), -to.excess())
	if wanted <= 0 {
		wanted = (from.excess() - to.excess()) / 2
	}
	split := firstAbove(from.movable, wanted)
	for _, r := range slices.Backward(from.movable[:split]) {
		if r.bytes <= wanted/1000 {
			break // it would take a great many of these
		}
		if r.mayGo(to) {
			return r
		}
	}
	for _, r := range from.movable[split:] {
		if g := gain(from, to, r.bytes); g <= 0 || g < r.bytes/leastYield {
			break
		}
		if r.mayGo(to) {
			return r
		}
	}
	return nil
}

func bestSwap(from, to *disk) (out, in *replica) {
	var best int64
	for _, large := range from.movable {
		ideal := firstAbove(to.movable, large.bytes-(from.excess()-to.excess())/2)
		for _, small := range to.movable[max(ideal-2, 0):min(ideal+2, len(to.movable))] {
			g := gain(from, to, large.bytes-small.bytes)
			if g > best && g >= (large.bytes+small.bytes)/leastYield && large.mayGo(to) && small.mayGo(from) {
				best, out, in = g, large, small
			}
		}
	}
	return out, in
}

func firstAbove(replicas []*replica, bytes int64) int {
	return sort.Search(len(replicas), func(i int) bool { return replicas[i].bytes > bytes })
}

// mayGo reports whether the replica can be moved to a disk, and the partition be no worse off.
func (r *replica) mayGo(to *disk) bool {
	here, there := r.to.broker, to.broker
	if to.bytes > to.room-r.bytes {
		return false
	}
	if there == r.from.broker && to != r.from && (to.name == "" || r.from.offline) {
		return false // Kafka copies within a broker only to a directory that is named, from one that works
	}
	leavesRack, sharesRack, hasSource := true, false, !r.from.broker.down && !r.from.offline
	for _, other := range r.partition.replicas {
		b := other.to.broker
		switch {
		case other == r:
			continue
		case b == there, other.from.broker == there, b.down && !b.removed:
			return false
		case !b.removed:
			leavesRack, sharesRack = leavesRack && b.rack != here.rack, sharesRack || b.rack == there.rack
		}
		hasSource = hasSource || !other.lags && !other.from.broker.down && !other.from.offline
	}
	return hasSource && (!sharesRack || !leavesRack || here.rack == "")
}

func (r *replica) moveTo(to *disk) {
	if i := slices.Index(r.to.movable, r); i >= 0 {
		r.to.movable = slices.Delete(r.to.movable, i, i+1)
	}
	r.to.bytes -= r.bytes
	to.bytes += r.bytes
	r.to, to.movable = to, slices.Insert(to.movable, firstAbove(to.movable, r.bytes), r)
}
