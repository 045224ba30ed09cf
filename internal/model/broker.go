package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

// State is what a broker's directories show of it.
type State string

// The states of a broker.
const (
	Running    State = "running"     // a process holds the lock of one of its directories
	Stopped    State = "stopped"     // it left the clean marker
	Crashed    State = "crashed"     // its own disk has neither
	NotStopped State = "not-stopped" // a copy without the marker: it ran when it was copied, or had crashed
	Unseen     State = "unknown"     // no log directory was seen
)

// Registration returns what the cluster's metadata has of a broker, or nil.
func (m *Model) Registration(b *facts.Broker) *facts.Registration {
	metadata := m.Metadata(b)
	if metadata == nil || b.ID == nil {
		return nil
	}
	byID := func(r facts.Registration, id int32) int { return cmp.Compare(r.ID, id) }
	if i, found := slices.BinarySearchFunc(metadata.Brokers, *b.ID, byID); found {
		return &metadata.Brokers[i]
	}
	return nil
}

// Locked reports whether a process held the lock of any of a broker's directories.
func Locked(b *facts.Broker) bool {
	return slices.ContainsFunc(b.Dirs, func(dir facts.Dir) bool { return dir.Locked })
}

// MetadataIsLive reports whether the metadata of b's cluster was read from a running node.
func (m *Model) MetadataIsLive(b *facts.Broker) bool {
	metadata := m.Metadata(b)
	return metadata != nil && slices.ContainsFunc(m.Snapshot.Brokers, func(node facts.Broker) bool {
		return node.Metadata != nil && node.ClusterID == b.ClusterID && node.Metadata.Path == metadata.Path && Locked(&node)
	})
}

// Offline reports whether a broker gave a log directory up after an I/O error, and ran on without it.
// The directory then loses its lock and, from Kafka 3.7, its place in the broker's registration.
func (m *Model) Offline(b *facts.Broker, dir *facts.Dir) bool {
	if dir.Locked || dir.Marker != facts.MarkerAbsent || dir.Meta == nil || MetadataOnly(dir) {
		return false
	}
	if r, id := m.Registration(b), dir.Meta.DirectoryID; r != nil && len(r.LogDirs) > 0 && id != "" {
		if !slices.Contains(r.LogDirs, id) {
			return m.OfflineReplicas(b)[id] > 0 // otherwise it is new to the broker
		}
	}
	if len(dir.Partitions) == 0 || m.leftOut(b, dir) {
		return false // the broker may never have used it
	}
	// A crash leaves the lock file, and a copy that lacks it seldom fills its disk.
	if disk := dir.FileSystem; dir.NoLockFile && disk != nil && disk.AvailableBytes < disk.TotalBytes/100 && m.hasUnreadDirs(b) {
		return true
	}
	return slices.ContainsFunc(b.Dirs, func(other facts.Dir) bool { return other.Locked && !MetadataOnly(&other) })
}

// leftOut reports whether log.dirs names some of a broker's directories as they were read, and not dir.
func (m *Model) leftOut(b *facts.Broker, dir *facts.Dir) bool {
	paths := m.Settings(b).LogDirs()
	named := func(dir facts.Dir) bool { return slices.Contains(paths, dir.Path) }
	return !named(*dir) && slices.ContainsFunc(b.Dirs, named)
}

// hasUnreadDirs reports whether a broker is known to have more directories than were read.
func (m *Model) hasUnreadDirs(b *facts.Broker) bool {
	meta := b.Dirs[0].Meta
	return len(m.Settings(b).LogDirs()) > len(b.Dirs) ||
		meta != nil && meta.Version == 1 && len(b.Internal(facts.MetadataTopic)) == 0
}

