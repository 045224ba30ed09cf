package groups

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// Loss is what a deletion takes from one group before the group has read it.
type Loss struct {
	Group string `json:"group"`
	// Records counts offsets, so it includes transaction markers and the gaps of compaction.
	Records int64 `json:"records"`
	// Doubtful is set if the group may be further on: its commit comes from a replica that is out
	// of sync, or lies before damage.
	Doubtful bool `json:"doubtful,omitempty"`
}

// Losses returns the groups that lose unread records if the log start of p, a partition of b,
// moves from before to after. The largest loss comes first. [View.Coverage] says which groups
// could have been seen.
func (v *View) Losses(b *facts.Broker, p *facts.Partition, before, after int64) []Loss {
	c := v.clusterOf(b)
	if c == nil || p.State != facts.Live {
		return nil
	}
	var losses []Loss
	for _, reader := range c.readers[place{p.Topic, p.Number}] {
		if from := max(reader.Offset, before); from < after && reader.isFor(p) {
			losses = append(losses, Loss{reader.name, after - from, reader.doubtful()})
		}
	}
	return sortLosses(losses)
}

// Sum adds up the losses of several partitions by group, the largest first. Give it only one
// replica of each partition.
func Sum(losses []Loss) []Loss {
	var sums []Loss
	index := map[string]int{}
	for _, loss := range losses {
		if i, seen := index[loss.Group]; seen {
			sums[i].Records += loss.Records
			sums[i].Doubtful = sums[i].Doubtful || loss.Doubtful
		} else {
			index[loss.Group] = len(sums)
			sums = append(sums, loss)
		}
	}
	return sortLosses(sums)
}

func sortLosses(losses []Loss) []Loss {
	slices.SortFunc(losses, func(a, b Loss) int {
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Group, b.Group))
	})
	return losses
}
