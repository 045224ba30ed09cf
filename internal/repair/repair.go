package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/verify"
)

// Options say what [Session.Repair] does.
type Options struct {
	// Options give the topics' settings, of which index.interval.bytes shapes an index.
	inspect.Options
	// Output, unless empty, is the directory that gets the salvaged segments.
	Output string
}

// Report says what a repair does, or has done.
type Report struct {
	Applied bool   `json:"applied"`
	Output  string `json:"output,omitempty"`
	// Checked counts what was read.
	Checked verify.Totals `json:"checked"`
	// Rebuilt are the files that are replaced in their partition, in that order.
	Rebuilt []Rebuild `json:"rebuilt"`
	// Salvaged are the damaged segments. They are written only if there is an Output.
	Salvaged []Salvage `json:"salvaged"`
	Skipped  []Skip    `json:"skipped"`
	// Findings are what the repair leaves.
	Findings []facts.Finding `json:"findings"`
	// Running are the directories that a broker is using.
	Running []string `json:"running"`
	// Obstacle, in a dry run, says why this plan cannot be applied.
	Obstacle string `json:"obstacle,omitempty"`
	// Command applies the repair. The caller fills it in, since it knows how it was called.
	Command string `json:"command,omitempty"`
}

// Rebuild is an index or a leader epoch checkpoint that is made anew from the batches.
// It is kept small, since every segment may have several.
type Rebuild struct {
	partition *facts.Partition
	segment   int64
	file      rebuiltFile
	state     verify.IndexState
}

type rebuiltFile uint8

const (
	offsetIndex rebuiltFile = iota
	timeIndex
	txnIndex
	epochCheckpoint
)

func (r Rebuild) name() string {
	if r.file == epochCheckpoint {
		return statefile.EpochsFile
	}
	return fileName(r.segment, [...]string{offsetIndex: ".index", timeIndex: ".timeindex", txnIndex: ".txnindex"}[r.file])
}

// Path returns the file that is replaced.
func (r Rebuild) Path() string { return filepath.Join(r.partition.Path, r.name()) }

// Reason returns missing, wrong, unfinished, unreadable or malformed.
func (r Rebuild) Reason() string {
	if r.file == epochCheckpoint {
		return "malformed"
	}
	return rebuildReasons[r.state]
}

// RebuildRow is a [Rebuild] as JSON has it.
type RebuildRow struct {
	Path      string         `json:"path"`
	Topic     string         `json:"topic"`
	Partition inspect.Number `json:"partition"`
	Reason    string         `json:"reason"`
}

// Row spells the rebuild out.
func (r Rebuild) Row() RebuildRow {
	return RebuildRow{r.Path(), r.partition.Topic, inspect.Number(r.partition.Number), r.Reason()}
}

// MarshalJSON writes the rebuild's row.
func (r Rebuild) MarshalJSON() ([]byte, error) { return json.Marshal(r.Row()) }

// partitionRepair is a partition with something to repair.
type partitionRepair struct {
	*model.Replica
	result   *verify.Result
	findings []facts.Finding
	rebuilds []Rebuild
	salvages []Salvage
	// damage has the damaged stretches of each segment, by base offset.
	damage map[int64][]stretch
	// overflowing are the logs whose offsets no index can name, so that only a broker's split helps.
	overflowing map[string]bool
}

