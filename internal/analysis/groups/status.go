package groups

import (
	"iter"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// Query chooses groups and partitions, and gives the time at which they are judged.
type Query struct {
	Now int64
	// Groups and Partition, if set, choose what is reported.
	Groups    []string
	Partition func(topic string, number int32) bool
}

func (q Query) wantsGroup(name string) bool {
	return len(q.Groups) == 0 || slices.Contains(q.Groups, name)
}

func (q Query) wants(p *position) bool {
	return q.wantsGroup(p.name) && (q.Partition == nil || q.Partition(p.Topic, p.Partition))
}

// Range says on which side of a partition's records a committed offset lies, if outside them.
type Range string

// The ways to be out of range.
const (
	BelowStart Range = "below-start"
	BeyondEnd  Range = "beyond-end"
)

// Offset is where one group stands in one partition. A nil field is not known.
type Offset struct {
	ClusterID string
	Group     string
	Topic     string
	Partition int32
	Offset    int64

	LogStartOffset *int64
	LogEndOffset   *int64
	// Lag is the log end less the offset. As in Kafka's tools, it may be negative.
	Lag *int64
	// LagBytes is the length of the unread batches on disk, and LagMs the time from the first
	// unread record to the newest one. [Lags.Fill] fills them.
	LagBytes *int64
	LagMs    *int64

	CommittedAt *int64
	// ExpiresAt is absent while the offset cannot expire, or if the group's state was not seen.
	ExpiresAt  *int64
	OutOfRange Range
	// Resets says, for an offset out of range, where each auto.offset.reset resumes.
	Resets *Resets
	// Doubtful is set if the group may be further on, as in [Loss].
	Doubtful bool
	// Source is the offsets partition or the file that gives the offset.
	Source string
	// Store is InKafka or InZooKeeper. It is empty for an offset from a file.
	Store string

	RewindCount int64
	Rewinds     []facts.Rewind

	position *position
	replica  *replica
}

// Resets are the offsets at which a consumer resumes. Under "none" it fails instead.
type Resets struct {
	Earliest int64
	Latest   int64
}

// Offsets yields the chosen commits by cluster, group, topic and partition. The rows are made as
// they are asked for, since there may be millions.
func (v *View) Offsets(q Query) iter.Seq[Offset] {
	return func(yield func(Offset) bool) {
		for _, c := range v.clusters {
			for i := range c.positions {
				if p := &c.positions[i]; q.wants(p) && !yield(c.offset(p)) {
					return
				}
			}
		}
	}
}

func (c *cluster) offset(p *position) Offset {
	o := Offset{
		ClusterID: c.id, Group: p.name, Topic: p.Topic, Partition: p.Partition, Offset: p.Offset,
		Doubtful: p.doubtful(), Source: p.file, Store: p.store(), RewindCount: p.RewindCount, Rewinds: p.Rewinds,
		position: p, replica: c.longest(p),
	}
	if p.log != nil {
		o.Source, o.CommittedAt = p.log.Path, new(p.Time)
		if at, expires := expiry(p, p.log.retentionMs); expires {
			o.ExpiresAt = &at
		}
	}
	o.LogEndOffset = p.listedEnd
	if r := o.replica; r != nil {
		o.LogStartOffset = new(c.earliest(p))
		if r.Offsets.EndKnown && !partition.EndInDoubt(r.Partition) && (p.listedEnd == nil || *p.listedEnd < r.Offsets.LogEnd) {
			o.LogEndOffset = new(r.Offsets.LogEnd)
		}
	}
	o.compare()
	return o
}

// compare sets the offset against the bounds of its partition.
func (o *Offset) compare() {
	if o.LogEndOffset != nil {
		o.Lag = new(*o.LogEndOffset - o.Offset)
	}
	switch {
	case o.LogStartOffset != nil && o.Offset < *o.LogStartOffset:
		o.OutOfRange = BelowStart
	case o.Lag != nil && *o.Lag < 0:
		o.OutOfRange = BeyondEnd
	}
	if o.OutOfRange != "" && o.LogStartOffset != nil && o.LogEndOffset != nil {
		o.Resets = &Resets{*o.LogStartOffset, *o.LogEndOffset}
	}
}

// earliest returns the log start of p's partition, of which there is a copy.
func (c *cluster) earliest(p *position) int64 {
	copies := make([]*model.Replica, 0, 4)
	for _, r := range c.replicas[topicPartition{p.Topic, p.Partition}] {
		if p.isFor(r.Partition) {
			copies = append(copies, r.Replica)
		}
	}
	return model.LogStart(copies)
}

// State says whether a group was at work when its state was last written.
type State string

// The states of a group.
const (
	Active     State = "active"     // it has members
	Empty      State = "empty"      // its members have left
	Standalone State = "standalone" // its consumers choose their own partitions, and only commit
	Absent     State = "absent"     // it was asked for, and its whole offsets partition has no such group
	Unknown    State = "unknown"    // its records lie in what was not read, or it comes from a file
)

// stateOf returns the state of a group in the log l. A classic group's state is one record; the
// newer kinds have one for each member, so their absence proves something only in a whole log.
func stateOf(g *facts.Group, l *offsetsLog) State {
	switch {
	case g == nil:
		return Unknown
	case g.Members > 0:
		return Active
	case g.Kind != facts.ClassicGroup && !l.Whole():
		return Unknown
	case g.Kind == "" || g.Kind == facts.ClassicGroup && g.ProtocolType == "":
		return Standalone
	default:
		return Empty
	}
}
