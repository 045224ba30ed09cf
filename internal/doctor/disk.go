package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

func (e *diagnosis) diskFindings() []facts.Finding {
	findings := e.outages()
	const leastNoted = 1 << 20
	much := func(bytes int64) bool {
		return e.pressure() != facts.Info && bytes >= max(e.LogBytes/leastShare, leastNoted)
	}
	foreign := e.Usage.Kinds.Foreign.Allocated
	for _, dir := range e.Usage.ZooKeeper { // these have a finding of their own, and must not be moved away
		foreign -= dir.Snapshots.Allocated + dir.Logs.Allocated
	}
	if much(foreign) {
		findings = append(findings, facts.Finding{
			Code: finding.ForeignBytes, Severity: facts.Info, Bytes: foreign,
			Message: "the log directory holds " + text.Bytes(foreign) + " of files that are not Kafka's",
			Remedy:  "Look for heap dumps, text logs and backups with du, and move them to another disk.",
		})
	}
	if beyond := e.Usage.UnaccountedBytes; beyond != nil && much(*beyond) {
		findings = append(findings, facts.Finding{
			Code: finding.SpaceUnaccounted, Severity: facts.Info, Bytes: *beyond,
			Message: "df counts " + text.Bytes(*beyond) + " more than Kafka's files take. These are other files on " +
				"the same disk, or deleted files that a process still has open",
			Remedy: "Run lsof +L1 to list deleted files that are still open. Their space returns when the process " +
				"that holds them stops.",
		})
	}
	for b := range e.model.Snapshot.Brokers {
		broker := &e.model.Snapshot.Brokers[b]
		settings := e.model.Settings(broker)
		if slices.ContainsFunc(settings.LogDirs(), func(dir string) bool { return strings.HasPrefix(dir, "/tmp/") }) {
			findings = append(findings, facts.Finding{
				Code: finding.LogDirInTmp, Severity: facts.Info, Path: settings.Get("log.dirs").Path,
				Message: "log.dirs is under /tmp, where the system removes old files. The broker stops when one of " +
					"its files is gone",
				Remedy: "Stop the broker, move the directory in a way that keeps file times (mv or cp -a), and " +
					"change log.dirs.",
			})
		}
	}
	return findings
}

// outages returns the log directories that are out of service, and those that would fail again.
func (e *diagnosis) outages() (findings []facts.Finding) {
	for b := range e.model.Snapshot.Brokers {
		broker := &e.model.Snapshot.Brokers[b]
		unread := maps.Clone(e.model.OfflineReplicas(broker))
		for d := range broker.Dirs {
			dir := &broker.Dirs[d]
			if dir.Meta != nil {
				delete(unread, dir.Meta.DirectoryID)
			}
			if e.model.Offline(broker, dir) {
				findings = append(findings, finding.New(finding.LogDirOffline, dir.Path,
					"the broker took this log directory offline after an I/O error, such as a full disk. It went "+
						"on running without the directory's "+
						text.Count(len(dir.Partitions), "partition")))
			}
		}
		for _, id := range slices.Sorted(maps.Keys(unread)) {
			f := finding.New(finding.LogDirOffline, "", fmt.Sprintf("broker %d no longer has the log directory with directory.id=%s, "+
				"to which the metadata assigns %s", *broker.ID, id, text.Count(unread[id], "replica")))
			findings = append(findings, finding.AdviseMore(f, "Run kseg doctor again with all of the broker's log "+
				"directories."))
		}
	}
	for _, s := range e.shortages {
		if !s.Full() && !s.Offline {
			findings = append(findings, finding.New(finding.CatchUpCannotFit, s.Dirs[0].Path, fmt.Sprintf(
				"the replicas here must fetch %s from their leaders, and only %s is free",
				text.Bytes(s.catchUp.Measured), text.Bytes(s.Capacity-s.UsedBytes))))
		}
	}
	return findings
}
