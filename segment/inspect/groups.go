package inspect

import (
	"context"
	"iter"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// GroupsOptions say which groups [Groups] reports on.
type GroupsOptions struct {
	Options
	// Groups, if any, are the exact names of the groups.
	Groups []string
	// Topics and Partitions select as in [LoadOptions], but also what lies on other brokers.
	Topics     []string
	Partitions []int32
	Read       ReadOptions
	// Streamed leaves the report's Offsets nil, for a cluster with millions of them:
	// [GroupsReport.EachOffset] then makes one at a time.
	Streamed bool
}

// GroupsReport says where consumer groups stand.
type GroupsReport struct {
	Basis
	Coverage OffsetsCoverage `json:"coverage"`
	// ExpiryAssumed is set if offsets.retention.minutes was not seen, so Kafka's default was taken.
	ExpiryAssumed bool `json:"expiryAssumed"`
	// Offsets are ordered by group, topic and partition, and Groups by name.
	Offsets []GroupOffset `json:"offsets"`
	Groups  []Group       `json:"groups"`
	// OffsetsPartitions are those of __consumer_offsets that hold the groups, the largest first.
	OffsetsPartitions []OffsetsPartition `json:"offsetsPartitions"`

	streamed iter.Seq[GroupOffset]
}

// EachOffset yields the Offsets, also under [GroupsOptions.Streamed].
func (r *GroupsReport) EachOffset() iter.Seq[GroupOffset] {
	if r.streamed == nil {
		return slices.Values(r.Offsets)
	}
	return r.streamed
}

// OffsetsCoverage says how much of the cluster's committed offsets was seen.
type OffsetsCoverage struct {
	// Partitions is how many __consumer_offsets has. It is assumed if no metadata lists the topic.
	Partitions        int32 `json:"partitions"`
	PartitionsAssumed bool  `json:"partitionsAssumed"`
	// Seen counts those that were read. Of them, Partial were read only at their newest end,
	// Damaged have bytes that cannot be read, and Lagging are replicas out of sync.
	Seen    int32 `json:"seen"`
	Partial int32 `json:"partial"`
	Damaged int32 `json:"damaged"`
	Lagging int32 `json:"lagging"`
	// SkippedBytes is what was left out of the partial ones.
	SkippedBytes int64 `json:"skippedBytes"`
	// Files counts the lists of offsets that were given besides.
	Files int `json:"files"`
	// ZooKeeper is set if the offsets under /consumers were read too.
	ZooKeeper bool `json:"zookeeper,omitempty"`
}

// String says in a clause how many of the partitions of __consumer_offsets were read.
func (c OffsetsCoverage) String() string { return groups.Coverage(c).String() }

// Complete reports whether every group that keeps its offsets in Kafka was seen.
func (c OffsetsCoverage) Complete() bool { return groups.Coverage(c).Complete() }

// GroupOffset is where one group stands in one partition. Records are counted as offsets.
type GroupOffset struct {
	ClusterID      string `json:"clusterId,omitempty"`
	Group          string `json:"group"`
	Topic          string `json:"topic"`
	Partition      int32  `json:"partition"`
	Offset         int64  `json:"offset"`
	LogStartOffset *int64 `json:"logStartOffset"`
	LogEndOffset   *int64 `json:"logEndOffset"`
	// Lag is the log end less the offset. As in Kafka's tools, it may be negative.
	Lag *int64 `json:"lag"`
	// LagBytes is the length of the unread batches on disk, and LagMs the time from the first
	// unread record to the newest one.
	LagBytes    *int64 `json:"lagBytes"`
	LagMs       *int64 `json:"lagMs"`
	CommittedAt *int64 `json:"committedAt"`
	// ExpiresAt is absent while the offset cannot expire, or if the group's state was not seen.
	ExpiresAt *int64 `json:"expiresAt,omitempty"`
	// OutOfRange is "below-start" or "beyond-end". Resets then says where a consumer resumes.
	OutOfRange string  `json:"outOfRange,omitempty"`
	Resets     *Resets `json:"resets,omitempty"`
	// Doubtful is set if the group may be further on: the commit comes from a replica that is out
	// of sync, or lies before damage.
	Doubtful bool `json:"doubtful,omitempty"`
	// Source is the offsets partition or the file that gives the offset.
	Source string `json:"source"`
	// Store is "kafka" or "zookeeper". It is absent for an offset from a file.
	Store string `json:"store,omitempty"`
	// RewindCount is how often the offset went backwards. Rewinds are the longest few, by time.
	RewindCount int64          `json:"rewindCount,omitempty"`
	Rewinds     []facts.Rewind `json:"rewinds,omitempty"`
}

// Resets has the offset for each auto.offset.reset. Under "none" the consumer fails instead.
type Resets struct {
	Earliest int64 `json:"earliest"`
	Latest   int64 `json:"latest"`
}

// Group is one consumer group as a whole.
type Group struct {
	ClusterID string          `json:"clusterId,omitempty"`
	Group     string          `json:"group"`
	Kind      facts.GroupKind `json:"kind,omitempty"`
	// State is "active" with members, "empty" once they have left, "standalone" for consumers that
	// only commit, "absent" for a name that was asked for and does not exist, or "unknown".
	State   string `json:"state"`
	Members *int   `json:"members"`
	// OffsetsPartition is the partition of __consumer_offsets that the name hashes to, and
	// OffsetsBrokers are the brokers that hold it.
	OffsetsPartition *int32  `json:"offsetsPartition"`
	OffsetsBrokers   []int32 `json:"offsetsBrokers"`
	// LastActive is the time of the latest commit or change of state.
	LastActive *int64 `json:"lastActive"`
	// Dead is set if the group has no members, and has been silent for a day.
	Dead bool `json:"dead"`
	// ExpiresAt is when the first of its offsets expires, and Expired says whether that has passed.
	ExpiresAt *int64 `json:"expiresAt,omitempty"`
	Expired   bool   `json:"expired,omitempty"`
}

// OffsetsPartition is what fills one partition of __consumer_offsets.
type OffsetsPartition struct {
	Partition int32  `json:"partition"`
	Path      string `json:"path"`
	Bytes     int64  `json:"bytes"`
	// ReadBytes is the newest part of Bytes, which Groups divide among them.
	ReadBytes int64 `json:"readBytes"`
	// Groups are ordered by bytes, and include deleted ones.
	Groups []GroupShare `json:"groups"`
}

// GroupShare is one group's part of an offsets partition.
type GroupShare struct {
	Group string `json:"group"`
	Bytes int64  `json:"bytes"`
	// Commits counts records, of which a commit writes one for each partition.
	Commits int64 `json:"commits"`
	// CommitsPerSecond is their rate where compaction has not thinned them, or nil for too few.
	CommitsPerSecond *float64 `json:"commitsPerSecond"`
}

// Groups returns the committed offsets with their lag, the groups' states and what fills the
// offsets topic. To see every group, load the snapshot with [LoadOptions.AllOffsets]. The lag in
// bytes and time takes a seek in the partition, and is not known for a scan file.
func Groups(ctx context.Context, snap *facts.Snapshot, options GroupsOptions) (*GroupsReport, error) {
	m, err := options.model(snap, facts.DetailVerdict)
	if err != nil {
		return nil, err
	}
	if err := m.NeedsCluster(); err != nil {
		return nil, err
	}
	selects, err := LoadOptions{Topics: options.Topics, Partitions: options.Partitions}.selection()
	if err != nil {
		return nil, err
	}
	view, query := groups.NewView(m), groups.Query{Now: m.Now, Groups: options.Groups, Partition: selects}
	lags, damage, err := view.MeasureLag(ctx, query, options.Read.SegmentOptions())
	if err != nil {
		return nil, err
	}
	report := &GroupsReport{
		Basis:             basisOf(m, nil, slices.Concat(findingsBesideVerdicts(m), damage, view.Findings(query))),
		Coverage:          OffsetsCoverage(view.Coverage(nil)),
		ExpiryAssumed:     view.RetentionAssumed(),
		Groups:            convertAll(view.Summaries(query), groupOf),
		OffsetsPartitions: convertAll(view.Usages(query), offsetsPartitionOf),
	}
	offsets := func(yield func(GroupOffset) bool) {
		for o := range view.Offsets(query) {
			if lags.Fill(&o); !yield(groupOffsetOf(o)) {
				return
			}
		}
	}
	if options.Streamed {
		report.streamed = offsets
	} else {
		report.Offsets = slices.AppendSeq([]GroupOffset{}, offsets)
	}
	return report, nil
}

// findingsBesideVerdicts returns the snapshot's findings for a report that goes by no mtime.
func findingsBesideVerdicts(m *model.Model) []facts.Finding {
	return slices.DeleteFunc(audit.Snapshot(m), func(f facts.Finding) bool { return f.Code == finding.MtimeReset })
}

// convertAll never returns nil, so that JSON shows an empty list.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func groupOffsetOf(o groups.Offset) GroupOffset {
	return GroupOffset{
		ClusterID: o.ClusterID, Group: o.Group, Topic: o.Topic, Partition: o.Partition, Offset: o.Offset,
		LogStartOffset: o.LogStartOffset, LogEndOffset: o.LogEndOffset, Lag: o.Lag, LagBytes: o.LagBytes, LagMs: o.LagMs,
		CommittedAt: o.CommittedAt, ExpiresAt: o.ExpiresAt, OutOfRange: string(o.OutOfRange), Resets: (*Resets)(o.Resets),
		Doubtful: o.Doubtful, Source: o.Source, Store: o.Store, RewindCount: o.RewindCount, Rewinds: o.Rewinds,
	}
}

func groupOf(s groups.Summary) Group {
	return Group{
		ClusterID: s.ClusterID, Group: s.Group, Kind: s.Kind, State: string(s.State), Members: s.Members,
		OffsetsPartition: s.OffsetsPartition, OffsetsBrokers: s.OffsetsBrokers,
		LastActive: s.LastActive, Dead: s.Dead, ExpiresAt: s.ExpiresAt, Expired: s.Expired,
	}
}

func offsetsPartitionOf(u groups.Usage) OffsetsPartition {
	return OffsetsPartition{
		Partition: u.Partition, Path: u.Path, Bytes: u.Bytes, ReadBytes: u.ReadBytes,
		Groups: convertAll(u.Groups, func(s groups.Share) GroupShare { return GroupShare(s) }),
	}
}
