// Package audit turns what the facts of a snapshot show into findings: damage that reading has
// met, indexes that mislead the broker, wrong timestamps, and space that retention never frees.
// It reads no file, so it serves scan files too.
package audit

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Snapshot returns the findings of reading, of the settings and about the copy as a whole.
func Snapshot(m *model.Model) []facts.Finding {
	findings := slices.Concat(m.Snapshot.Findings, m.SettingsFindings(), history(m), Damage(m))
	for b := range m.Snapshot.Brokers {
		for d := range m.Snapshot.Brokers[b].Dirs {
			if dir := &m.Snapshot.Brokers[b].Dirs[d]; !m.OwnModTimes(dir) {
				findings = append(findings, facts.Finding{
					Code: finding.MtimeReset, Severity: facts.Info, Path: dir.Path,
					Message: "copying seems to have reset the files' modification times. " +
						"That matters only where the broker goes by a file's time instead of its records' " +
						"timestamps. kseg warns separately of any answer that depends on one",
					Remedy: "Copy with tar, cp -a or rsync -a, which keep them.",
				})
			}
		}
	}
	if last := model.LastWrite(m.Snapshot); m.Options.Now.IsZero() && last > 0 && m.Now-last > text.Day {
		findings = append(findings, facts.Finding{
			Code: finding.OldCopy, Severity: facts.Info,
			Message: fmt.Sprintf("the broker last wrote here %s ago, so more has expired now than when it last ran",
				text.Duration(m.Now-last)),
			Remedy: "To see what it would have done then, at " + text.Time(last) + ", add --now last-write.",
		})
	}
	return findings
}

// Replica returns the findings about one partition, whose verdicts are plan.
func Replica(r *model.Replica, plan retention.Result) []facts.Finding {
	findings := slices.Concat(Files(r, plan), Waste(r), expiresAll(r, plan))
	for _, odd := range Timestamps(r, plan) {
		findings = append(findings, odd.Finding(r))
	}
	return findings
}
