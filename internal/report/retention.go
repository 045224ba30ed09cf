package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

const (
	groupsShown = 10
	// segmentsListed is up to how many partitions each segment is listed without being asked for.
	segmentsListed = 1
)

// Retention writes what goes, what stays and why.
func (p *Printer) Retention(r *inspect.RetentionReport) {
	p.Lead(r.Findings)
	switch o := r.WhatIf; {
	case o != nil && o.DeleteTopic != nil:
		p.topicDeletion(r)
		return
	case o != nil && (o.Goal != nil || len(o.Topics) > 0):
		p.whatIf(r)
	default:
		p.retentionHeadline(r)
		p.AsOf(r.Basis)
	}
	groups := groupPartitions(r.Partitions, p.All)
	p.retentionTable(r, groups)
	if p.All || len(r.Partitions) <= segmentsListed {
		for _, partition := range r.Partitions {
			p.verdictTable(partition.Expand(), r.Now)
		}
	} else {
		p.strips(r.Partitions)
	}
	if r.WhatIf == nil && r.ReclaimableBytes > 0 && len(r.Unread) == 0 {
		p.Prose(describeUnread(nil, r.Coverage))
	}
	if !p.All && len(r.Partitions) > segmentsListed {
		first := groups[0].members[0]
		p.Prose(fmt.Sprintf("To list every segment, add --all. For one partition, add %s --partition %d.",
			text.Flag("--topic", first.Topic), first.Partition))
	}
	p.Caveats(r.Assumptions, r.Findings)
	if r.WhatIf != nil && len(r.WhatIf.Topics) > 0 {
		p.howToChange(r)
	}
}

func (p *Printer) retentionHeadline(r *inspect.RetentionReport) {
	headline := "The broker would delete nothing."
	if r.ReclaimableBytes > 0 {
		headline = "The broker would delete " + text.Bytes(r.ReclaimableBytes) + proviso(r) + "."
	}
	if r.BlockedBytes > 0 {
		headline += " It keeps " + text.Bytes(r.BlockedBytes) + " that has expired, " +
			"because Kafka deletes oldest first and an older segment must stay."
	}
	if future := blockingFuture(r); future > 0 {
		headline += " With the " + text.Bytes(future) + " that is dated in the future, that makes " +
			text.Bytes(r.BlockedBytes+future) + "."
	}
	if r.UnknownBytes > 0 {
		headline += " kseg cannot tell whether it would delete another " + text.Bytes(r.UnknownBytes) + "."
	}
	if b := r.Baseline; b != nil && r.WhatIf == nil && b.ReclaimableBytes < r.ReclaimableBytes {
		headline += " At the time when the disk was read, it would have deleted " + text.Bytes(b.ReclaimableBytes) + "."
	}
	p.Labelled("", headline)
}

// blockingFuture returns the size of the segments that are dated in the future, in blocked partitions.
func blockingFuture(r *inspect.RetentionReport) (bytes int64) {
	for i := range r.Partitions {
		for _, share := range r.Partitions[i].Shares {
			if share.Reason == retention.FutureTimestamp && r.Partitions[i].BlockedBytes > 0 {
				bytes += share.Bytes
			}
		}
	}
	return bytes
}

// proviso qualifies what goes, if any of it rests on an assumption.
func proviso(r *inspect.RetentionReport) string {
	for i := range r.Partitions {
		if p := &r.Partitions[i]; p.ReclaimableBytes > 0 && len(p.Assumes) > 0 {
			return ", if what is assumed below holds"
		}
	}
	return ""
}

// group is the partitions of a topic that share their story, for one row of the table.
type group struct {
	members     []*inspect.PartitionRetention
	bytes, goes int64
	stays       []inspect.Share
}

func (p *Printer) groupName(g *group) string {
	first := g.members[0]
	if len(g.members) == 1 {
		return p.Placed(first.Name(), first.Path)
	}
	return first.Topic + " (" + p.countPartitions(len(g.members)) + ")"
}

