package inspect

import (
	"context"
	"fmt"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/segment/facts"
)

// ReplicasOptions say how [Replicas] compares.
type ReplicasOptions struct {
	Options
	// Deep compares every record that the copies share. Otherwise the newest gibibyte is
	// compared, divided among the partitions, and the rest only where that shows a difference.
	Deep bool
	Read ReadOptions
}

// ReplicasReport compares the copies of each partition.
type ReplicasReport struct {
	Basis
	// Saved is set if the facts come from scan files, so that no records were compared.
	Saved bool `json:"saved"`
	// Partitions are ordered by topic and number, and include those with one copy.
	Partitions []PartitionReplicas `json:"partitions"`
	// MetadataLogs has the copies of each KRaft cluster's metadata log.
	MetadataLogs []MetadataReplicas `json:"metadataLogs"`
	// Topics has the topics that the metadata log or the output of kafka-topics lists.
	Topics []Durability `json:"topics"`
}

// PartitionReplicas is the copies of one partition side by side.
type PartitionReplicas struct {
	ClusterID string `json:"clusterId,omitempty"`
	Topic     string `json:"topic"`
	TopicID   string `json:"topicId,omitempty"`
	Partition int32  `json:"partition"`
	// Verdict is "single" for one copy, "in-step", "behind" if they agree as far as the shorter
	// ones go, "starts-late" if one lacks old records that retention keeps, "diverged", or "unknown".
	Verdict string `json:"verdict"`
	// FirstDifference is the lowest offset at which any two copies differ. Evidence says how:
	// "epochs" if different leaders wrote it, "records" if only its content shows it, "gap" if one
	// copy lacks it, and "key" if a compacted copy has missed a tombstone or an abort.
	FirstDifference *int64 `json:"firstDifference,omitempty"`
	Evidence        string `json:"evidence,omitempty"`
	// RecordsFrom is the offset from which records were compared, if they were. RecordsSkipped is
	// set if the copies also share older ones.
	RecordsFrom    *int64 `json:"recordsFrom,omitempty"`
	RecordsSkipped bool   `json:"recordsSkipped,omitempty"`
	// KeysSkipped is set if compaction left too many differences to follow each key.
	KeysSkipped bool          `json:"keysSkipped,omitempty"`
	Replicas    []ReplicaCopy `json:"replicas"`
}

// ReplicaCopy is one broker's copy of a partition.
type ReplicaCopy struct {
	BrokerID       *int32        `json:"brokerId"`
	Path           string        `json:"path"`
	Bytes          int64         `json:"bytes"`
	LogStartOffset int64         `json:"logStartOffset"`
	HighWatermark  *int64        `json:"highWatermark"`
	LogEndOffset   *int64        `json:"logEndOffset"`
	CleanerOffset  *int64        `json:"cleanerOffset,omitempty"`
	Epochs         []LeaderEpoch `json:"epochs"`
	// InSync says whether the cluster's metadata has the replica in the ISR.
	InSync *bool `json:"inSync"`
	// Leads is set on the copy with the latest leader epoch, which the others would follow.
	Leads bool `json:"leads"`
	// MostComplete is set on the copy whose election would lose the fewest records.
	MostComplete bool `json:"mostComplete"`
	// TruncatesTo is where the log would end on following the copy that leads, before it fetches
	// anything. A copy without leader epochs goes back to its high watermark.
	TruncatesTo *int64 `json:"truncatesTo,omitempty"`
	// DropsAll is set if it ends below that copy's log start. It then begins anew at TruncatesTo.
	DropsAll  bool      `json:"dropsAll,omitempty"`
	IfElected *Election `json:"ifElected,omitempty"`
}

// LeaderEpoch is the first offset that the leader of an epoch wrote.
type LeaderEpoch struct {
	Epoch       int32 `json:"epoch"`
	StartOffset int64 `json:"startOffset"`
}

// Election is what follows if one copy becomes leader. Records are counted as offsets.
type Election struct {
	// LostRecords are those that only other copies have, each counted once. LostCommitted are
	// those of them below a checkpointed high watermark, which clients took as safe.
	LostRecords   int64 `json:"lostRecords"`
	LostCommitted int64 `json:"lostCommitted"`
	// MovesStartTo is the log start offset that the others take, if it is above one of theirs.
	MovesStartTo *int64 `json:"movesStartTo,omitempty"`
	// Truncations lists the followers whose logs get shorter.
	Truncations []Truncation `json:"truncations"`
}

// Truncation is where one follower cuts its log.
type Truncation struct {
	BrokerID *int32 `json:"brokerId"`
	Path     string `json:"path"`
	To       int64  `json:"to"`
}

