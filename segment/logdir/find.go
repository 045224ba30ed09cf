package logdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/format/zookeeper"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// finder searches folders for log directories and partitions. It goes by content, since names
// mislead: kafka-logs-1 parses as a partition.
type finder struct {
	*loader
	logDirs       []*logDir
	byPath        map[string]*logDir // by resolved path
	found         int                // the log directories and partitions so far
	links         []string           // the symbolic links that were passed
	tiered        []searchDir        // the folders of tiered segments that were passed
	zooKeeperDirs []*zooKeeperDir
	outside       facts.Usage
	tally         tally
	// skipped are the given paths that held nothing; hints are files that may explain why.
	skipped, hints []facts.Finding
}

func newFinder(l *loader) *finder { return &finder{loader: l, byPath: map[string]*logDir{}} }

// searchDir is a directory that the search has reached.
type searchDir struct {
	path  string
	depth int
	only  []int64
	given bool
	// inLogDir is set below a log directory, where a copy such as orders-0.bak is no partition.
	inLogDir bool
	// foreign is where files that are not Kafka's are counted.
	foreign *facts.Size
}

func (p searchDir) child(name string) searchDir {
	return searchDir{path: filepath.Join(p.path, name), depth: p.depth + 1, inLogDir: p.inLogDir, foreign: p.foreign}
}

func (f *finder) descend(ctx context.Context, at searchDir) {
	if entries, ok := f.list(&f.tally, at.path, at.depth, at.foreign); ok && ctx.Err() == nil {
		f.search(ctx, at, entries)
	}
}

// list returns a directory's entries. If it cannot, it says why and counts the directory alone.
func (r *reporter) list(t *tally, path string, depth int, into *facts.Size) ([]vfs.Entry, bool) {
	if depth > limits.DirectoryDepth {
		r.report(notRead(path, fmt.Sprintf("this directory was not searched, "+
			"because it lies deeper than the limit of %d directories", limits.DirectoryDepth), "Give a path further down."))
		return nil, false
	}
	entries, err := vfs.ReadDir(r.fsys, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		finding := unreadable(path, err)
		finding.Severity = facts.Warning // nothing shows that it holds Kafka's data
		r.report(finding)
		t.addPath(r.fsys, path, into)
	}
	return entries, err == nil
}

func (f *finder) search(ctx context.Context, at searchDir, entries []vfs.Entry) {
	kind := source.OfDir(entries)
	if kind == source.Folder {
		f.noteZooKeeper(at.path, entries)
	}
	if at.only == nil && kind == source.LogDir {
		f.addLogDir(ctx, at, entries)
		return
	}
	if kind == source.Tiered {
		f.tiered = append(f.tiered, at)
	}
	partition := !at.inLogDir && kind != source.Tiered && (kind == source.Partition || at.only != nil)
	if at.given && !partition { // an empty partition shows only by where it lies
		_, named := statefile.ParseDirName(filepath.Base(vfs.Abs(f.FS, at.path)))
		partition = named && f.logDirAt(filepath.Join(at.path, "..")).marked
	}
	if partition {
		if named := f.addLonePartition(at); named || at.only != nil {
			return
		}
	} else {
		f.count(at.path, at.foreign)
	}
	for _, entry := range entries {
		child := at.child(entry.Name)
		switch {
		case entry.IsDir():
			f.descend(ctx, child)
			continue
		case entry.IsLink():
			f.links = append(f.links, child.path)
		case len(f.hints) == 0 && source.OfName(entry.Name).MayHoldData():
			f.hints = append(f.hints, whyNotRead(source.OfName(entry.Name), child.path))
		}
		if !partition {
			f.count(child.path, at.foreign)
		}
	}
}

func (f *finder) count(path string, into *facts.Size) {
	if f.surveys() {
		f.tally.addPath(f.FS, path, into)
	}
}

