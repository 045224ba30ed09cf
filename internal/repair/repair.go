package repair

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/vfs"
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
	// Command applies the repair. The caller fills it in, since it knows how it was called.
	Command string `json:"command,omitempty"`
}

// Rebuild is an index or a leader epoch checkpoint that is made anew from the batches.
type Rebuild struct {
	Path      string         `json:"path"`
	Topic     string         `json:"topic"`
	Partition inspect.Number `json:"partition"`
	// Reason is missing, wrong, unfinished, unreadable or malformed.
	Reason string `json:"reason"`

	segment int64
}

// patient is a partition with something to repair.
type patient struct {
	*model.Replica
	result   *verify.Result
	rebuilds []Rebuild
	salvages []Salvage
}

// Repair checks every batch, plans and, if the session is to apply, carries the plan out.
func (s *Session) Repair(ctx context.Context, options Options) (*Report, error) {
	if s.Snapshot.Saved {
		return nil, errors.New("a scan file holds no batches to repair from; give the log directory itself")
	}
	m, err := model.New(s.Snapshot, model.Options(options.Options))
	if err != nil {
		return nil, err
	}
	if err := s.checkDestination("--output", options.Output); err != nil {
		return nil, err
	}
	report := &Report{Output: options.Output, Rebuilt: []Rebuild{}, Salvaged: []Salvage{}, Skipped: []Skip{}, Running: s.running()}
	read := s.read.SegmentOptions()
	var patients []*patient
	for _, r := range m.Replicas() {
		if r.State == facts.Delete || r.State == facts.Stray && r.Disowned == "" {
			continue // no broker serves it
		}
		p, err := s.examinePatient(ctx, r, read, report)
		if err != nil {
			return nil, err
		} else if p != nil {
			patients = append(patients, p)
		}
	}
	report.Findings = facts.SortFindings(slices.Concat(report.Findings, skipFindings(report.Skipped), advice(m)))
	if !s.apply {
		return report, nil
	}
	if err := s.treatAll(ctx, patients, options.Output, read); err != nil {
		return nil, err
	}
	report.Applied = true
	return report, nil
}

