// Package restore works out what a new cluster needs besides a topic's exported records: the topic
// with its overrides, and each group's position in the new offsets.
package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/analysis/dump"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Plan has the commands for a new cluster of Kafka 3.6 or later, and what they rest on.
type Plan struct {
	Topics    []Topic
	Positions []Position
	// Create comes before the records are produced. MoveGroups and then Finish come afterwards.
	Create, MoveGroups, Finish []string
	Findings                   []facts.Finding

	model      *model.Model
	tools      kafkacmd.Tools
	renumbered map[string]*dump.Renumbering
}

// NewPlan plans for an export of the given partitions of the model with the given options. It reads
// their records, and damage goes to the options' OnFinding.
func NewPlan(ctx context.Context, m *model.Model, sources []dump.Source, export dump.Options) (*Plan, error) {
	p := &Plan{model: m, tools: kafkacmd.Tools{CommandConfig: m.Options.CommandConfig, NoSuffix: m.Options.NoToolSuffix}}
	replicas, err := replicasOf(m, sources)
	if err != nil {
		return nil, err
	}
	commits := p.findCommits(replicas)
	offsets := map[string][]int64{}
	for _, c := range commits {
		offsets[c.path] = append(offsets[c.path], c.OldOffset)
	}
	export.Batches = false
	if p.renumbered, err = dump.Renumber(ctx, sources, offsets, export); err != nil {
		return nil, err
	}
	for from, to := 0, 1; to <= len(replicas); to++ {
		if to == len(replicas) || replicas[to].Topic != replicas[from].Topic {
			p.addTopic(replicas[from:to])
			from = to
		}
	}
	p.addPositions(commits)
	return p, nil
}

// replicasOf returns the replicas of the sources by topic and number, if they can be restored.
func replicasOf(m *model.Model, sources []dump.Source) ([]*model.Replica, error) {
	exported := map[string]bool{}
	for _, s := range sources {
		exported[s.Partition.Path] = true
	}
	replicas := slices.DeleteFunc(slices.Clone(m.Replicas()), func(r *model.Replica) bool { return !exported[r.Path] })
	slices.SortFunc(replicas, func(a, b *model.Replica) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	})
	for i, r := range replicas {
		switch {
		case r.Number < 0 || !keys.LegalTopic(r.Topic):
			return nil, errkind.Newf(errkind.ErrOption,
				"%s is not named like a partition, so its topic is not known: rename it to TOPIC-N", r.Path)
		case i > 0 && replicas[i-1].Name() == r.Name():
			return nil, errkind.Newf(errkind.ErrOption,
				"several directories hold %s: give DumpOptions.BestReplica, both here and for the export", r.Name())
		}
	}
	if !slices.ContainsFunc(replicas, restorable) {
		return nil, errkind.Newf(errkind.ErrNoMatch, "there is no topic to restore: a new cluster makes Kafka's internal ones itself")
	}
	return replicas, nil
}

func restorable(r *model.Replica) bool { return !config.IsInternal(r.Topic) && !r.IsMetadataLog() }

// warn says where the new cluster may differ from the old one.
func (p *Plan) warn(topic, remedy, format string, args ...any) {
	f := finding.New(finding.RestoreDiffers, "", fmt.Sprintf(format, args...))
	f.Topic, f.Remedy = topic, remedy
	p.Findings = append(p.Findings, f)
}
