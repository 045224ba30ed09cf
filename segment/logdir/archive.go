package logdir

import (
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// allowForLoss keeps what a cut archive did not reach from being taken for absent. Entries come in
// any order, so the loss may be anywhere.
func (l *loader) allowForLoss(s *logDir, jobs []*partitionJob) {
	if len(jobs) == 0 && !vfs.CutShort(l.FS, s.dir.Path) || len(jobs) > 0 && !vfs.CutShort(l.FS, jobs[0].p.Path) {
		return
	}
	s.dir.Partial, s.dir.NoLockFile, s.dir.CleanerOrphans = true, false, nil
	if !slices.ContainsFunc(s.entries, func(e vfs.Entry) bool { return e.Name == statefile.MarkerFile }) {
		s.dir.Marker = facts.MarkerUnknown
	}
	for _, job := range jobs {
		p := job.p
		p.Incomplete, p.Marker = true, s.dir.Marker
		for _, checkpoint := range []*facts.Checkpoint{&p.HighWatermark, &p.RecoveryPoint, &p.LogStart, &p.CleanerOffset} {
			if checkpoint.State == facts.Missing {
				checkpoint.State = facts.Unreadable
			}
		}
	}
}
