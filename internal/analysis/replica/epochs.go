package replica

import (
	"math"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// epochCache is a replica's leader epoch cache, with its log end.
type epochCache struct {
	epochs []facts.Epoch
	end    int64
}

// loaded returns the cache as a broker has it after loading: without entries that begin at or
// beyond the end, or that a later one contradicts.
func loaded(epochs []facts.Epoch, end int64) epochCache {
	h := epochCache{end: end}
	for _, e := range epochs {
		if e.StartOffset >= end {
			continue
		}
		for n := len(h.epochs); n > 0 && (h.epochs[n-1].Epoch >= e.Epoch || h.epochs[n-1].StartOffset >= e.StartOffset); n-- {
			h.epochs = h.epochs[:n-1]
		}
		h.epochs = append(h.epochs, e)
	}
	return h
}

// elected returns the cache of a replica that has just become leader.
func (h epochCache) elected() epochCache {
	h.epochs = append(slices.Clip(h.epochs), facts.Epoch{Epoch: math.MaxInt32, StartOffset: h.end})
	return h
}

// endOffsetFor returns the largest epoch up to the one asked for, and where the next one begins.
func (h epochCache) endOffsetFor(epoch int32) (found int32, end int64, ok bool) {
	i, exact := slices.BinarySearchFunc(h.epochs, epoch, func(e facts.Epoch, target int32) int {
		return int(max(-1, min(1, int64(e.Epoch)-int64(target))))
	})
	if exact {
		i++
	}
	switch {
	case epoch < 0 || i == len(h.epochs) && !exact:
		return 0, 0, false
	case i == len(h.epochs):
		return epoch, h.end, true
	case i == 0:
		return epoch, h.epochs[0].StartOffset, true
	default:
		return h.epochs[i-1].Epoch, h.epochs[i].StartOffset, true
	}
}

// truncate returns the cache with its records from offset on removed.
func (h epochCache) truncate(offset int64) epochCache {
	h.end = min(h.end, offset)
	for n := len(h.epochs); n > 0 && h.epochs[n-1].StartOffset >= h.end; n-- {
		h.epochs = h.epochs[:n-1]
	}
	return h
}

// follow returns where a follower's log ends once it has asked a leader about its epochs. It
// reports false if there is no epoch to ask about, or no answer.
func (h epochCache) follow(leader epochCache) (int64, bool) {
	if len(h.epochs) == 0 {
		return 0, false
	}
	for len(h.epochs) > 0 {
		theirs, theirEnd, ok := leader.endOffsetFor(h.epochs[len(h.epochs)-1].Epoch)
		if !ok {
			return 0, false
		}
		ours, ourEnd, ok := h.endOffsetFor(theirs)
		switch {
		case !ok:
			return min(theirEnd, h.end), true
		case ours == theirs:
			return min(theirEnd, ourEnd, h.end), true
		}
		h = h.truncate(ourEnd)
	}
	return h.end, true
}
