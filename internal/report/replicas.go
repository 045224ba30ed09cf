package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// How much of a comparison of replicas is listed by default.
const (
	comparisonsShown = 10
	agreeingShown    = 3
	durabilityShown  = 15
	epochsShown      = 4
)

// Replicas writes the copies of each partition side by side, the worst first, and the checklist.
func (p *Printer) Replicas(r *inspect.ReplicasReport) {
	by := map[replica.Verdict][]inspect.PartitionReplicas{}
	for _, partition := range r.Partitions {
		by[replica.Verdict(partition.Verdict)] = append(by[replica.Verdict(partition.Verdict)], partition)
	}
	answer := replicasAnswer(by)
	if slices.ContainsFunc(r.MetadataLogs, func(l inspect.MetadataReplicas) bool { return l.Verdict == string(replica.Diverged) }) {
		answer = "The copies of the metadata log differ. " + strings.TrimPrefix(answer, "No divergence. ")
	}
	p.Labelled("", answer)
	listed := slices.Concat(by[replica.Diverged], by[replica.Unknown], by[replica.StartsLate], by[replica.Behind])
	if p.All || len(listed)+len(by[replica.InStep]) <= agreeingShown {
		listed = append(listed, by[replica.InStep]...)
	}
	if p.All {
		listed = append(listed, by[replica.Single]...)
	}
	shown := p.shown(len(listed), comparisonsShown)
	for _, partition := range listed[:shown] {
		p.replicaCopies(partition)
	}
	if rest := len(listed) - shown; rest > 0 {
		p.Blank()
		p.Line("%s; --all lists them.", text.Count(rest, "more partition"))
	}
	p.metadataLogs(r.MetadataLogs)
	p.replicasUnchecked(r, len(r.Partitions) > len(by[replica.Single]))
	p.durability(r.Topics)
	p.Findings(r.Findings)
}

func replicasAnswer(by map[replica.Verdict][]inspect.PartitionReplicas) string {
	var clauses []string
	compared := 0
	worstFirst := []replica.Verdict{replica.Diverged, replica.Unknown, replica.StartsLate, replica.Behind, replica.InStep}
	for _, verdict := range worstFirst {
		if n := len(by[verdict]); n > 0 {
			compared += n
			clauses = append(clauses, text.Number(int64(n))+" "+strings.ReplaceAll(string(verdict), "-", " "))
		}
	}
	if compared == 0 {
		return "Nothing to compare: no partition has more than one copy here. Give the directories, or the scan files, of several brokers."
	}
	answer := "Compared the copies of " + text.Count(compared, "partition") + ": " + strings.Join(clauses, ", ") + "."
	if len(by[replica.Diverged])+len(by[replica.Unknown])+len(by[replica.StartsLate]) == 0 {
		answer = "No divergence. " + answer
	}
	if n := len(by[replica.Single]); n > 0 {
		answer += fmt.Sprintf(" Of %s more, only one copy was seen.", text.Number(int64(n)))
	}
	return answer
}

func (p *Printer) replicaCopies(partition inspect.PartitionReplicas) {
	p.Blank()
	p.Line("%s-%d: %s.", partition.Topic, partition.Partition, replicasVerdict(partition))
	cleaned := slices.ContainsFunc(partition.Replicas, func(c inspect.ReplicaCopy) bool { return c.CleanerOffset != nil })
	headings := []string{"BROKER", ">START", ">HIGH WATERMARK", ">END", ">SIZE", "EPOCH@OFFSET", "AS FOLLOWER", "IF ELECTED"}
	if cleaned {
		headings = append(headings, ">CLEANED TO")
	}
	table := text.NewTable(headings...)
	for _, c := range partition.Replicas {
		table.Row(copyName(partition, c), strconv.FormatInt(c.LogStartOffset, 10), optional(c.HighWatermark), optional(c.LogEndOffset),
			text.Bytes(c.Bytes), p.epochList(c.Epochs), asFollower(c), ifElected(c.IfElected), amount(c.CleanerOffset, text.Number))
	}
	p.write(table.String())
}

func replicasVerdict(partition inspect.PartitionReplicas) string {
	verdict := "in step"
	switch replica.Verdict(partition.Verdict) {
	case replica.InStep:
		return verdict
	case replica.Single:
		return "one copy"
	case replica.Diverged:
		verdict = fmt.Sprintf("the copies differ from offset %d", *partition.FirstDifference)
	case replica.StartsLate:
		verdict = "a copy lacks old records that retention keeps"
	case replica.Behind:
		verdict = "the copies agree as far as each goes"
	case replica.Unknown:
		verdict = "the copies could not be compared in full"
	}
	for _, c := range partition.Replicas {
		if name := copyName(partition, c); c.MostComplete && name == c.Path {
			verdict += "; the most complete is " + name
		} else if c.MostComplete {
			verdict += "; the most complete is on broker " + name
		}
	}
	return verdict
}

