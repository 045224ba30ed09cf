// Package doctor gives a monitoring program what kseg doctor prints, and what kseg prune would
// remove. It changes nothing and takes no lock, so it may run beside a live broker.
//
// Both calls take a snapshot from [inspect.Load], and fail with that package's errors. The reports
// are a part of the commands' JSON, under the same names. Times are epoch milliseconds.
package doctor

import (
	"context"

	diagnosis "github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// Options say how [Diagnose] examines a snapshot.
type Options struct {
	inspect.Options
	// Deep also reads every record: it verifies, simulates compaction and compares replicas.
	Deep bool
	Read inspect.ReadOptions
}

// Report is a diagnosis.
type Report struct {
	Now         int64                `json:"now"`
	Assumptions []inspect.Assumption `json:"assumptions"`
	// LogBytes is the length of all .log files.
	LogBytes int64 `json:"logBytes"`
	inspect.Totals
	Disks []Disk `json:"disks"`
	// Causes are ranked, the most urgent first.
	Causes []Cause `json:"findings"`
	// NotChecked names what this diagnosis could not see.
	NotChecked []string `json:"notChecked"`
}

// Disk is one disk, with its broker and its future.
type Disk struct {
	inspect.Disk
	inspect.Growth
	// BrokerState is running, stopped, crashed, not-stopped (a copy without the clean marker) or unknown.
	BrokerState string `json:"brokerState"`
	// Reaches says when the disk is 85%, 90% and 100% full. It is empty without a capacity.
	Reaches []inspect.Reach `json:"reaches"`
}

// Cause is a finding with what to do about it.
type Cause struct {
	facts.Finding
	// Plans are the remedies, the safest first.
	Plans []Plan `json:"plans,omitempty"`
	// Avoid is the tempting wrong fix.
	Avoid string `json:"avoid,omitempty"`
	// More are the further findings of this code, severity and topic. Bytes includes theirs.
	More []facts.Finding `json:"more,omitempty"`
}

// Plan is one remedy, for an operator to carry out.
type Plan struct {
	Steps []Step `json:"steps"`
	// FreesBytes is what it frees on the disks that were read. If Estimated is set, that is an upper
	// bound or rests on the assumptions.
	FreesBytes int64 `json:"freesBytes"`
	Estimated  bool  `json:"estimated,omitempty"`
	// NeedsFreeBytes must be free before it starts.
	NeedsFreeBytes int64 `json:"needsFreeBytes"`
	// Loses says what data is lost, Takes how long it takes, and Check how to see that it has worked.
	Loses string `json:"loses"`
	Takes string `json:"takes"`
	Check string `json:"check"`
	// Undo restores a setting, and never records.
	Undo string `json:"undo,omitempty"`
	// Offline is set if it needs no running broker.
	Offline bool `json:"offline,omitempty"`
}

// Step is a shell command, an instruction, or a command with its explanation.
type Step struct {
	Text    string `json:"text,omitempty"`
	Command string `json:"command,omitempty"`
}

// Diagnose ranks the causes of a full disk, each with its remedies. The snapshot must be of
// [facts.DetailSurvey] or more. The kseg commands in the remedies repeat its settings files and
// the options.
func Diagnose(ctx context.Context, snap *facts.Snapshot, options Options) (*Report, error) {
	r, err := diagnosis.Diagnose(ctx, snap, diagnosis.Options{
		Options: options.Options, Deep: options.Deep, Read: options.Read, Flags: settlingFlags(snap, options.Options),
	})
	if err != nil {
		return nil, err
	}
	return &Report{
		Now: r.Now, Assumptions: r.Assumptions, LogBytes: r.LogBytes, Totals: r.Totals, NotChecked: r.NotChecked,
		Disks: convertAll(r.Disks, diskOf), Causes: convertAll(r.Causes, causeOf),
	}, nil
}

func diskOf(d diagnosis.Disk) Disk {
	return Disk{Disk: d.Disk, Growth: d.Growth, BrokerState: string(d.State), Reaches: d.Reaches}
}

func causeOf(c diagnosis.Cause) Cause {
	cause := Cause{Finding: c.Finding, Avoid: c.Avoid, More: append([]facts.Finding(nil), c.More...)}
	for _, p := range c.Plans {
		cause.Plans = append(cause.Plans, Plan{
			Steps:      convertAll(p.Steps, func(s diagnosis.Step) Step { return Step(s) }),
			FreesBytes: p.FreesBytes, Estimated: p.Estimated, NeedsFreeBytes: p.NeedsFreeBytes,
			Loses: p.Loses, Takes: p.Takes, Check: p.Check, Undo: p.Undo, Offline: p.Offline,
		})
	}
	return cause
}

func convertAll[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}
