package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/analysis/forecast"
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

const fixProducer = "Fix the producer's timestamps. "

func (e *diagnosis) adviseCut(c *Cause) {
	if c.Bytes == 0 {
		return
	}
	c.Avoid = "Do not lower retention.ms: that deletes from the healthy partitions and not from this one. Deleting " +
		"only up to the bad record frees nothing, because its whole segment must go. Changing file times or " +
		"switching to LogAppendTime does not help the records that are already written."
	var cuts []kafkacmd.Cut
	for _, r := range e.replicasOf(c) {
		if offset, ok := whatif.Unblock(r, r.Plan()); ok && r.Number >= 0 {
			cuts = append(cuts, kafkacmd.Cut{Topic: r.Topic, Partition: r.Number, Offset: offset})
		}
	}
	if replicas := e.topics[c.Topic]; len(replicas) > 0 && replicas[0].Policy.Tiering != nil {
		c.Remedy = fixProducer + "To free the space, set local.retention.bytes, which ignores timestamps and keeps " +
			"the remote copies. kafka-delete-records would delete those too."
		return
	}
	if cuts = highestCuts(cuts); len(cuts) == 0 {
		c.Remedy = fixProducer + "Deleting that segment now would also delete records that have not expired. Once " +
			"they have, kseg doctor prints the command for it. To free space sooner, set retention.bytes, which " +
			"ignores timestamps."
		return
	}
	replicas := e.topics[c.Topic]
	if !replicas[0].Tools.HasDeleteRecords() {
		c.Remedy = fixProducer + whatif.NoDeleteRecords(c.Topic).Remedy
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
		Steps: []Step{
			{
				Text: "With the broker running, delete the records up to the end of that segment. " +
					"Retention then deletes the expired segments after it:",
				Command: replicas[0].Tools.DeleteRecords(cuts...),
			},
			{Text: "Then fix the producer's timestamps, or this will happen again."},
		},
		FreesBytes: change.frees, Loses: describeCuts(cuts) + " " + losesMisdated + " " + change.unread,
		Takes: retentionDelay(replicas[0]), Check: lowWatermarks(cuts),
	}}
}

const losesMisdated = "You lose only expired records and those with the wrong timestamp."

func describeCuts(cuts []kafkacmd.Cut) string {
	var named []string
	for _, cut := range cuts {
		named = append(named, fmt.Sprintf("before offset %d of %s-%d", cut.Offset, cut.Topic, cut.Partition))
	}
	return "The command deletes all records " + text.List(named, 3) + "."
}

// highestCuts leaves one cut for each partition, where several replicas have proposed one.
func highestCuts(cuts []kafkacmd.Cut) []kafkacmd.Cut {
	slices.SortFunc(cuts, func(a, b kafkacmd.Cut) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(b.Offset, a.Offset))
	})
	return slices.CompactFunc(cuts, func(a, b kafkacmd.Cut) bool { return a.Partition == b.Partition })
}

func lowWatermarks(cuts []kafkacmd.Cut) string {
	return fmt.Sprintf("The command must print \"low_watermark: %d\". It exits with 0 even if the broker refuses.",
		cuts[0].Offset)
}

// adviseFilling names the topics that hold most of a disk that fills.
func (e *diagnosis) adviseFilling(c *Cause) {
	c.Avoid = "Do not remove files by hand. A running broker keeps them open, so no space comes back. Removing any " +
		"segment but the oldest leaves a gap in the log."
	i := slices.IndexFunc(e.Forecast.Disks, func(d inspect.DiskForecast) bool { return d.Paths[0] == c.Path })
	if i < 0 {
		return
	}
	disk := e.model.Disks()[i]
	advice, preview := c.Remedy, ""
	if excess := forecast.Excess(disk); excess != "" {
		advice = "Lower retention. This previews the smallest change that makes room, and changes nothing:"
		preview = e.commandOn("retention", disk.Broker, disk.Dirs, "--free", excess)
	}
	c.Finding = finding.Advise(c.Finding, "")
	if balance := e.balanceCommand(disk); balance != "" {
		c.Finding = finding.Advise(c.Finding, "Other disks have room. This plans a reassignment, which loses nothing:", balance)
		advice = "If you cannot reassign, old records must go. " + advice
	}
	c.Finding = finding.AdviseMore(c.Finding, advice, preview)
	topics := slices.SortedStableFunc(slices.Values(e.Forecast.Disks[i].Topics), func(a, b inspect.TopicForecast) int {
		return cmp.Compare(b.Bytes, a.Bytes)
	})
	var named []string
	for _, t := range topics[:min(len(topics), 3)] {
		named = append(named, fmt.Sprintf("%s (%s, with %s written a day)", t.Topic, text.Bytes(t.Bytes),
			text.Bytes(t.BytesPerDay)))
	}
	if len(named) > 0 {
		c.Message += ". The most space goes to " + text.List(named, 3)
	}
}
