// Package whatif works out changes that free space, and what they would do: lower limits, and
// cuts by offset as kafka-delete-records makes them. It changes nothing.
package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Proposal is a snapshot as it would be after a change.
type Proposal struct {
	// Model has the changed settings.
	Model *model.Model
	// Replicas are the Model's, in the same order, with the cuts made.
	Replicas []*model.Replica
	// Cuts are those that Kafka accepts and that move a log start, by topic and partition. Their
	// offsets are never -1, so that they cut exactly what was previewed.
	Cuts     []kafkacmd.Cut
	Findings []facts.Finding
}

type partitionID struct {
	topic  string
	number int32
}

// Cut returns the proposal to make the given cuts, without those that Kafka would refuse.
func Cut(m *model.Model, cuts []kafkacmd.Cut) *Proposal {
	p := &Proposal{Model: m, Replicas: slices.Clone(m.Replicas())}
	copies := map[partitionID][]int{}
	for i, r := range p.Replicas {
		if r.State == facts.Live && r.Number >= 0 {
			id := partitionID{r.Topic, r.Number}
			copies[id] = append(copies[id], i)
		}
	}
	refusedTopics := map[string]bool{}
	for _, cut := range cuts {
		replicas := copies[partitionID{cut.Topic, cut.Partition}]
		f := facts.Finding{Code: finding.CutUnseen, Severity: facts.Info, Topic: cut.Topic, Partition: new(cut.Partition)}
		if len(replicas) == 0 {
			f.Message = fmt.Sprintf("partition %d is not among those that were read, "+
				"so the request to delete its records is left out", cut.Partition)
			p.Findings = append(p.Findings, f)
			continue
		}
		err := p.cut(cut, replicas)
		if err == nil || refusedTopics[cut.Topic] {
			continue
		}
		f.Code, f.Severity, f.Message = finding.CutRefused, facts.Warning, "Kafka would refuse to delete these "+
			"records, so the request is left out: "+err.Error()
		if errors.Is(err, retention.ErrInternalTopic) || errors.Is(err, retention.ErrPolicyViolation) {
			refusedTopics[cut.Topic], f.Partition = true, nil
		} else {
			f.Path = p.Replicas[replicas[0]].Path
		}
		p.Findings = append(p.Findings, f)
	}
	slices.SortFunc(p.Cuts, func(a, b kafkacmd.Cut) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return p
}

// cut applies one cut to the replicas of its partition. The leader decides, and the foremost
// replica stands for it.
func (p *Proposal) cut(cut kafkacmd.Cut, replicas []int) error {
	leader := p.Replicas[slices.MaxFunc(replicas, func(a, b int) int { return model.CompareReplicas(p.Replicas[a], p.Replicas[b]) })]
	if leader.Policy.Unresolved {
		return errors.New("a setting has no usable value, so nothing can be foreseen")
	}
	after, err := leader.Cut(cut.Offset)
	if err != nil || after.Offsets.LogStart == leader.Offsets.LogStart {
		return err
	}
	cut.Offset = after.Offsets.LogStart
	p.Cuts = append(p.Cuts, cut)
	for _, i := range replicas {
		// A follower adopts the leader's start as far as its own high watermark allows.
		if follower, err := p.Replicas[i].Cut(min(cut.Offset, p.Replicas[i].Offsets.HighWatermark)); err == nil {
			p.Replicas[i] = follower
		}
	}
	return nil
}
