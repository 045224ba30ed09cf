package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	topicsShown = 12
	barWidth    = 20
	// skewFactor is how many times the median a partition must be to be called out.
	skewFactor = 4
)

const sizeOfCopyUnknown = "These files look like a copy, so kseg cannot tell how full the broker's own disk is. " +
	"Give that disk's size with --capacity."

// Usage writes what fills the disk.
func (p *Printer) Usage(r *inspect.UsageReport) {
	var partitions []inspect.PartitionUsage
	var logs int64
	for _, topic := range r.Topics {
		partitions, logs = append(partitions, topic.Partitions...), logs+topic.LogBytes
	}
	slices.SortStableFunc(partitions, func(a, b inspect.PartitionUsage) int { return cmp.Compare(b.LogBytes, a.LogBytes) })
	headline := fmt.Sprintf("%sKafka's directories take %s. Of that, %s is the logs of %s.",
		onDisk(r.Disks), text.Bytes(r.Allocated), text.Bytes(logs), p.countPartitions(len(partitions)))
	if len(partitions) > 1 && logs > 0 {
		headline += fmt.Sprintf(" The largest is %s, with %s.",
			p.Placed(partitions[0].Name(), partitions[0].Path), text.Bytes(partitions[0].LogBytes))
	}
	if len(r.Brokers) == 0 {
		headline = zooKeeperAlone(r.ZooKeeper)
	}
	p.Lead(r.Findings)
	p.Labelled("", headline)

	p.topicUsage(r, logs)
	if p.All || len(r.Topics) == 1 && len(partitions) > 1 {
		p.partitionUsage(partitions, logs)
	}
	p.kindsOfFile(r)
	p.zooKeeperUsage(r.ZooKeeper)
	p.disks(r)
	p.Caveats(nil, r.Findings)
	p.Blank()
	p.Line("To learn why, and what can be freed: kseg doctor %s", p.Args)
}

func (p *Printer) topicUsage(r *inspect.UsageReport, logs int64) {
	table := text.NewTable(">LOGS", ">SHARE", "", "TOPIC", ">"+strings.ToUpper(p.partitionNoun())+"S", ">OLDEST RECORD", "NOTE")
	shown := p.shown(len(r.Topics), topicsShown)
	for _, t := range r.Topics[:shown] {
		oldest := ""
		if t.OldestTimestamp != nil && *t.OldestTimestamp <= r.Now {
			oldest = text.Duration(r.Now - *t.OldestTimestamp)
		}
		table.Row(text.Bytes(t.LogBytes), text.Percent(t.LogBytes, logs), bar(t.LogBytes, logs),
			t.Topic, strconv.Itoa(len(t.Partitions)), oldest, topicNote(t))
	}
	if rest := r.Topics[shown:]; len(rest) > 0 {
		var bytes int64
		partitions := 0
		for _, t := range rest {
			bytes, partitions = bytes+t.LogBytes, partitions+len(t.Partitions)
		}
		table.Row(text.Bytes(bytes), text.Percent(bytes, logs), bar(bytes, logs),
			text.Count(len(rest), "other topic"), strconv.Itoa(partitions), "", "--all lists them")
	}
	p.Table(table)
}

func (p *Printer) partitionUsage(partitions []inspect.PartitionUsage, logs int64) {
	table := text.NewTable(">LOGS", ">SHARE", "", ">SEGMENTS", ">ON DISK", "DIRECTORY")
	shown := p.shown(len(partitions), 2*topicsShown)
	for _, u := range partitions[:shown] {
		table.Row(text.Bytes(u.LogBytes), text.Percent(u.LogBytes, logs), bar(u.LogBytes, logs),
			strconv.Itoa(u.SegmentCount), text.Bytes(u.Allocated), p.onBroker(u.Path, u.Path))
	}
	if shown < len(partitions) {
		table.Row("", "", "", "", "", text.Count(len(partitions)-shown, "smaller one")+"; --all lists them")
	}
	p.Table(table)
}

