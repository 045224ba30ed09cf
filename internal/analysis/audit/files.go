package audit

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Damage returns the damage to records that loading has met, in every partition.
func Damage(m *model.Model) (findings []facts.Finding) {
	for _, r := range m.Replicas() {
		findings = append(findings, partition.Damage(r.Partition, partition.Compaction{Configured: r.Policy.Compact})...)
	}
	return findings
}

// DeletedEarly returns the segments that a wrong time index makes a broker delete before they expire.
func DeletedEarly(m *model.Model) (findings []facts.Finding) {
	for _, r := range m.Replicas() {
		findings = append(findings, model.FromPlan(r, func(plan retention.Result) []facts.Finding { return Files(r, plan) })...)
	}
	return slices.DeleteFunc(findings, func(f facts.Finding) bool { return f.Code != finding.TimeIndexWrong || f.Severity != facts.Error })
}

// Files returns what else is wrong with a partition's segments, as far as they were read.
func Files(r *model.Replica, plan retention.Result) []facts.Finding {
	var findings []facts.Finding
	for i := range r.Segments {
		s := &r.Segments[i]
		if s.Scan == nil || !r.Asked(s.BaseOffset) {
			continue
		}
		if partition.Unfinished(r.Partition, i == len(r.Segments)-1, s.Scan.Tail) {
			findings = append(findings, partition.TailFinding(r.Partition, i))
		}
		for _, f := range [...]facts.Finding{outside(r, i), timeIndex(r, i, plan.Segments[i])} {
			if f.Code == "" {
				continue
			}
			if f.Path == "" {
				f.Path = r.File(s.BaseOffset, ".log")
			}
			findings = append(findings, f.In(r.Partition))
		}
	}
	if start := r.LogStart; start.State == facts.Present && r.Offsets.EndKnown && start.Offset > r.Offsets.LogEnd && r.Bytes() > 0 {
		f := facts.Finding{
			Code: finding.StartPastEnd, Severity: facts.Error, Bytes: r.Bytes(),
			Message: fmt.Sprintf("the broker will delete every segment of this partition when it starts. "+
				"log-start-offset-checkpoint gives offset %d, which is past the log end offset, %d",
				start.Offset, r.Offsets.LogEnd),
			Remedy: "If the newest segments are missing from this directory, restore them before the broker starts.",
		}
		if !r.Marker.Clean() {
			f.Severity, f.Message = facts.Warning, f.Message+". If this is a copy of a running broker, the copy may be at fault"
		}
		findings = append(findings, f.In(r.Partition))
	}
	return findings
}

func outside(r *model.Replica, i int) facts.Finding {
	s := &r.Segments[i]
	mixed := partition.Compaction{Configured: r.Policy.Compact}.Mixed
	if i+1 < len(r.Segments) && s.Scan.NextOffset > r.Segments[i+1].BaseOffset && !mixed(r.Partition) {
		return facts.Finding{
			Code: finding.SegmentsOverlap, Severity: facts.Warning, Remedy: partition.RunVerify,
			Message: fmt.Sprintf("the segment goes on to offset %d, though the next one starts at %d",
				s.Scan.NextOffset-1, r.Segments[i+1].BaseOffset),
		}
	}
	if s.Scan.First == nil || s.Scan.First.BaseOffset >= s.BaseOffset {
		return facts.Finding{}
	}
	return facts.Finding{
		Code: finding.OffsetOutsideSegment, Severity: facts.Error, Position: new(int64(0)), Remedy: partition.RunVerify,
		Message: fmt.Sprintf("the first batch has offset %d, below the base offset in the file's name", s.Scan.First.BaseOffset),
	}
}

// timeIndex reports a segment that the broker ages by another time than its records have.
func timeIndex(r *model.Replica, i int, decision retention.Decision) facts.Finding {
	s := &r.Segments[i]
	used, source := r.Timestamp(i)
	if !r.Managed() || source == "" || s.Scan.MaxTimestamp < 0 || used == s.Scan.MaxTimestamp || !r.Policy.Version.AtLeast(0, 10, 1) {
		return facts.Finding{}
	}
	if r.Dir.Locked && partition.Swapping(r.Partition) {
		return facts.Finding{} // the cleaner is replacing logs and indexes, one file at a time
	}
	if s.Scan.Tail != facts.TailNone || s.Scan.BadCRCs > 0 {
		return facts.Finding{} // the damage hides the true time, and has its own finding
	}
	f := facts.Finding{
		Code: finding.TimeIndexWrong, Severity: facts.Warning, Path: r.File(s.BaseOffset, ".timeindex"), Bytes: s.Bytes,
		Remedy: "Stop the broker, and run kseg repair on the partition to rebuild the index.",
	}
	cause := "the time index's last entry is wrong"
	if source == retention.FromModTime {
		f.Code, cause = finding.TimeIndexMissing, "the time index is missing or empty, so the file's modification time counts"
	} else if used == 0 {
		f.Code, cause = finding.TimeIndexPadded, "the time index ends in zeros"
	}
	f.Message = fmt.Sprintf("%s. The broker dates the segment %s, but its newest record is from %s",
		cause, text.Time(used), text.Time(s.Scan.MaxTimestamp))
	ms, _ := r.Policy.Limits()
	if limit, _ := ms.Value(); decision.Reason == retention.ByTime && r.Now-s.Scan.MaxTimestamp <= limit {
		f.Severity, f.Message = facts.Error, f.Message+". It would delete records that have not expired"
	}
	return f
}
