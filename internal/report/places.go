package report

import (
	"fmt"
	"path/filepath"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// LogDirs gives the broker's id, if it is known, for the path of each log directory that was read.
type LogDirs map[string]*int32

// LogDirsOf returns the log directories of a snapshot.
func LogDirsOf(snap *facts.Snapshot) LogDirs {
	dirs := LogDirs{}
	for b := range snap.Brokers {
		broker := &snap.Brokers[b]
		for d := range broker.Dirs {
			dirs[filepath.Clean(broker.Dirs[d].Path)] = broker.ID
		}
	}
	return dirs
}

// holding returns the log directory in which path lies, if there are several to tell apart.
func (dirs LogDirs) holding(path string) (dir string, broker *int32, found bool) {
	if len(dirs) < 2 || path == "" {
		return "", nil, false
	}
	for dir = filepath.Clean(path); ; dir = filepath.Dir(dir) {
		if broker, found = dirs[dir]; found || dir == filepath.Dir(dir) {
			return dir, broker, found
		}
	}
}

// Placed returns the name of a partition, or of anything else at path. If several log directories
// were read it adds the broker and the disk: "orders-0 on broker 2 in /disk1/kafka".
func (p *Printer) Placed(name, path string) string {
	dir, _, found := p.Dirs.holding(path)
	if !found {
		return name
	}
	return p.onBroker(name, path) + " in " + dir
}

// countPartitions counts partition directories, which are replicas if several brokers were read.
func (p *Printer) countPartitions(n int) string { return text.Count(n, p.partitionNoun()) }

func (p *Printer) partitionNoun() string {
	brokers := map[string]bool{}
	for _, id := range p.Dirs {
		brokers[optional(id)] = true
	}
	if len(brokers) > 1 {
		return "replica"
	}
	return "partition"
}

// onBroker is [Printer.Placed] for a text that shows the path already.
func (p *Printer) onBroker(name, path string) string {
	if _, broker, found := p.Dirs.holding(path); found && broker != nil {
		return fmt.Sprintf("%s on broker %d", name, *broker)
	}
	return name
}