func bar(part, total int64) string {
	if total <= 0 {
		return ""
	}
	return strings.Repeat("#", int(float64(part)/float64(total)*barWidth+0.5))
}

func topicNote(t inspect.TopicUsage) string {
	var notes []string
	if t.Internal {
		notes = append(notes, "internal")
	}
	if t.Compacted {
		notes = append(notes, "compacted")
	}
	states := map[facts.State]int64{}
	for _, u := range t.Partitions {
		states[u.State] += u.LogBytes
	}
	for _, s := range []struct {
		state facts.State
		note  string
	}{
		{facts.Stray, "is in stray directories, which the broker never deletes"},
		{facts.Delete, "is about to be removed"},
		{facts.Future, "is being moved between disks"},
	} {
		if bytes, some := states[s.state]; some {
			notes = append(notes, text.Bytes(bytes)+" "+s.note)
		}
	}
	largest, median := t.Partitions[0], t.Partitions[len(t.Partitions)/2].LogBytes
	if median > 0 && largest.LogBytes/median >= skewFactor {
		notes = append(notes, fmt.Sprintf("partition %d is %d times the median size (%s)",
			largest.Partition, largest.LogBytes/median, text.Bytes(median)))
	}
	return strings.Join(notes, "; ")
}

func (p *Printer) kindsOfFile(r *inspect.UsageReport) {
	table := text.NewTable(">ON DISK", ">FILE LENGTH", "KIND OF FILE")
	for _, kind := range []struct {
		facts.Size
		name string
	}{
		{r.Kinds.Logs, "logs"}, {r.Kinds.Indexes, "indexes"}, {r.Kinds.Snapshots, "snapshots"},
		{r.Kinds.Leftovers, "leftovers of deletion and compaction"}, {r.Kinds.Bookkeeping, "checkpoints and directories"},
		{r.Kinds.Foreign, "files that are not Kafka's"}, {r.Size, "total, as du counts it"},
		{r.Linked, "more behind symbolic links"},
	} {
		if kind.Size != (facts.Size{}) {
			table.Row(text.Bytes(kind.Allocated), text.Bytes(kind.Apparent), kind.name)
		}
	}
	p.Table(table)
}

// onDisk says how full the disk is, if there is one and that is known.
func onDisk(disks []inspect.Disk) string {
	if len(disks) != 1 || disks[0].UsedBytes == nil {
		return ""
	}
	d := disks[0]
	return fmt.Sprintf("The %s disk is %s full. ", text.Bytes(*d.CapacityBytes), text.Percent(*d.UsedBytes, *d.CapacityBytes))
}

func (p *Printer) disks(r *inspect.UsageReport) {
	if len(r.Disks) > 1 {
		table := text.NewTable("BROKER", ">KAFKA'S FILES", ">DISK SIZE", ">FULL", "LOG DIRECTORIES")
		for _, d := range r.Disks {
			capacity, full := "?", "?"
			if d.UsedBytes != nil {
				capacity, full = text.Bytes(*d.CapacityBytes), text.Percent(*d.UsedBytes, *d.CapacityBytes)
			}
			table.Row(optional(d.BrokerID), text.Bytes(d.KafkaBytes), capacity, full, strings.Join(d.Paths, " "))
		}
		p.Table(table)
	}
	if r.Skew > 0 {
		largest := slices.MaxFunc(r.Brokers, func(a, b inspect.BrokerShare) int { return cmp.Compare(a.Bytes, b.Bytes) })
		p.Line("Broker %s holds the most: %.2f times the average of %s.",
			optional(largest.BrokerID), r.Skew, text.Count(len(r.Brokers), "broker"))
	}
	if slices.ContainsFunc(r.Disks, func(d inspect.Disk) bool { return d.CapacitySource == "" }) {
		p.Prose(sizeOfCopyUnknown)
	}
	if r.UnaccountedBytes != nil && *r.UnaccountedBytes > 0 {
		p.Prose("df counts " + text.Bytes(*r.UnaccountedBytes) + " more than these files take. That is other files " +
			"on the same disk, or deleted files that a process still has open.")
	}
}
