package doctor

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// normalBacklog is how many due segments may wait for replication or upload without an alarm.
const normalBacklog = 3

// waiting returns what one replica's due segments wait for.
func (e *diagnosis) waiting(r *model.Replica) []facts.Finding {
	if r.IsMetadataLog() {
		return e.metadataLog(r)
	}
	var findings []facts.Finding
	for _, share := range e.Retention.Partitions[e.byPath[r.Path]].Shares {
		f := facts.Finding{Severity: facts.Info, Bytes: share.Bytes}
		if share.Segments > normalBacklog && len(r.Assumes) == 0 {
			f.Severity = facts.Warning
		}
		segments := text.Count(share.Segments, "segment")
		switch share.Reason {
		case retention.HighWatermark:
			if e.checkpointMayLag(r) {
				continue
			}
			f.Code = finding.HeldByHighWatermark
			f.Message = fmt.Sprintf("retention cannot delete %s whose records are not fully replicated. The high "+
				"watermark is at offset %d, and the log ends at %d", segments, r.Offsets.HighWatermark,
				r.Offsets.LogEnd)
			f.Remedy = "Bring the lagging replicas back into sync. A log that is not assigned to its broker never moves its high watermark."
		case retention.NotUploaded:
			f.Code = finding.UploadPending
			f.Message = fmt.Sprintf("%s past the local retention limit must wait for upload to remote storage. The "+
				"uploads have reached offset %d", segments, *r.Policy.Tiering.Uploaded)
			f.Remedy = "Look for copy errors in the leader's log, and at its metric RemoteCopyLagBytes."
		case retention.UploadUnknown:
			f.Code, f.Severity = finding.UploadPending, facts.Info
			f.Message = segments + " past the local retention limit can be deleted only after upload to remote " +
				"storage. This disk does not show how far the uploads are"
			f.Remedy = "Add the log directory that holds this partition's __remote_log_metadata, or give the last " +
				"uploaded offset with --uploaded."
		case retention.ByTime:
			f = e.arrivedExpired(r)
		default:
		}
		if f.Code != "" {
			findings = append(findings, f.In(r.Partition))
		}
	}
	return findings
}

// checkpointMayLag reports whether the records above the high watermark are so new that a running
// broker may just not have written its checkpoint yet.
func (e *diagnosis) checkpointMayLag(r *model.Replica) bool {
	if r.Marker.Clean() || e.model.ModTimesReset(r.Dir) {
		return false
	}
	for i := range r.Segments {
		if r.End(i) > r.Offsets.HighWatermark {
			return r.Dir.LastWrite-r.Segments[i].ModTime < text.Minute
		}
	}
	return false
}

// arrivedExpired reports segments that had expired before they were written.
func (e *diagnosis) arrivedExpired(r *model.Replica) facts.Finding {
	overdue := func(o model.Overdue) bool { return o.Topic == r.Topic }
	if !e.model.OwnModTimes(r.Dir) {
		return facts.Finding{}
	}
	limit, _ := r.TimeLimit()
	var arrived int64
	for i, decision := range r.Plan().Segments {
		if timestamp, _ := r.Timestamp(i); decision.Reason == retention.ByTime && r.Segments[i].ModTime-timestamp > limit {
			arrived += r.Segments[i].Bytes
		}
	}
	if arrived == 0 || slices.ContainsFunc(e.model.Overdue(), overdue) {
		return facts.Finding{}
	}
	return facts.Finding{
		Code: finding.ArrivedExpired, Severity: facts.Info,
		Message: text.Bytes(arrived) + " of records had already expired when they were written here. The next " +
			"retention check deletes them",
		Remedy: "This is normal if the replica was just rebuilt. Otherwise producers are sending old timestamps, " +
			"so set message.timestamp.type=LogAppendTime.",
	}
}

// metadataLog reports a metadata log beyond its size limit, which only old snapshots can make room in.
func (e *diagnosis) metadataLog(r *model.Replica) []facts.Finding {
	const usualBytes = 100 << 20
	var snapshots int64
	for _, s := range r.Snapshots {
		snapshots += s.Bytes
	}
	limit := r.Settings.Get("metadata.max.retention.bytes")
	total := r.Bytes() + snapshots
	if total <= max(r.Settings.Int("metadata.max.retention.bytes"), usualBytes) {
		return nil
	}
	return []facts.Finding{facts.Finding{
		Code: finding.MetadataLogLarge, Severity: facts.Info, Bytes: total,
		Message: fmt.Sprintf("the metadata log has %s of segments and %s in %s. Topic retention does not apply: "+
			"metadata.max.retention.bytes is %s (%s), and a segment is deleted only once a snapshot covers it",
			text.Bytes(r.Bytes()), text.Bytes(snapshots), text.Count(len(r.Snapshots), "snapshot"),
			text.Setting("retention.bytes", limit.Value), limit.Origin),
		Remedy: "Lower metadata.max.retention.bytes and metadata.log.segment.bytes in the node's properties file, " +
			"and restart it. Never remove these files by hand.",
	}.In(r.Partition)}
}
