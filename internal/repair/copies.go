package repair

import (
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

const metadataFolder = facts.MetadataTopic + "-0"

// InLogDirs reports whether the broker's settings name a directory, by whatever path.
func InLogDirs(m *model.Model, b *facts.Broker, dir *facts.Dir) bool {
	return slices.ContainsFunc(m.Settings(b).LogDirs(), func(path string) bool {
		return path == dir.Path || vfs.SameFile(path, dir.Path)
	})
}

// twinOf returns another directory of the broker that is a copy of dir, or its original. Before
// Kafka 3.7 directories have no ids, and only a partition that both hold shows it.
func twinOf(b *facts.Broker, dir *facts.Dir) *facts.Dir {
	for d := range b.Dirs {
		other := &b.Dirs[d]
		if other != dir && dir.Meta != nil && other.Meta != nil && dir.Meta.DirectoryID == other.Meta.DirectoryID &&
			(dir.Meta.DirectoryID != "" || sharePartition(dir, other)) {
			return other
		}
	}
	return nil
}

func sharePartition(a, b *facts.Dir) bool {
	ids := map[string]string{}
	for i := range a.Partitions {
		if p := &a.Partitions[i]; p.State == facts.Live {
			ids[p.Name()] = p.TopicID
		}
	}
	return slices.ContainsFunc(b.Partitions, func(p facts.Partition) bool {
		id, ok := ids[p.Name()]
		return ok && p.State == facts.Live && id == p.TopicID
	})
}

// backupsOf returns why each directory that may be a backup is left alone.
func backupsOf(m *model.Model) map[*facts.Dir]*Skip {
	skips := map[*facts.Dir]*Skip{}
	for b := range m.Snapshot.Brokers {
		broker := &m.Snapshot.Brokers[b]
		for d := range broker.Dirs {
			dir := &broker.Dirs[d]
			if twin := twinOf(broker, dir); twin != nil && !InLogDirs(m, broker, dir) {
				skips[dir] = skipFor(skipDuplicate,
					"%s and %s are copies of one log directory, and no log.dirs that was read names the first. "+
						"It may be a backup; to change it, give its path alone", dir.Path, twin.Path)
			}
		}
	}
	return skips
}
