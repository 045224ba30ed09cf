package doctor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/analysis/start"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/verify"
)

// gather returns the findings of the other analyses, each once.
func (e *diagnosis) gather(ctx context.Context) ([]facts.Finding, error) {
	snap := e.model.Snapshot
	var settings []facts.Finding
	for _, r := range e.model.Replicas() {
		if replicas := e.topics[r.Topic]; len(replicas) > 0 && (replicas[0] == r || replicas[0].Settings != r.Settings && r.Managed()) {
			settings = append(settings, r.Settings.Findings()...)
		}
	}
	selected := func(topic string, _ int32) bool { return len(snap.Topics) == 0 || e.topics[topic] != nil }
	findings := slices.Concat(
		e.Retention.Findings, e.Forecast.Findings, finding.Distinct(settings, finding.Identical), e.diskFindings(),
		audit.OrphanSettings(e.model), audit.ZooKeeperFiles(snap),
		e.groups.Findings(groups.Query{Now: e.Now, Partition: selected}),
	)

	deep := e.options.Deep && !snap.Saved
	damage, err := e.damage(ctx, deep)
	if err != nil {
		return nil, err
	}
	findings = append(damage, findings...)
	if deep && len(snap.Brokers) > 1 {
		wanted := func(topic string) bool { return selected(topic, 0) }
		compared, err := replica.Compare(ctx, e.model, replica.Options{Deep: true, Segment: e.read, Topic: wanted})
		if err != nil {
			return nil, err
		}
		findings = append(findings, compared.Findings...)
	} else {
		findings = append(findings, replica.Findings(e.model)...)
	}
	e.noteUnchecked()
	return distinct(findings), nil
}

// damage returns what verifying finds or, unless deep, what the facts alone say of the next start.
func (e *diagnosis) damage(ctx context.Context, deep bool) ([]facts.Finding, error) {
	snap := e.model.Snapshot
	if deep {
		verified, err := inspect.Verify(ctx, snap, inspect.VerifyOptions{Options: e.options.Options, Deep: true, Read: e.options.Read})
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(verified.Findings, e.mootInStray), nil
	}
	var findings []facts.Finding
	for _, node := range start.Nodes(e.model) {
		prediction := node.Predict()
		findings = slices.Concat(findings, prediction.Findings, rescanning(node.Broker, prediction.Start.RescanBytes))
	}
	return slices.DeleteFunc(findings, e.mootInStray), nil
}

// mootInStray reports whether a finding only says that a directory is a stray, which is a cause of
// its own, or is about an index that no broker will use.
func (e *diagnosis) mootInStray(f facts.Finding) bool {
	if i, found := e.byPath[f.Path]; found && f.Code == verify.CodeSetAside {
		return e.model.Replicas()[i].State == facts.Stray
	}
	i, found := e.byPath[filepath.Dir(f.Path)]
	return found && e.model.Replicas()[i].State == facts.Stray && strings.HasSuffix(f.Path, "index")
}

// rescanning notes the recovery that lies ahead of a broker which is not known to run.
func rescanning(b *facts.Broker, bytes int64) []facts.Finding {
	if bytes == 0 || model.Locked(b) {
		return nil
	}
	return []facts.Finding{{
		Code: finding.StartRescans, Severity: facts.Info, Path: b.Dirs[0].Path,
		Message: "at its next start the broker must first recover " + text.Bytes(bytes) + " of logs, and rebuild " +
			"their indexes",
		Remedy: "Allow for that in any start-up timeout, because a broker that is killed during recovery starts " +
			"over. A higher num.recovery.threads.per.data.dir makes it faster.",
	}}
}

func (e *diagnosis) noteUnchecked() {
	switch snap := e.model.Snapshot; {
	case snap.Saved:
		e.NotChecked = append(e.NotChecked, "CRCs and open transactions (a scan file holds no records)")
	case !e.options.Deep:
		e.NotChecked = append(e.NotChecked, "the records' CRCs (add --deep)")
	}
	if slices.ContainsFunc(e.Disks, func(d Disk) bool { return d.UsedBytes == nil }) {
		e.NotChecked = append(e.NotChecked, "how full the disk is (add --capacity with its size)")
	}
	if seen := e.Retention.Coverage; !seen.Complete() {
		e.NotChecked = append(e.NotChecked, "some consumer groups ("+seen.String()+")")
	}
	abridged := func(b facts.Broker) bool { return b.Metadata != nil && b.Metadata.Abridged }
	if slices.ContainsFunc(e.model.Snapshot.Brokers, abridged) {
		e.NotChecked = append(e.NotChecked, "the ISR of topics with no replica here (run kseg replicas)")
	}
	if !e.readAllBrokers() {
		e.NotChecked = append(e.NotChecked, "any other brokers")
	}
}

// readAllBrokers reports whether several brokers were read, and their cluster has no others.
func (e *diagnosis) readAllBrokers() bool {
	brokers, registered := e.model.Snapshot.Brokers, 0
	for i := range brokers {
		if e.model.Registration(&brokers[i]) != nil && brokers[i].ClusterID == brokers[0].ClusterID {
			registered++
		}
	}
	return registered > 1 && e.model.Metadata(&brokers[0]) != nil && registered == len(e.model.Metadata(&brokers[0]).Brokers)
}

// distinct drops a finding that an earlier one has made about the same place.
func distinct(findings []facts.Finding) []facts.Finding {
	type findingKey struct {
		code           facts.Code
		path, identity string
	}
	for i, f := range findings {
		if f.Code == finding.TimestampBackdated || f.Code == finding.TimestampMissing {
			findings[i].Bytes = 0 // they hold no space
		}
	}
	return finding.Distinct(findings, func(f facts.Finding) findingKey {
		if f.Partition != nil && f.Path != "" && !isGroupFinding(f.Code) && f.Code != finding.BadCRC {
			return findingKey{f.Code, f.Path, ""} // two analyses word the same trouble differently
		}
		return findingKey{f.Code, f.Path, f.Topic + "/" + f.Message}
	})
}

func isGroupFinding(code facts.Code) bool {
	return slices.Contains([]facts.Code{finding.GroupRewind, finding.GroupOutOfRange, finding.GroupDead, finding.GroupFillsOffsets}, code)
}
