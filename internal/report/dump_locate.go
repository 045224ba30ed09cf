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
	p.Lead(r.Findings)
	switch copies {
	case 0:
		p.Line("No matching record is on the disk. kseg searched %s.", searched)
	case 1:
		p.Line("1 matching record is on the disk. kseg searched %s.", searched)
	default:
		p.Line("%s matching records are on the disk, in %s. kseg searched %s.",
			text.Number(int64(copies)), text.Count(len(r.Partitions), "partition"), searched)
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
	if copies > 0 {
		p.Prose("The state \"current\" means an ordinary record, which consumers can still read.")
	}
	p.Caveats(r.Assumptions, r.Findings)
	if r.Command != "" {
		p.Blank()
		p.Labelled("Loses   ", fmt.Sprintf("The command below erases %s of the %s, and with them up to %s. "+
			"The deletion is permanent, and happens on every replica.", text.Number(int64(r.ErasedCopies)),
			text.Count(copies, "matching record"), text.Count(r.OtherOffsetsLost, "other record")))
		if rest := copies - r.ErasedCopies; rest > 0 {
			p.Labelled("Leaves  ", "It does not erase "+text.Count(rest, "matching record")+". Each partition above says why.")
		}
		p.explainBootstrap(r.Command)
		p.Commands("Erase   ", r.Command)
		p.Labelled("Check   ", "Each replica has its own segments. "+
			"Search every broker, and search again after the next retention check.")
	}
}

func (p *Printer) copiesIn(partition *inspect.PartitionCopies, now int64) {
	p.Blank()
	p.Line("%s", p.onBroker(partition.Path, partition.Path))
	table := text.NewTable(">OFFSET", "TIME", "FILE", ">BYTE", "STATE", "WHY IT IS STILL THERE")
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
	".deleted":    "its segment is deleted; the file goes after file.delete.delay.ms, or at the next start",
	".cleaned":    "the cleaner is writing this file; it becomes a segment, or is deleted at the next start",
	".swap":       "the cleaner wrote this file, and it will become a segment",
	".part":       "this unfinished snapshot is deleted at the next start",
	".checkpoint": "this snapshot is deleted by metadata.max.retention.ms or .bytes, once there is a newer one",
}

var cleanerWaits = map[string]string{
	"latest-value":     "it is the key's latest value, and stays until a tombstone follows",
	"tombstone":        "a tombstone stays for delete.retention.ms after it is first compacted",
	"next-pass":        "the cleaner removes it in its next pass",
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
		return cmp.Or(leftoverFates[filepath.Ext(c.Path)], "the file is not part of a log, and stays until someone removes it")
	case *c.Verdict == retention.Delete:
		return fmt.Sprintf("the next retention check will delete it (%s)", reasonInBrief(c.Reason))
	}
	var causes []string
	switch {
	case c.Compaction == "tombstone" && c.DeleteHorizon > now:
		causes = append(causes, "the cleaner removes it in its first pass after "+text.Time(c.DeleteHorizon))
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
		why += "; it expires " + inTime(c.DeletableAt, now)
	}
	return why
}

func howToErase(partition *inspect.PartitionCopies) string {
	var how string
	e := partition.Erasure
	switch {
	case e.Due:
		how = "You need not do anything: the next retention check deletes these segments."
	case e.Obstacle == "":
		how = fmt.Sprintf("To erase them, delete the records before offset %d, which also deletes everything else "+
			"before it (%s in all).", *e.DeleteBefore, text.Count(e.OffsetsLost, "offset"))
	case e.Obstacle == "active-segment":
		how = fmt.Sprintf("Deleting the records before offset %d hides them, but the active segment keeps its bytes. "+
			"Wait for that segment to roll, which takes a write after segment.ms has passed. "+
			"Then run this search again: it prints the command that erases them.",
			e.HideBefore)
	case e.Obstacle == string(retention.CompactOnly), e.Obstacle == "internal-topic":
		how = "Kafka refuses to delete this topic's records by offset. In a compacted topic a value goes once a later record " +
			"of its key lies in a closed segment and the cleaner runs; max.compaction.lag.ms limits how long that " +
			"takes, as long as writes go on."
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
