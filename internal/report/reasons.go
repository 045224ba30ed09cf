package report

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

var reasonPhrases = map[retention.Reason]string{
	retention.EmptyActive:       "the active segment is empty",
	retention.CompactOnly:       "compact only: see kseg compaction",
	retention.CleanerOff:        "the cleaner, which runs this topic's retention, is off",
	retention.NoLimit:           "no time or size limit",
	retention.HighWatermark:     "due, but not below the high watermark",
	retention.NotUploaded:       "due, but not yet uploaded",
	retention.NotAssigned:       "ZooKeeper does not assign it to this broker: retention does not apply",
	retention.MarkedForDeletion: "unknown: marked for deletion, so all of it goes unless the mark is taken back",
	retention.Unreadable:        "unknown: a file that decides cannot be read",
	retention.Unresolved:        "unknown: a setting has no usable value",
	retention.UploadUnknown:     "unknown: goes once uploaded; --uploaded tells how far that is",
	retention.SwapPending:       "unknown: a .swap file is about to replace segments",
}

// whyStays explains one share of a partition.
func whyStays(partition *inspect.PartitionRetention, share inspect.Share, now int64) string {
	switch share.Reason {
	case retention.NotManaged:
		return whyNotManaged(partition.State)
	case retention.Blocked:
		if b := partition.Blocker; b != nil && b.Until != 0 {
			return fmt.Sprintf("expired, but blocked by segment %d, which can go %s", b.BaseOffset, inTime(b.Until, now))
		} else if b != nil {
			return fmt.Sprintf("expired, but blocked by segment %d", b.BaseOffset)
		}
		return "expired, but blocked by an older segment"
	case retention.FutureTimestamp:
		return "holds a record dated in the future"
	case retention.WithinLimits:
		why := "within " + describeLimits(partition.Limits)
		if share.NextAt != 0 && partition.Blocker == nil {
			why += fmt.Sprintf("; the next %s goes %s", text.Bytes(share.NextBytes), inTime(share.NextAt, now))
		}
		return why
	default:
		return reasonPhrases[share.Reason]
	}
}

func whyNotManaged(state facts.State) string {
	switch state {
	case facts.Tiered:
		return "a copy in tiered storage: not judged"
	case facts.Stray:
		return "stray: retention does not apply"
	case facts.Delete:
		return "the directory is waiting for removal"
	case facts.Future:
		return "moving between disks: not cleaned until that ends"
	default:
		return "the metadata log: topic retention does not apply"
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
		parts = append(parts, text.Bytes(l.Value)+" ("+l.Origin+")")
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
