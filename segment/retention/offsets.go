package retention

import (
	"errors"
	"fmt"

	"github.com/kseg/kseg/segment/facts"
)

// Offsets are a partition's bounds as the broker has them after loading it.
type Offsets struct {
	LogStart, HighWatermark int64
	// LogEnd is the next offset to be written. If the active segment cannot be read, it is a
	// lower bound and EndKnown is false.
	LogEnd   int64
	EndKnown bool
}

// OffsetsOf returns the bounds of p. Without an entry in a readable checkpoint, the high
// watermark is the log start, unless the policy says AtLogEnd.
func OffsetsOf(p *facts.Partition, policy Policy) Offsets {
	o := Offsets{LogStart: checkpointed(p.LogStart), EndKnown: !p.Incomplete}
	o.LogEnd = o.LogStart
	if n := len(p.Segments); n > 0 {
		if policy.Tiering == nil {
			o.LogStart = max(o.LogStart, p.Segments[0].BaseOffset)
		}
		active := &p.Segments[n-1]
		o.LogEnd = active.BaseOffset
		if active.Scan != nil {
			o.LogEnd = active.Scan.NextOffset
		} else if active.Bytes > 0 {
			o.LogEnd, o.EndKnown = max(o.LogEnd, checkpointed(p.HighWatermark)), false
		}
	}
	o.HighWatermark = max(min(checkpointed(p.HighWatermark), o.LogEnd), min(o.LogStart, o.LogEnd))
	if policy.AtLogEnd {
		o.HighWatermark = o.LogEnd
	}
	return o
}

func checkpointed(c facts.Checkpoint) int64 {
	if c.State != facts.Present {
		return 0
	}
	return max(c.Offset, 0)
}

// The ways in which Kafka refuses to delete records.
var (
	ErrInternalTopic    = errors.New("records of this internal topic cannot be deleted (INVALID_TOPIC_EXCEPTION)")
	ErrPolicyViolation  = errors.New("the topic's cleanup.policy has no delete (POLICY_VIOLATION)")
	ErrOffsetOutOfRange = errors.New("offset out of range (OFFSET_OUT_OF_RANGE)")
)

// DeleteRecords returns p as it is after a request to delete the records below offset, where -1
// stands for the high watermark. Only the log start moves: [Plan] says which segments then go.
func DeleteRecords(p *facts.Partition, policy Policy, offset int64) (*facts.Partition, error) {
	o := OffsetsOf(p, policy)
	switch {
	case p.IsMetadataLog(), p.Topic == facts.OffsetsTopic, p.Topic == facts.TransactionsTopic, p.Topic == "__share_group_state":
		return nil, ErrInternalTopic
	case !policy.Delete && (policy.Compact || !policy.Version.AtLeast(4, 2)):
		return nil, ErrPolicyViolation
	case offset == -1:
		offset = o.HighWatermark
	case offset < 0:
		return nil, fmt.Errorf("%w: %d is negative", ErrOffsetOutOfRange, offset)
	case offset > o.HighWatermark:
		return nil, fmt.Errorf("%w: %d is above the high watermark, %d", ErrOffsetOutOfRange, offset, o.HighWatermark)
	}
	after := *p
	if offset > o.LogStart {
		after.LogStart = facts.Checkpoint{State: facts.Present, Offset: offset}
	}
	return &after, nil
}
