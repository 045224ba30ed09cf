package doctor

import (
	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
)

// adviseLimit gives a size limit, and if need be a segment size, under which a topic fits.
func (e *diagnosis) adviseLimit(c *Cause) {
	replicas, share := e.topics[c.Topic], e.shareOf(c.Topic)
	if len(replicas) == 0 || share < 2 || replicas[0].Policy.Tiering != nil || !replicas[0].Policy.Delete {
		return
	}
	first := replicas[0]
	plan := Plan{
		Takes: "It limits the topic's growth from now on.", Loses: "No records are deleted now.",
		Check: "Run kseg forecast to see how large the topic can still get. A partition can exceed its limit by " +
			"one segment.",
	}
	var changes []kafkacmd.Change
	var changed []string
	lower := func(key string, value int64) int64 {
		if value < first.Settings.Int(key) {
			changes, changed = append(changes, kafkacmd.SetInt(key, value)), append(changed, key)
		}
		return min(value, first.Settings.Int(key))
	}
	segmentBytes := lower("segment.bytes", max(share/4, kafkacmd.LeastSegmentBytes(first.Settings, first.Policy.Version)))
	limit := lower("retention.bytes", max(share-segmentBytes, share/2))
	if len(changes) == 0 {
		return
	}
	change := e.effectOf(replicas, func(r *model.Replica) *model.Replica { return withLimit(r, "retention.bytes", limit) })
	if plan.FreesBytes = change.frees; change.frees > 0 {
		plan.Takes = retentionDelay(first)
		plan.Loses = "Every partition loses its oldest records, down to about " + text.Bytes(limit) + ". " +
			change.unread
	}
	advice := "Give the topic limits that fit the disk:"
	if most := limit + segmentBytes; most > share {
		advice = "A partition has room for " + text.Bytes(share) + ", but can reach " + text.Bytes(most) + " even with " +
			"segments of " + text.Bytes(segmentBytes) + ". So grow the disk. Until then, this lowers how far the topic can grow:"
	}
	plan.Steps = []Step{{Text: advice, Command: first.Tools.Alter(c.Topic, changes...)}}
	plan.Undo = undoOf(first, changed...)
	c.Plans = []Plan{plan}
	c.Avoid = "Do not set retention.bytes to the size of the disk or of the whole topic. It applies to each partition."
}

// shareOf divides what the other topics leave of the tightest disk among a topic's partitions.
func (e *diagnosis) shareOf(topic string) int64 {
	var share int64
	for _, disk := range e.Forecast.Disks {
		for _, t := range disk.Topics {
			if t.Topic != topic || disk.UsedBytes == nil || disk.Recommendation == nil {
				continue
			}
			left := forecast.Budget(*disk.CapacityBytes, 0, forecast.DefaultHeadroom) - (*disk.UsedBytes - t.Bytes)
			// Another topic's excess is not this one's to make up for.
			if one := max(left/int64(t.Partitions), disk.Recommendation.RetentionBytes); share == 0 || one < share {
				share = one
			}
		}
	}
	return share
}
