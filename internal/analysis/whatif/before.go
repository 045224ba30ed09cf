package whatif

import (
	"context"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// BeforeOffset returns the proposal to cut every partition at one offset, where -1 stands for each
// one's high watermark.
func BeforeOffset(m *model.Model, offset int64) *Proposal {
	var cuts []kafkacmd.Cut
	for _, r := range leaders(m) {
		cuts = append(cuts, kafkacmd.Cut{Topic: r.Topic, Partition: r.Number, Offset: offset})
	}
	return Cut(m, cuts)
}

// BeforeTime returns the proposal to cut every partition at its first record from the time ms on,
// as the broker's ListOffsets finds it, or at the high watermark if there is none.
func BeforeTime(ctx context.Context, m *model.Model, ms int64, options segment.Options) (*Proposal, error) {
	var cuts []kafkacmd.Cut
	var findings []facts.Finding
	for _, r := range leaders(m) {
		offset, inexact := segmentAt(r, ms)
		if !m.Snapshot.Saved && inexact != untimed {
			exact, err := offsetAt(ctx, r, ms, options)
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if err != nil {
				inexact = "the log cannot be read to that time (" + err.Error() + "), so nothing is deleted from it"
				offset = r.Offsets.LogStart
			} else if offset = exact; inexact == wholeSegments {
				inexact = ""
			}
		}
		if inexact != "" {
			findings = append(findings, facts.Finding{Code: finding.CutInexact, Severity: facts.Warning, Message: inexact}.In(r.Partition))
		}
		cuts = append(cuts, kafkacmd.Cut{Topic: r.Topic, Partition: r.Number, Offset: min(offset, r.Offsets.HighWatermark)})
	}
	p := Cut(m, cuts)
	p.Findings = append(p.Findings, findings...)
	return p, nil
}

// Why a cut by time may fall short of that time.
const (
	wholeSegments = "a scan file does not list single records, so the deletion stops at the start of the " +
		"segment that holds that time"
	untimed  = "the deletion stops at a segment without timestamps, since nothing shows how old its records are"
	misdated = "the deletion stops at a record dated in the future. To delete past it, give an offset instead of a time"
)

// segmentAt returns the base offset of the first segment that may hold a record from ms on.
func segmentAt(r *model.Replica, ms int64) (offset int64, inexact string) {
	for i := range r.Segments {
		s := &r.Segments[i]
		newest := model.RecordTime(s)
		switch {
		case s.Bytes == 0 || r.End(i) <= r.Offsets.LogStart:
		case newest < 0:
			return s.BaseOffset, untimed
		case newest-timestamp.Skew > max(ms, r.Now) && i+1 < len(r.Segments):
			return s.BaseOffset, misdated
		case newest >= ms:
			return s.BaseOffset, wholeSegments
		}
	}
	return r.Offsets.HighWatermark, ""
}

func offsetAt(ctx context.Context, r *model.Replica, ms int64, options segment.Options) (int64, error) {
	whole := *r.Partition
	whole.Only = nil
	var damage facts.Finding
	log, err := logdir.OpenLog(ctx, &whole, logdir.ReadOptions{Segment: options, OnFinding: func(f facts.Finding) { damage = f }})
	if err != nil {
		return 0, err
	}
	offset, err := log.OffsetAt(ctx, ms, r.Offsets.LogStart)
	if err != nil && damage.Path != "" {
		err = fmt.Errorf("%s: %s", damage.Path, damage.Message)
	}
	return offset, err
}

// leaders returns the foremost replica of each partition that a cut of everything selected is meant
// for, which is one of an internal topic only if that was named.
func leaders(m *model.Model) []*model.Replica {
	var leaders []*model.Replica
	for _, p := range m.Partitions() {
		if r := model.Foremost(p.Replicas); r.State == facts.Live && r.Number >= 0 && (!config.IsInternal(r.Topic) || named(m, r)) {
			leaders = append(leaders, r)
		}
	}
	return leaders
}

// named reports whether the topic was asked for by its name, and not by a pattern.
func named(m *model.Model, r *model.Replica) bool { return slices.Contains(m.Snapshot.Topics, r.Topic) }
