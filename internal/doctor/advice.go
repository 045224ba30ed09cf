package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/audit"
	"github.com/kseg/kseg/internal/capacity"
	"github.com/kseg/kseg/internal/judge"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/whatif"
)

// advise adds remedies to a cause that another analysis has found.
func (e *exam) advise(c *Cause) {
	switch c.Code {
	case audit.CodeFutureTimestamp:
		e.adviseCut(c)
	case capacity.CodeLimitCannotFit:
		e.adviseLimit(c)
	case audit.CodeStray, audit.CodePendingDelete:
		e.adviseRemoval(c)
	case capacity.CodeDiskFilling:
		c.Avoid = "Removing files by hand. Under a running broker that frees nothing, and any but the oldest closed segments lose data."
	}
}

// replicasOf returns the replicas in which a cause's findings lie.
func (e *exam) replicasOf(c *Cause) []*judge.Replica {
	var replicas []*judge.Replica
	for _, f := range c.all() {
		i, ok := e.byPath[f.Path]
		if !ok {
			i, ok = e.byPath[filepath.Dir(f.Path)]
		}
		if ok && !slices.Contains(replicas[max(len(replicas)-1, 0):], e.judge.Replicas()[i]) {
			replicas = append(replicas, e.judge.Replicas()[i])
		}
	}
	return replicas
}

func (e *exam) adviseCut(c *Cause) {
	if c.Bytes == 0 {
		return
	}
	c.Avoid = "Lowering retention.ms: it cuts the healthy partitions and not this one. A cut just past the bad record, touch and LogAppendTime free nothing."
	var cuts []kafkacmd.Cut
	for _, r := range e.replicasOf(c) {
		if offset, ok := whatif.Unblock(r, r.Plan()); ok && r.Number >= 0 && r.Policy.Tiering == nil {
			cuts = append(cuts, kafkacmd.Cut{Topic: r.Topic, Partition: r.Number, Offset: offset})
		}
	}
	if cuts = highestCuts(cuts); len(cuts) == 0 {
		c.Remedy = "Mend the producer. No cut frees only expired records yet; once those behind it expire, kseg doctor gives one. A size limit passes the blocker too."
		return
	}
	replicas := e.topics[c.Topic]
	change := e.effectOf(replicas, func(r *judge.Replica) *judge.Replica {
		if i := slices.IndexFunc(cuts, func(cut kafkacmd.Cut) bool { return cut.Partition == r.Number }); i >= 0 {
			if after, err := r.Cut(min(cuts[i].Offset, r.Offsets.HighWatermark)); err == nil {
				return after
			}
		}
		return r
	})
	c.Plans = []Plan{{
		Steps:      []Step{{Command: kafkacmd.DeleteRecords(cuts...)}},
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

// adviseLimit divides what the other topics leave of the tightest disk among the topic's partitions.
func (e *exam) adviseLimit(c *Cause) {
	const headroom, leastSegment = 20, 1 << 20
	replicas := e.topics[c.Topic]
	share := int64(-1)
	for _, disk := range e.Forecast.Disks {
		for _, t := range disk.Topics {
			if t.Topic == c.Topic && disk.UsedBytes != nil {
				left := capacity.Budget(*disk.CapacityBytes, 0, headroom) - (*disk.UsedBytes - t.Bytes)
				one := left / int64(t.Partitions)
				if disk.Recommendation != nil { // another topic's excess is not this one's to make up for
					one = max(one, disk.Recommendation.RetentionBytes)
				}
				if share < 0 || one < share {
					share = one
				}
			}
		}
	}
	if len(replicas) == 0 || share <= 0 || replicas[0].Policy.Tiering != nil {
		return
	}
	first := replicas[0]
	var steps []Step
	segmentBytes := first.Settings.Int("segment.bytes")
	if smaller := max(share/4, leastSegment); smaller < segmentBytes {
		segmentBytes, steps = smaller, []Step{{Command: kafkacmd.SetConfig(c.Topic, "segment.bytes", strconv.FormatInt(smaller, 10))}}
	}
	limit := min(max(share-segmentBytes, share/2), first.Settings.Int("retention.bytes"))
	change := e.effectOf(replicas, func(r *judge.Replica) *judge.Replica { return withLimit(r, "retention.bytes", limit) })
	c.Plans = []Plan{{
		Steps:      append(steps, Step{Command: kafkacmd.SetConfig(c.Topic, "retention.bytes", strconv.FormatInt(limit, 10))}),
		FreesBytes: change.frees, Loses: "The oldest records beyond " + text.Bytes(limit) + " in every partition. " + change.unread,
		Takes: retentionDelay(first), Check: "kseg forecast shows a worst case that fits. A partition stays up to a segment above its limit.",
		Undo: undoOf(first, "retention.bytes"),
	}}
	c.Avoid = "Setting the limit to the size of the disk or of the topic: it applies to each partition."
}

func (e *exam) adviseRemoval(c *Cause) {
	var bytes int64
	var first *judge.Replica
	for _, r := range e.replicasOf(c) {
		if r.Disowned == "" {
			bytes, first = bytes+r.Bytes(), cmp.Or(first, r)
		}
	}
	if first == nil {
		return
	}
	words, loses := []string{text.Flag("--topic", c.Topic)}, "Only what the broker was about to remove."
	if c.Code == audit.CodeStray {
		words, loses = append(words, "--stray"), "These directories, which no broker serves. Make sure that their data is unwanted or elsewhere."
	}
	c.Plans = []Plan{{
		Steps:      []Step{{Text: "Stop the broker. This dry run prints the command that removes them:", Command: e.command("prune", first, words...)}},
		FreesBytes: bytes, Loses: loses, Takes: "Seconds, and a restart of the broker.", Check: "df shows the space.", Offline: true,
	}}
	c.Avoid = "Removing them under the running broker: it holds the files open, so du falls and df does not."
}

// command returns a kseg command on the log directories of a replica's broker.
func (e *exam) command(name string, r *judge.Replica, words ...string) string {
	var paths []string
	for d := range r.Broker.Dirs {
		paths = append(paths, r.Broker.Dirs[d].Path)
	}
	return e.commandOn(name, paths, words...)
}

func (e *exam) commandOn(name string, paths []string, words ...string) string {
	all := []string{"kseg", name}
	for _, path := range paths {
		for _, scan := range e.judge.Snapshot.Paths {
			path = strings.TrimPrefix(path, scan+":") // as the broker's own machine knows it
		}
		all = append(all, text.Path(path))
	}
	if e.options.Flags != "" {
		all = append(all, e.options.Flags)
	}
	return strings.Join(append(all, words...), " ")
}
