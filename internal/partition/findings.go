package partition

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// Sentences that findings about damage share.
const (
	CopyNote  = " If this is a copy of a running broker, the copy may be at fault."
	RunVerify = "Run kseg verify to learn what is lost, and what the broker will do when it starts."

	restoreRemedy = finding.Restore
)

// Compaction is what speaks for the cleaner as the cause of a gap, beyond a partition's facts.
type Compaction struct {
	// Configured is set if cleanup.policy has compact, and Seen if the log has other gaps.
	Configured, Seen bool
}

// Compacted reports whether the cleaner is known to work on p.
func (c Compaction) Compacted(p *facts.Partition) bool {
	return c.Configured || p.CleanerOffset.State == facts.Present || alwaysCompacted(p)
}

func alwaysCompacted(p *facts.Partition) bool {
	return p.Topic == facts.OffsetsTopic || p.Topic == facts.TransactionsTopic
}

// Mixed reports whether p's files may stem from before and after a compaction, which replaces a
// segment under its old name. A copy of a running broker can have both.
func (c Compaction) Mixed(p *facts.Partition) bool { return !p.Marker.Clean() && c.Compacted(p) }

// GapFinding judges a gap. It reports false if the gap is the cleaner's work. The severity is info
// if a copy of a running broker can show the same without fault.
func GapFinding(p *facts.Partition, gap facts.Gap, c Compaction) (f facts.Finding, matters bool) {
	f = facts.Finding{Severity: facts.Error, Offsets: &gap.Offsets, DataLost: new(true), Remedy: restoreRemedy}
	if gap.Segment >= 0 {
		f.Path = p.File(gap.Segment, ".log")
	}
	switch gap.Kind {
	case facts.GapAtStart:
		f.Code, f.Severity, matters = finding.MissingOffsets, facts.Warning, p.Marker.Clean() && !p.IsMetadataLog()
		f.Message = fmt.Sprintf("The log with %s is gone, though its index is still there. "+
			"A broker never deletes a segment that way, but an interrupted kseg prune can.", Describe(gap.Offsets))
		f.Remedy = "Do nothing if it was removed on purpose. " + restoreRemedy
	case facts.GapBetween:
		matters = judgeBetween(&f, p, gap, c)
	case facts.GapBeforeLastBatch:
		matters = judgeLastBatch(&f, p, gap, c)
	case facts.GapAtEnd:
		judgeEnd(&f, p, gap)
		matters = true
	}
	if f.Severity == facts.Info {
		f.DataLost, f.Remedy = nil, ""
	}
	return f.In(p), matters
}

func judgeBetween(f *facts.Finding, p *facts.Partition, gap facts.Gap, c Compaction) (matters bool) {
	f.Code, f.Position = finding.MissingOffsets, &gap.Position
	f.Message = fmt.Sprintf("No segment holds %s, which consumers skip without notice.", Describe(gap.Offsets))
	cleaner := p.CleanerOffset
	dirty := cleaner.State == facts.Present && gap.Offsets.First >= cleaner.Offset || cleaner.State == facts.Empty && alwaysCompacted(p)
	switch {
	case gap.Trace == facts.TraceIndex:
		f.Message += " The segment's index shows that the log was longer."
	case gap.Trace == facts.TraceOrphanIndex:
		f.Message += " A segment's index is still there, without its log."
	case c.Compacted(p) && (!dirty || c.Seen || gap.Position == 0):
		return false
	case c.Compacted(p):
		f.Severity, f.DataLost = facts.Warning, nil
		f.Message += " The cleaner has not got this far here, but a follower may have fetched the log already compacted."
	case c.Seen:
		f.Severity = facts.Info
		f.Message += " The log has other gaps, so it was presumably compacted."
	case cleaner.State != facts.Empty:
		f.Severity, f.DataLost = facts.Warning, nil
		f.Message += " That is normal only if the topic is compacted, and nothing here shows that it is."
	}
	if !p.Marker.Clean() {
		if f.Message += CopyNote; c.Mixed(p) {
			f.Severity = facts.Info
		} else if f.Severity == facts.Error {
			f.Severity = facts.Warning
		}
	}
	return true
}

func judgeLastBatch(f *facts.Finding, p *facts.Partition, gap facts.Gap, c Compaction) (matters bool) {
	f.Code, f.Position, f.Offsets, f.DataLost = finding.BadOffset, &gap.Position, nil, nil
	f.Message = fmt.Sprintf("The last batch starts at offset %d, where %d was expected.", gap.Offsets.Last+1, gap.Offsets.First)
	if gap.Trace == "" {
		f.Severity, f.Remedy = facts.Warning, "Compare the partition with another replica."
		f.Message += " Unless the topic is compacted, its base offset is damaged."
		return !c.Seen && !c.Compacted(p)
	}
	f.Message += " The end that the broker recorded shows that its base offset is damaged, so the log's end is wrong."
	f.Remedy = RunVerify
	return true
}

