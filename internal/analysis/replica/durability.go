package replica

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Durability is one topic's line of the checklist. What producers set as acks is not on the disk.
type Durability struct {
	ClusterID  string
	Topic      string
	Partitions int
	// ReplicationFactor and InSync are the fewest replicas, and in-sync replicas, of any partition.
	ReplicationFactor int
	InSync            int
	// UnderReplicated counts the partitions with a replica outside the ISR.
	UnderReplicated   int
	MinInSyncReplicas int64
	UncleanElection   bool
	// Assumed is set if a setting that was not seen could change either of the two.
	Assumed bool
	Risks   []facts.Code
	// Source is the metadata log or the file that lists the replicas.
	Source string

	// live is set if the ISR is that of a running cluster. Stopping a broker shrinks it too.
	live bool
}

func checklist(m *model.Model, wanted func(*config.Layout) bool) []Durability {
	snap, topics, done := m.Snapshot, []Durability{}, map[string]bool{}
	for i := range snap.Brokers {
		cluster := snap.Brokers[i].ClusterID
		if done[cluster] {
			continue
		}
		done[cluster] = true
		b := representative(snap, cluster)
		running := m.MetadataIsLive(b)
		for _, layout := range m.Listing(b).Topics {
			if len(layout.Partitions) > 0 && wanted(&layout) {
				d := durability(layout, m.TopicSettings(b, layout.Name))
				d.ClusterID, d.live = cluster, layout.Described || running
				topics = append(topics, d)
			}
		}
	}
	return topics
}

// representative returns the node of a cluster whose settings are used: a broker, if there is one.
func representative(snap *facts.Snapshot, cluster string) *facts.Broker {
	var first *facts.Broker
	for i := range snap.Brokers {
		b := &snap.Brokers[i]
		if b.ClusterID != cluster {
			continue
		}
		for _, p := range b.Partitions() {
			if !p.IsMetadataLog() {
				return b
			}
		}
		if first == nil {
			first = b
		}
	}
	return first
}

func durability(layout config.Layout, settings *config.Settings) Durability {
	const minInSync, unclean = "min.insync.replicas", "unclean.leader.election.enable"
	d := Durability{
		Topic: layout.Name, Partitions: len(layout.Partitions), Source: layout.Path, Risks: []facts.Code{},
		ReplicationFactor: len(layout.Partitions[0].Replicas), InSync: len(layout.Partitions[0].ISR),
		MinInSyncReplicas: settings.Int(minInSync), UncleanElection: settings.Bool(unclean),
		Assumed: settings.Get(minInSync).Assumed || settings.Get(unclean).Assumed,
	}
	for _, a := range layout.Partitions {
		d.ReplicationFactor, d.InSync = min(d.ReplicationFactor, len(a.Replicas)), min(d.InSync, len(a.ISR))
		if underReplicated(a) {
			d.UnderReplicated++
		}
	}
	for _, r := range risks {
		if r.applies(&d) {
			d.Risks = append(d.Risks, r.code)
		}
	}
	return d
}

func underReplicated(a facts.Assignment) bool { return len(a.ISR) < len(a.Replicas) }

type risk struct {
	code            facts.Code
	applies         func(*Durability) bool
	message, remedy string
}

var risks = []risk{
	{
		finding.TopicOneReplica, func(d *Durability) bool { return d.ReplicationFactor == 1 },
		"only one replica. If that disk fails, the records are lost", "Add replicas with kafka-reassign-partitions.",
	},
	{
		finding.TopicMinInSyncOne, func(d *Durability) bool { return d.ReplicationFactor > 1 && d.MinInSyncReplicas == 1 },
		"min.insync.replicas=1. Even with acks=all, a write can then be acknowledged when only the leader has it",
		"With three replicas, set min.insync.replicas=2.",
	},
	{
		finding.TopicMinInSyncAll,
		func(d *Durability) bool {
			return d.MinInSyncReplicas > 1 && d.MinInSyncReplicas >= int64(d.ReplicationFactor)
		},
		"no more replicas than min.insync.replicas. Writes with acks=all fail while any one replica is down",
		"Keep min.insync.replicas below the replication factor.",
	},
	{
		finding.TopicUncleanElection, func(d *Durability) bool { return d.ReplicationFactor > 1 && d.UncleanElection },
		"unclean leader election enabled. A replica that lacks committed records can become the leader",
		"Set unclean.leader.election.enable=false, unless staying available matters more than the records.",
	},
	{
		finding.TopicUnderReplicated, func(d *Durability) bool { return d.ReplicationFactor > 1 && d.UnderReplicated > 0 },
		"replicas outside the ISR, as it was last recorded. That is normal for brokers that were stopped",
		"Check that all brokers are up and catching up.",
	},
	{
		finding.TopicBelowMinInSync,
		func(d *Durability) bool {
			return d.MinInSyncReplicas > 1 && int64(d.InSync) < min(d.MinInSyncReplicas, int64(d.ReplicationFactor)) &&
				d.ReplicationFactor > 1
		},
		"fewer in-sync replicas than min.insync.replicas, as last recorded. Writes with acks=all fail",
		"Bring the missing replicas back.",
	},
}

// durabilityFindings gives one finding for each risk. Settings may be deliberate, so only a
// running cluster that refuses writes gets a warning.
func durabilityFindings(topics []Durability) []facts.Finding {
	var found []facts.Finding
	for _, r := range risks {
		f := facts.Finding{Code: r.code, Severity: facts.Info, Remedy: r.remedy}
		var names []string
		for i := range topics {
			if d := &topics[i]; slices.Contains(d.Risks, r.code) {
				names = append(names, d.Topic)
				if d.live && r.code == finding.TopicBelowMinInSync {
					f.Severity = facts.Warning
				}
			}
		}
		subject := "The topics %s have %s."
		if len(names) == 1 {
			f.Topic, subject = names[0], "The topic %s has %s."
		}
		if len(names) > 0 {
			f.Message = fmt.Sprintf(subject, text.List(names, 3), r.message)
			found = append(found, f)
		}
	}
	return found
}
