// Package repair changes a stopped broker's log directories: it prunes old segments, moves
// partitions, rebuilds indexes, salvages damaged segments and restores a controller's metadata log.
//
// A [Session] plans first and changes nothing unless it was opened to apply. It then holds the
// broker's own lock, reaches files only through an [os.Root], and orders its steps so that a broker
// loads the directory after any of them, and a second run does the rest. Nothing but the restore
// touches KRaft's metadata log, which a starting broker writes to before it asks for the lock.
package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// ErrRefused means that a run to apply ended before it changed anything.
var ErrRefused = errors.New("nothing was changed")

func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrRefused, fmt.Errorf(format, args...))
}

// Session is some log directories and the facts read from them.
type Session struct {
	Snapshot *facts.Snapshot
	// BeforeStep, if set, is called before each operation on a file. Its error ends the run.
	BeforeStep func(what string) error

	apply bool
	read  inspect.ReadOptions
	locks []*lock
	// inUse are the paths that a broker is using though no lock of theirs shows it.
	inUse []string
}

// Open reads the facts below paths. To apply, it takes the lock of every log directory first, and
// refuses if a broker holds one.
func Open(ctx context.Context, paths []string, load inspect.LoadOptions, apply bool) (*Session, error) {
	s := &Session{apply: apply, read: load.Read}
	if err := s.open(ctx, paths, load); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) open(ctx context.Context, paths []string, load inspect.LoadOptions) error {
	for _, path := range paths {
		if source.IsArchive(load.FS, path) {
			return notOnDisk(path)
		}
	}
	if !s.apply {
		return s.load(ctx, paths, load)
	}
	if _, err := s.lockAll(dirsAround(paths)); err != nil {
		return err
	}
	// Directories further down show only in a search, whose facts predate their locks.
	var configs []facts.Config
	var groups []facts.GroupsFile
	for load.LockHeld = true; ; load.ConfigFiles, load.GroupsFiles = nil, nil { // a pipe is read once
		if err := s.load(ctx, paths, load); err != nil {
			return err
		}
		if s.Snapshot.Saved {
			return refusal("a scan file only describes the disk; run this on the broker's machine, on the log " +
				"directory itself")
		}
		configs, groups = append(configs, s.Snapshot.Configs...), append(groups, s.Snapshot.GroupsFiles...)
		s.Snapshot.Configs, s.Snapshot.GroupsFiles = configs, groups
		if added, err := s.lockAll(dirsOf(s.Snapshot)); err != nil || !added {
			return err
		}
	}
}

func (s *Session) load(ctx context.Context, paths []string, load inspect.LoadOptions) (err error) {
	if s.Snapshot, err = inspect.Load(ctx, paths, load); err != nil {
		return err
	}
	return s.checkSource()
}

// Preview returns a session that only plans, on facts that are loaded already.
func Preview(snap *facts.Snapshot, read inspect.ReadOptions) (*Session, error) {
	s := &Session{Snapshot: snap, read: read}
	return s, s.checkSource()
}

// checkSource refuses the facts of an archive or any other source but the disk.
func (s *Session) checkSource() error {
	for b := range s.Snapshot.Brokers {
		for _, dir := range s.Snapshot.Brokers[b].Dirs {
			if dir.FS != nil {
				return notOnDisk(dir.Path)
			}
			if len(dir.Partitions) > 0 && dir.Partitions[0].State == facts.Tiered {
				return refusal("%s holds copies in tiered storage, which kseg does not change", dir.Partitions[0].Path)
			}
		}
	}
	return source.NeedBroker(s.Snapshot)
}

func notOnDisk(path string) error {
	return refusal("%s is not a directory on disk, and kseg changes no archive; "+
		"give the log directory itself, or unpack the archive first", path)
}

// model judges the facts, and guards the partitions that no lock covers so far.
func (s *Session) model(options inspect.Options) (*model.Model, error) {
	m, err := model.New(s.Snapshot, model.Options(options))
	if err != nil {
		return nil, err
	}
	return m, s.guardLinkTargets(m)
}