func judgeEnd(f *facts.Finding, p *facts.Partition, gap facts.Gap) {
	end, recorded := gap.Offsets.First, gap.Offsets.Last+1
	f.Code = finding.LogEndsEarly
	f.Message = fmt.Sprintf("The log's end is at offset %d, but the broker recorded %d. It will give %s to new records.",
		end, recorded, Describe(gap.Offsets))
	switch {
	case p.Marker.Clean() && !p.IsMetadataLog():
	case gap.Trace != "" || gap.Segment < 0:
		f.Severity, f.Message = facts.Warning, f.Message+CopyNote
	default:
		f.Severity = facts.Info
		f.Message = fmt.Sprintf("The checkpoints have reached offset %d, and the log only %d. "+
			"That is normal in a copy of a running broker. "+
			"On its own disk, the records between are lost.", recorded, end)
	}
}

// Describe names a range of offsets in a sentence.
func Describe(r facts.OffsetRange) string {
	if r.First == r.Last {
		return fmt.Sprintf("offset %d", r.First)
	}
	return fmt.Sprintf("offsets %d-%d", r.First, r.Last)
}

// Damage returns the warnings and errors that p's facts show about its records: segments that end
// badly, checksums that fail, and missing offsets. Every command that rests on p reports them.
// The gaps of a metadata log are left to its replay, which knows what its snapshots make up for.
func Damage(p *facts.Partition, c Compaction) (found []facts.Finding) {
	for i := range p.Segments {
		s := &p.Segments[i]
		if s.Scan == nil || !p.Asked(s.BaseOffset) {
			continue
		}
		if BadTail(p, i) {
			found = append(found, TailFinding(p, i))
		}
		if s.Scan.BadCRCs > 0 {
			found = append(found, facts.Finding{
				Code: finding.BadCRC, Severity: facts.Error, Path: p.File(s.BaseOffset, ".log"), Position: new(s.Scan.FirstBadCRC),
				DataLost: new(true), Remedy: RunVerify,
				Message: "the checksum fails in " + text.Count(s.Scan.BadCRCs, "batch") + ", first here",
			}.In(p))
		}
	}
	for _, gap := range p.Gaps {
		if f, matters := GapFinding(p, gap, c); matters && f.Severity != facts.Info && !p.IsMetadataLog() {
			found = append(found, f)
		}
	}
	return found
}

// EndInDoubt reports whether the batch that gives p's end is known to have a wrong base offset.
func EndInDoubt(p *facts.Partition) bool {
	return slices.ContainsFunc(p.Gaps, func(gap facts.Gap) bool { return gap.Trace == facts.TraceLogEnd })
}

// TailFinding describes the bytes behind the last whole batch of the i-th segment.
func TailFinding(p *facts.Partition, i int) facts.Finding {
	s := &p.Segments[i]
	rest := text.Bytes(s.Bytes - s.Scan.ValidBytes)
	f := facts.Finding{Severity: facts.Error, Path: p.File(s.BaseOffset, ".log"), Position: new(s.Scan.ValidBytes), Remedy: RunVerify}
	switch s.Scan.Tail {
	case facts.TailTorn:
		f.Code, f.Message = finding.TornTail, "the last "+rest+" are a truncated batch"
	case facts.TailZeros:
		f.Code, f.Message = finding.ZeroTail, "the last "+rest+" are zeros"
	default:
		f.Code, f.Message = finding.CorruptBatch, "no batch starts here, so the last "+rest+" cannot be read in order"
	}
	if !BadTail(p, i) {
		f.Severity, f.Remedy = facts.Info, ""
		f.Message += ", as is usual for a running or crashed broker, which truncates them when it starts"
	}
	return f.In(p)
}

// Unreadable reports a file or directory that cannot be read.
func Unreadable(path string, err error) facts.Finding {
	f := facts.Finding{
		Code: finding.Unreadable, Severity: facts.Error, Path: path,
		Message: "this cannot be read: " + vfs.Cause(err).Error(),
		Remedy:  "Check the file and the disk. Until it can be read, kseg does not know anything that depends on it.",
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		f.Remedy = "Run kseg as the broker's user, or as root."
	case errors.Is(err, vfs.ErrNotReached):
		f.Remedy = "Copy the archive again."
	case errors.Is(err, vfs.ErrOnePass):
		f.Remedy = vfs.SaveTheStream
	}
	return f
}
