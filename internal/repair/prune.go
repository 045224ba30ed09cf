package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// PruneOptions say what [Session.Prune] removes.
type PruneOptions struct {
	inspect.Options
	// Change may have Free, BeforeOffset or BeforeTime.
	Change inspect.Change
	// Stray and Reassigned are as in [Request].
	Stray, Reassigned bool
	// SettingsUnchanged vouches for settings that only a stopped broker's disk shows, and for the
	// replicas in describe output. BeyondRetention allows removing what the broker would keep.
	SettingsUnchanged, BeyondRetention bool
	// MoveTo, unless empty, is the directory that gets the files before they are removed.
	MoveTo string
	// Pin, if set, refuses to remove anything that the dry run which gave it did not show.
	Pin *Pin
}

// PruneReport says what a prune removes, or has removed.
type PruneReport struct {
	inspect.Basis
	Applied bool `json:"applied"`
	*Plan
	MoveTo string `json:"moveTo,omitempty"`
	// MetadataLastWrite is the last write to the stalest metadata log that settings come from.
	MetadataLastWrite *int64                  `json:"metadataLastWrite"`
	Unread            []inspect.Unread        `json:"unread"`
	Coverage          inspect.OffsetsCoverage `json:"coverage"`
	// Running are the directories that a broker is using.
	Running []string `json:"running"`
	// PlanID is the value of --plan that applies no more than this report shows.
	PlanID string `json:"planId"`
	// Obstacle, in a dry run, says why no flag would let this plan be applied.
	Obstacle string `json:"obstacle,omitempty"`
	// Command applies the plan. The caller fills it in, since it knows how it was called.
	Command string `json:"command,omitempty"`
}

// Prune plans, checks the plan against the batches and, if the session is to apply, carries it out.
func (s *Session) Prune(ctx context.Context, options PruneOptions) (*PruneReport, error) {
	m, err := s.model(options.Options)
	if err != nil {
		return nil, err
	}
	if err := s.checkPrune(m, options); err != nil {
		return nil, err
	}
	p, err := s.planPrune(ctx, m, options)
	if err != nil {
		return nil, err
	}
	report := s.pruneReport(m, p, options)
	if options.Pin != nil && !options.Pin.covers(p.pin()) {
		return nil, refusal("the directory or the flags differ from those of the dry run that printed this --plan; repeat the dry run")
	}
	if !s.apply {
		return report, nil
	}
	if err := report.consent(options); err != nil {
		return nil, err
	}
	if err := s.removeAll(ctx, report.Partitions, options.MoveTo); err != nil {
		return nil, err
	}
	report.Applied = true
	return report, nil
}

// checkPrune refuses what it can before any batch is read.
func (s *Session) checkPrune(m *model.Model, options PruneOptions) error {
	for _, path := range s.Snapshot.Paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !s.Snapshot.Saved {
			return errkind.Newf(ErrRefused,
				"%s: prune takes a log directory or a partition, not one file; PruneOptions.BeforeOffset chooses segments", path)
		}
	}
	if options.Reassigned && !hasDescribedTopics(s.Snapshot) {
		return refusal("--reassigned needs the output of kafka-topics --describe as --config, saved after the broker had stopped")
	}
	if obstacle := s.obstacle(m); s.apply && obstacle != "" {
		return refusal("%s", obstacle)
	}
	return s.checkDestination("--move-to", options.MoveTo)
}

func (s *Session) obstacle(m *model.Model) string {
	switch {
	case s.Snapshot.Saved:
		return "a scan file only describes the disk. Run this again on the broker's machine, on the log " +
			"directory itself"
	case m.Now > s.Snapshot.TakenAt:
		return "--now is in the future, and kseg does not remove records before they have expired"
	}
	return ""
}

