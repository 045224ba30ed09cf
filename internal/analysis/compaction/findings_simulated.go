package compaction

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// SimulationFindings returns what simulating the partition showed, or why that failed.
func (e *Entry) SimulationFindings(s *Simulation, failure error) []facts.Finding {
	var found []facts.Finding
	add := func(f facts.Finding) { found = append(found, f.In(e.Replica.Partition)) }
	if failure != nil {
		f := facts.Finding{Code: finding.CompactionUnknown, Severity: facts.Error, Message: "kseg cannot simulate " +
			"this partition's compaction: " + failure.Error()}
		if damage, ok := errors.AsType[*segment.CorruptionError](failure); ok {
			f.Path, f.Position, f.Message = damage.Path, new(damage.Pos),
				"kseg cannot simulate this partition's compaction: "+damage.Err.Error()
			f.Remedy = "See what kseg verify says of the partition."
		}
		if e.brokerAtWork(failure) {
			f.Severity, f.Remedy = facts.Info, "Files change like this under a running broker. Try again, or simulate a copy."
		}
		if e.Damage == nil || e.Damage.Path != f.Path {
			add(f)
		}
		return found
	}
	if s.BadCRCs > 0 {
		add(facts.Finding{
			Code: finding.CompactionHidesDamage, Severity: facts.Error, Path: s.FirstBadCRC.Path, Position: new(s.FirstBadCRC.Position),
			Message: fmt.Sprintf("the checksum fails here, and in %d of the partition's batches in all. The cleaner does not check it: "+
				"a batch that it rewrites gets a valid checksum over the damaged bytes, "+
				"and a damaged key can remove another key's value", s.BadCRCs),
			Remedy: "Replace or repair this replica before it is compacted. kseg verify shows the damage.",
		})
	}
	if s.Passes > 1 && e.Settings.Policy.Compact {
		add(facts.Finding{
			Code: finding.DedupeBuffer, Severity: facts.Info, Bytes: max(0, s.Pass.Bytes-s.Final.Bytes),
			Message: fmt.Sprintf("the dirty data has %s and the cleaner's buffer holds %s, "+
				"so compaction takes %s passes, each of which rewrites the log from its start",
				text.Count(s.DistinctKeys, "key"), text.Number(s.MapKeys), text.Number(s.Passes)),
			Remedy: e.Settings.bufferAdvice(s.DistinctKeys),
		})
	}
	return found
}

// brokerAtWork reports whether a failure to read is the work of a running broker, and so no damage.
// Offsets seem out of order when the cleaner has merged two segments into one of the same size.
func (e *Entry) brokerAtWork(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, segment.ErrShrunk) || errors.Is(err, errChanged) ||
		(errors.Is(err, errSwap) || errors.Is(err, errOrder)) && e.Replica.Dir.Locked
}

// bufferAdvice says which dedupe buffer maps so many keys in one pass.
func (s Settings) bufferAdvice(keys int64) string {
	const mebibyte, largest = 1 << 20, 1<<31 - 1
	perThread := (int64(float64(keys+1)/s.LoadFactor+1)*bytesPerMapSlot/mebibyte + 1) * mebibyte
	if perThread > largest {
		return "No buffer can hold them all: a cleaner thread uses at most 2 GiB."
	}
	return fmt.Sprintf("With log.cleaner.dedupe.buffer.size=%d, one pass is enough. "+
		"That memory comes out of the broker's heap.", perThread*max(s.Threads, 1))
}
