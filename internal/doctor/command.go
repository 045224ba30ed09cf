package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// command returns a kseg command on the log directories of a replica's broker.
func (e *diagnosis) command(name string, r *model.Replica, words ...string) string {
	var dirs []*facts.Dir
	for d := range r.Broker.Dirs {
		dirs = append(dirs, &r.Broker.Dirs[d])
	}
	return e.commandOn(name, r.Broker, dirs, words...)
}

// commandOn returns a kseg command on some of a broker's directories, with the settings that the
// diagnosis had: the metadata log if that lies elsewhere, and the files that a scan has taken in.
func (e *diagnosis) commandOn(name string, b *facts.Broker, dirs []*facts.Dir, words ...string) string {
	snap, all := e.model.Snapshot, []string{"kseg", name}
	for _, dir := range dirs {
		all = append(all, e.localPath(dir.Path))
	}
	m := e.model.Metadata(b)
	if snap.Saved || e.model.MetadataIsLive(b) {
		m = b.Metadata // another node's is on another machine, or under a lock that prune would ask for
	}
	if m != nil && m.Chroot == nil && !slices.Contains(all, e.localPath(filepath.Dir(m.Path))) {
		all = append(all, e.localPath(m.Path))
	}
	for _, server := range snap.ZooKeepers {
		if m != nil && m.Chroot != nil && m.Path == server.Dirs[0].Path {
			all = append(all, e.zooKeeperPaths(server)...)
		}
	}
	for _, file := range snap.Configs {
		ofAnother := slices.ContainsFunc(file.Sections, func(s facts.ConfigSection) bool {
			return s.Broker != nil && b.ID != nil && *s.Broker != *b.ID
		})
		path := e.localPath(file.Path)
		if snap.Saved && !ofAnother && !strings.HasPrefix(path, "/dev/") && !strings.Contains(e.options.Flags, path) &&
			!slices.Contains(all, path) {
			all = append(all, "--config", path)
		}
	}
	if e.options.Flags != "" {
		all = append(all, e.options.Flags)
	}
	return strings.Join(append(all, words...), " ")
}

// zooKeeperPaths returns the words that give a command ZooKeeper's data.
func (e *diagnosis) zooKeeperPaths(server facts.ZooKeeper) (words []string) {
	for _, dir := range server.Dirs {
		words = append(words, e.localPath(dir.Path))
	}
	return words
}

// localPath returns a path as a word of a command on the broker's own machine, where it lacks the
// name of the scan that it came from.
func (e *diagnosis) localPath(path string) string {
	for _, scan := range e.model.Snapshot.Paths {
		path = strings.TrimPrefix(path, scan+":")
	}
	return text.Path(path)
}
