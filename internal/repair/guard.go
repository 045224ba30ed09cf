package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// Skip is a partition whose segments are left alone.
type Skip struct {
	inspect.Identity
	// Bytes is what would have gone.
	Bytes   int64  `json:"bytes"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// The reasons to skip a partition.
const (
	skipAssumption   = "assumption"
	skipUnknown      = "unknown"
	skipDamage       = "damage"
	skipContradicted = "contradicted"
	skipSwap         = "swap"
	skipInternal     = "internal"
	skipCompacted    = "compacted"
	skipFuture       = "future"
	skipStray        = "stray"
	skipOnlyCopy     = "only-copy"
	skipDisowned     = "disowned"
	skipLinked       = "linked"
	skipUnnamed      = "unnamed"
	skipUnreadable   = "unreadable"
	skipDuplicate    = "duplicate"
	skipUnproven     = "reassignment-unproven"
	skipOffset       = "offset-out-of-range"
)

func skipFor(reason, format string, args ...any) *Skip {
	return &Skip{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// leavesAll reports whether the partition's leftovers stay too.
func (s *Skip) leavesAll() bool {
	return slices.Contains([]string{
		skipSwap, skipStray, skipOnlyCopy, skipDisowned, skipLinked, skipUnnamed, skipUnreadable, skipDamage, skipDuplicate, skipUnproven,
	}, s.Reason)
}

// byDesign reports whether nothing is wrong with the partition.
func (s *Skip) byDesign() bool {
	return slices.Contains([]string{skipInternal, skipCompacted, skipFuture, skipStray}, s.Reason)
}

// guard returns why the facts forbid removing the candidate's segments, or nil.
func (c *candidate) guard(stray bool) *Skip {
	switch {
	case c.Number < 0:
		return skipFor(skipUnnamed, "the directory is not named like a partition")
	case c.Linked:
		return skipFor(skipLinked, "%v", errLinked)
	case c.Disowned != "":
		return skipFor(skipDisowned, "%s, according to a metadata log that may be out of date. A starting broker "+
			"renames it to -stray", c.Disowned)
	case c.State == facts.Stray && !stray:
		return skipFor(skipStray, "it is a stray directory. Add --stray to remove it")
	case c.State == facts.Stray && c.Unwanted == "":
		return skipFor(skipOnlyCopy, "nothing shows that its topic was deleted or moved, so it may be the only "+
			"copy. Add --move-to to free the space and still keep it")
	case c.State == facts.Stray, c.State == facts.Delete:
		return nil
	case c.Incomplete:
		return skipFor(skipUnreadable, "not all of its files could be examined")
	case partition.Swapping(c.Partition):
		return skipFor(skipSwap, "a .swap file is about to replace segments. Start the broker to let it finish, or "+
			"run kseg verify")
	}
	if skip := c.guardTopic(); skip != nil {
		return skip
	}
	return c.guardEvidence()
}

func (c *candidate) guardTopic() *Skip {
	switch {
	case config.IsInternal(c.Topic):
		return skipFor(skipInternal, "Kafka keeps its own state in this topic")
	case c.Policy.Compact || c.own.policy.Compact:
		return skipFor(skipCompacted, "the topic is compacted, so an old segment may hold a key's only value")
	case c.CleanerOffset.State == facts.Present:
		return skipFor(skipCompacted, "it is listed in %s, so it has been compacted", statefile.CleanerFile)
	case c.State == facts.Future:
		return skipFor(skipFuture, "it is the target of a move between log directories")
	}
	return nil
}

func (c *candidate) guardEvidence() *Skip {
	if len(c.Assumes) > 0 {
		return skipFor(skipAssumption, "kseg had to guess something that decides what may go, and it removes "+
			"nothing on a guess. To learn what to add, see ASSUMED below for %s", strings.Join(c.Assumes, ", "))
	}
	if i := slices.IndexFunc(c.asked.Segments, func(d retention.Decision) bool { return d.Verdict == retention.Unknown }); i >= 0 {
		return skipFor(skipUnknown, "kseg cannot tell whether the broker would delete segment %d (%s). kseg "+
			"retention says why", c.Segments[i].BaseOffset, c.asked.Segments[i].Reason)
	}
	for _, checkpoint := range []facts.Checkpoint{c.HighWatermark, c.LogStart, c.CleanerOffset} {
		if checkpoint.State == facts.Unreadable {
			return skipFor(skipUnknown, "an offset checkpoint cannot be read. kseg repair says what to do")
		}
	}
	if tiering := c.tiering(); tiering != nil && tiering.Uploaded == nil {
		return skipFor(skipUnknown, "the topic is tiered, and the disk does not show what is uploaded. Give that "+
			"offset with --uploaded")
	}
	if c.LogStart.State == facts.Present && c.LogStart.Offset > c.Offsets.LogEnd {
		return skipFor(skipDamage, "its checkpointed log start offset, %d, is past its end, %d. Run kseg "+
			"verify on it", c.LogStart.Offset, c.Offsets.LogEnd)
	}
	for i, s := range c.Segments {
		if s.Scan != nil && s.Scan.BadCRCs > 0 || partition.BadTail(c.Partition, i) {
			return skipFor(skipDamage, "segment %d is damaged. Run kseg verify on it", s.BaseOffset)
		}
	}
	return nil
}

// tiering returns the topic's remote storage, which --set cannot switch off. Where the settings
// were only stated, uploads on this disk still show it.
func (c *candidate) tiering() *retention.Tiering {
	if c.Policy.Tiering != nil {
		return c.Policy.Tiering
	} else if c.own.policy.Tiering != nil || !c.Settings.Get("remote.storage.enable").Assumed {
		return c.own.policy.Tiering
	}
	for i := range c.Broker.Uploads {
		if u := &c.Broker.Uploads[i]; u.Topic == c.Topic && u.Partition == c.Number && u.TopicID == c.TopicID {
			return &retention.Tiering{Uploaded: new(u.Highest(c.Partition))}
		}
	}
	return nil
}

// removable returns how many segments are closed, replicated and uploaded.
func (c *candidate) removable() int {
	limit := c.highWatermark()
	if tiering := c.tiering(); tiering != nil && tiering.Uploaded != nil {
		limit = min(limit-1, *tiering.Uploaded) + 1
	}
	return c.below(limit)
}

// highWatermark goes by the checkpoint wherever there is one, whatever --high-watermark says.
func (c *candidate) highWatermark() int64 {
	policy := c.Policy
	policy.AtLogEnd = policy.AtLogEnd && c.HighWatermark.State == facts.Missing
	return retention.OffsetsOf(c.Partition, policy).HighWatermark
}

// cutAt asks for the segments below an offset, and refuses one that Kafka would.
func (c *candidate) cutAt(offset int64) {
	if offset < 0 {
		offset = c.highWatermark()
	}
	if c.before = &offset; offset > c.Offsets.HighWatermark && c.skip == nil && !c.whole {
		c.skip = skipFor(skipOffset, "offset %d is above its high watermark, %d. Use --before=-1 to go up to the "+
			"high watermark", offset, c.Offsets.HighWatermark)
	}
}

// worthNaming leaves out the skipped partitions that have nothing to give in any case.
func (c *candidate) worthNaming() bool { return len(c.Segments) > 1 || c.skip.leavesAll() }

func (c *candidate) skippedBytes() int64 {
	if c.State == facts.Stray || c.State == facts.Delete || c.reassigned {
		return c.Bytes()
	}
	return c.oldestBytes(c.wanted())
}

// withStraysKept returns a model in which every stray may go, since its files are copied elsewhere first.
func withStraysKept(m *model.Model) *model.Model {
	kept := m.At(m.Now) // with replicas of its own
	for _, r := range kept.Replicas() {
		if r.State == facts.Stray && r.Unwanted == "" {
			r.Unwanted = "it is kept elsewhere"
		}
	}
	return kept
}
