package scanfile

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// Part is a snapshot with the name of the file that it came from, which is empty for a disk.
type Part struct {
	Name string
	*facts.Snapshot
}

// Merge joins snapshots, which it takes apart. Disks of one broker become one broker. Of several
// readings of the same disk the newest counts, and the oldest becomes its Earlier.
func Merge(parts []Part) *facts.Snapshot {
	if len(parts) == 1 {
		return parts[0].Snapshot
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(b.TakenAt, a.TakenAt) })
	all := &facts.Snapshot{TakenAt: parts[0].TakenAt, Detail: parts[0].Detail}
	ambiguous := pathsCollide(parts)
	for _, part := range parts {
		if ambiguous && part.Name != "" {
			prefixPaths(part.Snapshot, part.Name+":")
		}
		current := len(part.Brokers) == 0
		for b := range part.Brokers {
			current = addBroker(all, &part.Brokers[b]) || current
		}
		if !current {
			continue
		}
		all.Saved, all.Detail = all.Saved || part.Saved, min(all.Detail, part.Detail)
		all.Outside = all.Outside.Add(part.Outside)
		all.ZooKeepers = append(all.ZooKeepers, part.ZooKeepers...)
		all.Configs = append(all.Configs, ownConfigs(part.Snapshot)...)
		all.GroupsFiles = append(all.GroupsFiles, part.GroupsFiles...)
		all.Findings = append(all.Findings, part.Findings...)
	}
	slices.SortStableFunc(all.Brokers, func(a, b facts.Broker) int {
		return cmp.Or(cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(idOf(&a), idOf(&b)), cmp.Compare(a.Dirs[0].Path, b.Dirs[0].Path))
	})
	all.Findings = facts.SortFindings(all.Findings)
	return all
}

func idOf(b *facts.Broker) int64 {
	if b.ID == nil {
		return math.MinInt64
	}
	return int64(*b.ID)
}

func sameOwner(a, b *facts.Broker) bool { return a.ClusterID == b.ClusterID && idOf(a) == idOf(b) }

// addBroker adds a reading that is no newer than those before, and reports whether it counts.
func addBroker(all *facts.Snapshot, b *facts.Broker) bool {
	for i := range all.Brokers {
		known := &all.Brokers[i]
		switch {
		case !sameOwner(known, b):
		case overlaps(known, b):
			if b.TakenAt < known.TakenAt {
				known.Earlier = b
			}
			return false
		case b.ID != nil:
			known.Dirs, known.Groups = append(known.Dirs, b.Dirs...), append(known.Groups, b.Groups...)
			known.Metadata, known.Uploads = cmp.Or(known.Metadata, b.Metadata), append(known.Uploads, b.Uploads...)
			return true
		}
	}
	all.Brokers = append(all.Brokers, *b)
	return true
}

// overlaps reports whether two readings of one owner are of the same disk. Without a node id, only
// the same path shows that.
func overlaps(a, b *facts.Broker) bool {
	key := func(p *facts.Partition) string {
		if a.ID == nil {
			return p.Path
		}
		return p.Name()
	}
	live := map[string]bool{}
	for _, p := range a.Partitions() {
		live[key(p)] = live[key(p)] || p.State == facts.Live
	}
	for _, p := range b.Partitions() {
		if p.State == facts.Live && live[key(p)] {
			return true
		}
	}
	return !a.Dirs[0].Partial && !b.Dirs[0].Partial && a.Dirs[0].Path == b.Dirs[0].Path
}

// pathsCollide reports whether different brokers have a directory of the same path, as is usual
// in a fleet.
func pathsCollide(parts []Part) bool {
	owners := map[string]*facts.Broker{}
	for _, part := range parts {
		for b := range part.Brokers {
			for d := range part.Brokers[b].Dirs {
				path := part.Brokers[b].Dirs[d].Path
				if owners[path] != nil && !sameOwner(owners[path], &part.Brokers[b]) {
					return true
				}
				owners[path] = &part.Brokers[b]
			}
		}
	}
	return false
}

func prefixPaths(snap *facts.Snapshot, prefix string) {
	for p := range partitionsOf(snap) {
		p.Path = prefix + p.Path
	}
	for b := range snap.Brokers {
		broker := &snap.Brokers[b]
		for d := range broker.Dirs {
			broker.Dirs[d].Path = prefix + broker.Dirs[d].Path
		}
		for g := range broker.Groups {
			broker.Groups[g].Path = prefix + broker.Groups[g].Path
		}
	}
	for i := range snap.Findings {
		if f := &snap.Findings[i]; f.Path != "" {
			f.Path = prefix + f.Path
		}
	}
}

// ownConfigs returns a snapshot's settings files. What they say of an unnamed broker is bound to
// the one that was scanned, so that it does not spread to the others.
func ownConfigs(snap *facts.Snapshot) []facts.Config {
	for _, file := range snap.Configs {
		for i := range file.Sections {
			s := &file.Sections[i]
			ofOneBroker := s.Layer == facts.LayerStatic || s.Layer == facts.LayerRunning || s.Layer == facts.LayerDynamicBroker
			if ofOneBroker && s.Broker == nil && len(snap.Brokers) == 1 {
				s.Broker = snap.Brokers[0].ID
			}
		}
	}
	return snap.Configs
}

// SharedMetadata keeps one list of topics for each cluster, where each of its scans has its own.
// Only the newest is ever consulted.
type SharedMetadata map[string][]*facts.Metadata

// Add takes in the metadata of a snapshot.
func (s SharedMetadata) Add(snap *facts.Snapshot) {
	for b := range snap.Brokers {
		broker := &snap.Brokers[b]
		if broker.ClusterID == "" || broker.Metadata == nil || broker.Metadata.Incomplete {
			continue
		}
		s[broker.ClusterID] = append(s[broker.ClusterID], broker.Metadata)
		logs := s[broker.ClusterID]
		newest := slices.MaxFunc(logs, func(a, b *facts.Metadata) int { return cmp.Compare(a.EndOffset, b.EndOffset) })
		for _, log := range logs {
			log.Topics = newest.Topics
		}
	}
}
