package inspect

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/start"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

// VerifyOptions say how [Verify] checks.
type VerifyOptions struct {
	// Options give the topics' settings, which tell a gap that compaction left from a lost segment.
	Options
	Read ReadOptions
	// Deep also decompresses and decodes every record.
	Deep bool
	// MaxMapCount is vm.max_map_count on the brokers' machines. If it is zero, this machine's is
	// taken for its own disks, and Linux's default for a copy.
	MaxMapCount int64
}

// VerifyReport says what is damaged, and what the brokers would do at their next start.
type VerifyReport struct {
	// BrokerStarts is false if any broker would refuse to start. It is nil if none is seen to
	// refuse, but only a part of one was checked.
	BrokerStarts *bool `json:"brokerStarts"`
	Deep         bool  `json:"deep"`
	Partitions   int   `json:"partitionCount"`
	verify.Totals
	Brokers []BrokerStart `json:"brokers"`
	// Findings are ordered by severity and then by bytes.
	Findings []facts.Finding `json:"findings"`
}

// BrokerStart is the predicted start of one broker.
type BrokerStart struct {
	BrokerID *int32   `json:"brokerId"`
	Paths    []string `json:"paths"`
	// Running is set if a process holds a directory's lock. The start is then that after a crash.
	Running bool `json:"running"`
	// Loose is set if the partitions lie in no log directory, so that no start can be predicted.
	Loose bool `json:"loose"`
	verify.Prediction
}

// Verify reads every batch of a snapshot's partitions, checks it and the files beside it, and
// predicts each broker's next start. Damage is no error: it is among the findings.
func Verify(ctx context.Context, snap *facts.Snapshot, options VerifyOptions) (*VerifyReport, error) {
	if snap.Saved {
		return nil, errkind.Newf(errkind.ErrNoRecords, "a scan file holds no batches to verify; give the log directory itself")
	}
	if err := source.NeedRecords(source.OfSnapshot(snap)...); err != nil {
		return nil, err
	}
	m, err := options.model(snap, facts.DetailVerdict)
	if err != nil {
		return nil, err
	}
	report := &VerifyReport{BrokerStarts: new(true), Deep: options.Deep, Brokers: []BrokerStart{}}
	for _, node := range start.Nodes(m) {
		checks := verify.Options{Deep: options.Deep, Read: options.Read.SegmentOptions(), MaxMapCount: options.MaxMapCount}
		if checks.MaxMapCount == 0 && node.OwnDisks {
			checks.MaxMapCount = localMaxMapCount()
		}
		result, err := node.Verify(ctx, checks)
		if err != nil {
			return nil, err
		}
		report.add(node.Broker, result)
	}
	report.Findings = append(report.Findings, audit.DeletedAtStart(m)...)
	report.Findings = facts.SortFindings(withoutRepeats(report.Findings, snap.Findings))
	return report, nil
}

// localMaxMapCount returns 0 where the system has no such limit to read.
func localMaxMapCount() int64 {
	file, err := vfs.OpenGiven(nil, "/proc/sys/vm/max_map_count")
	if err != nil {
		return 0
	}
	defer vfs.Close(file)
	data, _ := io.ReadAll(file) // its size is 0, and only the first read gives anything
	n, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	return n
}

func (r *VerifyReport) add(b *facts.Broker, result *verify.BrokerResult) {
	next := BrokerStart{BrokerID: b.ID, Loose: true, Prediction: result.Prediction}
	for i := range b.Dirs {
		dir := &b.Dirs[i]
		next.Paths = append(next.Paths, dir.Path)
		next.Running, next.Loose = next.Running || dir.Locked, next.Loose && dir.Marker == facts.MarkerUnknown
	}
	r.Brokers = append(r.Brokers, next)
	if starts := result.Start.Starts; starts != nil && !*starts || starts == nil && r.BrokerStarts != nil && *r.BrokerStarts {
		r.BrokerStarts = starts
	}
	r.Partitions += len(result.Partitions)
	for _, p := range result.Partitions {
		r.Totals, r.Findings = r.Add(p.Totals), append(r.Findings, p.Findings...)
	}
	r.Findings = append(r.Findings, result.Findings...)
}

// withoutRepeats adds those findings from loading that the check has not made again.
func withoutRepeats(checked, loaded []facts.Finding) []facts.Finding {
	type subject struct {
		code facts.Code
		path string
	}
	return append(checked, finding.Without(loaded, checked, func(f facts.Finding) subject {
		if f.Code == finding.ForeignDirectory || f.Code == finding.ForeignFile {
			return subject{finding.StartRefused, f.Path}
		}
		return subject{f.Code, f.Path}
	})...)
}