// examinePatient adds a partition's part to the report, and returns nil if nothing is done to it.
func (s *Session) examinePatient(ctx context.Context, r *model.Replica, read segment.Options, report *Report) (*patient, error) {
	settings := verify.Settings{Compacted: r.Policy.Compact, IndexInterval: new(indexInterval(r))}
	result, err := verify.Partition(ctx, r.Partition, verify.Options{
		Read: read, Running: r.Dir.Locked, Settings: func(*facts.Partition) verify.Settings { return settings },
	})
	if err != nil {
		return nil, err
	}
	report.Checked = report.Checked.Add(result.Totals)
	p := &patient{Replica: r, result: result}
	p.planRebuilds()
	p.planSalvages(report.Output, s.folderOf(r.Broker, r.Partition))
	if len(p.rebuilds)+len(p.salvages) > 0 {
		if skip := p.guard(); skip != nil {
			skip.Identity = inspect.IdentityOf(r.Broker, r.Partition)
			report.Skipped, p.rebuilds, p.salvages = append(report.Skipped, *skip), nil, nil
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

func indexInterval(r *model.Replica) int { return int(r.Settings.Int("index.interval.bytes")) }

func (p *patient) guard() *Skip {
	switch {
	case p.IsMetadataLog():
		return skipFor(skipInternal, "kseg never changes the metadata log; a node that is not the only controller can fetch it again from the others")
	case hasSwap(p.Partition):
		return skipFor(skipSwap, "a .swap file is about to replace segments; see kseg verify first")
	case p.Incomplete || slices.ContainsFunc(p.result.Segments, func(s verify.Segment) bool { return s.Unreadable }):
		return skipFor(skipUnreadable, "not all of its logs can be read")
	}
	root, err := openPartition(p.Dir, p.Partition)
	if errors.Is(err, errLinked) {
		return skipFor(skipLinked, "%v", err)
	} else if err != nil {
		return skipFor(skipUnreadable, "it cannot be opened: %v", vfs.Cause(err))
	}
	defer root.Close()
	for _, s := range p.result.Segments {
		if info, err := root.Lstat(filepath.Base(s.Path)); err != nil || !info.Mode().IsRegular() {
			return skipFor(skipLinked, "%s is a symbolic link, or no regular file", filepath.Base(s.Path))
		}
	}
	return nil
}

func (p *patient) planRebuilds() {
	add := func(base int64, name, reason string) {
		p.rebuilds = append(p.rebuilds, Rebuild{filepath.Join(p.Path, name), p.Topic, inspect.Number(p.Number), reason, base})
	}
	for _, s := range p.result.Segments {
		states := map[string]verify.IndexState{".index": s.Index, ".timeindex": s.TimeIndex, ".txnindex": s.TxnIndex}
		all := slices.Collect(maps.Values(states))
		if !slices.Contains(all, verify.IndexMissing) && !slices.Contains(all, verify.IndexWrong) || p.overflows(s) {
			continue
		}
		// A broker recovers a segment whose .index is missing or whose .txnindex is bad. What makes
		// it do so is mended last, when the other files are right.
		order := []string{".timeindex", ".index", ".txnindex"}
		if s.Index == verify.IndexMissing {
			order = []string{".timeindex", ".txnindex", ".index"}
		}
		for _, suffix := range order {
			if reason := rebuildReasons[states[suffix]]; reason != "" {
				add(s.BaseOffset, fileName(s.BaseOffset, suffix), reason)
			}
		}
	}
	if p.result.EpochsMalformed && p.Only == nil && len(p.Segments) > 0 {
		add(p.Segments[0].BaseOffset, statefile.EpochsFile, "malformed")
	}
}

var rebuildReasons = map[verify.IndexState]string{
	verify.IndexMissing: "missing", verify.IndexWrong: "wrong", verify.IndexUnfinished: "unfinished", verify.IndexUnchecked: "unreadable",
}

// overflows reports whether no index can name a segment's offsets, so that only a broker's split helps.
func (p *patient) overflows(s verify.Segment) bool {
	return slices.ContainsFunc(p.result.Findings, func(f facts.Finding) bool { return f.Code == verify.CodeOverflow && f.Path == s.Path })
}

// remaining returns the warnings and errors that the repair does not answer.
func (p *patient) remaining(salvaging bool) []facts.Finding {
	rebuilt, salvaged := map[string]bool{}, map[string]bool{}
	for _, r := range p.rebuilds {
		rebuilt[r.Path] = true
	}
	for _, s := range p.salvages {
		salvaged[s.Path] = salvaging
	}
	damage := []facts.Code{
		verify.CodeChecksum, verify.CodeLength, verify.CodeMagic, verify.CodeOffset, verify.CodeOutside,
		verify.CodeRecords, verify.CodeGarbage, verify.CodeTorn, verify.CodeZeros,
	}
	return slices.DeleteFunc(slices.Clone(p.result.Findings), func(f facts.Finding) bool {
		return f.Severity == facts.Info || rebuilt[f.Path] || salvaged[f.Path] && slices.Contains(damage, f.Code)
	})
}

func (s *Session) treatAll(ctx context.Context, patients []*patient, output string, read segment.Options) (err error) {
	var to *destination
	if output != "" && slices.ContainsFunc(patients, func(p *patient) bool { return len(p.salvages) > 0 }) {
		if to, err = s.openDestination(output); err != nil {
			return err
		}
		defer to.root.Close()
	}
	for i, p := range patients {
		if err := s.treat(ctx, p, to, read); errors.Is(err, syscall.ENOSPC) {
			return interrupted(p.Path, i, len(patients), fmt.Errorf("%w; kseg prune frees space on a broker's disk", err))
		} else if err != nil {
			return interrupted(p.Path, i, len(patients), err)
		}
	}
	return nil
}

func (s *Session) treat(ctx context.Context, p *patient, to *destination, read segment.Options) error {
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
