package inspect

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// UsageReport says what fills the disk.
type UsageReport struct {
	Now int64 `json:"now"`
	// Size is all that lies below the given paths, or in the selected partitions. Like du(1), it
	// counts a file with several hard links once, and follows no symbolic link.
	facts.Size
	// Kinds divides Size by the kind of file.
	Kinds facts.Usage `json:"kinds"`
	// Linked is what was read behind symbolic links. It is in Topics, and not in Size.
	Linked facts.Size `json:"linked,omitzero"`
	Disks  []Disk     `json:"disks"`
	// UnaccountedBytes is what the broker's file systems count beyond Size: other files, or deleted
	// ones that are still open. It is nil for a copy, and if only some partitions were read.
	UnaccountedBytes *int64 `json:"unaccountedBytes"`
	// Brokers are in the order of the snapshot.
	Brokers []BrokerShare `json:"brokers"`
	// Skew is the largest broker's logs as a multiple of the mean. It is absent for a single broker.
	Skew float64 `json:"skew,omitempty"`
	// Topics are ordered by the length of their logs, largest first.
	Topics   []TopicUsage    `json:"topics"`
	Findings []facts.Finding `json:"findings"`
	// ZooKeeper has the folders of ZooKeeper's files. Kinds counts them as foreign.
	ZooKeeper []ZooKeeperUsage `json:"zookeeper,omitempty"`
}

// ZooKeeperUsage is the space of one version-2 folder of ZooKeeper.
type ZooKeeperUsage struct {
	Path      string      `json:"path"`
	Snapshots facts.Files `json:"snapshots"`
	Logs      facts.Files `json:"logs"`
	// OldSnapshots and OldLogs are those of them that ZooKeeper's own purge would remove.
	OldSnapshots facts.Files `json:"oldSnapshots"`
	OldLogs      facts.Files `json:"oldLogs"`
}

// TopicUsage is the space of one topic's directories, on all the brokers that were read.
type TopicUsage struct {
	Topic string `json:"topic"`
	// Internal is set for a topic in which Kafka keeps its own state.
	Internal bool `json:"internal"`
	// Compacted is set if the topic's policy has compact in it.
	Compacted bool `json:"compacted"`
	// LogBytes is the length of the .log files, strays included.
	LogBytes int64 `json:"logBytes"`
	facts.Size
	// OldestTimestamp is that of the oldest first batch of its partitions.
	OldestTimestamp *int64 `json:"oldestTimestamp"`
	// Partitions are ordered by the length of their logs, largest first.
	Partitions []PartitionUsage `json:"partitions"`
}

// PartitionUsage is the space of one partition directory.
type PartitionUsage struct {
	Identity
	LogBytes int64 `json:"logBytes"`
	facts.Size
	Kinds        facts.Usage `json:"kinds"`
	SegmentCount int         `json:"segmentCount"`
}

// Usage accounts for every byte, by topic, partition and kind of file. It needs a snapshot of
// [facts.DetailSurvey].
func Usage(snap *facts.Snapshot, options Options) (*UsageReport, error) {
	m, err := options.model(snap, facts.DetailSurvey)
	if err != nil {
		return nil, err
	}
	report := &UsageReport{Now: m.Now, Disks: convertAll(m.Disks(), diskOf), Topics: []TopicUsage{}}
	findings := slices.DeleteFunc(slices.Concat(snap.Findings, m.SettingsFindings(), audit.Damage(m)), func(f facts.Finding) bool {
		return f.Code == finding.ConfigNearby
	})
	topics := map[string]int{}
	for _, r := range m.Replicas() {
		report.count(r.Usage, r.Linked || r.Dir.Linked)
		findings = append(findings, audit.Waste(r)...)
		if _, seen := topics[r.Topic]; !seen {
			topics[r.Topic] = len(report.Topics)
			report.Topics = append(report.Topics, TopicUsage{Topic: r.Topic, Internal: config.IsInternal(r.Topic) || r.IsMetadataLog()})
		}
		report.Topics[topics[r.Topic]].add(r)
	}
	report.Brokers, report.Skew = brokerShares(snap)
	for b := range snap.Brokers {
		for d := range snap.Brokers[b].Dirs {
			report.count(snap.Brokers[b].Dirs[d].Usage, snap.Brokers[b].Dirs[d].Linked)
		}
	}
	report.count(snap.Outside, false)
	for _, server := range snap.ZooKeepers {
		for _, d := range server.Dirs {
			report.ZooKeeper = append(report.ZooKeeper, ZooKeeperUsage{d.Path, d.Snapshots, d.Logs, d.OldSnapshots, d.OldLogs})
		}
	}
	findings = append(findings, audit.ZooKeeperFiles(snap)...)
	report.Size, report.Findings = report.Kinds.Total(), facts.SortFindings(findings)
	if used, known := usedOnFileSystems(m); known {
		report.UnaccountedBytes = new(max(0, used-report.Allocated-report.Linked.Allocated))
	}

	for _, topic := range report.Topics {
		slices.SortStableFunc(topic.Partitions, func(a, b PartitionUsage) int { return cmp.Compare(b.LogBytes, a.LogBytes) })
	}
	slices.SortFunc(report.Topics, func(a, b TopicUsage) int {
		return cmp.Or(cmp.Compare(b.LogBytes, a.LogBytes), cmp.Compare(a.Topic, b.Topic))
	})
	return report, nil
}

func brokerShares(snap *facts.Snapshot) (shares []BrokerShare, skew float64) {
	var total, largest int64
	for b := range snap.Brokers {
		share := BrokerShare{BrokerID: snap.Brokers[b].ID}
		for _, p := range snap.Brokers[b].Partitions() {
			share.Partitions, share.Bytes = share.Partitions+1, share.Bytes+p.Bytes()
		}
		shares, total, largest = append(shares, share), total+share.Bytes, max(largest, share.Bytes)
	}
	if len(shares) > 1 && total > 0 {
		skew = float64(largest) * float64(len(shares)) / float64(total)
	}
	return shares, skew
}

// usedOnFileSystems returns what df counts on the disks of a single broker, all of which was read.
func usedOnFileSystems(m *model.Model) (used int64, known bool) {
	devices := map[uint64]bool{}
	for _, disk := range m.Disks() {
		if disk.Copy || disk.Partial || len(m.Snapshot.Brokers) > 1 {
			return 0, false
		}
		for _, dir := range disk.Dirs {
			if fs := dir.FileSystem; fs != nil && !devices[fs.Device] {
				devices[fs.Device], used = true, used+fs.UsedBytes
			}
		}
	}
	return used, len(devices) > 0
}

func (r *UsageReport) count(usage facts.Usage, linked bool) {
	if linked {
		r.Linked = r.Linked.Add(usage.Total())
	} else {
		r.Kinds = r.Kinds.Add(usage)
	}
}

func (t *TopicUsage) add(r *model.Replica) {
	log := logOf(r)
	p := PartitionUsage{Identity: log.Identity, LogBytes: log.Bytes, Size: r.Usage.Total(), Kinds: r.Usage, SegmentCount: log.SegmentCount}
	t.Partitions = append(t.Partitions, p)
	t.LogBytes, t.Size = t.LogBytes+p.LogBytes, t.Add(p.Size)
	t.Compacted = t.Compacted || r.Managed() && r.Policy.Compact
	if oldest := r.Oldest; oldest != nil && oldest.MaxTimestamp >= 0 &&
		(t.OldestTimestamp == nil || oldest.MaxTimestamp < *t.OldestTimestamp) {
		t.OldestTimestamp = new(oldest.MaxTimestamp)
	}
}
