package repair

import (
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

const cannotRebuild = "kseg cannot rebuild this file from the logs. "

// remedies say what becomes of a broker without each of the files that no batch can restore.
var remedies = map[string]string{
	statefile.HighWatermarkFile: cannotRebuild + "Removing it loses no record: each high watermark begins at the " +
		"log start offset and rises as the replicas fetch. Until the broker has run, kseg prune has no high " +
		"watermark to go by, so prune first if you can.",
	statefile.RecoveryPointFile: cannotRebuild + "Removing it is harmless if the broker was shut down cleanly. " +
		"Otherwise the broker recovers every segment, and truncates each log at its first bad batch. So run kseg " +
		"verify after you remove it, and before you start the broker.",
	statefile.LogStartFile: cannotRebuild + "Removing it makes each log start at its oldest segment, so records that " +
		"kafka-delete-records has hidden are served again.",
	statefile.CleanerFile: cannotRebuild + "Removing it loses no record: the cleaner compacts every compacted log " +
		"again from its start, which takes time and free space.",
	statefile.MetaFile: "Do not remove it: a KRaft broker does not start without it. Restore it from a backup, or write it again with " +
		"this node's id and the cluster's.",
	statefile.TopicIDFile: "Do not remove it: a KRaft broker then renames the directory to -stray and serves an empty partition. " +
		"Before the next start, copy the file from another partition of the same topic.",
}

// advice returns the findings about files that repair leaves alone, with what to do about each.
func advice(m *model.Model) (findings []facts.Finding) {
	for _, f := range m.Snapshot.Findings {
		remedy := remedies[filepath.Base(f.Path)]
		if remedy != "" {
			f.Remedy = remedy
		}
		if remedy != "" || slices.Contains([]facts.Code{finding.ForeignDirectory, finding.ForeignFile}, f.Code) {
			findings = append(findings, f)
		}
	}
	for _, r := range m.Replicas() {
		// A running broker may be creating or removing the directory.
		if r.Disowned != "" && r.TopicIDFile == facts.Missing && !r.Dir.Locked {
			findings = append(findings, facts.Finding{
				Code: verify.CodeSetAside, Severity: facts.Error, Path: filepath.Join(r.Path, statefile.TopicIDFile),
				Message: "The file is missing, so a starting broker renames the directory to -stray and serves an empty partition.",
				Remedy:  "Before the next start, copy the file from another partition of the same topic.",
			}.In(r.Partition))
		}
	}
	return findings
}
