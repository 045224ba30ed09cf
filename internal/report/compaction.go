package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/analysis/compaction"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// How many rows of each table are listed by default.
const (
	compactedShown    = 15
	transactionsShown = 10
)

// Compaction writes the cleaner's view of the compacted partitions, the open transactions of all,
// and what a simulation showed.
func (p *Printer) Compaction(r *inspect.CompactionReport) {
	var compacted, simulated []*inspect.PartitionCompaction
	for i := range r.Partitions {
		partition := &r.Partitions[i]
		if partition.Compacted && partition.Reason != string(compaction.NotManaged) {
			compacted = append(compacted, partition)
		}
		if partition.Simulation != nil {
			simulated = append(simulated, partition)
		}
	}
	slices.SortStableFunc(compacted, func(a, b *inspect.PartitionCompaction) int {
		return cmp.Compare(b.DirtyBytes+b.UncleanableBytes, a.DirtyBytes+a.UncleanableBytes)
	})
	p.Lead(r.Findings)
	p.compactionHeadline(compacted)
	p.simulationHeadline(simulated)
	p.AsOf(r.Basis)
	p.compactionTable(compacted, r.Now)
	p.openTransactions(r.Partitions)
	p.simulations(simulated)
	p.Caveats(r.Assumptions, r.Findings)
	if len(simulated) == 0 && slices.ContainsFunc(r.Partitions, worthSimulating) {
		p.Blank()
		p.Line("To see what compaction would free: kseg compaction %s --simulate", p.Args)
	}
}

func worthSimulating(c inspect.PartitionCompaction) bool {
	return c.Compacted && (c.Reason == "" || c.Reason == string(compaction.DirtyRatio) || c.Reason == string(compaction.CleanerOff) ||
		c.Reason == string(compaction.OpenTransaction))
}

func (p *Printer) compactionHeadline(compacted []*inspect.PartitionCompaction) {
	if len(compacted) == 0 {
		p.Line("No partition here is compacted.")
		return
	}
	var dirty, pinned int64
	eligible, dead, off := 0, false, false
	for _, c := range compacted {
		if c.Eligible != nil && *c.Eligible {
			eligible, dirty = eligible+1, dirty+c.DirtyBytes
		}
		if i := slices.IndexFunc(c.OpenTransactions, func(t inspect.OpenTransaction) bool { return t.Hanging }); i >= 0 {
			pinned += c.OpenTransactions[i].PinnedBytes
		}
		dead, off = dead || c.LooksDead, off || c.Reason == string(compaction.CleanerOff)
	}
	all := text.Count(len(compacted), "compacted partition")
	headline := "Of " + all + ", the log cleaner would compact none now."
	if eligible > 0 {
		headline = fmt.Sprintf("Of %s, the log cleaner would compact %d now, with %s of dirty data.",
			all, eligible, text.Bytes(dirty))
	}
	if off {
		headline += " The cleaner is switched off."
	}
	if dead {
		headline += " The cleaner seems to have died."
	}
	if pinned > 0 {
		headline += " Hanging transactions keep " + text.Bytes(pinned) + " from being compacted."
	}
	p.Labelled("", headline)
}

func (p *Printer) compactionTable(compacted []*inspect.PartitionCompaction, now int64) {
	table := text.NewTable("PARTITION", ">CLEAN", ">DIRTY", ">UNCLEANABLE", ">DIRTY RATIO", "THE LOG CLEANER")
	withData := slices.DeleteFunc(slices.Clone(compacted), func(c *inspect.PartitionCompaction) bool {
		return c.Bytes == 0 && !p.All && len(compacted) > 1
	})
	shown := p.shown(len(withData), compactedShown)
	for _, c := range withData[:shown] {
		table.Row(p.Placed(c.Name(), c.Path), size(c.CleanBytes), size(c.DirtyBytes), size(c.UncleanableBytes),
			fmt.Sprintf("%.2f", c.DirtyRatio), cleanerState(c, now))
	}
	if rest := len(compacted) - shown; rest > 0 {
		var clean, dirty, uncleanable int64
		for _, c := range withData[shown:] {
			clean, dirty, uncleanable = clean+c.CleanBytes, dirty+c.DirtyBytes, uncleanable+c.UncleanableBytes
		}
		table.Row(text.Count(rest, "other"), size(clean), size(dirty), size(uncleanable), "", "--all lists them")
	}
	if p.Table(table); table.Len() > 0 {
		p.Line("Clean data is compacted, and dirty data awaits that. The cleaner must leave uncleanable data for now.")
	}
}

