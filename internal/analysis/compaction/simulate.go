package compaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
)

// DefaultMemory is the default bound on a simulation's memory.
const DefaultMemory = 256 << 20

// maxJobs bounds the decoding goroutines: one goroutine fills the table, and more would only wait.
const maxJobs = 4

// chunkBytes is how much of a log one job decodes at a time.
const chunkBytes = 1 << 20

// SimulatorOptions tune a [Simulator]. The zero value suits most uses.
type SimulatorOptions struct {
	// Memory bounds the bytes used for keys and buffers. With less, the log is read more often; the
	// result is the same. Zero means DefaultMemory.
	Memory int64
	// Keys is how many of the busiest keys are reported.
	Keys    int
	Segment segment.Options
	// OnKept, if set, is called in order for each batch of the log as it is after the pass. The
	// offsets are valid only during the call. An error ends the simulation.
	OnKept func(Kept) error
}

// Simulator works out what the cleaner would do. It writes nothing. It keeps its memory from one
// partition to the next, and is not safe for concurrent use.
type Simulator struct {
	options SimulatorOptions
	table   *table
	pieces  piecePool
	// marks has a bit for each of up to stripeRecords records, where the keys do not fit the table.
	// newest has one for each of as many offsets: it is set for the last record of a key.
	marks, newest bitset
	stripeRecords int64
}

// NewSimulator returns a Simulator. It takes memory only as the keys need it.
func NewSimulator(options SimulatorOptions) *Simulator {
	memory := cmp.Or(options.Memory, DefaultMemory)
	// The table gets 3/4 of the memory, and each set of bits 1/32. The rest is for the pieces, of which
	// each job has two in flight, and for the runtime.
	jobs := min(partition.Jobs(options.Segment), maxJobs, int(max(1, min(memory/(64<<20), maxJobs))))
	options.Segment.Jobs, options.Segment.ChunkBytes = jobs, cmp.Or(options.Segment.ChunkBytes, chunkBytes)
	if options.Segment.Access == segment.Auto {
		options.Segment.Access = segment.Pread // mapped pages would count as the process's memory
	}
	return &Simulator{
		options: options, table: newTable(memory / 4 * 3),
		stripeRecords: max(memory/32*8, 1),
	}
}

// Simulation is what the cleaner would do to one partition if it picked it, eligible or not.
type Simulation struct {
	// RecordsBefore and BytesBefore are the whole log as it is.
	RecordsBefore, BytesBefore int64
	// Pass is the log after the next pass. With no dirty bytes there is none, and nothing changes.
	Pass Outcome
	// Passes is how many it takes to map the dirty range, at MapKeys distinct keys each.
	Passes, MapKeys int64
	// Final is the log after one pass whose map holds the whole dirty range. If Passes is more than
	// one, it is what they reach together.
	Final Outcome
	// AfterAbort is Final as it would be with the hanging transactions aborted, if one holds the
	// cleaner back.
	AfterAbort *Outcome
	// DistinctKeys counts the keys of the dirty range, and Busiest are those with most records there.
	DistinctKeys int64
	Busiest      []Key
	// Headroom is the largest segment that the pass writes before it removes the old ones.
	Headroom int64
	// BadCRCs counts the rewritten batches whose checksum fails. The cleaner does not check it.
	BadCRCs     int64
	FirstBadCRC *Damage
}

// run is the simulation of one partition.
type run struct {
	*Simulator
	view
	now       int64
	aborted   aborts
	producers map[int64]producer
}

// Simulate reads all of e's partition. If the cleaner would fail on a batch, the error is a
// [*segment.CorruptionError], and e's status says so from then on.
func (s *Simulator) Simulate(ctx context.Context, e *Entry) (*Simulation, error) {
	result, err := s.simulate(ctx, e)
	if damage, ok := errors.AsType[*segment.CorruptionError](err); ok && e.Eligible {
		if base, _ := segment.ParseName(damage.Path); base < e.FirstUncleanable {
			e.failOn(&Damage{damage.Path, damage.Pos, damage.Err.Error()})
			e.LooksDead = false
		}
	}
	return result, err
}