// modelOfFiles is [Session.model] for a change that cannot even be planned from a scan file.
func (s *Session) modelOfFiles(options inspect.Options) (*model.Model, error) {
	if s.Snapshot.Saved {
		return nil, errors.New("a scan file holds no batches to repair or move; give the log directory itself")
	}
	return s.model(options)
}

// Close releases the locks.
func (s *Session) Close() (err error) {
	for _, l := range s.locks {
		err = errors.Join(err, l.release())
	}
	s.locks = nil
	return err
}

// dirsAround returns where the log directory of each path is, if it is not further down.
func dirsAround(paths []string) []string {
	var dirs []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			continue // Load says what is wrong with it
		} else if !info.IsDir() {
			if path = filepath.Dir(path); !statefile.ParseFileName(info.Name()).Canonical {
				continue
			}
		}
		if !isLogDir(path) {
			path = path + string(filepath.Separator) + ".."
		}
		dirs = append(dirs, path)
	}
	return dirs
}

func dirsOf(snap *facts.Snapshot) []string {
	var dirs []string
	for b := range snap.Brokers {
		for d := range snap.Brokers[b].Dirs {
			dir := &snap.Brokers[b].Dirs[d]
			if dirs = append(dirs, dir.Path); len(dir.Partitions) > 0 && dir.Partitions[0].Number < 0 {
				dirs = append(dirs, dir.Path+string(filepath.Separator)+"..") // it may be a link to a partition
			}
		}
	}
	return dirs
}

// isLogDir reports whether a broker may be using the directory.
func isLogDir(path string) bool {
	return slices.ContainsFunc(append([]string{statefile.LockFile}, source.LogDirFiles...), func(name string) bool {
		info, err := os.Lstat(path + string(filepath.Separator) + name)
		return err == nil && !info.IsDir()
	})
}

// lockAll locks those of dirs that are log directories, and reports whether any was not locked yet.
func (s *Session) lockAll(dirs []string) (added bool, err error) {
	for _, dir := range dirs {
		if !isLogDir(dir) {
			continue
		}
		info, err := os.Stat(dir)
		if err != nil {
			return false, refusal("%w", err)
		}
		if slices.ContainsFunc(s.locks, func(l *lock) bool { return os.SameFile(l.dir, info) }) {
			continue
		}
		l, err := takeLock(dir, info)
		if err != nil {
			return false, refusal("%w", err)
		}
		s.locks, added = append(s.locks, l), true
	}
	return added, nil
}

// step is called before each operation that changes a file.
func (s *Session) step(ctx context.Context, verb string, root *os.Root, name string) error {
	if s.BeforeStep != nil {
		if err := s.BeforeStep(verb + " " + filepath.Join(root.Name(), name)); err != nil {
			return err
		}
	}
	for _, l := range s.locks {
		if err := l.retry(); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// running returns the directories whose lock a broker holds, which only a dry run can meet.
func (s *Session) running() []string {
	dirs := append([]string{}, s.inUse...)
	for b := range s.Snapshot.Brokers {
		for _, dir := range s.Snapshot.Brokers[b].Dirs {
			if dir.Locked {
				dirs = append(dirs, dir.Path)
			}
		}
	}
	return dirs
}

// errLinked means that a partition's files lie outside the directory whose lock covers them.
var errLinked = errors.New("it is a symbolic link, which is not followed")

// openPartition opens a partition's directory, unless it is a link out of its log directory.
func openPartition(dir *facts.Dir, p *facts.Partition) (*os.Root, error) {
	if p.Number < 0 {
		return os.OpenRoot(p.Path)
	}
	parent, err := os.OpenRoot(dir.Path)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	entry, err := parent.Lstat(dirName(p))
	if err != nil {
		return nil, err
	}
	if read, err := os.Stat(p.Path); err != nil || !os.SameFile(entry, read) {
		return nil, errLinked
	}
	return parent.OpenRoot(dirName(p))
}

// dirName returns the name of a partition's directory, also if its path is ".".
func dirName(p *facts.Partition) string {
	if absolute, err := filepath.Abs(p.Path); err == nil {
		return filepath.Base(absolute)
	}
	return filepath.Base(p.Path)
}

func fileName(baseOffset int64, suffix string) string {
	return fmt.Sprintf("%020d%s", baseOffset, suffix)
}
