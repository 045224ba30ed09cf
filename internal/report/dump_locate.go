package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// Locate writes where the copies of some records are, and how to be rid of them. It folds none.
func (p *Printer) Locate(r *inspect.LocateReport) {
	copies := 0
	for i := range r.Partitions {
		copies += len(r.Partitions[i].Copies)
	}
	searched := text.Count(r.Searched, "partition")
	switch copies {
	case 0:
		p.Line("No copy was found in %s.", searched)
	case 1:
		p.Line("1 copy is on disk, in 1 of %s.", searched)
	default:
		p.Line("%s copies are on disk, in %d of %s.", text.Number(int64(copies)), len(r.Partitions), searched)
	}
	if !r.Complete {
		p.Line("Some data could not be read, so there may be more.")
	}
	if copies > 0 && len(r.KafkaVersions) > 0 {
		p.AsOf(r.Basis)
	}
	for i := range r.Partitions {
		p.copiesIn(&r.Partitions[i], r.Now)
	}
	if r.Command != "" {
		p.Blank()
		p.Commands("ERASE   ", r.Command)
		p.Labelled("        ", "Each replica has its own segments: search every broker, and again after the next retention check.")
	}
	p.Assumptions(r.Assumptions)
	p.Findings(r.Findings)
}

func (p *Printer) copiesIn(partition *inspect.PartitionCopies, now int64) {
	p.Blank()
	p.Line("%s", partition.Path)
	table := text.NewTable(">OFFSET", "TIME", "FILE", ">BYTE", "STATE", "WHAT KEEPS IT")
	for i := range partition.Copies {
		c, when := &partition.Copies[i], "-"
		if c.Timestamp != nil {
			when = text.Time(*c.Timestamp)
		}
		state := c.State
		if c.Tombstone {
			state += " tombstone"
		}
		table.Row(fmt.Sprint(c.Offset), when, filepath.Base(c.Path), fmt.Sprint(c.Position), state, whatKeeps(partition, c, now))
	}
	p.write(table.String())
	if partition.Erasure != nil {
		p.Labelled("", howToErase(partition))
	}
}

var leftoverFates = map[string]string{
	".deleted":    "retired: goes after file.delete.delay.ms, or at the next start",
	".cleaned":    "the cleaner's unfinished output: becomes a segment, or goes at the next start",
	".swap":       "the cleaner's output: becomes a segment",
	".part":       "an unfinished snapshot: goes at the next start",
	".checkpoint": "a metadata snapshot: goes by metadata.max.retention.ms and .bytes, once there is a newer one",
}

var cleanerWaits = map[string]string{
	"latest-value":     "the key's latest value: stays until a tombstone follows",
	"tombstone":        "stays delete.retention.ms from its first cleaning",
	"next-pass":        "goes at the cleaner's next pass",
	"active-segment":   "the cleaner waits for the active segment to roll",
	"open-transaction": "the cleaner waits for an open transaction",
	"high-watermark":   "the cleaner waits for replication",
	"min-lag":          "the cleaner waits for min.compaction.lag.ms",
	"dirty-ratio":      "the cleaner waits for min.cleanable.dirty.ratio or max.compaction.lag.ms",
	"nothing-dirty":    "the cleaner waits for new records",
	"cleaner-off":      "the cleaner is off",
	"corrupt-batch":    "the cleaner fails on a damaged batch",
}

func whatKeeps(partition *inspect.PartitionCopies, c *inspect.RecordCopy, now int64) string {
	switch {
	case c.Verdict == nil:
		return cmp.Or(leftoverFates[filepath.Ext(c.Path)], "no part of a log: stays until someone removes the file")
	case *c.Verdict == retention.Delete:
		return fmt.Sprintf("nothing: goes at the next retention check (%s)", c.Reason)
	}
	var causes []string
	switch {
	case c.Compaction == "tombstone" && c.DeleteHorizon > now:
		causes = append(causes, "goes at the first pass from "+text.Time(c.DeleteHorizon))
	case c.Compaction != "":
		causes = append(causes, cmp.Or(cleanerWaits[c.Compaction], "compaction: "+c.Compaction))
	}
	if c.Reason != retention.CompactOnly || c.Compaction == "" {
		causes = append(causes, whyRetained(partition, c, now))
	}
	return strings.Join(causes, "; ")
}

func whyRetained(partition *inspect.PartitionCopies, c *inspect.RecordCopy, now int64) string {
	why := cmp.Or(reasonPhrases[c.Reason], map[retention.Reason]string{
		retention.WithinLimits:    "within retention",
		retention.Blocked:         "expired, but blocked by an older segment",
		retention.FutureTimestamp: "its segment is dated in the future",
		retention.NotManaged:      whyNotManaged(partition.State),
	}[c.Reason])
	if c.DeletableAt != 0 {
		why += ": goes " + inTime(c.DeletableAt, now)
	}
	return why
}

func howToErase(partition *inspect.PartitionCopies) string {
	var how string
	e := partition.Erasure
	switch {
	case e.Due:
		how = "Retention removes these segments as things are."
	case e.Obstacle == "":
		how = fmt.Sprintf("To erase them, delete the records before offset %d, which gives up %s.", *e.DeleteBefore, text.Count(e.OffsetsLost, "offset"))
	case e.Obstacle == "active-segment":
		how = fmt.Sprintf("Deleting the records before offset %d hides them, but the active segment keeps its bytes. "+
			"Let it roll (it takes a write after segment.ms), then locate again.", e.HideBefore)
	case e.Obstacle == string(retention.CompactOnly), e.Obstacle == "internal-topic":
		how = "Kafka refuses to delete this topic's records by offset. In a compacted topic a value goes once a later record " +
			"of its key lies in a closed segment and the cleaner runs; max.compaction.lag.ms bounds that while writes go on."
	case e.Obstacle == string(retention.NotManaged):
		how = "Deleting records does not reach this directory (" + whyNotManaged(partition.State) + ")."
	default:
		how = fmt.Sprintf("Deleting the records before offset %d would erase them, but not yet: %s.",
			*e.DeleteBefore, cmp.Or(reasonPhrases[retention.Reason(e.Obstacle)], e.Obstacle))
	}
	if e.Tiered {
		how += " Remote storage may hold further copies."
	}
	return how
}
