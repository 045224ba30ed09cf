package inspect

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/analysis/dump"
	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// LocateReport lists the physical copies of some records. It holds none of their content.
type LocateReport struct {
	Basis
	// Searched counts the partitions and loose files that were read.
	Searched int `json:"searched"`
	// Complete is false if something could not be read, which may hold further copies.
	Complete bool `json:"complete"`
	// Partitions are those that hold a copy.
	Partitions []PartitionCopies `json:"partitions"`
	// Command is the kafka-delete-records call for all the DeleteBefore that are still needed.
	Command string `json:"command,omitempty"`
	// ErasedCopies counts the copies that Command erases, and OtherOffsetsLost the offsets without a
	// copy that it deletes with them, once for each partition.
	ErasedCopies     int   `json:"erasedCopies,omitempty"`
	OtherOffsetsLost int64 `json:"otherOffsetsLost,omitempty"`
}

// PartitionCopies are the copies in one partition directory, and how to be rid of them.
type PartitionCopies struct {
	Identity
	Assumes []string `json:"assumes"`
	// Erasure is nil if no copy lies in a segment.
	*Erasure
	Copies []RecordCopy `json:"copies"`
}

// Erasure says what deleting records would do for a partition's copies.
type Erasure struct {
	// HideBefore is the least log start offset that hides them from consumers. That erases nothing.
	HideBefore int64 `json:"hideBefore"`
	// DeleteBefore is the least at which the broker removes the segments that hold them. It is nil
	// while one is in the active segment.
	DeleteBefore *int64 `json:"deleteBefore"`
	// OffsetsLost counts the offsets, still served now, that deleting before DeleteBefore gives up.
	OffsetsLost int64 `json:"offsetsLost"`
	// Obstacle is empty if deleting before DeleteBefore works. Otherwise it is active-segment,
	// internal-topic, compact-only, high-watermark, or the reason for which retention would still
	// keep the segment.
	Obstacle string `json:"obstacle,omitempty"`
	// Due is set if retention removes all these segments as things are.
	Due bool `json:"due"`
	// Tiered is set if remote storage may hold further copies.
	Tiered bool `json:"tiered"`
}

// RecordCopy is one place where a record is stored.
type RecordCopy struct {
	Path string `json:"path"`
	// Position is that of the batch.
	Position  int64  `json:"position"`
	Offset    int64  `json:"offset"`
	Timestamp *int64 `json:"timestamp"`
	Tombstone bool   `json:"tombstone"`
	// State is leftover, snapshot, below-start, unreplicated, undecided, aborted, superseded or current.
	State string `json:"state"`
	// SupersededBy is the offset of the key's next record, in a compacted topic.
	SupersededBy int64 `json:"supersededBy,omitempty"`
	// Verdict, Reason and DeletableAt are retention's, on the segment. They are absent in other files.
	Verdict     *retention.Verdict `json:"verdict,omitempty"`
	Reason      retention.Reason   `json:"reason,omitempty"`
	DeletableAt int64              `json:"deletableAt,omitempty"`
	// Compaction says what the cleaner waits for: latest-value, tombstone, next-pass, or a reason
	// of the compaction report. It is absent if the topic is not compacted.
	Compaction string `json:"compaction,omitempty"`
	// DeleteHorizon is when a tombstone may go, once the cleaner has set that.
	DeleteHorizon int64 `json:"deleteHorizon,omitempty"`
}

// Locate finds every physical copy of the selected records, whether consumers see it or not, and
// says what keeps it on disk. The sources must be of [facts.DetailSurvey] or more.
func Locate(ctx context.Context, sources *Sources, selection Selection, options Options) (*LocateReport, error) {
	query, err := selection.query(sources)
	if err != nil {
		return nil, err
	}
	if query.Filter.Empty() {
		return nil, errkind.Newf(errkind.ErrOption, "locating needs a filter: a key, value, header or producer id")
	}
	m, err := options.model(sources.Snapshot, facts.DetailSurvey)
	if err != nil {
		return nil, err
	}
	s := &search{findings: partition.Hiding(sources.Snapshot, true), segment: sources.read.SegmentOptions()}
	s.report = &LocateReport{Partitions: []PartitionCopies{}}
	query.Read = partition.ReadOptions{Segment: s.segment, OnFinding: s.note}
	s.locator = dump.Locator{Query: query}
	for _, r := range m.Replicas() {
		if err := s.inReplica(ctx, r); err != nil {
			return nil, err
		}
	}
	for _, file := range sources.files {
		if err := s.inFile(ctx, file); err != nil {
			return nil, err
		}
	}
	if f, ok := query.Undecoded.Finding(); ok {
		f.Severity = facts.Warning // a copy may be among them
		s.findings = append(s.findings, f)
	}
	s.report.Complete = !slices.ContainsFunc(s.findings, func(f facts.Finding) bool { return f.Severity != facts.Info })
	s.report.Command = s.erasingCommand()
	s.report.Basis = basisOf(m, s.holders, append(s.findings, m.SettingsFindings()...))
	return s.report, nil
}

