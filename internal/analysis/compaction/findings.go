package compaction

import (
	"fmt"
	"path/filepath"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// A partition that remembers this many producer ids gets a note, and a warning.
const (
	manyProducers    = 1_000
	tooManyProducers = 10_000
)

const removeEntry = "Stop the broker, remove the partition's line from this file, and lower the count in its second line."

// reportedTransactions bounds the findings about one partition's transactions.
const reportedTransactions = 20

// Findings returns what an operator should know about one partition of a survey.
func (e *Entry) Findings() []facts.Finding {
	if e.Stop == NotManaged {
		return nil
	}
	found := append(e.cleanerFindings(), e.checkpointFindings()...)
	reported := 0
	for _, t := range e.Transactions {
		if t.Hanging && reported < reportedTransactions {
			found, reported = append(found, e.hanging(t, reported == 0)), reported+1
		}
	}
	if p := e.Replica.Producers; p != nil && p.Count >= manyProducers {
		found = append(found, e.producerBloat(p))
	}
	if e.Evidence != nil && e.Evidence.Damage != nil {
		found = append(found, *e.Evidence.Damage)
	}
	if e.Unread != nil {
		severity := facts.Warning
		if e.brokerAtWork(e.Unread) {
			severity = facts.Info
		}
		found = append(found, facts.Finding{
			Code: finding.CompactionUnknown, Severity: severity,
			Message: "the end of the log was not read, so open transactions are as of the last snapshot: " + e.Unread.Error(),
		})
	}
	for i := range found {
		found[i] = found[i].In(e.Replica.Partition)
	}
	return found
}

func (e *Entry) cleanerFindings() []facts.Finding {
	f := facts.Finding{Bytes: e.DirtyBytes}
	dirty := fmt.Sprintf("%s awaits compaction (dirty ratio %.2f)", text.Bytes(e.DirtyBytes), e.DirtyRatio)
	if e.Replica.CleanerOffset.State == facts.Empty {
		dirty += " and the partition was never compacted"
	}
	switch {
	case e.Stop == CleanerOff:
		f.Code, f.Severity, f.Bytes = finding.CleanerOff, facts.Error, e.DirtyBytes+e.HeldBytes
		f.Message = "the log cleaner is switched off, so this compacted partition only grows. " + dirty
		f.Remedy = "Set log.cleaner.enable=true in the broker's file and restart it. " +
			"Do not switch the topic to cleanup.policy=delete: that loses live keys."
		if !e.Settings.Policy.CleanerOff {
			f.Remedy = "Set log.cleaner.threads to 1 or more."
		}
	case e.Stop == CorruptBatch:
		f = e.Damage.finding(e.DirtyBytes)
	case e.Stop == Undecided:
		f.Code, f.Severity, f.Bytes = finding.CompactionUnknown, facts.Warning, 0
		f.Message = "kseg cannot tell whether the log cleaner would compact this partition, because " + e.view().undecided()
	case e.LooksDead:
		f.Code, f.Severity = finding.CleanerDead, facts.Error
		f.Message = fmt.Sprintf("the log cleaner seems to have died. "+
			"%s, although the broker ran for %s or more while the partition was eligible. %s",
			dirty, text.Duration(e.WaitedMs), e.unseenCauses())
		f.Remedy = "Read the broker's log-cleaner.log and its metrics DeadThreadCount and uncleanable-partitions-count. " +
			"A restart of the broker starts the cleaner's threads again, and retries uncleanable partitions.\nRun " +
			"kseg compaction --simulate to check that the cleaner can read the partition."
	case e.Eligible && e.Replica.CleanerOffset.State == facts.Missing && e.Replica.Marker == facts.MarkerUnknown:
		f.Code, f.Severity = finding.CleanerPending, facts.Info
		f.Message = "kseg did not read the log directory's cleaner-offset-checkpoint, so all closed segments count as dirty"
	case e.Eligible && !isWhatIf(e.Replica.Settings):
		f.Code, f.Severity = finding.CleanerPending, facts.Info
		f.Message = fmt.Sprintf("the partition is eligible for compaction, but has not been compacted yet. %s. "+
			"If that lasts while the broker runs, the log cleaner may have died. %s",
			dirty, e.unseenCauses())
	default:
		return nil
	}
	return []facts.Finding{f}
}

func (e *Entry) unseenCauses() string {
	causes := "From the disk, kseg cannot tell a cleaner thread that died from a partition marked uncleanable, " +
		"or from a recent change of settings"
	if e.Settings.EnableAssumed {
		causes += ". It does not know log.cleaner.enable either"
	}
	return causes
}

func (d *Damage) finding(dirtyBytes int64) facts.Finding {
	return facts.Finding{
		Code: finding.Uncleanable, Severity: facts.Error, Path: d.Path, Position: new(d.Position), Bytes: dirtyBytes,
		Message: "the log cleaner fails on this file, and then skips the partition until the " +
			"broker restarts. The cause: " + d.Cause,
		Remedy: "See what kseg verify says of the partition, and replace or repair this replica.",
	}
}

func (e *Entry) checkpointFindings() []facts.Finding {
	var found []facts.Finding
	own := "no entry"
	if c := e.Replica.CleanerOffset; c.State == facts.Present {
		own = fmt.Sprintf("offset %d", c.Offset)
	}
	for _, stale := range e.Stale {
		if !e.Settings.Policy.Compact || stale.Offset == e.FirstDirty {
			continue
		}
		found = append(found, facts.Finding{
			Code: finding.StaleCleanerCheckpoint, Severity: facts.Warning, Path: filepath.Join(stale.Dir, statefile.CleanerFile),
			Message: fmt.Sprintf("this file still has offset %d for %s, which now lies in %s with %s. "+
				"The cleaner merges the files and may go by the stale entry", stale.Offset, e.Replica.Name(), e.Replica.Dir.Path, own),
			Remedy: removeEntry,
		})
	}
	if e.view().checkpointPastEnd() && e.Settings.Policy.Compact {
		f := facts.Finding{
			Code: finding.StaleCleanerCheckpoint, Severity: facts.Info, Path: filepath.Join(e.Replica.Dir.Path, statefile.CleanerFile),
			Message: fmt.Sprintf("%s for %s lies beyond the log end, %d; the cleaner starts again from the log start",
				own, e.Replica.Name(), e.Offsets.LogEnd),
		}
		if !e.Settings.Policy.Version.AtLeast(2, 4) {
			f.Severity = facts.Warning
			f.Message = fmt.Sprintf("%s for %s lies beyond the log end, %d; this release cleans nothing until the log has passed it",
				own, e.Replica.Name(), e.Offsets.LogEnd)
			f.Remedy = removeEntry
		}
		found = append(found, f)
	}
	return found
}

// hanging reports a transaction. The bytes at stake count once, with the oldest.
func (e *Entry) hanging(t Transaction, oldest bool) facts.Finding {
	f := facts.Finding{
		Code: finding.OpenTransaction, Severity: facts.Warning,
		Offsets: &facts.OffsetRange{First: t.FirstOffset, Last: max(t.FirstOffset, e.Offsets.LogEnd-1)},
		Message: fmt.Sprintf("a transaction of producer %d (epoch %d) is open from offset %d and has been idle for "+
			"%s. Consumers with read_committed stop at that offset",
			t.ProducerID, t.ProducerEpoch, t.FirstOffset, text.Duration(t.AgeMs)),
	}
	if e.Settings.Policy.Compact {
		f.Message += fmt.Sprintf(", and so does compaction, which leaves %s uncompacted", text.Bytes(t.PinnedBytes))
		if oldest {
			f.Bytes = t.PinnedBytes
		}
	}
	if t.Coordinator == CoordinatorFinished {
		f.Message += ". Its coordinator has finished with it, and will write no marker"
	}
	check := e.Replica.Tools.FindHanging(e.Replica.Broker.ID, e.Replica.Topic)
	if !t.Confirmed {
		f.Message += ". The log after the producer snapshot was not read to its end: a later marker may have closed it"
	} else if e.Settings.Policy.Compact {
		f.Severity = facts.Error
	}
	switch {
	case !e.Replica.Tools.HasTransactions():
		return finding.Advise(f,
			fmt.Sprintf("This release has no tool that aborts a transaction. kafka-transactions from Kafka 3.0 or later "+
				"can, given producer id %d and the producer's and the coordinator's epochs, which kseg dump-log prints.", t.ProducerID))
	case !t.Confirmed:
		return finding.Advise(f, "Ask the broker whether it is still open:", check)
	}
	f = finding.Advise(f, "Check that the leader has it open too, and then abort it, which discards its records:", check, e.AbortCommand(t))
	if room := e.Headroom(); room > 0 {
		f = finding.AdviseMore(f, fmt.Sprintf("Make sure that %s is free first, "+
			"because the compaction that follows writes new segments before it deletes old ones.", text.Bytes(room)))
	}
	return f
}

// AbortCommand returns the command that aborts t. It is empty unless t is confirmed to be open.
func (e *Entry) AbortCommand(t Transaction) string {
	if !t.Confirmed || e.Replica.Number < 0 || e.Stop == NotManaged {
		return ""
	}
	return e.Replica.Tools.AbortTransaction(e.Replica.Topic, e.Replica.Number, t.FirstOffset)
}

// Headroom returns the most free space that cleaning one group of segments can need: the cleaner
// writes the group anew before it removes it.
func (e *Entry) Headroom() int64 {
	v := e.view()
	if !e.Settings.Policy.Compact {
		return 0
	}
	largest := e.Settings.SegmentBytes
	for i := range v.active() {
		largest = max(largest, v.size(i))
	}
	return min(largest, v.bytes(0, v.active()))
}

func (e *Entry) producerBloat(p *facts.Producers) facts.Finding {
	f := facts.Finding{
		Code: finding.ProducerIDBloat, Severity: facts.Info, Bytes: max(p.Bytes, e.Replica.Usage.Snapshots.Apparent),
		Remedy: "Have clients keep one producer instead of making one for each request. " +
			"A lower producer.id.expiration.ms forgets idle ones sooner.",
	}
	f.Message = fmt.Sprintf("the partition remembers %s, each on the broker's heap; its snapshots take %s",
		text.Count(p.Count, "producer id"), text.Bytes(f.Bytes))
	if p.Count >= tooManyProducers {
		f.Severity = facts.Warning
	}
	return f
}
