package groups

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Move is a replica's log start going from one offset to another.
type Move struct {
	*model.Replica
	From, To int64
}

// Loss is what a deletion takes from one group, in one topic, before the group has read it.
type Loss struct {
	Group, Topic string
	// Records counts offsets, so it includes transaction markers and the gaps of compaction.
	Records int64
	// Doubtful is set if the group may be further on: its commit comes from a replica that is out
	// of sync, or lies before damage.
	Doubtful bool
}

// Within returns how many of the loss's records the group also loses among others.
func (l Loss) Within(others []Loss) (records int64) {
	for _, other := range others {
		if other.Group == l.Group && other.Topic == l.Topic {
			records += other.Records
		}
	}
	return min(records, l.Records)
}

// Finding warns of the loss, and says which groups could be seen. Retention deletes anyway records
// by itself, and a previewed change the rest.
func (l Loss) Finding(seen Coverage, anyway int64) facts.Finding {
	message := fmt.Sprintf("consumer group %q would lose %s that it has not read yet",
		l.Group, text.Count(l.Records, "record"))
	f := finding.New(finding.UnreadLoss, "", message)
	f.Topic = l.Topic
	switch anyway {
	case l.Records:
		f.Message += ": a running broker deletes them by itself at its next retention check"
	case 0:
		f.Message += ", if you make this change"
		f.Remedy = "Kafka does not wait for consumers. Let the group catch up before you make the change."
	default:
		f.Message += ", if you make this change. Retention deletes " + text.Number(anyway) + " of them even without it"
	}
	if caveat := seen.Caveat(); caveat != "" {
		f.Message += ". " + caveat
	}
	return f
}

// Losses returns the groups that lose unread records by the moves, the largest loss first. Of a
// partition's replicas, the one that takes most counts. [View.Coverage] says which groups could
// have been seen.
func (v *View) Losses(moves []Move) []Loss {
	type reading struct {
		cluster      *cluster
		group, topic string
	}
	sums, counted := map[reading]Loss{}, map[*position]int64{}
	for _, move := range moves {
		c, p := v.clusterOf(move.Broker), move.Partition
		if c == nil || p.State != facts.Live {
			continue
		}
		for _, reader := range c.readers[topicPartition{p.Topic, p.Number}] {
			from := max(reader.Offset, move.From)
			if more := move.To - from - counted[reader]; from < move.To && more > 0 && reader.isFor(p) && !reader.superseded {
				key := reading{c, reader.name, p.Topic}
				sums[key] = Loss{reader.name, p.Topic, sums[key].Records + more, sums[key].Doubtful || reader.doubtful()}
				counted[reader] += more
			}
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b Loss) int {
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic))
	})
}