// search is the state of one call of Locate.
type search struct {
	segment  segment.Options
	locator  dump.Locator
	report   *LocateReport
	holders  []*model.Replica
	findings []facts.Finding
}

func (s *search) note(f facts.Finding) {
	if f.Code == finding.TornTail { // no damage, but its bytes are on the disk
		f.Severity = facts.Warning
	}
	if f.Severity != facts.Info && f.Bytes > 0 {
		f.Remedy = "These bytes were not searched, and may hold further copies."
	}
	s.findings = append(s.findings, f)
}

func (s *search) inReplica(ctx context.Context, r *model.Replica) error {
	s.report.Searched++
	s.locator.Read.AtLogEnd = r.Policy.AtLogEnd || !r.Managed()
	copies, err := s.locator.Locate(ctx, dump.Source{Partition: r.Partition}, r.Policy.Compact)
	if err != nil || len(copies) == 0 {
		return err
	}
	cleanup, err := dump.CleanupOf(ctx, r, s.segment)
	if err != nil {
		return err
	}
	p := PartitionCopies{Identity: identityOf(r.Broker, r.Partition), Assumes: r.Assumes, Erasure: (*Erasure)(cleanup.Erasure(copies))}
	for i := range copies {
		row := copyOf(&copies[i])
		if d, cleaner := cleanup.Of(&copies[i]); d != nil {
			row.Verdict, row.Reason, row.DeletableAt, row.Compaction = &d.Verdict, d.Reason, d.DeletableAt, cleaner
		}
		p.Copies = append(p.Copies, row)
	}
	s.holders, s.report.Partitions = append(s.holders, r), append(s.report.Partitions, p)
	return nil
}

func (s *search) inFile(ctx context.Context, file dump.Source) error {
	for _, r := range s.holders {
		name := filepath.Base(file.File)
		if r.Only == nil && vfs.Abs(r.FS, r.Path) == vfs.Abs(file.Partition.FS, file.Partition.Path) &&
			slices.ContainsFunc(r.Leftovers, func(l facts.Leftover) bool { return l.Name == name }) {
			return nil // searched with its partition
		}
	}
	s.report.Searched++
	copies, err := s.locator.Locate(ctx, file, false)
	if err != nil || len(copies) == 0 {
		return err
	}
	p := PartitionCopies{Assumes: []string{}, Identity: identityOf(&facts.Broker{}, file.Partition)}
	for i := range copies {
		p.Copies = append(p.Copies, copyOf(&copies[i]))
	}
	s.report.Partitions = append(s.report.Partitions, p)
	return nil
}

func copyOf(c *dump.Copy) RecordCopy {
	row := RecordCopy{
		Path: c.Path, Position: c.Position, Offset: c.Offset, Tombstone: c.Tombstone,
		State: string(c.State), SupersededBy: c.SupersededBy,
	}
	if c.Timestamp != facts.NoTimestamp {
		row.Timestamp = new(c.Timestamp)
	}
	if c.Tombstone {
		row.DeleteHorizon = c.DeleteHorizon
	}
	return row
}

// erasingCommand joins the cuts of all replicas. Theirs may differ, since each rolls on its own.
func (s *search) erasingCommand() string {
	var cuts []kafkacmd.Cut
	var starts []int64           // for each cut, the lowest log start of a replica
	var matches []map[int64]bool // and the offsets of the copies from there on
	known := map[string]int{}
	for _, p := range s.report.Partitions {
		if p.Erasure == nil || p.Obstacle != "" || p.Due || p.Partition < 0 {
			continue
		}
		i, ok := known[p.Name()]
		if !ok {
			i, known[p.Name()] = len(cuts), len(cuts)
			cuts = append(cuts, kafkacmd.Cut{Topic: p.Topic, Partition: int32(p.Partition)})
			starts, matches = append(starts, *p.DeleteBefore), append(matches, map[int64]bool{})
		}
		cuts[i].Offset, starts[i] = max(cuts[i].Offset, *p.DeleteBefore), min(starts[i], *p.DeleteBefore-p.OffsetsLost)
		for _, c := range p.Copies {
			if c.Verdict == nil { // not in a segment
				continue
			}
			if s.report.ErasedCopies++; c.Offset >= starts[i] {
				matches[i][c.Offset] = true
			}
		}
	}
	for i, cut := range cuts {
		s.report.OtherOffsetsLost += cut.Offset - starts[i] - int64(len(matches[i]))
	}
	if len(cuts) == 0 {
		return ""
	}
	tools := s.holders[0].Tools
	if !tools.HasDeleteRecords() {
		s.findings = append(s.findings, whatif.NoDeleteRecords(cuts[0].Topic))
	}
	return tools.DeleteRecords(cuts...)
}
