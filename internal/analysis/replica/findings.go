package replica

import (
	"fmt"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

func partitionFindings(partitions []Partition) []facts.Finding {
	var found []facts.Finding
	var behind []string
	for i := range partitions {
		p := &partitions[i]
		if i > 0 && byName(partitions[i-1], *p) == 0 {
			found = append(found, otherTopic(&partitions[i-1], p))
		}
		if first := p.firstDifference(); first != nil {
			found = append(found, p.diverged(first))
		} else if p.Verdict == Behind {
			behind = append(behind, p.Name())
		}
		if p.changed {
			found = append(found, facts.Finding{
				Code: finding.ReplicaChanged, Severity: facts.Info,
				Message: "Segments of " + p.Name() + " were being replaced, so only its offsets and leader epochs were compared.",
				Remedy:  "Run kseg replicas again, if possible after the broker has stopped cleanly.",
			}.In(p.Copies[0].facts))
		}
		for j := range p.Copies {
			if c := &p.Copies[j]; c.damage != nil {
				found = append(found, *c.damage)
			} else if c.lostEarly != nil {
				found = append(found, p.startsLate(c))
			}
		}
	}
	if len(behind) > 0 {
		found = append(found, facts.Finding{
			Code: finding.ReplicaBehind, Severity: facts.Info,
			Message: fmt.Sprintf("The replicas end at different offsets in %s: %s. That is normal if they were "+
				"stopped or copied at different times.",
				text.Count(len(behind), "partition"), text.List(behind, 3)),
			Remedy: "Start the brokers with the most complete replicas first, and leave unclean leader election off.",
		})
	}
	return found
}

func otherTopic(a, b *Partition) facts.Finding {
	return facts.Finding{
		Code: finding.ReplicaOtherTopic, Severity: facts.Warning,
		Message: fmt.Sprintf("%s has the topic id %s on %s and %s on %s: "+
			"the topic was deleted and created again, so these are not compared.",
			a.Name(), a.TopicID, a.Copies[0].Label(), b.TopicID, b.Copies[0].Label()),
		Remedy: "The broker with the old id sets its copy aside when it starts. Save that copy first if its records matter.",
	}.In(b.Copies[0].facts)
}

func (p *Partition) diverged(both *pair) facts.Finding {
	f := facts.Finding{
		Code: finding.ReplicaDiverged, Severity: facts.Error,
		Message: fmt.Sprintf("The replicas of %s on %s and %s differ from offset %d", p.Name(), both.a.Label(),
			both.b.Label(), both.difference()),
		Remedy: "No broker will notice or repair this. Decide which replica is right (kseg dump shows the records), " +
			"and make it the leader. Then turn to the other broker. " + finding.Refetch,
	}
	at := both.a
	switch both.evidence {
	case ByEpochs:
		at = p.describeEpochs(&f, both)
	case ByRecords:
		f.Message += ". The records there are not the same, though the leader epochs do not show it."
	case ByGap:
		at = both.other(both.holder)
		f.Message += fmt.Sprintf(": %s lacks records that %s has, and the topic is not compacted.", at.Label(), both.holder.Label())
	case ByKey:
		at = both.holder
		f.Message += fmt.Sprintf(": %s still has a record whose key was deleted, or whose transaction ended, on the other. "+
			"Compaction removed the tombstone or transaction marker before this replica fetched it.", at.Label())
	}
	return f.In(at.facts)
}

// describeEpochs completes the finding for two leaders' histories, and returns the copy that gives way.
func (p *Partition) describeEpochs(f *facts.Finding, both *pair) *Copy {
	loser, winner := both.a, both.b
	if loser.Leads || !winner.Leads && loser.lastEpoch() > winner.lastEpoch() {
		loser, winner = winner, loser
	}
	from := max(both.common, loser.LogStartOffset)
	f.Offsets = &facts.OffsetRange{First: from, Last: loser.cache.end - 1}
	f.Message += fmt.Sprintf(". Different leaders wrote them. When %s leads, %s drops %s",
		winner.Label(), loser.Label(), text.Count(loser.cache.end-from, "record"))
	switch committed := loser.committed() - from; {
	case loser.HighWatermark == nil:
		f.Severity, f.Message = facts.Warning, f.Message+"."
	case committed > 0:
		f.Message += fmt.Sprintf(", %s of them below its high watermark.", text.Number(committed))
		f.Message = fmt.Sprintf("Do not start this broker yet: it would drop %s that the replica on %s does not have. %s",
			text.Count(loser.cache.end-from, "record"), winner.Label(), f.Message)
	default:
		f.Severity, f.Message = facts.Warning, f.Message+", none of them below its checkpointed high watermark."
	}
	f.Remedy = fmt.Sprintf("To keep them, copy %s before that broker starts; kseg dump reads them from offset %d.",
		text.Path(loser.Path), from)
	return loser
}