func (s *Simulator) simulate(ctx context.Context, e *Entry) (*Simulation, error) {
	r := &run{Simulator: s, view: e.view(), now: e.Replica.Now}
	result := &Simulation{MapKeys: e.Settings.MapKeys()}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	dirty := r.window(e.FirstDirty, e.FirstUncleanable)
	var passes plan
	var err error
	if e.DirtyBytes == 0 {
		dirty.last, passes.firstLast = -1, -1
	} else if passes, err = r.planPasses(ctx, dirty); err != nil {
		return nil, err
	}
	result.Passes = passes.passes

	keys := busiest{limit: s.options.Keys}
	first, onShare := window{dirty.at, dirty.first, passes.firstLast}, func() { keys.add(s.table) }
	if passes.passes > 1 {
		final, err := r.clean(ctx, dirty, false, nil, onShare)
		if err != nil {
			return nil, err
		}
		result.Final, onShare = final.Outcome, func() {}
	}
	filter, err := r.clean(ctx, first, passes.mapped, s.options.OnKept, onShare)
	if err != nil {
		return nil, err
	}
	result.Pass, result.Headroom = filter.Outcome, r.group(filter.Remainders, first.last+1, e.FirstUncleanable)
	result.RecordsBefore, result.BytesBefore = filter.recordsBefore, filter.bytesBefore
	result.BadCRCs, result.FirstBadCRC = filter.badCRCs, filter.firstBadCRC
	if passes.passes <= 1 {
		result.Final = result.Pass
	}
	result.DistinctKeys = keys.distinct
	if result.Busiest, err = r.readKeys(ctx, keys.top); err != nil {
		return nil, err
	}
	result.AfterAbort, err = r.afterAbort(ctx, e)
	return result, err
}

func (r *run) window(firstDirty, firstUncleanable int64) window {
	return window{logPosition{segment: r.holding(firstDirty)}, firstDirty, firstUncleanable - 1}
}

// prepare reads the state that the cleaner consults: the active producers and the aborts.
func (r *run) prepare(ctx context.Context) error {
	switch {
	case r.settings.MapKeys() == 0:
		return fmt.Errorf("a dedupe buffer of %d bytes, with %s, holds no key",
			r.settings.DedupeBytes, text.Count(r.settings.Threads, "thread"))
	case r.undecided() != "":
		return errors.New(r.undecided())
	case partition.Swapping(r.Partition):
		return errSwap
	}
	evidence, err := ReadEvidence(ctx, r.Partition, r.settings, r.now, r.options.Segment)
	if err != nil {
		return err
	}
	r.producers = evidence.producers
	r.aborted, err = r.readAborts(ctx, r.options.Segment)
	return err
}

// clean judges the whole log for a pass that maps w.
func (r *run) clean(ctx context.Context, w window, mapped bool, onKept func(Kept) error, onShare func()) (*recordFilter, error) {
	filter := r.newRecordFilter(w)
	filter.onKept = onKept
	if w.last < 0 {
		filter.Checkpoint = w.first
	} else if err := r.feed(ctx, w, mapped, filter, onShare); err != nil {
		return nil, err
	}
	return filter, r.scan(ctx, scan{from: logPosition{segment: r.below(w.last + 1)}, end: len(r.Segments), visit: filter.leave})
}

// afterAbort returns the outcome with the hanging transactions aborted, or nil if that lets the
// cleaner go no further. It leaves out the markers that the aborts add.
func (r *run) afterAbort(ctx context.Context, e *Entry) (*Outcome, error) {
	if e.Limit != OpenTransaction || e.Evidence == nil {
		return nil, nil //nolint:nilnil // no such outcome is no failure
	}
	rest := *e.Evidence
	rest.Open = nil
	for _, t := range e.Transactions {
		if t.Hanging {
			r.aborted = append(r.aborted, abort{t.ProducerID, t.FirstOffset, math.MaxInt64})
		} else {
			rest.Open = append(rest.Open, t.Transaction)
		}
	}
	r.aborted = r.aborted.sorted()
	freed := Assess(r.Partition, r.settings, &rest, Clock{Now: r.now})
	if freed.FirstUncleanable <= e.FirstUncleanable {
		return nil, nil //nolint:nilnil // no such outcome is no failure
	}
	filter, err := r.clean(ctx, r.window(freed.FirstDirty, freed.FirstUncleanable), false, nil, func() {})
	if err != nil {
		return nil, err
	}
	return &filter.Outcome, nil
}
