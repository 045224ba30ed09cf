package compaction

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Reading says which logs a [Survey] opens.
type Reading uint8

// The ways to read.
const (
	// ReadNothing goes by the facts alone.
	ReadNothing Reading = iota
	// ReadSuspects reads the tail of a log only where a snapshot shows a transaction that may hang.
	ReadSuspects
	// ReadTails reads the batch headers after every partition's newest producer snapshot.
	ReadTails
)

// Entry is one partition of a survey.
type Entry struct {
	Status
	Replica  *model.Replica
	Settings Settings
	// Evidence is nil if the log was not read. If that was tried, Unread says why it failed.
	Evidence *Evidence
	Unread   error
	// WaitedMs is how long, at least, the broker ran while the partition was eligible.
	WaitedMs int64
	// LooksDead is set if a working cleaner would have cleaned the partition in that time.
	LooksDead bool
	// Stale are the partition's entries in the cleaner checkpoints of the broker's other directories.
	Stale []StaleCheckpoint
}

// Survey assesses each of m's replicas, in their order. The snapshot must be of facts.DetailSurvey
// or more; of a saved one, no log is read. Survey fails only if ctx ends.
//
// A transaction's wait counts up to the last sign of its broker at work, or up to a time that was
// given: a copy does not make a young transaction hang by lying around.
func Survey(ctx context.Context, m *model.Model, reading Reading, options segment.Options) ([]Entry, error) {
	if m.Snapshot.Saved {
		reading = ReadNothing
	}
	entries := make([]Entry, len(m.Replicas()))
	for i, r := range m.Replicas() {
		entries[i] = Entry{Replica: r, Settings: SettingsOf(r.Settings, r.Policy)}
	}
	for first, end := 0, 0; first < len(entries) && ctx.Err() == nil; first = end {
		b := entries[first].Replica.Broker
		for end < len(entries) && entries[end].Replica.Broker == b {
			end++
		}
		s := survey{m, b, entries[first:end], min(atWork(m, b), m.Now)}
		s.read(ctx, reading, options)
		s.assess()
	}
	return entries, context.Cause(ctx)
}

// survey is the part of a survey that is about one broker.
type survey struct {
	model   *model.Model
	broker  *facts.Broker
	entries []Entry
	atWork  int64
}

func (s survey) clock(e *Entry) Clock {
	clock := Clock{Now: s.model.Now, AtWork: s.atWork, OwnModTimes: s.model.OwnModTimes(e.Replica.Dir)}
	if !s.model.Options.Now.IsZero() {
		clock.AtWork = clock.Now
	}
	return clock
}

func (s survey) read(ctx context.Context, reading Reading, options segment.Options) {
	var group errgroup.Group
	group.SetLimit(partition.Jobs(options))
	for i := range s.entries {
		if e := &s.entries[i]; ctx.Err() == nil && e.wantsReading(reading, s.clock(e)) {
			group.Go(func() error {
				if e.Evidence, e.Unread = ReadEvidence(ctx, e.Replica.Partition, e.Settings, s.model.Now, options); e.Unread == nil {
					e.Evidence.producers = nil // only a simulation needs them, one partition at a time
				}
				return nil
			})
		}
	}
	_ = group.Wait() // no job fails
	s.askCoordinators(ctx, options)
}

func (e *Entry) view() view { return newView(e.Replica.Partition, e.Settings) }

func (e *Entry) wantsReading(reading Reading, clock Clock) bool {
	if reading == ReadNothing || e.Replica.State != facts.Live || e.Replica.IsMetadataLog() {
		return false
	}
	return reading == ReadTails || slices.ContainsFunc(e.view().transactions(nil, clock), func(t Transaction) bool {
		return t.Confirmed || t.Hanging || e.Settings.Policy.Compact && t.AgeMs > e.Settings.MaxTransactionMs
	})
}

func (s survey) assess() {
	stale := staleCheckpoints(s.broker)
	for i := range s.entries {
		e := &s.entries[i]
		e.Status = Assess(e.Replica.Partition, e.Settings, e.Evidence, s.clock(e))
		if e.Stop == "" {
			v := e.view()
			e.WaitedMs = max(0, s.atWork-v.waitingSince(&e.Status, e.Evidence, s.model.OwnModTimes(e.Replica.Dir)))
			e.LooksDead = !isWhatIf(e.Replica.Settings) && v.looksDead(&e.Status, e.WaitedMs, s.atWork)
		}
		if e.Stop != NotManaged {
			e.Stale = stale[e.Replica.Name()]
		}
	}
}

// WithCleanerAssumptions returns the replica with the assumptions that bear on compaction.
func (e *Entry) WithCleanerAssumptions() *model.Replica {
	r := *e.Replica
	r.Assumes = slices.DeleteFunc(slices.Clone(model.Assumptions), func(code string) bool {
		switch assumed := slices.Contains(e.Replica.Assumes, code); code {
		case model.BrokerSettings:
			return !assumed && (!r.Policy.Compact || !e.Settings.EnableAssumed || e.Stop == NotManaged)
		case model.TopicOverrides, model.HighWatermark:
			return !assumed
		}
		return true
	})
	return &r
}
