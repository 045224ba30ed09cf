package kraft

import (
	"slices"

	"github.com/kseg/kseg/internal/limits"
)

// Scope names what bears on the brokers that were read. Once a replay with a scope holds
// [limits.MetadataPartitions] partitions, it keeps only the name and id of further topics outside it.
type Scope struct {
	Topics map[string]bool
	Nodes  []int32
}

// NewScopedReplay is [NewReplay] with a scope, which may be nil.
func NewScopedReplay(scope *Scope) *Replay {
	r := NewReplay()
	r.cluster.scope = scope
	return r
}

// leavesOut reports whether a new topic is kept without its partitions and settings.
func (c *cluster) leavesOut(name string) bool {
	return c.scope != nil && c.partitions >= limits.MetadataPartitions && !c.scope.Topics[name]
}

func (c *cluster) isLeftOut(name string) bool {
	id, known := c.ids[name]
	return known && c.topics[id].partitions == nil
}

func (c *cluster) changePartition(t *topic, ch *change) {
	if t.partitions == nil {
		t.missed = t.missed || slices.ContainsFunc(ch.Replicas, func(id int32) bool { return slices.Contains(c.scope.Nodes, id) })
		return
	}
	before := len(t.partitions)
	t.change(ch)
	c.partitions += len(t.partitions) - before
}

// WidenScope adds to the scope the topics that were left out and then assigned to one of its nodes.
// If it reports that there were any, the records must be replayed again.
func (r *Replay) WidenScope() (widened bool) {
	for _, t := range r.cluster.topics {
		if t.missed {
			r.cluster.scope.Topics[t.name], widened = true, true
		}
	}
	return widened
}
