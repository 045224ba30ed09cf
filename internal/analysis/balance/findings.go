package balance

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// namesShown is how many partitions or brokers a finding names.
const namesShown = 5

// findings say what the plan could not do, and what it had to take on trust.
func (c *cluster) findings() []facts.Finding {
	var all []facts.Finding
	add := func(code facts.Code, names []string, format string) {
		if len(names) > 0 {
			all = append(all, finding.New(code, "", fmt.Sprintf(format, text.List(names, namesShown))))
		}
	}
	var guessed, stranded []string
	pinned, holds := map[string][]string{}, map[*broker]bool{}
	for _, p := range c.sortedPartitions() {
		name := func() string { return fmt.Sprintf("%s-%d", p.topic, p.number) }
		if p.guessed && p.changed() {
			guessed = append(guessed, name())
		}
		if p.pinned != "" && p.pinned != sizeUnknown {
			pinned[p.pinned] = append(pinned[p.pinned], name())
		}
		if slices.ContainsFunc(p.replicas, func(r *replica) bool { return r.to.broker.removed }) {
			stranded = append(stranded, name())
		}
		for _, r := range p.replicas {
			holds[r.to.broker] = true
		}
	}
	add(finding.BrokerNotEmptied, stranded, "the plan leaves a replica of %s on a broker that is to be removed")
	add(finding.AssignmentGuessed, guessed, "kseg had to guess the replica assignment of %s from the directories "+
		"that it read. It does not know the replicas' order, or any rack that you did not give. The plan would "+
		"drop a replica on a broker that kseg did not read")
	for _, why := range slices.Sorted(maps.Keys(pinned)) {
		add(finding.NotBalanced, pinned[why], "the plan leaves %s alone, because "+why)
	}
	brokers := func(test func(*broker) bool) (names []string) {
		for _, b := range c.sortedBrokers() {
			if !b.removed && test(b) {
				names = append(names, fmt.Sprint("broker ", b.id))
			}
		}
		return names
	}
	add(finding.NotBalanced, brokers(func(b *broker) bool { return b.down && (holds[b] || len(b.disks) > 0) }),
		"the plan puts nothing on %s, which is down. Kafka's tool changes a partition that has a replica there "+
			"only if that replica leaves, and its space comes back only with kseg prune --reassigned")
	add(finding.NotBalanced, brokers(func(b *broker) bool { return holds[b] && len(b.disks) == 0 && !b.down }),
		"the plan leaves out %s, whose log directories were not given")
	add(finding.LeadersUneven, brokers(func(b *broker) bool { return b.overworked }),
		"after this plan, %s will be the preferred leader of more partitions than any broker is now")
	add(finding.LogDirsUnnamed, brokers(func(b *broker) bool {
		return len(b.disks) > 1 && slices.ContainsFunc(b.disks, func(d *disk) bool { return d.name == "" })
	}), "the names of the log directories of %s are not known, so the plan moves nothing between them, and Kafka "+
		"chooses one for each new replica")
	add(finding.DiskStaysFull, brokers(func(b *broker) bool {
		return slices.ContainsFunc(b.disks, func(d *disk) bool { return d.bytes > d.room })
	}), fmt.Sprintf("a disk of %%s stays more than %d%%%% full after this plan", FullestPercent))
	return all
}