// TakesReplicas reports whether a broker is seen to use a directory for replicas.
func (m *Model) TakesReplicas(b *facts.Broker, dir *facts.Dir) bool {
	if dir.Meta == nil || m.leftOut(b, dir) {
		return false
	}
	if r := m.Registration(b); r != nil && len(r.LogDirs) > 0 {
		return slices.Contains(r.LogDirs, dir.Meta.DirectoryID)
	}
	return dir.LastWrite > 0 // only a log directory in use has checkpoints
}

// Serving returns the brokers of b's cluster that run with all their directories, as far as can be
// told: those that were read and hold their locks, and the unfenced ones that were not seen to be down.
func (m *Model) Serving(b *facts.Broker) []facts.Registration {
	all := map[int32]facts.Registration{}
	if metadata := m.Metadata(b); metadata != nil {
		for _, r := range metadata.Brokers {
			if !r.Fenced {
				all[r.ID] = r
			}
		}
	}
	var down []int32
	for _, disk := range m.Disks() {
		switch id := disk.Broker.ID; {
		case id == nil || disk.Broker.ClusterID != b.ClusterID:
		case disk.Offline || disk.State == Stopped || disk.State == Crashed:
			down = append(down, *id)
		case disk.State == Running && m.Registration(disk.Broker) == nil && m.TakesReplicas(disk.Broker, disk.Dirs[0]):
			all[*id] = facts.Registration{ID: *id}
		}
	}
	maps.DeleteFunc(all, func(id int32, _ facts.Registration) bool { return slices.Contains(down, id) })
	return slices.SortedFunc(maps.Values(all), func(a, b facts.Registration) int { return cmp.Compare(a.ID, b.ID) })
}

// OfflineReplicas counts, by directory id, a broker's replicas that the metadata places in a
// directory which its registration no longer has. The directories need not have been read.
func (m *Model) OfflineReplicas(b *facts.Broker) map[string]int {
	if m.Registration(b) == nil {
		return nil
	}
	return m.offline()[m.Metadata(b)][*b.ID]
}

type offlineCounts map[*facts.Metadata]map[int32]map[string]int

func (m *Model) countOffline() offlineCounts {
	all := offlineCounts{}
	for b := range m.Snapshot.Brokers {
		if metadata := m.Metadata(&m.Snapshot.Brokers[b]); metadata != nil && all[metadata] == nil {
			all[metadata] = offlineIn(metadata)
		}
	}
	return all
}

func offlineIn(metadata *facts.Metadata) map[int32]map[string]int {
	online, counts := map[int32][]string{}, map[int32]map[string]int{}
	for _, r := range metadata.Brokers {
		online[r.ID], counts[r.ID] = r.LogDirs, map[string]int{}
	}
	for _, topic := range metadata.Topics {
		for _, a := range topic.Partitions {
			for i, id := range a.Directories[:min(len(a.Directories), len(a.Replicas))] {
				if dirs := online[a.Replicas[i]]; id != "" && len(dirs) > 0 && !slices.Contains(dirs, id) {
					counts[a.Replicas[i]][id]++
				}
			}
		}
	}
	return counts
}

// MetadataOnly reports whether dir is a metadata.log.dir, which never gets the clean marker.
func MetadataOnly(dir *facts.Dir) bool {
	return len(dir.Partitions) == 1 && dir.Partitions[0].IsMetadataLog() && !dir.Partial
}

func (m *Model) stateOf(disk *Disk) State {
	b, r := disk.Broker, m.Registration(disk.Broker)
	if Locked(b) || disk.Offline && !disk.Copy && m.MetadataIsLive(b) && r != nil && !r.Fenced {
		return Running
	}
	state := Unseen
	for d := range b.Dirs {
		switch dir := &b.Dirs[d]; {
		case MetadataOnly(dir):
		case dir.Marker == facts.MarkerAbsent && !m.Offline(b, dir) && disk.Copy:
			return NotStopped
		case dir.Marker == facts.MarkerAbsent && !m.Offline(b, dir):
			return Crashed
		case dir.Marker.Clean():
			state = Stopped
		}
	}
	return state
}
