package compaction

import (
	"cmp"
	"context"
	"slices"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// coordinatorState is the latest record of a producer id in __transaction_state.
type coordinatorState struct {
	coordinator.Transaction
	// settled is set if the broker had stopped in order, so that no marker was on its way.
	settled bool
}

// askCoordinators fills in the coordinators' views of the open transactions, as far as their state
// is on this broker's disks. It is a second opinion: state that cannot be read is reported and left out.
func (s survey) askCoordinators(ctx context.Context, options segment.Options) {
	wanted := map[int64]bool{}
	for _, e := range s.entries {
		for _, t := range e.Evidence.open() {
			wanted[t.ProducerID] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	states := map[int64]coordinatorState{}
	var damage *facts.Finding
	read := partition.ReadOptions{Segment: options, OnDamage: func(f facts.Finding, cause error) error {
		if !partition.Changed(cause) {
			damage = cmp.Or(damage, &f)
		}
		return cause
	}}
	for _, p := range s.broker.Internal(coordinator.Transactions.Name) {
		if found, err := readStates(ctx, p, wanted, read); err == nil {
			for id, t := range found {
				states[id] = coordinatorState{t, p.Marker.Clean()}
			}
		}
	}
	for _, e := range s.entries {
		for _, t := range e.Evidence.open() {
			if e.Evidence.Damage == nil {
				e.Evidence.Damage, damage = damage, nil // it is reported once
			}
			if state, ok := states[t.ProducerID]; ok && e.Evidence.Complete {
				if e.Evidence.Coordinators == nil {
					e.Evidence.Coordinators = map[int64]CoordinatorView{}
				}
				e.Evidence.Coordinators[t.ProducerID] = state.viewOf(e.Replica.Partition, t, s.atWork)
			}
		}
	}
}

func (e *Evidence) open() []facts.Transaction {
	if e == nil {
		return nil
	}
	return e.Open
}

// readStates returns the latest state of the wanted producer ids in one partition.
func readStates(
	ctx context.Context, p *facts.Partition, wanted map[int64]bool, read partition.ReadOptions,
) (map[int64]coordinator.Transaction, error) {
	found := map[int64]coordinator.Transaction{}
	return found, partition.ReadBatches(ctx, p, 0, partition.End, read, func(c *partition.Cursor) error {
		for c.Next() {
			if t, err := coordinator.ParseTransaction(c.Record().Value); err == nil && wanted[t.ProducerID] {
				found[t.ProducerID] = t
			}
		}
		return nil
	})
}

// viewOf says whether the coordinator will end the transaction t of partition p.
func (s coordinatorState) viewOf(p *facts.Partition, t facts.Transaction, atWork int64) CoordinatorView {
	joined := slices.ContainsFunc(s.Topics, func(topic coordinator.TopicPartitions) bool {
		return topic.Topic == p.Topic && slices.Contains(topic.Partitions, p.Number)
	})
	complete := s.Status == coordinator.CompleteCommit || s.Status == coordinator.CompleteAbort
	switch {
	case !complete && joined && atWork-s.LastUpdate <= int64(s.TimeoutMs)+timeoutSlackMs:
		return CoordinatorOngoing
	case complete && s.settled && s.ProducerEpoch >= t.ProducerEpoch:
		return CoordinatorFinished
	}
	return CoordinatorUnseen
}
