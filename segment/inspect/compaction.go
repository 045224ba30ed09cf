package inspect

import (
	"context"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/compaction"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/segment/facts"
)

// CompactionOptions say how [Compaction] answers. The zero value reads only the end of each log.
type CompactionOptions struct {
	Options
	Read ReadOptions
	// Simulate reads every record, and works out what a pass of the cleaner keeps.
	Simulate bool
	// The rest applies to a simulation.

	// Memory bounds its memory in bytes. Zero means 256 MiB. With less, logs are read more often.
	Memory int64
	// DedupeBuffer and CleanerThreads, unless zero, stand in for the broker's
	// log.cleaner.dedupe.buffer.size and log.cleaner.threads.
	DedupeBuffer   int64
	CleanerThreads int
	// Keys is how many of each partition's busiest keys are reported.
	Keys int
	// KeptOffsets lists the offsets that the pass keeps.
	KeptOffsets bool
}

// CompactionReport is the log cleaner's view of every partition.
type CompactionReport struct {
	Basis
	Partitions []PartitionCompaction `json:"partitions"`
}

// PartitionCompaction is the log cleaner's view of one partition.
type PartitionCompaction struct {
	Log
	// Compacted says whether cleanup.policy has compact. If not, the rest is as it would be if it had.
	Compacted bool `json:"compacted"`
	// Eligible says whether the cleaner would pick the partition.
	Eligible *bool `json:"eligible"`
	// Reason says what keeps it from being cleaned, if anything does: not-managed, unknown,
	// not-compacted, cleaner-off, corrupt-batch, open-transaction, high-watermark, min-lag,
	// active-segment, dirty-ratio or nothing-dirty.
	Reason string `json:"reason,omitempty"`
	// LooksDead is set if a working cleaner would have cleaned it by the broker's last write.
	LooksDead bool `json:"cleanerLooksDead"`

	// CleanerCheckpoint is absent if the cleaner has no entry for the partition.
	CleanerCheckpoint      *int64 `json:"cleanerCheckpoint,omitempty"`
	FirstDirtyOffset       int64  `json:"firstDirtyOffset"`
	FirstUncleanableOffset int64  `json:"firstUncleanableOffset"`
	LastStableOffset       int64  `json:"lastStableOffset"`
	// LimitedBy says what makes FirstUncleanableOffset: active-segment, min-lag, high-watermark or
	// open-transaction.
	LimitedBy string `json:"limitedBy"`
	// A segment that holds FirstDirtyOffset in its middle counts as clean and as dirty, as in Kafka.
	CleanBytes       int64   `json:"cleanBytes"`
	DirtyBytes       int64   `json:"dirtyBytes"`
	UncleanableBytes int64   `json:"uncleanableBytes"`
	DirtyRatio       float64 `json:"dirtyRatio"`
	MinDirtyRatio    float64 `json:"minDirtyRatio"`
	MinLagMs         int64   `json:"minLagMs"`
	// MaxLagMs is absent if nothing bounds how long a superseded value stays.
	MaxLagMs *int64 `json:"maxLagMs,omitempty"`
	Overdue  bool   `json:"overdue"`
	// OldestDirty is the timestamp of the oldest segment that is not clean.
	OldestDirty *int64 `json:"oldestDirty,omitempty"`

	OpenTransactions []OpenTransaction `json:"openTransactions"`
	// ProducerIDs counts those of the newest producer snapshot. SnapshotBytes is of all snapshots.
	ProducerIDs   *int  `json:"producerIds"`
	SnapshotBytes int64 `json:"snapshotBytes"`

	// Simulation is nil unless one was asked for and could be made.
	*Simulation
	Segments []SegmentCompaction `json:"segments"`
}

// SegmentCompaction is one segment as the log cleaner sees it.
type SegmentCompaction struct {
	Segment
	// Part is clean, dirty or uncleanable.
	Part string `json:"part"`
	// RecordsAfter and BytesAfter are what a simulated pass keeps of it, and MergedInto is the base
	// offset of the segment that then holds them.
	RecordsAfter *int64 `json:"recordsAfter,omitempty"`
	BytesAfter   *int64 `json:"bytesAfter,omitempty"`
	MergedInto   *int64 `json:"mergedInto,omitempty"`
}

// OpenTransaction is a transaction that has no marker.
type OpenTransaction struct {
	ProducerID    int64 `json:"producerId"`
	ProducerEpoch int16 `json:"producerEpoch"`
	FirstOffset   int64 `json:"firstOffset"`
	// AgeMs is the time since the producer last wrote to the partition.
	AgeMs int64 `json:"ageMs"`
	// PinnedBytes is the closed segments from the one in which it begins.
	PinnedBytes int64 `json:"pinnedBytes"`
	// Confirmed is false if the log was not read to its end, so that a later marker may have closed it.
	Confirmed bool `json:"confirmed"`
	// Hanging is set if no coordinator will end it.
	Hanging bool `json:"hanging"`
	// Coordinator is ongoing or finished, if the transaction state on the same broker tells.
	Coordinator string `json:"coordinator,omitempty"`
	// AbortCommand is given if it is confirmed.
	AbortCommand string `json:"abortCommand,omitempty"`
}

