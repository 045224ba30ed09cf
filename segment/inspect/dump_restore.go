package inspect

import (
	"context"
	"slices"

	"github.com/kseg/kseg/internal/analysis/restore"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// RestorePlan is what a new cluster of Kafka 3.6 or later needs beside the records of a [Dump]. It
// holds if each record is produced to its old partition, in order and outside any transaction.
type RestorePlan struct {
	Topics    []RestoredTopic    `json:"topics"`
	Positions []RestoredPosition `json:"positions"`
	// Create has the shell commands to run before the records are produced. They also suspend the
	// settings under which a broker would refuse, date anew or delete old records. MoveGroups comes
	// afterwards, and then Finish, which ends the suspension. All take an address from $BOOTSTRAP.
	Create     []string `json:"create"`
	MoveGroups []string `json:"moveGroups"`
	Finish     []string `json:"finish"`
	// Findings say what the export lacks, and where the new cluster may differ from the old one.
	Findings []facts.Finding `json:"findings"`
}

// RestoredTopic is a topic as it is created again.
type RestoredTopic struct {
	Topic             string            `json:"topic"`
	Partitions        int32             `json:"partitions"`
	ReplicationFactor int32             `json:"replicationFactor"`
	Overrides         map[string]string `json:"overrides"`
	// Records counts those that the export has, without transaction markers.
	Records int64 `json:"records"`
}

// RestoredPosition is where one group stands in one partition. NewOffset is that of the first
// exported record which it had not read, or else the end of the new log.
type RestoredPosition struct {
	Group     string `json:"group"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	OldOffset int64  `json:"oldOffset"`
	NewOffset int64  `json:"newOffset"`
}

// PlanRestore plans for the records that [Dump] writes with the options export, whose format and
// OnFinding it ignores. It reads them all. The sources must be of [facts.DetailSurvey], and should
// have been loaded with [LoadOptions.AllOffsets].
func PlanRestore(ctx context.Context, sources *Sources, export DumpOptions, options Options) (*RestorePlan, error) {
	if len(sources.files) > 0 {
		return nil, errkind.Newf(errkind.ErrOption,
			"%s is no part of a log, so it cannot be restored: give partitions or log directories", sources.files[0].File)
	}
	m, err := options.model(sources.Snapshot, facts.DetailSurvey)
	if err != nil {
		return nil, err
	}
	var findings []facts.Finding
	reading, partitions, err := export.prepare(ctx, sources, func(f facts.Finding) { findings = append(findings, f) })
	if err != nil {
		return nil, err
	}
	plan, err := restore.NewPlan(ctx, m, partitions, reading)
	if err != nil {
		return nil, err
	}
	findings = finding.Distinct(slices.Concat(findings, plan.Findings, m.SettingsFindings()), finding.Identical)
	return &RestorePlan{
		Topics:    convertAll(plan.Topics, func(t restore.Topic) RestoredTopic { return RestoredTopic(t) }),
		Positions: convertAll(plan.Positions, func(p restore.Position) RestoredPosition { return RestoredPosition(p) }),
		Create:    plan.Create, MoveGroups: append([]string{}, plan.MoveGroups...), Finish: plan.Finish,
		Findings: facts.SortFindings(findings),
	}, nil
}
