package restore

import (
	"slices"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Position is where one group stands in one partition, in the old cluster and in the new one.
type Position struct {
	Group, Topic         string
	Partition            int32
	OldOffset, NewOffset int64
}

// commit is a group's offset in the exported partition with that path.
type commit struct {
	Position
	path string
}

// findCommits returns the groups' offsets in the replicas, by group.
func (p *Plan) findCommits(replicas []*model.Replica) (commits []commit) {
	type name struct {
		topic  string
		number int32
	}
	sources := map[name]*model.Replica{}
	for _, r := range replicas {
		if restorable(r) {
			sources[name{r.Topic, r.Number}] = r
		}
	}
	view := groups.NewView(p.model)
	var doubtful, beyond []string
	exported := func(topic string, number int32) bool { _, ok := sources[name{topic, number}]; return ok }
	for o := range view.Offsets(groups.Query{Now: p.model.Now, Partition: exported}) {
		r := sources[name{o.Topic, o.Partition}]
		c := commit{Position{Group: o.Group, Topic: o.Topic, Partition: o.Partition, OldOffset: o.Offset}, r.Path}
		if !isFor(&o, r) {
			continue
		}
		if o.Doubtful {
			doubtful = append(doubtful, text.Quote(o.Group))
		}
		if r.Offsets.EndKnown && o.Offset > r.Offsets.LogEnd {
			beyond = append(beyond, text.Quote(o.Group))
		}
		// A group that moved its offsets from ZooKeeper to Kafka has both, and resumes at the higher.
		if last := len(commits) - 1; last >= 0 && commits[last].Group == c.Group && commits[last].path == c.path {
			commits[last].OldOffset = max(commits[last].OldOffset, c.OldOffset)
		} else {
			commits = append(commits, c)
		}
	}
	if seen := view.Coverage(nil); !seen.Complete() {
		p.warn("", "Add the directories of the other brokers, or kafka-consumer-groups --describe output with --groups.",
			"groups may be missing from the plan, or out of date: %s", seen)
	}
	p.warnOfGroups(doubtful, "may have been further on than the disks show, and then read records again")
	p.warnOfGroups(beyond, "had committed offsets behind the end of the log that is read, and resume at the end of the new one")
	p.Findings = append(p.Findings, view.Damage()...)
	return commits
}

// isFor reports whether an offset was committed for r's topic, and not for another of the same name.
func isFor(o *groups.Offset, r *model.Replica) bool {
	if o.Offset < 0 || o.ClusterID != r.Broker.ClusterID && o.ClusterID != "" && r.Broker.ClusterID != "" {
		return false
	}
	return o.LogStartOffset != nil || r.State != facts.Live || o.ClusterID != r.Broker.ClusterID
}

func (p *Plan) warnOfGroups(names []string, predicate string) {
	if names = slices.Compact(names); len(names) > 0 {
		p.warn("", "kseg groups shows their offsets.", "these groups %s: %s", predicate, text.List(names, 10))
	}
}

func (p *Plan) addPositions(commits []commit) {
	var positions []kafkacmd.Position
	for i, c := range commits {
		c.NewOffset = p.renumbered[c.path].Offset(c.OldOffset)
		p.Positions = append(p.Positions, c.Position)
		positions = append(positions, kafkacmd.Position{Topic: c.Topic, Partition: c.Partition, Offset: c.NewOffset})
		if i+1 == len(commits) || commits[i+1].Group != c.Group {
			p.MoveGroups, positions = append(p.MoveGroups, p.tools.ResetOffsets(c.Group, positions)), nil
		}
	}
}
