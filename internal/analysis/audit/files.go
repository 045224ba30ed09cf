package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

const runVerify = "kseg verify says what is lost and what a starting broker would do."

// Files returns what is wrong with a partition's segments, as far as they were read.
func Files(r *model.Replica, plan retention.Result) []facts.Finding {
	var findings []facts.Finding
	for i := range r.Segments {
		s := &r.Segments[i]
		if s.Scan == nil || !r.Asked(s.BaseOffset) {
			continue
		}
		for _, f := range [...]facts.Finding{tail(r, i), badCRCs(s), outside(r, i), timeIndex(r, i, plan.Segments[i])} {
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
			Message: fmt.Sprintf("log-start-offset-checkpoint gives %d, past the log's end at %d: a starting broker deletes every segment", start.Offset, r.Offsets.LogEnd),
			Remedy:  "If the newest segments are missing from this directory, restore them before the broker starts.",
		}
		if !r.Marker.Clean() {
			f.Severity, f.Message = facts.Warning, f.Message+"; a copy of a running broker can show this without fault"
		}
		findings = append(findings, f.In(r.Partition))
	}
	return findings
}

func tail(r *model.Replica, i int) facts.Finding {
	s := &r.Segments[i]
	rest := text.Bytes(s.Bytes - s.Scan.ValidBytes)
	f := facts.Finding{Severity: facts.Error, Position: new(s.Scan.ValidBytes), Remedy: runVerify}
	switch s.Scan.Tail {
	case facts.TailNone:
		return facts.Finding{}
	case facts.TailCorrupt:
		f.Code, f.Message = finding.CorruptBatch, "no batch starts here, so the last "+rest+" cannot be read in order"
		return f
	case facts.TailTorn:
		f.Code, f.Message = finding.TornTail, "the last "+rest+" are a truncated batch"
	case facts.TailZeros:
		f.Code, f.Message = finding.ZeroTail, "the last "+rest+" are zeros"
	}
	if i == len(r.Segments)-1 && (!r.Marker.Clean() || r.IsMetadataLog()) {
		f.Severity, f.Remedy = facts.Info, ""
		f.Message += ", as is usual for a running or crashed broker, which cuts them off when it starts"
	}
	return f
}

func badCRCs(s *facts.Segment) facts.Finding {
	if s.Scan.BadCRCs == 0 {
		return facts.Finding{}
	}
	return facts.Finding{
		Code: finding.BadCRC, Severity: facts.Error, Position: new(s.Scan.FirstBadCRC), DataLost: new(true), Remedy: runVerify,
		Message: "the checksum fails in " + text.Count(s.Scan.BadCRCs, "batch") + ", first here",
	}
}

func outside(r *model.Replica, i int) facts.Finding {
	s := &r.Segments[i]
	if s.Scan.First == nil || s.Scan.First.BaseOffset >= s.BaseOffset {
		return facts.Finding{}
	}
	return facts.Finding{
		Code: finding.OffsetOutsideSegment, Severity: facts.Error, Position: new(int64(0)), Remedy: runVerify,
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
	if r.Dir.Locked && slices.ContainsFunc(r.Leftovers, isSwap) {
		return facts.Finding{} // the cleaner is replacing logs and indexes, one file at a time
	}
	if s.Scan.Tail != facts.TailNone || s.Scan.BadCRCs > 0 {
		return facts.Finding{} // the damage hides the true time, and has its own finding
	}
	f := facts.Finding{
		Code: finding.TimeIndexWrong, Severity: facts.Warning, Path: r.File(s.BaseOffset, ".timeindex"), Bytes: s.Bytes,
		Remedy: "With the broker stopped, kseg repair rebuilds the index.",
	}
	cause := "its last entry is wrong"
	if source == retention.FromModTime {
		f.Code, cause = finding.TimeIndexMissing, "it is missing or empty, so the mtime counts"
	} else if used == 0 {
		f.Code, cause = finding.TimeIndexPadded, "it ends in zeros"
	}
	f.Message = fmt.Sprintf("%s: the broker dates the segment %s, but its newest record is from %s", cause, text.Time(used), text.Time(s.Scan.MaxTimestamp))
	ms, _ := r.Policy.Limits()
	if limit, _ := ms.Value(); decision.Reason == retention.ByTime && r.Now-s.Scan.MaxTimestamp <= limit {
		f.Severity, f.Message = facts.Error, f.Message+"; it would delete records that have not expired"
	}
	return f
}

func isSwap(l facts.Leftover) bool { return strings.HasSuffix(l.Name, ".swap") }
