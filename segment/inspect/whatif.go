package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"
)

// Change is a way to free space, for [WhatIf] to preview. At most one of its ways may be set.
type Change struct {
	// Free asks for the gentlest change after which retention deletes this many bytes.
	Free int64
	// BeforeOffset deletes each partition's records below an offset; -1 is its high watermark.
	BeforeOffset *int64
	// BeforeTime deletes each partition's records up to the first from that time on.
	BeforeTime time.Time
	// DeleteRecordsFile names the JSON that kafka-delete-records would be given.
	DeleteRecordsFile string
	// DeleteTopic names a topic to delete.
	DeleteTopic string
	// Read says how the logs are read, which only BeforeTime does.
	Read ReadOptions
}

func (c Change) ways() int {
	n := 0
	for _, set := range []bool{c.Free != 0, c.BeforeOffset != nil, !c.BeforeTime.IsZero(), c.DeleteRecordsFile != "", c.DeleteTopic != ""} {
		if set {
			n++
		}
	}
	return n
}

// WhatIf is [Retention] as it would be after a change, with the commands that make that change.
// It changes nothing itself. The oldest records are dated best from [facts.DetailSurvey] on.
func WhatIf(ctx context.Context, snap *facts.Snapshot, options Options, change Change) (*RetentionReport, error) {
	switch ways := change.ways(); {
	case ways == 0:
		return Retention(snap, options)
	case ways > 1:
		return nil, errkind.Newf(errkind.ErrOption, "one change can be previewed at a time")
	}
	m, err := options.model(snap, facts.DetailVerdict)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{}
	proposal, err := change.propose(ctx, m, outcome)
	if err != nil {
		return nil, err
	}
	return outcome.report(proposal, m.Baseline()), nil
}

func (c Change) propose(ctx context.Context, m *model.Model, outcome *Outcome) (*whatif.Proposal, error) {
	switch {
	case c.Free != 0:
		proposal, most := whatif.Free(m, c.Free)
		outcome.Goal = &Goal{Bytes: c.Free, Reached: most >= c.Free, MostBytes: most}
		return proposal, nil
	case c.BeforeOffset != nil:
		return whatif.BeforeOffset(m, *c.BeforeOffset), nil
	case c.DeleteRecordsFile != "":
		cuts, err := readGiven(nil, []string{c.DeleteRecordsFile}, limits.CheckpointBytes, parseCuts)
		if err != nil {
			return nil, err
		}
		return whatif.Cut(m, cuts[0]), nil
	case c.DeleteTopic != "":
		deletion, err := whatif.DeleteTopic(m, c.DeleteTopic)
		if err != nil {
			return nil, err
		}
		outcome.DeleteTopic = topicDeletionOf(deletion)
		return whatif.Cut(m, nil), nil
	}
	return whatif.BeforeTime(ctx, m, c.BeforeTime.UnixMilli(), c.Read.SegmentOptions())
}

func parseCuts(path string, data []byte) ([]kafkacmd.Cut, error) {
	document, err := plaintext.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	cuts, err := kafkacmd.ParseCuts([]byte(document))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cuts, nil
}
