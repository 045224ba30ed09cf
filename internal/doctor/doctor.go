// Package doctor runs the other analyses on a snapshot, and ranks what they find as causes, each
// with its remedies. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// Options say how a snapshot is examined.
type Options struct {
	inspect.Options
	// Deep also reads every record: it verifies, simulates compaction and compares replicas.
	Deep bool
	Read inspect.ReadOptions
	// Flags are those that settle verdicts, as words of a shell command, for the kseg commands in
	// remedies.
	Flags string
}

// Report is a diagnosis.
type Report struct {
	Now           int64                `json:"now"`
	LastWrite     *int64               `json:"lastWrite"`
	KafkaVersions []string             `json:"kafkaVersions"`
	Assumptions   []inspect.Assumption `json:"assumptions"`
	// LogBytes is the length of the .log files of all Partitions.
	LogBytes   int64 `json:"logBytes"`
	Partitions int   `json:"partitionCount"`
	inspect.Totals
	Disks []Disk `json:"disks"`
	// Causes are ordered by severity and then by bytes.
	Causes []Cause `json:"findings"`
	// NotChecked names what this diagnosis could not see.
	NotChecked []string `json:"notChecked"`

	// The answers that the diagnosis rests on, for the page and the metrics.
	Retention *inspect.RetentionReport `json:"-"`
	Usage     *inspect.UsageReport     `json:"-"`
	Forecast  *inspect.ForecastReport  `json:"-"`
	Traffic   []traffic.Glimpse        `json:"-"`
	// Oldest has the first batch of each of Retention's partitions, or nil.
	Oldest []*facts.BatchHeader `json:"-"`
}

// Disk is one disk, with its broker and its future.
type Disk struct {
	inspect.Disk
	inspect.Growth
	State model.State `json:"brokerState"`
	// Offline is set if the broker has given up a log directory on it.
	Offline bool            `json:"offline,omitempty"`
	Reaches []inspect.Reach `json:"reaches"`

	full bool
}

// Cause is a finding with what to do about it. Its Remedy is the first of its Plans as a shell
// script, if it has any.
type Cause struct {
	facts.Finding
	// Plans are the remedies, the safest first.
	Plans []Plan `json:"plans,omitempty"`
	// Avoid is the tempting wrong fix.
	Avoid string `json:"avoid,omitempty"`
	// More are the further findings of this code, severity and topic. Bytes includes theirs.
	More []facts.Finding `json:"more,omitempty"`
}

// Plan is one remedy.
type Plan struct {
	Steps []Step `json:"steps"`
	// FreesBytes is what it frees on the disks that were read. If Estimated is set, that is an upper
	// bound or, in an Offline plan, rests on the assumptions.
	FreesBytes int64  `json:"freesBytes"`
	Estimated  bool   `json:"estimated,omitempty"`
	Loses      string `json:"loses"`
	Takes      string `json:"takes"`
	// NeedsFreeBytes must be free before it starts.
	NeedsFreeBytes int64  `json:"needsFreeBytes"`
	Check          string `json:"check"`
	// Undo restores a setting, and never records.
	Undo string `json:"undo,omitempty"`
	// Offline is set if it needs no running broker.
	Offline bool `json:"offline,omitempty"`
	// Room is set if it brings a full disk back into service.
	Room *Room `json:"room,omitempty"`
}

// Step is something to do: a command to paste, an instruction, or a command with its explanation.
type Step = finding.Step

// Findings returns the causes as plain findings.
func (r *Report) Findings() []facts.Finding {
	findings := make([]facts.Finding, len(r.Causes))
	for i, cause := range r.Causes {
		findings[i] = cause.Finding
	}
	return findings
}

// diagnosis is the state of one call of Diagnose.
type diagnosis struct {
	*Report
	options Options
	model   *model.Model
	groups  *groups.View
	read    segment.Options
	// topics are the replicas that topic settings apply to, and byPath all of them.
	topics map[string][]*model.Replica
	byPath map[string]int
	// heldBytes is LogBytes without the metadata log, which no remedy for a topic shrinks.
	heldBytes int64
	removals  func() map[string][]repair.Removal
	leaders   func() forecast.Leaders
	shortages []shortage
}

// Diagnose examines a snapshot of [facts.DetailSurvey]. Unless it is asked to go deep, it reads no
// more than the end of a log with a suspect transaction, and a small sample of each large topic.
func Diagnose(ctx context.Context, snap *facts.Snapshot, options Options) (*Report, error) {
	options.Brief = true
	m, err := model.New(snap, model.Options(options.Options))
	if err != nil {
		return nil, err
	}
	defer m.Share()()
	e, err := newDiagnosis(m, options)
	if err != nil {
		return nil, err
	}
	findings, err := e.gather(ctx)
	if err != nil {
		return nil, err
	}
	cleaning, err := e.cleaningCauses(ctx, findings)
	if err != nil {
		return nil, err
	}
	e.Causes = slices.Concat(fold(findings), cleaning, e.topicCauses(), e.trafficCauses(ctx))
	for i := range e.Causes {
		e.advise(&e.Causes[i])
	}
	e.rank()
	return e.Report, nil
}

func newDiagnosis(m *model.Model, options Options) (*diagnosis, error) {
	snap := m.Snapshot
	e := &diagnosis{
		Report: &Report{Disks: []Disk{}}, options: options, model: m, groups: groups.NewView(m), read: options.Read.SegmentOptions(),
		topics: map[string][]*model.Replica{}, byPath: map[string]int{},
	}
	e.removals = sync.OnceValue(e.removable)
	e.leaders = sync.OnceValue(func() forecast.Leaders { return forecast.LeadersOf(m) })
	e.shortages = e.findShortages()
	var errs [3]error
	e.Retention, errs[0] = inspect.Retention(snap, options.Options)
	e.Usage, errs[1] = inspect.Usage(snap, options.Options)
	e.Forecast, errs[2] = inspect.Forecast(snap, inspect.ForecastOptions{Options: options.Options})
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	basis := e.Retention.Basis
	e.Now, e.LastWrite, e.KafkaVersions, e.Assumptions = basis.Now, basis.LastWrite, basis.KafkaVersions, basis.Assumptions
	e.Totals = e.Retention.Totals
	for i, r := range m.Replicas() {
		e.LogBytes, e.Partitions, e.byPath[r.Path] = e.LogBytes+r.Bytes(), e.Partitions+1, i
		e.Oldest = append(e.Oldest, r.Oldest)
		if !r.IsMetadataLog() {
			e.heldBytes += r.Bytes()
		}
		if r.Managed() {
			e.topics[r.Topic] = append(e.topics[r.Topic], r)
		}
	}
	for i, disk := range m.Disks() {
		f := e.Forecast.Disks[i]
		e.Disks = append(e.Disks, Disk{
			Disk: f.Disk, Growth: f.Growth, State: disk.State, Offline: disk.Offline, Reaches: f.Reaches, full: disk.Full(),
		})
	}
	return e, nil
}
