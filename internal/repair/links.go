package repair

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// guardLinkTargets covers the partitions that lie in no log directory, since a broker may reach
// them through a symbolic link. It locks the log directories that are known to have such a link,
// and refuses a partition whose log another process has open for writing.
func (s *Session) guardLinkTargets(m *model.Model) error {
	var alone []*model.Replica
	inLogDir, dirs := map[*facts.Dir]bool{}, []string{}
	for _, r := range m.Replicas() {
		if _, seen := inLogDir[r.Dir]; !seen {
			inLogDir[r.Dir], dirs = isLogDir(r.Dir.Path), append(dirs, m.Settings(r.Broker).LogDirs()...)
		}
		if !inLogDir[r.Dir] {
			alone = append(alone, r)
		}
	}
	if len(alone) == 0 || s.Snapshot.Saved {
		return nil
	}
	dirs = slices.DeleteFunc(append(dirs, lockedDirs()...), func(dir string) bool { return !linksToAny(dir, alone) })
	if s.apply {
		if _, err := s.lockAll(dirs); err != nil {
			return err
		}
	} else {
		s.inUse = slices.DeleteFunc(dirs, func(dir string) bool { return !vfs.IsLocked(nil, lockPath(dir)) })
	}
	for _, r := range alone {
		if err := s.guardOpenLog(r.Partition); err != nil {
			return err
		}
	}
	return nil
}

// guardOpenLog refuses a log that a broker has open, where no lock shows it.
func (s *Session) guardOpenLog(p *facts.Partition) error {
	if !isOpen(p) {
		return nil
	}
	if s.inUse = append(s.inUse, p.Path); !s.apply {
		return nil
	}
	return refusal("%w", inUseError(p.Path))
}

func isOpen(p *facts.Partition) bool {
	n := len(p.Segments)
	return n > 0 && openForWriting(p.File(p.Segments[n-1].BaseOffset, ".log"))
}

// inUseError is [ErrRunning] for a partition whose log directory's lock does not show the broker.
type inUseError string

func (e inUseError) Error() string {
	return fmt.Sprintf("%s: a running broker, or another process, has this log open for writing; stop it first", string(e))
}

func (inUseError) Unwrap() error { return ErrRunning }

func linksToAny(dir string, replicas []*model.Replica) bool {
	entries, _ := vfs.ReadDir(nil, dir) // log.dirs may name another machine's directories
	targets := map[string]bool{}
	for _, e := range entries {
		if e.IsLink() {
			targets[vfs.Resolve(nil, filepath.Join(dir, e.Name))] = true
		}
	}
	return len(targets) > 0 && slices.ContainsFunc(replicas, func(r *model.Replica) bool { return targets[vfs.Resolve(nil, r.Path)] })
}

// hardLinkedBytes returns the length of a .log that has another name too, so that its removal
// frees nothing. For any other file it returns 0.
func hardLinkedBytes(path string) int64 {
	if statefile.ParseFileName(filepath.Base(path)).Kind != statefile.Log {
		return 0
	}
	if info, err := vfs.Lstat(nil, path); err == nil && info.HardLink != (vfs.FileID{}) {
		return info.Bytes
	}
	return 0
}

// hardLinkedIn sums [hardLinkedBytes] over a partition's directory.
func hardLinkedIn(dir string) (total int64) {
	// A directory that cannot be listed is skipped before this counts.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		total += hardLinkedBytes(filepath.Join(dir, name))
		return err
	})
	return total
}

// freedBy returns the space that the removal of the i-th segment frees.
func (c *candidate) freedBy(i int) int64 {
	if s := &c.Segments[i]; !c.onDisk || hardLinkedBytes(c.File(s.BaseOffset, ".log")) == 0 {
		return s.Bytes
	}
	return 0
}

// freed is [candidate.bytes] without the logs that have hard links.
func (c *candidate) freed() (total int64) {
	switch {
	case !c.onDisk:
		return c.bytes()
	case c.whole:
		return max(0, c.bytes()-hardLinkedIn(c.Path))
	}
	for i := range c.count {
		total += c.freedBy(i)
	}
	for _, l := range c.leftovers {
		total -= hardLinkedBytes(filepath.Join(c.Path, l.Name))
	}
	return total + logBytes(c.leftovers)
}
