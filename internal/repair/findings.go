package repair

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func (r *PruneReport) findings(m *model.Model) []facts.Finding {
	// What reading found names the file and the cause behind a skip.
	findings := slices.Concat(skipFindings(r.Skipped), m.Snapshot.Findings, m.SettingsFindings(), audit.Damage(m),
		audit.DeletedAtStart(m), audit.DeletedEarly(m))
	if r.Goal != nil && !r.Goal.Reached {
		findings = append(findings, facts.Finding{
			Code: finding.GoalOutOfReach, Severity: facts.Error, Bytes: r.Goal.Bytes - r.Goal.MostBytes,
			Message: fmt.Sprintf("you asked to free %s, but prune can remove at most %s", text.Bytes(r.Goal.Bytes),
				text.Bytes(r.Goal.MostBytes)),
			Remedy: "Ask for less, or deal with the reasons why partitions are skipped. kseg du shows what else " +
				"fills the disk.",
		})
	}
	for _, removal := range r.Partitions {
		findings = append(findings, hardLinkFindings(removal.from.Partition, removal.HardLinkedBytes)...)
		if c := removal.from; c.State == facts.Stray && c.Role.Assigned() {
			findings = append(findings, facts.Finding{
				Code: finding.StrayStillAssigned, Severity: facts.Warning, Bytes: removal.Bytes,
				Message: "the metadata log still places this partition on this broker, " +
					"so the stray may hold the only copy of its old records",
				Remedy: "Compare it with the partition first, or keep it with --move-to.",
			}.In(c.Partition))
		}
	}
	if i := slices.IndexFunc(r.Partitions, func(x Removal) bool { return onSameDisk(r.MoveTo, x.from.Dir.Path) }); i >= 0 {
		findings = append(findings, facts.Finding{
			Code: finding.MoveFreesNothing, Severity: facts.Warning, Path: r.MoveTo,
			Message: "this directory is on the same disk as " + r.Partitions[i].from.Dir.Path +
				", so moving files there frees no space",
			Remedy: "Give --move-to a directory on another disk.",
		})
	}
	return findings
}

func hardLinkFindings(p *facts.Partition, bytes int64) []facts.Finding {
	if bytes == 0 {
		return nil
	}
	f := finding.New(finding.HardLinkFreesNothing, "", text.Bytes(bytes)+" of the files to be removed have other "+
		"hard links, so that space is not freed")
	f.Bytes, f.Remedy = bytes, "Find the other names, which may be a backup's, with find DISK -xdev -samefile FILE. "+
		"The space is free once they go too."
	return []facts.Finding{f.In(p)}
}

// onSameDisk reports whether a destination, which need not exist yet, is on the disk of dir.
func onSameDisk(destination, dir string) bool {
	if destination == "" {
		return false
	}
	to, err := os.Stat(destination)
	if err != nil {
		return filepath.Dir(destination) != destination && onSameDisk(filepath.Dir(destination), dir)
	}
	from, err := os.Stat(dir)
	return err == nil && sameDevice(from, to)
}

func skipFindings(skipped []Skip) (findings []facts.Finding) {
	for _, skip := range skipped {
		f := facts.Finding{Code: finding.PartitionSkipped, Severity: facts.Warning, Bytes: skip.Bytes, Message: skip.Message}
		if skip.byDesign() {
			f.Severity = facts.Info
		}
		findings = append(findings, f.In(&facts.Partition{Path: skip.Path, Topic: skip.Topic, Number: int32(skip.Partition)}))
	}
	return findings
}

// findUnread names the groups that lose records which they have not read. Those of a tiered
// topic stay in remote storage. It returns the damage that may hide others.
func (r *PruneReport) findUnread(m *model.Model) []facts.Finding {
	view := groups.NewView(m)
	r.Coverage, r.Unread = inspect.OffsetsCoverage(view.Coverage(nil)), []inspect.Unread{}
	var moves []groups.Move
	for _, removal := range r.Partitions {
		if c := removal.from; c.count > 0 && c.tiering() == nil {
			moves = append(moves, groups.Move{Replica: c.Replica, From: c.Offsets.LogStart, To: removal.KeptFrom})
		}
	}
	for _, loss := range view.Losses(moves) {
		r.Unread = append(r.Unread, inspect.Unread(loss))
	}
	return view.Damage()
}