// copyName returns the broker's id, or the path where that does not tell the copies apart.
func copyName(partition inspect.PartitionReplicas, c inspect.ReplicaCopy) string {
	if c.BrokerID == nil || slices.ContainsFunc(partition.Replicas, func(other inspect.ReplicaCopy) bool {
		return other.Path != c.Path && other.BrokerID != nil && *other.BrokerID == *c.BrokerID
	}) {
		return c.Path
	}
	return strconv.Itoa(int(*c.BrokerID))
}

func (p *Printer) epochList(epochs []inspect.LeaderEpoch) string {
	if len(epochs) == 0 {
		return "none"
	}
	var words []string
	hidden := len(epochs) - p.shown(len(epochs), epochsShown)
	if hidden > 0 {
		words = append(words, "...")
	}
	for _, e := range epochs[hidden:] {
		words = append(words, fmt.Sprintf("%d@%d", e.Epoch, e.StartOffset))
	}
	return strings.Join(words, " ")
}

func asFollower(c inspect.ReplicaCopy) string {
	switch {
	case c.Leads:
		return "(leads)"
	case c.TruncatesTo == nil || c.LogEndOffset == nil:
		return "?"
	case c.DropsAll:
		return fmt.Sprintf("drops its log, starts at %d", *c.TruncatesTo)
	case *c.TruncatesTo < *c.LogEndOffset:
		return fmt.Sprintf("truncates to %d", *c.TruncatesTo)
	default:
		return "keeps all"
	}
}

func ifElected(e *inspect.Election) string {
	switch {
	case e == nil:
		return "?"
	case e.LostRecords == 0 && e.MovesStartTo != nil:
		return fmt.Sprintf("moves every start to %d", *e.MovesStartTo)
	case e.LostRecords == 0:
		return "loses nothing"
	default:
		return fmt.Sprintf("loses %s (%s committed)", text.Count(e.LostRecords, "record"), text.Number(e.LostCommitted))
	}
}

func (p *Printer) replicasUnchecked(r *inspect.ReplicasReport, compared bool) {
	older, keys := 0, 0
	for _, partition := range r.Partitions {
		if partition.RecordsSkipped {
			older++
		}
		if partition.KeysSkipped {
			keys++
		}
	}
	var unchecked []string
	if r.Saved && compared {
		unchecked = append(unchecked, "the records, since scan files have only offsets and leader epochs (that needs the directories)")
	}
	if older > 0 {
		unchecked = append(unchecked, "the older records of "+text.Count(older, "partition")+" (--deep)")
	}
	if keys > 0 {
		unchecked = append(unchecked, "missed tombstones in "+text.Count(keys, "partition")+", where too many keys differ")
	}
	if len(unchecked) > 0 {
		p.Blank()
		p.Labelled("Not checked: ", strings.Join(unchecked, "; ")+".")
	}
}

func (p *Printer) durability(topics []inspect.Durability) {
	if len(topics) == 0 {
		p.Blank()
		p.Line("No durability checklist: it needs a metadata log, or the output of kafka-topics with --config.")
		return
	}
	table := text.NewTable("TOPIC", ">PARTITIONS", ">REPLICAS", ">IN SYNC", ">MIN.INSYNC", "UNCLEAN", "RISKS")
	shown := largest(topics, p.shown(len(topics), durabilityShown), func(d inspect.Durability) int64 { return int64(len(d.Risks)) })
	for _, d := range shown {
		var risks []string
		for _, code := range d.Risks {
			risks = append(risks, strings.TrimPrefix(string(code), "topic-"))
		}
		table.Row(d.Topic, strconv.Itoa(d.Partitions), strconv.Itoa(d.ReplicationFactor), strconv.Itoa(d.InSync),
			strconv.FormatInt(d.MinInSyncReplicas, 10), strconv.FormatBool(d.UncleanElection), strings.Join(risks, ", "))
	}
	p.Table(table)
	if rest := len(topics) - len(shown); rest > 0 {
		p.Line("%s; --all lists them.", text.Count(rest, "more topic"))
	}
	if slices.ContainsFunc(topics, func(d inspect.Durability) bool { return d.UnderReplicated > 0 }) {
		p.Line("The ISR is as it was last recorded, and a broker leaves it when it stops.")
	}
	p.Line("A producer's acks is not on the disk, and min.insync.replicas protects only acks=all.")
	if slices.ContainsFunc(topics, func(d inspect.Durability) bool { return d.Assumed }) {
		p.Line("Settings that no topic overrides are taken to be Kafka's defaults; --config settles them.")
	}
}
