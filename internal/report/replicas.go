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
	p.Lead(r.Findings)
	answer := replicasAnswer(by)
	if slices.ContainsFunc(r.MetadataLogs, func(l inspect.MetadataReplicas) bool { return l.Verdict == string(replica.Diverged) }) {
		answer = "The copies of the metadata log differ. " + strings.TrimPrefix(answer, noConflict)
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
		p.Line("Add --all to list %s.", text.Count(rest, "more partition"))
	}
	p.metadataLogs(r.MetadataLogs)
	p.replicasUnchecked(r, len(r.Partitions) > len(by[replica.Single]))
	p.durability(r.Topics)
	p.Caveats(nil, r.Findings)
}

const noConflict = "No replicas hold conflicting records. "

// replicaVerdicts say how the replicas of a partition compare.
var replicaVerdicts = map[replica.Verdict]string{
	replica.Diverged:   "the replicas hold different records",
	replica.Unknown:    "the replicas could not be compared in full",
	replica.StartsLate: "a replica lacks old records that retention keeps",
	replica.Behind:     "the replicas agree, but some are behind",
	replica.InStep:     "the replicas agree",
	replica.Single:     "only one replica was read",
}

func replicasAnswer(by map[replica.Verdict][]inspect.PartitionReplicas) string {
	var clauses []string
	compared := 0
	worstFirst := []replica.Verdict{replica.Diverged, replica.Unknown, replica.StartsLate, replica.Behind, replica.InStep}
	for _, verdict := range worstFirst {
		if n := len(by[verdict]); n > 0 {
			compared += n
			clauses = append(clauses, "In "+text.Number(int64(n))+" of them, "+replicaVerdicts[verdict]+".")
		}
	}
	if compared == 0 {
		return "There is nothing to compare, because kseg read only one replica of each partition. Give the log " +
			"directories, or the scan files, of several brokers."
	}
	answer := "kseg compared " + text.Count(compared, "partition") + ". " + strings.Join(clauses, " ")
	if len(by[replica.Diverged])+len(by[replica.Unknown])+len(by[replica.StartsLate]) == 0 {
		answer = noConflict + answer
	}
	if n := len(by[replica.Single]); n > 0 {
		answer += fmt.Sprintf(" It read only one replica of %s.", text.Count(n, "other partition"))
	}
	return answer
}

func (p *Printer) replicaCopies(partition inspect.PartitionReplicas) {
	p.Blank()
	p.Line("%s-%d: %s.", partition.Topic, partition.Partition, replicasVerdict(partition))
	cleaned := slices.ContainsFunc(partition.Replicas, func(c inspect.ReplicaCopy) bool { return c.CleanerOffset != nil })
	headings := []string{
		"BROKER", ">LOG START", ">HIGH WATERMARK", ">LOG END", ">SIZE", "EPOCH@OFFSET", "AS A FOLLOWER",
		"IF MADE LEADER",
	}
	if cleaned {
		headings = append(headings, ">COMPACTED TO")
	}
	table := text.NewTable(headings...)
	for _, c := range partition.Replicas {
		table.Row(copyName(partition, c), strconv.FormatInt(c.LogStartOffset, 10), optional(c.HighWatermark), optional(c.LogEndOffset),
			text.Bytes(c.Bytes), p.epochList(c.Epochs), asFollower(c), ifElected(c.IfElected), amount(c.CleanerOffset, text.Number))
	}
	p.write(table.String())
}

func replicasVerdict(partition inspect.PartitionReplicas) string {
	kind := replica.Verdict(partition.Verdict)
	verdict := replicaVerdicts[kind]
	switch kind {
	case replica.InStep, replica.Single:
		return verdict
	case replica.Diverged:
		verdict += fmt.Sprintf(" from offset %d on", *partition.FirstDifference)
	}
	for _, c := range partition.Replicas {
		if kind == replica.Diverged && c.MostComplete && c.IfElected.LostRecords > 0 {
			verdict += ". No replica has all of the records"
		} else if name := copyName(partition, c); c.MostComplete && name == c.Path {
			verdict += ". The most complete is " + name
		} else if c.MostComplete {
			verdict += ". The most complete is on broker " + name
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
		return "(taken as the last leader)"
	case c.TruncatesTo == nil || c.LogEndOffset == nil:
		return "?"
	case c.DropsAll:
		return fmt.Sprintf("drops its log, starts at %d", *c.TruncatesTo)
	case *c.TruncatesTo < *c.LogEndOffset:
		return fmt.Sprintf("truncates to %d", *c.TruncatesTo)
	default:
		return "keeps its log"
	}
}

func ifElected(e *inspect.Election) string {
	switch {
	case e == nil:
		return "?"
	case e.LostRecords == 0 && e.MovesStartTo != nil:
		return fmt.Sprintf("all replicas delete up to %d", *e.MovesStartTo)
	case e.LostRecords == 0:
		return "the partition loses nothing"
	default:
		return fmt.Sprintf("the partition loses %s (%s committed)", text.Count(e.LostRecords, "record"), text.Number(e.LostCommitted))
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
		unchecked = append(unchecked, "Scan files hold only offsets and leader epochs. To compare the records "+
			"themselves, give the log directories.")
	}
	if older > 0 {
		unchecked = append(unchecked, "kseg compared only the newest records of "+text.Count(older, "partition")+
			". Add --deep to compare all of them.")
	}
	if keys > 0 {
		unchecked = append(unchecked, "In "+text.Count(keys, "partition")+", too many keys differ to check whether "+
			"a replica missed a tombstone.")
	}
	p.Prose(strings.Join(unchecked, " "))
}

func (p *Printer) durability(topics []inspect.Durability) {
	if len(topics) == 0 {
		p.Prose("kseg cannot list the topics' replication settings. For that, give the metadata log too, or add " +
			"--config with the output of kafka-topics --describe.")
		return
	}
	table := text.NewTable("TOPIC", ">PARTITIONS", ">REPLICAS", ">IN SYNC", ">MIN.INSYNC", "UNCLEAN ELECTION", "RISKS")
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
		p.Line("Add --all to list %s.", text.Count(rest, "more topic"))
	}
	if slices.ContainsFunc(topics, func(d inspect.Durability) bool { return d.UnderReplicated > 0 }) {
		p.Line("IN SYNC is the ISR as it was last recorded. A broker also leaves the ISR when it is stopped.")
	}
	p.Line("min.insync.replicas protects only producers that use acks=all. The disk does not show which do.")
	if slices.ContainsFunc(topics, func(d inspect.Durability) bool { return d.Assumed }) {
		p.Labelled("", "Where a topic sets no value of its own, kseg assumed Kafka's default. Add --config with "+
			"the broker's settings to be sure.")
	}
}
