package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

var reasonPhrases = map[retention.Reason]string{
	retention.EmptyActive:       "it is the active segment, and empty",
	retention.CompactOnly:       "the topic is only compacted; see kseg compaction",
	retention.CleanerOff:        "the log cleaner, which applies this topic's retention, is off",
	retention.NoLimit:           "the topic has no time limit and no size limit",
	retention.HighWatermark:     "past its limit, but not yet replicated (above the high watermark)",
	retention.NotUploaded:       "past its local limit, but not yet in remote storage",
	retention.NotAssigned:       "ZooKeeper does not assign it to this broker, so retention skips it",
	retention.MarkedForDeletion: "unknown: the topic is marked for deletion, and all of it goes unless that is undone",
	retention.Unreadable:        "unknown: a file that the answer depends on cannot be read",
	retention.Unresolved:        "unknown: a retention setting has no usable value",
	retention.UploadUnknown:     "unknown: it is deleted once it is in remote storage; give that offset with --uploaded",
	retention.SwapPending:       "unknown: a .swap file is about to replace segments",
}

var deletionPhrases = map[retention.Reason]string{
	retention.ByTime:        "past the time limit",
	retention.BySize:        "over the size limit",
	retention.ByStartOffset: "below the log start offset",
}

// reasonInBrief names a reason in words, for a table that has no room to explain it.
func reasonInBrief(reason retention.Reason) string {
	return cmp.Or(deletionPhrases[reason], map[retention.Reason]string{
		retention.WithinLimits:    "within the limits",
		retention.Blocked:         "blocked",
		retention.FutureTimestamp: "dated in the future",
		retention.NotManaged:      "retention does not apply",
		retention.CompactOnly:     "only compacted",
	}[reason], reasonPhrases[reason], string(reason))
}

// whyStays explains one share of a partition.
func whyStays(partition *inspect.PartitionRetention, share inspect.Share, now int64) string {
	switch share.Reason {
	case retention.NotManaged:
		return whyNotManaged(partition.State)
	case retention.Blocked:
		if b := partition.Blocker; b != nil && b.Until != 0 {
			return fmt.Sprintf("expired, but blocked by the older segment %d, which expires %s",
				b.BaseOffset, inTime(b.Until, now))
		} else if b != nil {
			return fmt.Sprintf("expired, but blocked by the older segment %d", b.BaseOffset)
		}
		return "expired, but blocked by an older segment"
	case retention.FutureTimestamp:
		return "it holds a record dated in the future"
	case retention.WithinLimits:
		why := "within the limit of " + describeLimits(partition.Limits)
		if share.NextAt != 0 && partition.Blocker == nil {
			why += fmt.Sprintf("; %s expires %s", text.Bytes(share.NextBytes), inTime(share.NextAt, now))
		}
		return why
	default:
		return reasonPhrases[share.Reason]
	}
}

func whyNotManaged(state facts.State) string {
	switch state {
	case facts.Tiered:
		return "a copy in tiered storage, which kseg does not judge"
	case facts.Stray:
		return "a stray directory, which the broker never deletes"
	case facts.Delete:
		return "the broker is about to remove the directory"
	case facts.Future:
		return "it is being moved between disks, and retention waits for that"
	default:
		return "topic retention does not apply to the KRaft metadata log"
	}
}

func describeLimits(limits *inspect.Limits) string {
	if limits == nil {
		return ""
	}
	var parts []string
	if l := limits.Ms; l != nil {
		parts = append(parts, text.Duration(l.Value)+" ("+l.Origin+")")
	}
	if l := limits.Bytes; l != nil {
		parts = append(parts, text.Bytes(l.Value)+" ("+l.Origin+") for each partition, plus up to one segment")
	}
	return strings.Join(parts, " and ")
}

// inTime says when an instant comes: in so long if it is near, or else on which date.
func inTime(instant, now int64) string {
	if instant-now < 60*text.Day {
		return "in " + text.Duration(instant-now)
	}
	return "on " + text.Date(instant)
}
