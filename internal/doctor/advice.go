package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// advise adds remedies to a cause that another analysis has found.
func (e *diagnosis) advise(c *Cause) {
	switch c.Code {
	case finding.FutureTimestamp:
		e.adviseCut(c)
	case finding.LimitCannotFit:
		e.adviseLimit(c)
	case finding.Stray, finding.PendingDelete:
		e.adviseRemoval(c)
	case finding.DiskFilling:
		e.adviseFilling(c)
	}
}

// replicasOf returns the replicas in which a cause's findings lie.
func (e *diagnosis) replicasOf(c *Cause) []*model.Replica {
	var replicas []*model.Replica
	for _, f := range c.all() {
		i, ok := e.byPath[f.Path]
		if !ok {
			i, ok = e.byPath[filepath.Dir(f.Path)]
		}
		if ok && !slices.Contains(replicas[max(len(replicas)-1, 0):], e.model.Replicas()[i]) {
			replicas = append(replicas, e.model.Replicas()[i])
		}
	}
	return replicas
}

func (e *diagnosis) adviseCut(c *Cause) {
	if c.Bytes == 0 {
		return
	}
	c.Avoid = "Lowering retention.ms: it cuts the healthy partitions and not this one. A cut just past the bad record, touch and LogAppendTime free nothing."
	var cuts []kafkacmd.Cut
	for _, r := range e.replicasOf(c) {
		if offset, ok := whatif.Unblock(r, r.Plan()); ok && r.Number >= 0 {
			cuts = append(cuts, kafkacmd.Cut{Topic: r.Topic, Partition: r.Number, Offset: offset})
		}
	}
	if replicas := e.topics[c.Topic]; len(replicas) > 0 && replicas[0].Policy.Tiering != nil {
		c.Remedy = "Mend the producer. A cut would delete the remote copies too; local.retention.bytes passes the blocker and keeps them."
		return
	}
	if cuts = highestCuts(cuts); len(cuts) == 0 {
		c.Remedy = "Mend the producer. No cut frees only expired records yet; once those behind it expire, kseg doctor gives one. A size limit passes the blocker too."
		return
	}
	replicas := e.topics[c.Topic]
	if !replicas[0].Tools.HasDeleteRecords() {
		c.Remedy = "Mend the producer. " + whatif.NoDeleteRecords(c.Topic).Remedy
		return
	}
	change := e.effectOf(replicas, func(r *model.Replica) *model.Replica {
		if i := slices.IndexFunc(cuts, func(cut kafkacmd.Cut) bool { return cut.Partition == r.Number }); i >= 0 {
			if after, err := r.Cut(min(cuts[i].Offset, r.Offsets.HighWatermark)); err == nil {
				return after
			}
		}
		return r
	})
	c.Plans = []Plan{{
		Steps:      []Step{{Command: replicas[0].Tools.DeleteRecords(cuts...)}},
		FreesBytes: change.frees, Loses: "Only expired records, and the misdated ones among them. " + change.unread,
		Takes: retentionDelay(replicas[0]), Check: lowWatermarks(cuts),
	}}
}

// highestCuts leaves one cut for each partition, where several replicas have proposed one.
func highestCuts(cuts []kafkacmd.Cut) []kafkacmd.Cut {
	slices.SortFunc(cuts, func(a, b kafkacmd.Cut) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(b.Offset, a.Offset))
	})
	return slices.CompactFunc(cuts, func(a, b kafkacmd.Cut) bool { return a.Partition == b.Partition })
}

func lowWatermarks(cuts []kafkacmd.Cut) string {
	return fmt.Sprintf("It prints \"low_watermark: %d\". It exits 0 even when it is refused.", cuts[0].Offset)
}

// adviseFilling names the topics that hold most of a disk that fills.
func (e *diagnosis) adviseFilling(c *Cause) {
	c.Avoid = "Removing files by hand. Under a running broker that frees nothing, and any but the oldest closed segments lose data."
	i := slices.IndexFunc(e.Forecast.Disks, func(d inspect.DiskForecast) bool { return d.Paths[0] == c.Path })
	if i < 0 {
		return
	}
	if balance := e.balanceCommand(e.model.Disks()[i]); balance != "" {
		cut := c.Remedy
		c.Finding = finding.Advise(c.Finding, "Other disks have room. This plans a reassignment, which loses nothing:", balance)
		c.Finding = finding.AdviseMore(c.Finding, "Otherwise, "+cut)
	}
	topics := slices.SortedStableFunc(slices.Values(e.Forecast.Disks[i].Topics), func(a, b inspect.TopicForecast) int { return cmp.Compare(b.Bytes, a.Bytes) })
	var named []string
	for _, t := range topics[:min(len(topics), 3)] {
		named = append(named, fmt.Sprintf("%s (%s, %s written a day)", t.Topic, text.Bytes(t.Bytes), text.Bytes(t.BytesPerDay)))
	}
	c.Message += ". Largest: " + text.List(named, 3)
}
