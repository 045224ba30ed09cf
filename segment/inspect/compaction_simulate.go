package inspect

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/kseg/kseg/internal/analysis/compaction"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Simulation is what one pass of the log cleaner does to a partition, whether it is eligible or not.
// With no dirty bytes there is no pass, and nothing changes. Records are counted over the whole log,
// and include control records.
type Simulation struct {
	RecordsBefore int64 `json:"recordsBefore"`
	AfterPass
	CheckpointAfter int64          `json:"checkpointAfter"`
	Removed         RemovedRecords `json:"removed"`
	Tombstones      Tombstones     `json:"tombstones"`
	// OldestSuperseded is the timestamp of the oldest record that a later one in the dirty range replaces.
	OldestSuperseded *int64 `json:"oldestSuperseded,omitempty"`
	// HeadroomBytes is the largest segment that the pass writes before it removes the old ones.
	HeadroomBytes int64 `json:"headroomBytes"`

	// DistinctKeys counts those of the dirty range. At MapKeys in each, it takes Passes to clean it.
	DistinctKeys int64 `json:"distinctKeys"`
	MapKeys      int64 `json:"mapKeys"`
	Passes       int64 `json:"passes"`
	// Final is the log once all of the dirty range is clean.
	Final AfterPass `json:"final"`
	// AfterAbort is Final with the hanging transactions aborted, if one holds the cleaner back.
	AfterAbort *AfterPass `json:"afterAbort,omitempty"`

	BusiestKeys []BusyKey           `json:"busiestKeys"`
	KeptOffsets []facts.OffsetRange `json:"keptOffsets,omitzero"`
}

// AfterPass is the size of a log after cleaning.
type AfterPass struct {
	RecordsAfter int64 `json:"recordsAfter"`
	BytesAfter   int64 `json:"bytesAfter"`
	// FreedBytes is negative if delete horizons add more than is removed.
	FreedBytes int64 `json:"freedBytes"`
	// Estimated is set if batches are compressed anew, so that the bytes are an estimate.
	Estimated bool `json:"estimated"`
}

// RemovedRecords counts the records that a pass removes, by cause.
type RemovedRecords struct {
	Superseded int64 `json:"superseded"`
	Aborted    int64 `json:"aborted"`
	Keyless    int64 `json:"keyless"`
	// Tombstones and Markers are those whose time is up.
	Tombstones int64 `json:"tombstones"`
	Markers    int64 `json:"markers"`
}

// Tombstones counts the tombstones that a pass leaves, by what they wait for.
type Tombstones struct {
	// Stamped have a delete horizon, between FirstHorizon and LastHorizon. The first pass from then
	// on removes them.
	Stamped      int64 `json:"stamped"`
	FirstHorizon int64 `json:"firstHorizon,omitempty"`
	LastHorizon  int64 `json:"lastHorizon,omitempty"`
	// ByModTime go once the last clean segment is delete.retention.ms newer than theirs, as before
	// Kafka 3.1.
	ByModTime int64 `json:"byMtime"`
	// Unreached lie in segments that the pass does not rewrite.
	Unreached int64 `json:"unreached"`
}

// BusyKey is a key with many records in the dirty range.
type BusyKey struct {
	// Key is set if the key is UTF-8, and KeyBase64 if not. Either is cut after 1 KiB.
	Key       *string `json:"key,omitempty"`
	KeyBase64 []byte  `json:"keyBase64,omitempty"`
	KeyBytes  int     `json:"keyBytes"`
	// Meaning says what a key of one of Kafka's own topics stands for.
	Meaning    string `json:"meaning,omitempty"`
	Records    int64  `json:"records"`
	LastOffset int64  `json:"lastOffset"`
}

// simulator simulates one partition after another.
type simulator struct {
	*compaction.Simulator
	options CompactionOptions
	kept    []facts.OffsetRange
	ranges  int
}

type simulated struct {
	*Simulation
	remainders []compaction.Remainder
	findings   []facts.Finding
}

func newSimulator(options CompactionOptions, read segment.Options) *simulator {
	s := &simulator{options: options}
	inner := compaction.SimulatorOptions{Memory: options.Memory, Keys: min(options.Keys, limits.BusiestKeys), Segment: read}
	if options.KeptOffsets {
		inner.OnKept = s.keep
	}
	s.Simulator = compaction.NewSimulator(inner)
	return s
}

func (s *simulator) keep(batch compaction.Kept) error {
	for _, offset := range batch.Offsets {
		if n := len(s.kept); n > 0 && s.kept[n-1].Last+1 == offset {
			s.kept[n-1].Last = offset
		} else if s.ranges++; s.ranges > limits.KeptRanges {
			return errkind.Newf(errkind.ErrLimit,
				"the kept offsets make more than %d ranges, which is the limit; select fewer partitions", limits.KeptRanges)
		} else {
			s.kept = append(s.kept, facts.OffsetRange{First: offset, Last: offset})
		}
	}
	return nil
}

// run simulates one partition. A failure that concerns it alone is a finding.
func (s *simulator) run(ctx context.Context, e *compaction.Entry) (simulated, error) {
	e.Settings.DedupeBytes = cmp.Or(s.options.DedupeBuffer, e.Settings.DedupeBytes)
	e.Settings.Threads = cmp.Or(int64(s.options.CleanerThreads), e.Settings.Threads)
	if s.options.KeptOffsets {
		s.kept = []facts.OffsetRange{}
	}
	result, err := s.Simulate(ctx, e)
	if ctx.Err() != nil || s.ranges > limits.KeptRanges {
		return simulated{}, cmp.Or(context.Cause(ctx), err)
	}
	out := simulated{findings: e.SimulationFindings(result, err)}
	if err == nil {
		out.Simulation, out.remainders = simulationOf(e.Replica.Topic, result), result.Pass.Remainders
		out.KeptOffsets = s.kept
	}
	return out, nil
}

func simulationOf(topic string, r *compaction.Simulation) *Simulation {
	after := func(o *compaction.Outcome) AfterPass {
		return AfterPass{o.Records, o.Bytes, r.BytesBefore - o.Bytes, o.Estimated}
	}
	s := &Simulation{
		RecordsBefore: r.RecordsBefore, AfterPass: after(&r.Pass), CheckpointAfter: r.Pass.Checkpoint,
		Removed: RemovedRecords(r.Pass.Removed), Tombstones: Tombstones(r.Pass.Tombstones), HeadroomBytes: r.Headroom,
		DistinctKeys: r.DistinctKeys, MapKeys: r.MapKeys, Passes: r.Passes, Final: after(&r.Final), BusiestKeys: []BusyKey{},
	}
	if r.Final.OldestRemoved >= 0 {
		s.OldestSuperseded = new(r.Final.OldestRemoved)
	}
	if r.AfterAbort != nil {
		s.AfterAbort = new(after(r.AfterAbort))
	}
	for _, k := range r.Busiest {
		key := BusyKey{KeyBytes: k.Length, Meaning: compaction.MeaningOf(topic, k.Key), Records: k.Records, LastOffset: k.LastOffset}
		if utf8.Valid(k.Key) {
			key.Key = new(string(k.Key))
		} else {
			key.KeyBase64 = k.Key
		}
		s.BusiestKeys = append(s.BusiestKeys, key)
	}
	return s
}