// Repair checks every batch, plans and, if the session is to apply, carries the plan out.
func (s *Session) Repair(ctx context.Context, options Options) (*Report, error) {
	m, err := s.modelOfFiles(options.Options)
	if err != nil {
		return nil, err
	}
	if err := s.checkDestination("--output", options.Output); err != nil {
		return nil, err
	}
	report := &Report{Output: options.Output, Rebuilt: []Rebuild{}, Salvaged: []Salvage{}, Skipped: []Skip{}, Running: s.running()}
	read := s.read.SegmentOptions()
	var repairs []*partitionRepair
	backups := backupsOf(m)
	for _, r := range m.Replicas() {
		if r.State == facts.Delete || r.State == facts.Stray && r.Disowned == "" {
			continue // no broker serves it
		}
		p, err := s.planPartition(ctx, r, backups[r.Dir], report)
		if err != nil {
			return nil, err
		} else if p != nil {
			repairs = append(repairs, p)
		}
	}
	report.Findings = facts.SortFindings(slices.Concat(report.Findings, skipFindings(report.Skipped), advice(m)))
	if report.Obstacle = whyNotRepairable(repairs, options.Output); !s.apply {
		return report, nil
	} else if report.Obstacle != "" {
		return nil, refusal("%s", report.Obstacle)
	}
	if err := s.repairAll(ctx, repairs, options.Output, read); err != nil {
		return nil, err
	}
	report.Applied = true
	return report, nil
}

// planPartition adds a partition's part to the report, and returns nil if nothing is done to it.
func (s *Session) planPartition(ctx context.Context, r *model.Replica, backup *Skip, report *Report) (*partitionRepair, error) {
	read := s.read.SegmentOptions()
	settings := verify.Settings{Compacted: r.Policy.Compact, IndexInterval: new(indexInterval(r))}
	p := &partitionRepair{Replica: r, damage: map[int64][]stretch{}, overflowing: map[string]bool{}}
	var err error
	p.result, err = verify.VisitPartition(ctx, r.Partition, verify.Options{
		Read: read, Running: r.Dir.Locked, Settings: func(*facts.Partition) verify.Settings { return settings },
	}, p.note)
	if err != nil {
		return nil, err
	}
	report.Checked = report.Checked.Add(p.result.Totals)
	p.planRebuilds()
	if err := p.planSalvages(report.Output, s.folderOf(r.Broker, r.Partition)); err != nil {
		return nil, err
	}
	if len(p.rebuilds)+len(p.salvages) > 0 {
		if why := cmp.Or(backup, p.guard()); why != nil {
			skip := *why
			skip.Identity = identityOf(r)
			report.Skipped, p.rebuilds, p.salvages = append(report.Skipped, skip), nil, nil
		}
	}
	report.Findings = append(report.Findings, p.remaining(report.Output != "")...)
	if len(p.rebuilds)+len(p.salvages) == 0 {
		return nil, nil //nolint:nilnil // a healthy partition is no failure
	}
	for i := range p.salvages {
		findings, err := p.salvageFindings(ctx, &p.salvages[i], read)
		if err != nil {
			return nil, err
		}
		report.Findings = append(report.Findings, findings...)
	}
	report.Rebuilt, report.Salvaged = append(report.Rebuilt, p.rebuilds...), append(report.Salvaged, p.salvages...)
	return p, nil
}

// note keeps the warnings and errors. Of those that a rebuild answers, a few suffice for the case
// that the partition is skipped.
func (p *partitionRepair) note(f facts.Finding) {
	const mostMissing = 100
	if f.Code == verify.CodeOverflow {
		p.overflowing[f.Path] = true
	}
	if f.Severity != facts.Info && (f.Code != verify.CodeTimeIndexMissing || len(p.findings) < mostMissing) {
		p.findings = append(p.findings, f)
	}
}

func indexInterval(r *model.Replica) int { return int(r.Settings.Int("index.interval.bytes")) }

func (p *partitionRepair) guard() *Skip {
	switch {
	case p.IsMetadataLog():
		return skipFor(skipInternal, "the metadata log is not repaired in place; a node fetches it again from the controllers, "+
			"and kseg repair --metadata restores the only controller")
	case partition.Swapping(p.Partition):
		return skipFor(skipSwap, "a .swap file is about to replace segments. Run kseg verify on it first")
	case p.Incomplete || slices.ContainsFunc(p.result.Segments, func(s verify.Segment) bool { return s.Unreadable }):
		return skipFor(skipUnreadable, "not all of its logs can be read")
	}
	root, err := openPartition(p.Dir, p.Partition)
	if err != nil {
		return skipUnopened(err)
	}
	defer root.Close()
	for _, s := range p.result.Segments {
		if info, err := root.Lstat(filepath.Base(s.Path)); err != nil || !info.Mode().IsRegular() {
			return skipFor(skipLinked, "%s is a symbolic link, or otherwise not a regular file", filepath.Base(s.Path))
		}
	}
	return nil
}

