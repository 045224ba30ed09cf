package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	// simulationsExplained is how many of the partitions that shrink most are explained by default.
	simulationsExplained = 3
	// keyBytesShown is how much of a key a line shows.
	keyBytesShown = 60
)

func (p *Printer) simulationHeadline(simulated []*inspect.PartitionCompaction) {
	var compacted, others inspect.AfterPass
	anyCompacted := false
	for _, c := range simulated {
		total := &others
		if c.Compacted {
			total, anyCompacted = &compacted, true
		}
		total.FreedBytes, total.Estimated = total.FreedBytes+max(c.Final.FreedBytes, 0), total.Estimated || c.Final.Estimated
	}
	if anyCompacted {
		p.Line("Compacting all of the dirty data would free %s.", freed(compacted))
	}
	if others.FreedBytes > 0 || len(simulated) > 0 && !anyCompacted {
		p.Line("Switching the other topics to cleanup.policy=compact would free %s.", freed(others))
	}
}

func freed(after inspect.AfterPass) string {
	switch {
	case after.FreedBytes <= 0:
		return "nothing"
	case after.Estimated:
		return "about " + text.Bytes(after.FreedBytes)
	}
	return text.Bytes(after.FreedBytes)
}

// mostFreed returns what the partition can lose at best.
func mostFreed(c *inspect.PartitionCompaction) int64 {
	return cmp.Or(c.AfterAbort, &c.Final).FreedBytes
}

func (p *Printer) simulations(simulated []*inspect.PartitionCompaction) {
	all := len(simulated)
	simulated = slices.DeleteFunc(simulated, func(c *inspect.PartitionCompaction) bool {
		return c.Passes == 0 && c.AfterAbort == nil && c.KeptOffsets == nil && !p.All && all > 1
	})
	slices.SortStableFunc(simulated, func(a, b *inspect.PartitionCompaction) int { return cmp.Compare(mostFreed(b), mostFreed(a)) })
	table, shown := text.NewTable("ONE CLEANER PASS OVER", ">RECORDS", ">RECORDS KEPT", ">SIZE", ">FREES",
		">PASSES NEEDED", ""), p.shown(len(simulated), compactedShown)
	for _, c := range simulated[:shown] {
		note := ""
		if !c.Compacted {
			note = "if it were compacted"
		}
		table.Row(p.Placed(c.Name(), c.Path), text.Number(c.RecordsBefore), text.Number(c.RecordsAfter),
			size(c.Bytes), freed(c.AfterPass), text.Number(c.Passes), note)
	}
	if shown < all && shown > 0 {
		table.Row(text.Count(all-shown, "other"), "", "", "", "", "", "--all lists them")
	}
	p.Table(table)
	for i, c := range simulated {
		if i < p.shown(len(simulated), simulationsExplained) || c.KeptOffsets != nil {
			p.Blank()
			p.Line("%s", p.Placed(c.Name(), c.Path))
			p.simulation(c)
		}
	}
}

func (p *Printer) simulation(c *inspect.PartitionCompaction) {
	if c.Passes == 0 {
		p.Labelled("  Removes    ", "Nothing. The cleaner does not run on a partition without dirty data.")
	} else {
		p.Labelled("  Removes    ", removedRecords(c))
		p.Labelled("  Needs      ", "The disk must have "+text.Bytes(c.HeadroomBytes)+" free, because the cleaner "+
			"writes new segments before it deletes the old ones.")
	}
	if c.Passes > 1 {
		p.Labelled("  Passes     ", fmt.Sprintf("The cleaner needs %s passes, because there are %s and its buffer "+
			"holds %s. Together they keep %s and free %s, as long as the partition stays eligible.",
			text.Number(c.Passes), text.Count(c.DistinctKeys, "key"), text.Number(c.MapKeys),
			text.Count(c.Final.RecordsAfter, "record"), freed(c.Final)))
	}
	if c.AfterAbort != nil {
		p.Labelled("  If aborted ", fmt.Sprintf("Once the hanging transaction is aborted, compaction keeps %s and frees %s.",
			text.Count(c.AfterAbort.RecordsAfter, "record"), freed(*c.AfterAbort)))
	}
	if fate := tombstoneFate(c.Tombstones); fate != "" {
		p.Labelled("  Tombstones ", fate)
	}
	var keys []string
	for _, key := range c.BusiestKeys {
		keys = append(keys, text.Count(key.Records, "record")+": "+busyKey(key))
	}
	p.Commands("  Top keys   ", keys...)
	if c.KeptOffsets != nil {
		ranges := make([]string, len(c.KeptOffsets))
		for i, r := range c.KeptOffsets {
			if ranges[i] = fmt.Sprint(r.First); r.Last > r.First {
				ranges[i] += fmt.Sprint("-", r.Last)
			}
		}
		p.Labelled("  Keeps      ", "The pass keeps these offsets: "+cmp.Or(strings.Join(ranges, " "), "none"))
	}
}

func removedRecords(c *inspect.PartitionCompaction) string {
	var parts []string
	add := func(n int64, noun string) {
		if n > 0 {
			parts = append(parts, text.Count(n, noun))
		}
	}
	add(c.Removed.Superseded, "superseded record")
	add(c.Removed.Aborted, "aborted record")
	add(c.Removed.Keyless, "keyless record")
	add(c.Removed.Tombstones, "expired tombstone")
	add(c.Removed.Markers, "obsolete transaction marker")
	if len(parts) == 0 {
		return "Nothing."
	}
	removed := "The pass removes " + text.List(parts, len(parts)) + "."
	if c.OldestSuperseded != nil {
		removed += " The oldest superseded value dates from " + text.Time(*c.OldestSuperseded) + "."
	}
	if c.Removed.Keyless > 0 && !c.Compacted {
		removed += " Compaction loses every record without a key, and a compacted topic refuses new ones."
	}
	return removed
}

func tombstoneFate(t inspect.Tombstones) string {
	var parts []string
	if t.Stamped > 0 {
		when := text.Time(t.FirstHorizon)
		if last := text.Time(t.LastHorizon); last != when {
			when = "their delete horizons, which run from " + when + " to " + last
		}
		parts = append(parts, fmt.Sprintf("The cleaner removes %s in its first pass after %s. It makes a pass only "+
			"if new records arrive.", text.Count(t.Stamped, "tombstone"), when))
	}
	if t.ByModTime > 0 {
		parts = append(parts, "It removes "+text.Count(t.ByModTime, "tombstone")+" once it has compacted a segment "+
			"that is newer by delete.retention.ms.")
	}
	if t.Unreached > 0 {
		parts = append(parts, "The cleaner leaves "+text.Count(t.Unreached, "tombstone")+" in segments that it does not "+
			"rewrite now. It runs only when there is dirty data, and stops before the data that is uncleanable.")
	}
	return strings.Join(parts, " ")
}

func busyKey(key inspect.BusyKey) string {
	if key.Meaning != "" {
		return key.Meaning
	}
	shown := fmt.Sprintf("0x%.*x", keyBytesShown/2, key.KeyBase64)
	cut := key.KeyBytes > keyBytesShown/2
	if key.Key != nil {
		shown, cut = fmt.Sprintf("%.*q", keyBytesShown, *key.Key), len([]rune(*key.Key)) > keyBytesShown
	}
	if cut {
		shown += "... (" + text.Bytes(int64(key.KeyBytes)) + ")"
	}
	return shown
}