func (s *Session) planPrune(ctx context.Context, m *model.Model, options PruneOptions) (*planner, error) {
	change, read := options.Change, s.read.SegmentOptions()
	if options.Stray && options.MoveTo != "" {
		m = withStraysKept(m)
	}
	p := newPlanner(m, Request{Free: change.Free, BeforeOffset: change.BeforeOffset, Stray: options.Stray, Reassigned: options.Reassigned})
	if change.Free > 0 {
		p.notes = whatif.FreedOn(m)
	}
	if options.Pin != nil {
		p.reach, p.pinned = options.Pin.reach, true
	}
	if !change.BeforeTime.IsZero() {
		proposal, err := whatif.BeforeTime(ctx, m, change.BeforeTime.UnixMilli(), read)
		if err != nil {
			return nil, err
		}
		p.notes = slices.DeleteFunc(proposal.Findings, func(f facts.Finding) bool { return f.Code != finding.CutInexact })
		for _, c := range p.candidates {
			c.before, c.notAfter = new(proposal.Replicas[c.index].Offsets.LogStart), new(change.BeforeTime.UnixMilli()-1)
		}
	}
	if s.Snapshot.Saved {
		p.choose()
		return p, nil
	}
	for _, c := range p.candidates {
		c.onDisk = true
	}
	return p, p.settle(ctx, confirmer{read: read, trustModTime: options.TrustModTime, moving: options.MoveTo != ""})
}

// consent refuses a plan that needs a flag which was not given.
func (r *PruneReport) consent(options PruneOptions) error {
	var missing []string
	if r.Obstacle != "" {
		missing = append(missing, r.Obstacle)
	}
	if len(r.Unconfirmed) > 0 && !options.SettingsUnchanged {
		missing = append(missing, fmt.Sprintf("the settings of %s are known only from this disk, and may have "+
			"changed since the broker stopped. "+
			"If they have not, add --settings-unchanged. Otherwise add --config with the output of kafka-configs "+
			"--describe, or state cleanup.policy, retention.ms and retention.bytes with --set",
			text.List(r.Unconfirmed, 3)))
	}
	if names := r.Reassigned(); len(names) > 0 && !options.SettingsUnchanged {
		missing = append(missing,
			fmt.Sprintf("only the describe output shows that %s left this broker, and older output can look the same; "+
				"if it was taken after the broker stopped, and nothing was reassigned since, "+
				"add --settings-unchanged", text.List(names, 3)))
	}
	if r.GoesBeyond() && !options.BeyondRetention {
		missing = append(missing, fmt.Sprintf("the broker would keep %s of this. Run without --apply to see which "+
			"records, and add --beyond-retention if they may go", text.Bytes(r.BeyondBytes)))
	}
	if len(missing) > 0 {
		return refusal("%s", strings.Join(missing, ".\nAlso, "))
	}
	return nil
}

func (s *Session) removeAll(ctx context.Context, removals []Removal, moveTo string) (err error) {
	var to *destination
	if moveTo != "" && len(removals) > 0 {
		if to, err = s.openDestination(moveTo); err != nil {
			return err
		}
		defer to.root.Close()
	}
	for i, r := range removals {
		if err := s.remove(ctx, r, to); err != nil {
			return interrupted(r.Path, i, len(removals), err)
		}
	}
	return nil
}

func interrupted(path string, done, total int, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w\nStopped after %d of %s. A broker can load what is there, and you can run the same "+
		"command again to finish",
		path, err, done, text.Count(total, "partition"))
}

func (s *Session) pruneReport(m *model.Model, p *planner, options PruneOptions) *PruneReport {
	r := &PruneReport{Plan: p.plan(), MoveTo: options.MoveTo, Running: s.running(), PlanID: p.pin().String(), Obstacle: s.obstacle(m)}
	if r.Goal != nil && !r.Goal.Reached && r.Obstacle == "" {
		r.Obstacle = fmt.Sprintf("you asked for %s, but prune can free at most %s", text.Bytes(r.Goal.Bytes),
			text.Bytes(r.Goal.MostBytes))
	}
	if r.Obstacle == "" {
		r.Obstacle = s.whyNotRemovable(r.Partitions, options.MoveTo)
	}
	r.Basis = p.basis(m)
	for _, removal := range r.Partitions {
		metadata := m.Metadata(removal.from.Broker)
		if metadata != nil && (r.MetadataLastWrite == nil || metadata.LastWrite < *r.MetadataLastWrite) {
			r.MetadataLastWrite = new(metadata.LastWrite)
		}
	}
	hidden := r.findUnread(m)
	r.Findings = facts.SortFindings(slices.Concat(r.findings(m), hidden, p.notes))
	return r
}

// basis counts an assumption only for the partitions that are skipped for it.
func (p *planner) basis(m *model.Model) inspect.Basis {
	var skipped []*model.Replica
	for _, c := range p.candidates {
		if c.skip != nil && c.skip.Reason == skipAssumption && c.worthNaming() {
			skipped = append(skipped, c.Replica)
		}
	}
	return inspect.Basis(model.BasisOf[inspect.Assumption](m, skipped, nil))
}
