package doctor

import (
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

func (e *diagnosis) diskFindings() []facts.Finding {
	var findings []facts.Finding
	const leastNoted = 1 << 20
	much := func(bytes int64) bool {
		return e.pressure() != facts.Info && bytes >= max(e.LogBytes/leastShare, leastNoted)
	}
	if foreign := e.Usage.Kinds.Foreign.Allocated; much(foreign) {
		findings = append(findings, facts.Finding{
			Code: finding.ForeignBytes, Severity: facts.Info, Bytes: foreign, Message: "files that are not Kafka's lie among its own",
			Remedy: "Look for heap dumps, text logs and backups with du(1), and move them to another disk.",
		})
	}
	if beyond := e.Usage.UnaccountedBytes; beyond != nil && much(*beyond) {
		findings = append(findings, facts.Finding{
			Code: finding.SpaceUnaccounted, Severity: facts.Info, Bytes: *beyond,
			Message: "df counts more than these files: other files on the same disk, or deleted ones that are still open",
			Remedy:  "lsof +L1 lists deleted files that are open. Their space returns when the process that holds them stops.",
		})
	}
	for b := range e.model.Snapshot.Brokers {
		broker := &e.model.Snapshot.Brokers[b]
		dirs := e.model.Settings(broker).Get("log.dirs")
		if dirs.Source != config.SourceDefault && slices.ContainsFunc(strings.Split(dirs.Value, ","), func(dir string) bool { return strings.HasPrefix(dir, "/tmp/") }) {
			findings = append(findings, facts.Finding{
				Code: finding.LogDirInTmp, Severity: facts.Info, Path: dirs.Path,
				Message: "log.dirs lies under /tmp, from which the system removes old files; the broker stops when it misses one",
				Remedy:  "Stop the broker, move the directory with its mtimes, and change log.dirs.",
			})
		}
	}
	return findings
}