// groupPartitions folds a topic's partitions, apart from the blocked ones, largest first.
func groupPartitions(partitions []inspect.PartitionRetention, apart bool) []*group {
	var groups []*group
	byStory := map[string]*group{}
	for i := range partitions {
		partition := &partitions[i]
		story := partition.Topic + "/" + string(partition.State) + "/" + describeLimits(partition.Limits)
		if apart || partition.Blocker != nil {
			story = fmt.Sprint(i)
		}
		if byStory[story] == nil {
			byStory[story] = &group{}
			groups = append(groups, byStory[story])
		}
		byStory[story].add(partition)
	}
	for _, g := range groups {
		slices.SortStableFunc(g.stays, func(a, b inspect.Share) int { return cmp.Compare(b.Bytes, a.Bytes) })
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.bytes, a.bytes) })
	return groups
}

func (g *group) add(partition *inspect.PartitionRetention) {
	g.members = append(g.members, partition)
	g.bytes, g.goes = g.bytes+partition.Bytes, g.goes+partition.ReclaimableBytes
	for _, share := range partition.Shares {
		if share.Verdict == retention.Delete || share.Bytes == 0 {
			continue
		}
		i := slices.IndexFunc(g.stays, func(s inspect.Share) bool { return s.Reason == share.Reason })
		if i < 0 {
			g.stays = append(g.stays, share)
			continue
		}
		sum := &g.stays[i]
		sum.Bytes += share.Bytes
		if share.NextAt != 0 && (sum.NextAt == 0 || share.NextAt < sum.NextAt) {
			sum.NextAt, sum.NextBytes = share.NextAt, share.NextBytes
		}
	}
}

func (p *Printer) retentionTable(r *inspect.RetentionReport, groups []*group) {
	table := text.NewTable("PARTITION", ">SIZE", ">DELETED", ">STAYS", "WHY IT STAYS")
	shown := p.shown(len(groups), groupsShown)
	for _, g := range groups[:shown] {
		cells := []string{p.groupName(g), text.Bytes(g.bytes), size(g.goes)}
		if len(g.stays) == 0 {
			table.Row(append(cells, "-")...)
		}
		for _, share := range g.stays {
			why := whyStays(g.members[0], share, r.Now)
			if r.WhatIf != nil && r.WhatIf.Goal != nil { // --free previews its limits as --set does
				why = strings.ReplaceAll(why, "(--set)", "(this change)")
			}
			table.Row(append(cells, text.Bytes(share.Bytes), why)...)
			cells = []string{"", "", ""}
		}
	}
	if rest := groups[shown:]; len(rest) > 0 {
		var others group
		for _, g := range rest {
			for _, member := range g.members {
				others.add(member)
			}
		}
		var reasons []string
		for _, share := range others.stays {
			reasons = append(reasons, reasonInBrief(share.Reason))
		}
		table.Row("the rest ("+p.countPartitions(len(others.members))+")",
			text.Bytes(others.bytes), size(others.goes), size(others.bytes-others.goes), strings.Join(reasons, "; "))
	}
	p.Table(table)
}

func (p *Printer) verdictTable(partition inspect.PartitionRetention, now int64) {
	deep := len(partition.Segments) > 0 && partition.Segments[0].Counts != nil
	table := text.NewTable(append(segmentHeadings(deep), "VERDICT", "REASON", "DELETABLE")...)
	for _, s := range partition.Segments {
		reason, when := reasonInBrief(s.Reason), ""
		if s.BlockedBy != nil {
			reason += fmt.Sprintf(" by segment %d", *s.BlockedBy)
		}
		if s.DeletableAt != 0 {
			when = inTime(s.DeletableAt, now)
		}
		table.Row(append(segmentCells(s.Segment, deep), s.Verdict.String(), reason, when)...)
	}
	p.segmentTable(partition.Log, table)
}
