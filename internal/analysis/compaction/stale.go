package compaction

import "github.com/kseg/kseg/segment/facts"

// staleCheckpoints returns the cleaner's entries for partitions that their directory no longer
// holds, by partition name.
func staleCheckpoints(b *facts.Broker) map[string][]StaleCheckpoint {
	stale := map[string][]StaleCheckpoint{}
	for i := range b.Dirs {
		for _, entry := range b.Dirs[i].CleanerOrphans {
			p := facts.Partition{Topic: entry.Topic, Number: entry.Number}
			stale[p.Name()] = append(stale[p.Name()], StaleCheckpoint{b.Dirs[i].Path, entry.Offset})
		}
	}
	return stale
}

// StaleCheckpoint is an entry that a move between log directories has left behind.
type StaleCheckpoint struct {
	Dir    string
	Offset int64
}