func cleanerState(c *inspect.PartitionCompaction, now int64) string {
	switch compaction.Reason(c.Reason) {
	case compaction.CleanerOff:
		return "is switched off"
	case compaction.CorruptBatch:
		return "fails on a corrupt batch"
	case compaction.OpenTransaction:
		return "stops at a transaction open from offset " + strconv.FormatInt(c.LastStableOffset, 10)
	case compaction.HighWatermark:
		return "stops at the high watermark, offset " + strconv.FormatInt(c.LastStableOffset, 10)
	case compaction.MinLag:
		return "waits until records are " + text.Duration(c.MinLagMs) + " old (min.compaction.lag.ms)"
	case compaction.ActiveSegment:
		return "waits for the active segment to roll"
	case compaction.DirtyRatio:
		if c.MaxLagMs != nil {
			return fmt.Sprintf("waits for a dirty ratio above %g, or until records are %s old",
				c.MinDirtyRatio, text.Duration(*c.MaxLagMs))
		}
		return fmt.Sprintf("waits for a dirty ratio above %g; max.compaction.lag.ms is not set", c.MinDirtyRatio)
	case compaction.NothingDirty:
		return "has nothing to do"
	case "":
		return eligibleState(c, now)
	default:
		return c.Reason
	}
}

func eligibleState(c *inspect.PartitionCompaction, now int64) string {
	state := "would compact it now"
	if c.LooksDead {
		state = "seems to have died"
	}
	if c.Overdue {
		state += "; max.compaction.lag.ms has passed"
	}
	if c.CleanerCheckpoint == nil {
		state += "; no cleaner checkpoint"
	}
	if c.OldestDirty != nil && *c.OldestDirty < now {
		state += "; dirty for " + text.Duration(now-*c.OldestDirty)
	}
	return state
}

func (p *Printer) openTransactions(partitions []inspect.PartitionCompaction) {
	type row struct {
		inspect.OpenTransaction
		partition string
	}
	var rows []row
	for i := range partitions {
		for _, t := range partitions[i].OpenTransactions {
			rows = append(rows, row{t, p.Placed(partitions[i].Name(), partitions[i].Path)})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.AgeMs, a.AgeMs) })
	table, shown := text.NewTable("OPEN TRANSACTION IN", ">PRODUCER", ">EPOCH", ">FIRST OFFSET", ">IDLE FOR",
		">HOLDS BACK", "STATE"), p.shown(len(rows), transactionsShown)
	for _, t := range rows[:shown] {
		table.Row(t.partition, strconv.FormatInt(t.ProducerID, 10), strconv.Itoa(int(t.ProducerEpoch)),
			strconv.FormatInt(t.FirstOffset, 10),
			text.Duration(t.AgeMs), size(t.PinnedBytes), transactionState(t.OpenTransaction))
	}
	if shown < len(rows) {
		table.Row(text.Count(len(rows)-shown, "other"), "", "", "", "", "", "--all lists them")
	}
	p.Table(table)
}

func transactionState(t inspect.OpenTransaction) string {
	switch {
	case !t.Confirmed:
		return "a later marker may have closed it"
	case t.Hanging:
		return "hanging: nothing will end it"
	case t.Coordinator == string(compaction.CoordinatorOngoing):
		return "its coordinator will end it"
	}
	return "it had not timed out when the broker last wrote"
}
