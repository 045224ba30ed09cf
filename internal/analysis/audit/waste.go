package audit

import (
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Waste returns what of a partition's directory no broker serves.
func Waste(r *model.Replica) []facts.Finding {
	f := facts.Finding{Severity: facts.Warning, Bytes: r.Bytes()}
	switch {
	case r.NotAssigned != "":
		return []facts.Finding{notAssigned(r)}
	case r.Disowned != "" && r.Dir.Locked:
		f.Code, f.Severity = finding.Stray, facts.Info
		f.Message = "according to the metadata log, " + r.Disowned +
			". The running broker may be creating or removing it just now"
		f.Remedy = "If it stays, the broker renames it to -stray at its next start (Kafka 3.6 and older delete it)."
	case r.Disowned != "":
		f.Code = finding.Stray
		f.Message = "the broker will stop serving this directory when it starts, " +
			"and rename it to -stray (Kafka 3.6 and older delete it). According to the metadata log, " + r.Disowned
		f.Remedy = "If the data is still needed, copy it out or restore partition.metadata before the broker starts."
	case r.State == facts.Stray && r.Unwanted == "":
		f.Code = finding.Stray
		f.Message = "this is a stray directory, which the broker neither serves nor deletes. " +
			"Nothing shows that its topic was deleted or moved, so it may be the only copy"
		f.Remedy = "Keep it until you know why it was set aside. A broker also sets aside data that is still needed, " +
			"if the cluster's metadata log was lost, or if its node.id or the topic id in partition.metadata was changed. " +
			"To free the space without losing it, stop the broker and give kseg prune --stray a --move-to on another disk."
	case r.State == facts.Stray:
		f.Code, f.Message = finding.Stray, "this is a stray directory, which the broker neither serves nor deletes. "+
			"It is not needed, because "+r.Unwanted
		f.Remedy = "Stop the broker and run kseg prune --stray."
	case r.State == facts.Delete:
		f.Code, f.Severity = finding.PendingDelete, facts.Info
		f.Message = "this directory is marked for deletion. A running broker removes it within a minute or so"
		f.Remedy = "If it stays, look for errors in the broker's log. With the broker stopped, kseg prune removes it."
	case len(r.Leftovers) > 0:
		f.Code, f.Severity, f.Bytes = finding.Leftovers, facts.Info, 0
		for _, leftover := range r.Leftovers {
			f.Bytes += leftover.Bytes
		}
		f.Message = "deletion or compaction left " + text.Count(len(r.Leftovers), "file") +
			" behind, which the broker will tidy up"
	default:
		return nil
	}
	return []facts.Finding{f.In(r.Partition)}
}
