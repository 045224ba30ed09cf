package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

const (
	stripsShown = 8
	stripWidth  = 60
	// marks are a strip's characters. Where one stands for several segments, the last wins.
	marks = ".xba?!"
)

// meanings explain the marks, in their order.
var meanings = [len(marks)]string{"stays", "is deleted", "expired but blocked", "active", "unknown",
	"blocks newer ones"}

// strips draws a line for each of the partitions with the most at stake, oldest segment first.
func (p *Printer) strips(partitions []inspect.PartitionRetention) {
	var drawn []*inspect.PartitionRetention
	for i := range partitions {
		if partitions[i].Limits != nil && (partitions[i].SegmentCount > 1 || partitions[i].ReclaimableBytes > 0) {
			drawn = append(drawn, &partitions[i])
		}
	}
	slices.SortStableFunc(drawn, func(a, b *inspect.PartitionRetention) int {
		return cmp.Or(cmp.Compare(b.BlockedBytes+b.ReclaimableBytes, a.BlockedBytes+a.ReclaimableBytes), cmp.Compare(b.Bytes, a.Bytes))
	})
	table := text.NewTable("PARTITION", "SEGMENTS, OLDEST FIRST")
	used := ""
	for _, partition := range drawn[:p.shown(len(drawn), stripsShown)] {
		cells := strip(partition.Expand())
		table.Row(p.Placed(partition.Name(), partition.Path), "["+cells+"]")
		used += cells
	}
	p.Table(table)
	var legend []string
	for i, meaning := range meanings {
		if strings.Contains(used, marks[i:i+1]) {
			legend = append(legend, "["+marks[i:i+1]+"] "+meaning)
		}
	}
	if len(legend) > 0 {
		p.Line("%s", strings.Join(legend, "  "))
	}
}

func strip(partition inspect.PartitionRetention) string {
	n := len(partition.Segments)
	cells := []byte(strings.Repeat(marks[:1], min(n, stripWidth)))
	for i, s := range partition.Segments {
		cell, mark := &cells[i*len(cells)/n], markOf(s, partition.Blocker)
		if strings.IndexByte(marks, mark) > strings.IndexByte(marks, *cell) {
			*cell = mark
		}
	}
	return string(cells)
}

func markOf(s inspect.SegmentVerdict, blocker *inspect.Blocker) byte {
	switch {
	case s.Verdict == retention.Delete:
		return 'x'
	case s.Verdict == retention.Unknown:
		return '?'
	case blocker != nil && (s.BaseOffset == blocker.BaseOffset || s.Reason == retention.FutureTimestamp):
		return '!'
	case s.Active:
		return 'a'
	case s.Reason == retention.Blocked:
		return 'b'
	}
	return '.'
}
