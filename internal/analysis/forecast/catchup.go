package forecast

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// CatchUp is what the replicas on a disk must fetch from their leaders once their broker starts.
type CatchUp struct {
	// Measured is what other copies were seen to have beyond these.
	Measured int64
	// Estimated is what the leaders are taken to have received besides, judging by past traffic.
	Estimated int64
	// Unseen counts the replicated partitions of which no current copy was read.
	Unseen int
	// ByReplica has each replica's share of both.
	ByReplica map[*model.Replica]int64
}

// Bytes returns all that is to be fetched.
func (c CatchUp) Bytes() int64 { return c.Measured + c.Estimated }

const (
	// restartMs is the time that is allowed for a remedy, the start and the fetching.
	restartMs = 15 * text.Minute
	// An estimate may lead to a cut, so it is bounded by one part in so many of the disk.
	seenShare, unseenShare = 20, 5
	// A replica whose traffic cannot be measured is taken to grow by one part in so many.
	unmeasuredShare = 10
)

// Leaders has, for each replica, the foremost copy of its partition on another broker.
type Leaders map[*model.Replica]*model.Replica

// LeadersOf finds the copies that the model's replicas would fetch from, the metadata log's too.
func LeadersOf(m *model.Model) Leaders {
	leaders := Leaders{}
	pair := func(copies []*model.Replica, compare func(a, b *model.Replica) int) {
		if len(copies) < 2 {
			return
		}
		ranked := slices.SortedFunc(slices.Values(copies), func(a, b *model.Replica) int { return compare(b, a) })
		for _, r := range copies {
			elsewhere := func(other *model.Replica) bool { return other.Broker != r.Broker && other.Disowned == "" }
			if i := slices.IndexFunc(ranked, elsewhere); i >= 0 {
				leaders[r] = ranked[i]
			}
		}
	}
	for _, p := range m.Partitions() {
		pair(p.Replicas, model.CompareReplicas)
	}
	metadataLogs := map[string][]*model.Replica{}
	for _, r := range m.Replicas() {
		if r.IsMetadataLog() && r.State == facts.Live {
			metadataLogs[r.Broker.ClusterID] = append(metadataLogs[r.Broker.ClusterID], r)
		}
	}
	for _, copies := range metadataLogs {
		pair(copies, func(a, b *model.Replica) int { return cmp.Compare(a.Offsets.LogEnd, b.Offsets.LogEnd) })
	}
	return leaders
}

// Backlog returns what the copies that were read have beyond the replicas on a disk.
func (l Leaders) Backlog(disk model.Disk) CatchUp {
	c := CatchUp{ByReplica: map[*model.Replica]int64{}}
	for _, r := range disk.Replicas {
		if leader := l[r]; leader != nil && r.State == facts.Live && r.Offsets.EndKnown {
			c.ByReplica[r] = leader.BytesFrom(r.Offsets.LogEnd)
			c.Measured += c.ByReplica[r]
		}
	}
	return c
}

// CatchUp adds an estimate to the backlog: of what was written since the stop where no current copy
// was read, and of what running leaders take until the broker is back.
func (l Leaders) CatchUp(m *model.Model, disk model.Disk) CatchUp {
	c, estimates := l.Backlog(disk), map[*model.Replica]float64{}
	var total float64
	for _, p := range project(m, disk) {
		leader := l[p.Replica]
		switch {
		case p.State != facts.Live || !p.Managed():
		case leader != nil && !leader.Lags():
			if !leader.Marker.Clean() {
				estimates[p.Replica] = p.input.Traffic.written(m.Now - leader.Broker.TakenAt + restartMs)
			}
		case p.Replicated():
			c.Unseen++
			estimates[p.Replica] = p.missed(m.Now)
		}
		total += estimates[p.Replica]
	}
	most := float64(disk.Capacity / seenShare)
	if c.Unseen > 0 {
		most = float64(disk.Capacity / unseenShare)
	}
	for r, bytes := range estimates {
		share := int64(bytes * most / max(total, most, 1))
		c.ByReplica[r], c.Estimated = c.ByReplica[r]+share, c.Estimated+share
	}
	return c
}

// missed estimates what the leader has taken since the replica's broker last wrote, and still keeps.
func (p projection) missed(now int64) float64 {
	if p.input.Traffic.SpanMs == 0 {
		return float64(p.Bytes() / unmeasuredShare)
	}
	written := p.input.Traffic.written(now - cmp.Or(p.Dir.LastWrite, now) + restartMs)
	if level, levels := p.input.Level(now); levels {
		return min(written, float64(level))
	}
	return written
}