// Compaction says for each partition whether the log cleaner would pick it, and if not, why. It needs
// a snapshot of [facts.DetailSurvey]. Unless that is a saved one, it reads the batch headers after
// each partition's newest producer snapshot, to find the open transactions.
func Compaction(ctx context.Context, snap *facts.Snapshot, options CompactionOptions) (*CompactionReport, error) {
	if err := source.NeedRecords(source.OfSnapshot(snap)...); err != nil && options.Simulate {
		return nil, err
	}
	if options.Simulate && snap.Saved {
		return nil, errkind.Newf(errkind.ErrNoRecords, "a simulation reads the records, which a scan file does not hold")
	}
	m, err := options.model(snap, facts.DetailSurvey)
	if err != nil {
		return nil, err
	}
	read := options.Read.SegmentOptions()
	entries, err := compaction.Survey(ctx, m, compaction.ReadTails, read)
	if err != nil {
		return nil, err
	}
	simulator := newSimulator(options, read)
	report, findings := &CompactionReport{Partitions: []PartitionCompaction{}}, audit.Snapshot(m)
	replicas := make([]*model.Replica, len(entries))
	for i := range entries {
		e := &entries[i]
		var simulated simulated
		if options.Simulate && e.Stop != compaction.NotManaged {
			if simulated, err = simulator.run(ctx, e); err != nil {
				return nil, err
			}
		}
		replicas[i] = e.WithCleanerAssumptions()
		report.Partitions = append(report.Partitions, partitionCompaction(e, replicas[i], simulated, snap.Detail))
		findings = append(findings, slices.Concat(e.Findings(), simulated.findings, audit.Files(e.Replica, e.Replica.Plan()))...)
	}
	report.Basis = basisOf(m, replicas, findings)
	return report, nil
}

func partitionCompaction(e *compaction.Entry, r *model.Replica, s simulated, detail facts.Detail) PartitionCompaction {
	p := PartitionCompaction{
		Log: logOf(r), Compacted: r.Policy.Compact, Reason: string(e.Stop), LooksDead: e.LooksDead,
		FirstDirtyOffset: e.FirstDirty, FirstUncleanableOffset: e.FirstUncleanable, LastStableOffset: e.LastStable,
		LimitedBy: string(e.Limit), CleanBytes: e.CleanBytes, DirtyBytes: e.DirtyBytes, UncleanableBytes: e.UncleanableBytes,
		DirtyRatio: e.DirtyRatio, MinDirtyRatio: e.Settings.MinDirtyRatio, MinLagMs: e.Settings.MinLagMs, Overdue: e.Overdue,
		OpenTransactions: []OpenTransaction{}, SnapshotBytes: r.Usage.Snapshots.Apparent, Simulation: s.Simulation,
	}
	if e.Stop != compaction.Undecided {
		p.Eligible = new(e.Eligible)
	}
	if r.CleanerOffset.State == facts.Present {
		p.CleanerCheckpoint = new(r.CleanerOffset.Offset)
	}
	if e.Settings.MaxLagMs < math.MaxInt64 {
		p.MaxLagMs = new(e.Settings.MaxLagMs)
	}
	if e.OldestDirty >= 0 {
		p.OldestDirty = new(e.OldestDirty)
	}
	if r.Producers != nil {
		p.ProducerIDs = new(r.Producers.Count)
	}
	for _, t := range e.Transactions {
		p.OpenTransactions = append(p.OpenTransactions, OpenTransaction{
			ProducerID: t.ProducerID, ProducerEpoch: t.ProducerEpoch, FirstOffset: t.FirstOffset,
			AgeMs: t.AgeMs, PinnedBytes: t.PinnedBytes,
			Confirmed: t.Confirmed, Hanging: t.Hanging, Coordinator: string(t.Coordinator), AbortCommand: e.AbortCommand(t),
		})
	}
	p.Segments = rowsOf(r, func(i int) SegmentCompaction {
		row := SegmentCompaction{Segment: segmentOf(r, i, detail), Part: "dirty"}
		if row.BaseOffset >= e.FirstUncleanable {
			row.Part = "uncleanable"
		} else if r.End(i) <= e.FirstDirty {
			row.Part = "clean"
		}
		if s.remainders != nil {
			after := &s.remainders[i]
			row.RecordsAfter, row.BytesAfter, row.MergedInto = &after.Records, &after.Bytes, &after.Into
		}
		return row
	})
	return p
}
