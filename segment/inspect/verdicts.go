package inspect

import (
	"math"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// PartitionRetention is what retention does to one partition.
type PartitionRetention struct {
	Log
	Totals
	Baseline *Baseline `json:"baseline,omitempty"`
	// LogStartOffsetAfter is the log start offset once retention has run.
	LogStartOffsetAfter int64 `json:"logStartOffsetAfter"`
	// Limits is nil where topic settings do not apply.
	Limits *Limits `json:"limits,omitempty"`
	// Shares divide the segments by verdict and reason, in the order of their oldest.
	Shares []Share `json:"shares"`
	// Blocker is nil unless segments are blocked.
	Blocker *Blocker `json:"blocker,omitempty"`
	// RollsAfter is the record timestamp past which an append closes the active segment.
	RollsAfter int64 `json:"rollsAfter,omitempty"`
	// Segments are ordered by base offset. They are nil under [Options.Brief].
	Segments []SegmentVerdict `json:"segments,omitzero"`

	replica  *model.Replica
	detail   facts.Detail
	findings []facts.Finding
}

// Limits are the settings that decide a partition's local retention.
type Limits struct {
	CleanupPolicy string `json:"cleanupPolicy"`
	// Ms and Bytes are nil if there is no such limit.
	Ms    *Limit `json:"ms,omitempty"`
	Bytes *Limit `json:"bytes,omitempty"`
	// Tiered is set if segments go to remote storage before they are deleted.
	Tiered bool `json:"tiered"`
}

// Limit is a time or size limit.
type Limit struct {
	Value int64 `json:"value"`
	// Origin says in a few words where it is set. The wording may change.
	Origin string `json:"origin"`
}

// Share is the segments of a partition that have one verdict and reason.
type Share struct {
	Verdict  retention.Verdict `json:"verdict"`
	Reason   retention.Reason  `json:"reason"`
	Segments int               `json:"segmentCount"`
	Bytes    int64             `json:"bytes"`
	// NextBytes is the size of the oldest of them, and NextAt when time lets it go.
	NextBytes int64 `json:"nextBytes"`
	NextAt    int64 `json:"nextAt,omitempty"`
}

// Blocker is the segment that holds the blocked ones back for longest.
type Blocker struct {
	BaseOffset int64 `json:"baseOffset"`
	// Timestamp is what the broker ages it by.
	Timestamp int64 `json:"timestamp"`
	// Until is when it expires. It is 0 if time does not free it.
	Until int64 `json:"until,omitempty"`
}

// SegmentVerdict is a segment with what happens to it.
type SegmentVerdict struct {
	Segment
	Verdict retention.Verdict `json:"verdict"`
	Reason  retention.Reason  `json:"reason"`
	// BlockedBy is the base offset of the segment at which the broker stops, for a blocked one.
	BlockedBy *int64 `json:"blockedBy,omitempty"`
	// DeletableAt is the first instant at which a kept segment and all older ones have expired.
	// It is 0 if time alone will not delete the segment.
	DeletableAt int64 `json:"deletableAt,omitempty"`
}

// Expand returns p with its Segments, which [Options.Brief] leaves out.
func (p PartitionRetention) Expand() PartitionRetention {
	if p.Segments == nil && p.replica != nil {
		p.Segments = verdictsOf(p.replica, p.replica.Plan(), p.detail)
	}
	return p
}

func verdictsOf(r *model.Replica, plan retention.Result, detail facts.Detail) []SegmentVerdict {
	return rowsOf(r, func(i int) SegmentVerdict {
		d := &plan.Segments[i]
		row := SegmentVerdict{Segment: segmentOf(r, i, detail), Verdict: d.Verdict, Reason: d.Reason, DeletableAt: d.DeletableAt}
		if d.Reason == retention.Blocked {
			row.BlockedBy = new(d.BlockedBy)
		}
		return row
	})
}

func partitionRetentionOf(r *model.Replica, m *model.Model) PartitionRetention {
	return model.FromPlan(r, func(plan retention.Result) PartitionRetention { return retentionUnder(plan, r, m) })
}

func reclaimableBytesOf(r *model.Replica) int64 {
	return model.FromPlan(r, func(plan retention.Result) int64 { return totalsOf(r, plan).ReclaimableBytes })
}

func retentionUnder(plan retention.Result, r *model.Replica, m *model.Model) PartitionRetention {
	p := PartitionRetention{
		Log: logOf(r), Totals: totalsOf(r, plan), LogStartOffsetAfter: plan.LogStart,
		Shares: sharesOf(r, plan), Blocker: blockerOf(r, plan),
		findings: audit.Replica(r, plan),
	}
	if r.Managed() {
		p.Limits = limitsOf(r)
	}
	if n := len(r.Segments); r.Managed() && n > 0 && !plan.Rolls {
		roll := retention.NextRoll(&r.Segments[n-1], r.Settings.Int("segment.bytes"), r.Settings.RollMs())
		if roll.After < math.MaxInt64 {
			p.RollsAfter = roll.After
		}
	}
	if m.Options.Brief {
		p.replica, p.detail = r, m.Snapshot.Detail
	} else {
		p.Segments = verdictsOf(r, plan, m.Snapshot.Detail)
	}
	return p
}

func totalsOf(r *model.Replica, plan retention.Result) Totals {
	var totals Totals
	for i, d := range plan.Segments {
		switch s := &r.Segments[i]; {
		case !r.Asked(s.BaseOffset):
		case d.Verdict == retention.Delete:
			totals.ReclaimableBytes += s.Bytes
		case d.Verdict == retention.Unknown:
			totals.UnknownBytes += s.Bytes
		case d.Reason == retention.Blocked:
			totals.BlockedBytes += s.Bytes
		}
	}
	return totals
}

func sharesOf(r *model.Replica, plan retention.Result) []Share {
	shares := []Share{}
	for i, d := range plan.Segments {
		s := &r.Segments[i]
		if !r.Asked(s.BaseOffset) {
			continue
		}
		at := slices.IndexFunc(shares, func(share Share) bool { return share.Reason == d.Reason })
		if at < 0 {
			at, shares = len(shares), append(shares, Share{Verdict: d.Verdict, Reason: d.Reason, NextBytes: s.Bytes, NextAt: d.DeletableAt})
		}
		shares[at].Segments++
		shares[at].Bytes += s.Bytes
	}
	return shares
}

// blockerOf returns the newest-dated of the kept segments before the last blocked one.
func blockerOf(r *model.Replica, plan retention.Result) *Blocker {
	if plan.BlockedBytes == 0 {
		return nil
	}
	var blocker, newest *Blocker
	for i, d := range plan.Segments {
		timestamp, _ := r.Timestamp(i)
		switch {
		case d.Verdict != retention.Keep:
		case d.Reason == retention.Blocked:
			blocker = newest
		case newest == nil || timestamp > newest.Timestamp:
			newest = &Blocker{BaseOffset: r.Segments[i].BaseOffset, Timestamp: timestamp, Until: d.DeletableAt}
		}
	}
	return blocker
}

func limitsOf(r *model.Replica) *Limits {
	ms, bytes := r.Policy.Limits()
	limit := func(l retention.Limit, key string) *Limit {
		value, set := l.Value()
		if !set {
			return nil
		}
		if r.Policy.Tiering != nil && r.Settings.Int("local."+key) == value {
			key = "local." + key
		}
		return &Limit{Value: value, Origin: r.Settings.Get(key).Origin}
	}
	return &Limits{
		CleanupPolicy: r.Settings.Get("cleanup.policy").Value, Tiered: r.Policy.Tiering != nil,
		Ms: limit(ms, "retention.ms"), Bytes: limit(bytes, "retention.bytes"),
	}
}