// addLogDir takes all of a log directory, where a name is enough to make a partition.
func (f *finder) addLogDir(ctx context.Context, at searchDir, entries []vfs.Entry) {
	s := f.logDirAt(at.path)
	f.found++
	s.used, s.dir.Partial = true, false
	usage := &s.dir.Usage
	f.count(at.path+string(filepath.Separator)+".", &usage.Bookkeeping)
	for _, entry := range entries {
		child := at.child(entry.Name)
		linked := entry.IsLink() && vfs.IsDir(f.FS, child.path)
		if !entry.IsDir() {
			f.count(child.path, ownFileSize(usage, entry.Name))
		}
		if entry.Name == zookeeper.Folder { // with dataDir in log.dirs, the broker takes it for a partition
			f.lookForZooKeeper(child.path)
		}
		name, named := statefile.ParseDirName(entry.Name)
		switch {
		case !entry.IsDir() && !linked:
		case entry.Name == statefile.RemoteCacheDir:
			if !linked && f.surveys() {
				f.addTree(&f.tally, child.path, child.depth, &usage.Indexes)
			}
		case named:
			s.add(facts.Partition{Path: child.path, Topic: name.Topic, Number: name.Number, State: name.State, Linked: linked})
		default:
			s.dir.Foreign = append(s.dir.Foreign, entry.Name)
			if child.inLogDir, child.foreign = true, &usage.Foreign; !linked {
				f.descend(ctx, child)
			}
		}
	}
}

// addLonePartition takes a directory of segments that was reached without its log directory, and
// reports whether it is named like a partition.
func (f *finder) addLonePartition(at searchDir) (named bool) {
	base := filepath.Base(vfs.Abs(f.FS, at.path))
	name, named := statefile.ParseDirName(base)
	s := &logDir{dir: facts.Dir{Path: at.path, Partial: true}}
	if named {
		s = f.logDirAt(filepath.Join(at.path, ".."))
	} else {
		name = statefile.DirName{Topic: base, Number: -1, State: facts.Live}
		f.logDirs = append(f.logDirs, s)
	}
	f.found++
	s.used = true
	s.add(facts.Partition{
		Path: at.path, Topic: name.Topic, Number: name.Number, State: name.State,
		Only: slices.Sorted(slices.Values(at.only)),
	})
	return named
}

// followLinks takes the log directories that are only reached through a symbolic link, and lets a
// linked partition stand for its target if that was found too. It follows no link further, so a
// loop ends at once.
func (f *finder) followLinks(ctx context.Context) {
	for _, link := range slices.Clone(f.links) {
		if known := f.byPath[vfs.Resolve(f.FS, link)]; known != nil && known.used || !vfs.IsDir(f.FS, link) {
			continue
		}
		if entries, err := vfs.ReadDir(f.FS, link); err == nil && source.OfDir(entries) == source.LogDir {
			f.addLogDir(ctx, searchDir{path: link}, entries)
			f.logDirAt(link).dir.Linked = true
		} else {
			f.noteZooKeeper(link, entries)
			f.lookForZooKeeper(filepath.Join(link, zookeeper.Folder))
		}
	}
	for _, s := range f.logDirs {
		for i := range s.dir.Partitions {
			if p := &s.dir.Partitions[i]; p.Linked {
				p.Linked = !f.dropLone(vfs.Resolve(f.FS, p.Path))
			}
		}
	}
	f.logDirs = slices.DeleteFunc(f.logDirs, func(s *logDir) bool { return !s.used || !s.marked && len(s.dir.Partitions) == 0 })
}

func (f *finder) dropLone(resolved string) bool {
	s := f.byPath[filepath.Dir(resolved)]
	if s == nil || s.marked {
		return false
	}
	before := len(s.dir.Partitions)
	s.dir.Partitions = slices.DeleteFunc(s.dir.Partitions, func(p facts.Partition) bool { return vfs.Resolve(f.FS, p.Path) == resolved })
	return len(s.dir.Partitions) < before
}

// logDirAt returns the logDir of a directory, whatever name it is reached by.
func (f *finder) logDirAt(path string) *logDir {
	resolved := vfs.Resolve(f.FS, path)
	if f.byPath[resolved] == nil {
		entries, _ := vfs.ReadDir(f.FS, path) // a parent that cannot be listed gives no evidence
		s := &logDir{dir: facts.Dir{Path: path, Partial: true}, entries: entries, marked: source.OfDir(entries) == source.LogDir}
		f.byPath[resolved] = s
		f.logDirs = append(f.logDirs, s)
	}
	return f.byPath[resolved]
}