// Durability is one topic's line of the checklist. What producers set as acks is not on the disk.
type Durability struct {
	ClusterID  string `json:"clusterId,omitempty"`
	Topic      string `json:"topic"`
	Partitions int    `json:"partitions"`
	// ReplicationFactor and InSync are the fewest replicas, and in-sync replicas, of any partition.
	ReplicationFactor int `json:"replicationFactor"`
	InSync            int `json:"inSync"`
	// UnderReplicated counts the partitions with a replica outside the ISR.
	UnderReplicated   int   `json:"underReplicated"`
	MinInSyncReplicas int64 `json:"minInsyncReplicas"`
	UncleanElection   bool  `json:"uncleanLeaderElection"`
	// Assumed is set if a setting that was not seen could change either of the two.
	Assumed bool `json:"assumed"`
	// Risks are the codes of the findings that name the topic.
	Risks []facts.Code `json:"risks"`
	// Source is the metadata log or the file that lists the replicas.
	Source string `json:"source"`
}

// Replicas compares the copies of each partition in a snapshot of [facts.DetailSurvey]: by their
// leader epochs and, unless the facts come from scan files, by their records. Segment boundaries,
// the progress of retention and compaction are no differences.
func Replicas(ctx context.Context, snap *facts.Snapshot, options ReplicasOptions) (*ReplicasReport, error) {
	if err := source.NeedRecords(source.OfSnapshot(snap)...); err != nil && len(snap.Brokers) > 1 {
		return nil, err
	}
	m, err := options.model(snap, facts.DetailSurvey)
	if err != nil {
		return nil, err
	}
	selects, err := LoadOptions{Topics: snap.Topics}.selection()
	if err != nil {
		return nil, err
	}
	compared, err := replica.Compare(ctx, m, replica.Options{
		Deep: options.Deep, Segment: options.Read.SegmentOptions(),
		Topic: func(name string) bool { return selects == nil || selects(name, 0) },
	})
	if err != nil {
		return nil, fmt.Errorf("comparing replicas: %w", err)
	}
	report := &ReplicasReport{
		Basis:      basisOf(m, nil, append(findingsBesideVerdicts(m), compared.Findings...)),
		Saved:      snap.Saved,
		Partitions: convertAll(compared.Partitions, partitionReplicasOf),
		Topics:     convertAll(compared.Topics, durabilityOf),
	}
	if err := report.addMetadata(ctx, m, options.Read); err != nil {
		return nil, err
	}
	return report, nil
}

func partitionReplicasOf(p replica.Partition) PartitionReplicas {
	return PartitionReplicas{
		ClusterID: p.ClusterID, Topic: p.Topic, TopicID: p.TopicID, Partition: p.Partition, Verdict: string(p.Verdict),
		FirstDifference: p.FirstDifference, Evidence: string(p.Evidence), RecordsFrom: p.RecordsFrom,
		RecordsSkipped: p.RecordsSkipped, KeysSkipped: p.KeysSkipped, Replicas: convertAll(p.Copies, replicaCopyOf),
	}
}

func replicaCopyOf(c replica.Copy) ReplicaCopy {
	converted := ReplicaCopy{
		BrokerID: c.BrokerID, Path: c.Path, Bytes: c.Bytes, LogStartOffset: c.LogStartOffset, HighWatermark: c.HighWatermark,
		LogEndOffset: c.LogEndOffset, CleanerOffset: c.CleanerOffset, InSync: c.InSync, Leads: c.Leads,
		MostComplete: c.MostComplete, TruncatesTo: c.TruncatesTo, DropsAll: c.DropsAll,
		Epochs: convertAll(c.Epochs, func(e facts.Epoch) LeaderEpoch { return LeaderEpoch(e) }),
	}
	if e := c.IfElected; e != nil {
		converted.IfElected = &Election{
			e.LostRecords, e.LostCommitted, e.MovesStartTo,
			convertAll(e.Truncations, func(t replica.Truncation) Truncation { return Truncation(t) }),
		}
	}
	return converted
}

func durabilityOf(d replica.Durability) Durability {
	return Durability{
		ClusterID: d.ClusterID, Topic: d.Topic, Partitions: d.Partitions, ReplicationFactor: d.ReplicationFactor,
		InSync: d.InSync, UnderReplicated: d.UnderReplicated, MinInSyncReplicas: d.MinInSyncReplicas,
		UncleanElection: d.UncleanElection, Assumed: d.Assumed, Risks: d.Risks, Source: d.Source,
	}
}