func (p *partitionRepair) planRebuilds() {
	for _, s := range p.result.Segments {
		states := []verify.IndexState{offsetIndex: s.Index, timeIndex: s.TimeIndex, txnIndex: s.TxnIndex}
		if !slices.Contains(states, verify.IndexMissing) && !slices.Contains(states, verify.IndexWrong) || p.overflowing[s.Path] {
			continue
		}
		// A broker recovers a segment whose .index is missing or whose .txnindex is bad. What makes
		// it do so is mended last, when the other files are right.
		order := []rebuiltFile{timeIndex, offsetIndex, txnIndex}
		if s.Index == verify.IndexMissing {
			order = []rebuiltFile{timeIndex, txnIndex, offsetIndex}
		}
		for _, file := range order {
			if states[file] != verify.IndexSound {
				p.rebuilds = append(p.rebuilds, Rebuild{p.Partition, s.BaseOffset, file, states[file]})
			}
		}
	}
	if p.result.EpochsMalformed && p.Only == nil && len(p.Segments) > 0 {
		p.rebuilds = append(p.rebuilds, Rebuild{partition: p.Partition, segment: p.Segments[0].BaseOffset, file: epochCheckpoint})
	}
}

var rebuildReasons = map[verify.IndexState]string{
	verify.IndexMissing: "missing", verify.IndexWrong: "wrong", verify.IndexUnfinished: "unfinished", verify.IndexUnchecked: "unreadable",
}

// remaining returns the warnings and errors that the repair does not answer.
func (p *partitionRepair) remaining(salvaging bool) []facts.Finding {
	rebuilt, salvaged := map[string]bool{}, map[string]bool{}
	for _, f := range p.findings {
		rebuilt[f.Path] = false
	}
	for _, r := range p.rebuilds {
		if _, found := rebuilt[r.Path()]; found {
			rebuilt[r.Path()] = true
		}
	}
	for _, s := range p.salvages {
		salvaged[s.Path] = salvaging
	}
	damage := []facts.Code{
		verify.CodeChecksum, verify.CodeLength, verify.CodeMagic, verify.CodeOffset, verify.CodeOutside,
		verify.CodeRecords, verify.CodeGarbage, verify.CodeTorn, verify.CodeZeros,
	}
	return slices.DeleteFunc(p.findings, func(f facts.Finding) bool {
		return rebuilt[f.Path] || salvaged[f.Path] && slices.Contains(damage, f.Code)
	})
}

func (s *Session) repairAll(ctx context.Context, repairs []*partitionRepair, output string, read segment.Options) (err error) {
	var to *destination
	if output != "" && slices.ContainsFunc(repairs, func(p *partitionRepair) bool { return len(p.salvages) > 0 }) {
		if to, err = s.openDestination(output); err != nil {
			return err
		}
		defer to.root.Close()
	}
	for i, p := range repairs {
		if err := s.repairPartition(ctx, p, to, read); errors.Is(err, syscall.ENOSPC) {
			return interrupted(p.Path, i, len(repairs), fmt.Errorf("%w; kseg prune frees space on a broker's disk", err))
		} else if err != nil {
			return interrupted(p.Path, i, len(repairs), err)
		}
	}
	return nil
}

func (s *Session) repairPartition(ctx context.Context, p *partitionRepair, to *destination, read segment.Options) error {
	root, err := openPartition(p.Dir, p.Partition)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := s.rebuild(ctx, root, p, read); err != nil || to == nil {
		return err
	}
	indexer := p.newIndexer(read)
	for _, salvage := range p.salvages {
		if err := to.salvage(ctx, root, indexer, salvage); err != nil {
			return err
		}
	}
	return nil
}
