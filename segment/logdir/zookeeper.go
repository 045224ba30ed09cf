package logdir

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/zookeeper"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// noteZooKeeper takes a directory if it holds ZooKeeper's files.
func (f *finder) noteZooKeeper(path string, entries []vfs.Entry) {
	if !source.IsZooKeeperDir(f.FS, path, entries) {
		return
	}
	f.found++
	resolved := vfs.Resolve(f.FS, path)
	if !slices.ContainsFunc(f.zooKeeperDirs, func(d *zooKeeperDir) bool { return d.resolved == resolved }) {
		f.zooKeeperDirs = append(f.zooKeeperDirs, &zooKeeperDir{path: path, resolved: resolved})
	}
}

// lookForZooKeeper is noteZooKeeper for a directory that the search does not enter.
func (f *finder) lookForZooKeeper(path string) {
	if entries, err := vfs.ReadDir(f.FS, path); err == nil {
		f.noteZooKeeper(path, entries)
	}
}

// zooKeeperDir is a folder with ZooKeeper's files, as they were last listed.
type zooKeeperDir struct {
	path, resolved string
	files          []zookeeper.File
	sizes          map[string]facts.Size
	// newestLog is the zxid in the name of its newest log, or -1.
	newestLog    int64
	hasSnapshots bool
	// taken is set once its logs are those of a server.
	taken bool
}

func (d *zooKeeperDir) list(fsys fs.FS) {
	entries, _ := vfs.ReadDir(fsys, d.path) // it was listed a moment ago, and a loss shows as a gap
	d.files, d.sizes, d.newestLog, d.hasSnapshots = nil, map[string]facts.Size{}, -1, false
	for _, entry := range entries {
		name, ok := zookeeper.ParseName(entry.Name)
		if !ok || entry.IsDir() {
			continue
		}
		path := filepath.Join(d.path, entry.Name)
		info, _ := vfs.Stat(fsys, path) // opening it tells what is wrong
		open := func() (io.ReadCloser, error) { return vfs.Open(fsys, path) }
		d.files = append(d.files, zookeeper.File{Name: name, Path: path, Bytes: info.Bytes, Open: open})
		if d.sizes[path], d.hasSnapshots = sizeOf(info), d.hasSnapshots || name.Snapshot; !name.Snapshot {
			d.newestLog = max(d.newestLog, name.Zxid)
		}
	}
}

// readZooKeepers loads the tree of each server. A folder of logs alone is the dataLogDir of one with
// snapshots if it fits, and otherwise a server that has written no snapshot yet.
func (l *loader) readZooKeepers(ctx context.Context, dirs []*zooKeeperDir) (servers []facts.ZooKeeper) {
	slices.SortFunc(dirs, func(a, b *zooKeeperDir) int { return cmp.Compare(a.path, b.path) })
	for _, d := range dirs {
		d.list(l.FS)
	}
	for _, d := range dirs {
		if d.hasSnapshots {
			servers = append(servers, l.readZooKeeper(ctx, choicesFor(d, dirs)))
		}
	}
	for _, d := range dirs {
		if !d.taken {
			servers = append(servers, l.readZooKeeper(ctx, [][]*zooKeeperDir{{d}}))
		}
	}
	return servers
}

// mostLogDirsTried bounds the loads of one server's snapshot.
const mostLogDirsTried = 5

// choicesFor returns the sets of folders that may be the server with d's snapshots, the likeliest first.
func choicesFor(d *zooKeeperDir, all []*zooKeeperDir) (choices [][]*zooKeeperDir) {
	others := slices.DeleteFunc(slices.Clone(all), func(o *zooKeeperDir) bool {
		return o.hasSnapshots || o.taken || o.newestLog < d.newestLog
	})
	shared := func(o *zooKeeperDir) (n int) {
		for n < min(len(d.path), len(o.path)) && d.path[n] == o.path[n] {
			n++
		}
		return n
	}
	slices.SortStableFunc(others, func(a, b *zooKeeperDir) int { return cmp.Compare(shared(b), shared(a)) })
	for _, o := range others[:min(len(others), mostLogDirsTried)] {
		choices = append(choices, []*zooKeeperDir{d, o})
	}
	return append(choices, []*zooKeeperDir{d})
}

func (l *loader) readZooKeeper(ctx context.Context, choices [][]*zooKeeperDir) facts.ZooKeeper {
	var dirs []*zooKeeperDir
	var tree *zookeeper.Tree
	for _, choice := range choices {
		next := l.loadTree(ctx, choice)
		// A folder that only fails to fit is another server's. Damage in it is this one's.
		if tree == nil || next.Fault == nil || errors.Is(tree.Fault.Err, zookeeper.ErrOtherLogs) {
			dirs, tree = choice, next
		}
		if tree.Fault == nil || !errors.Is(tree.Fault.Err, zookeeper.ErrOtherLogs) && choice[0].newestLog >= 0 {
			break
		}
	}
	cutShort := func(d *zooKeeperDir) bool { return vfs.CutShort(l.FS, d.path) }
	if tree.Fault == nil && slices.ContainsFunc(dirs, cutShort) {
		tree.Fault = &zookeeper.Fault{Path: dirs[0].path,
			Err: errors.New("the archive is cut off, and may lack the newest files")}
	}
	server := facts.ZooKeeper{Clusters: tree.Clusters()}
	for i := range server.Clusters {
		server.Clusters[i].Path = dirs[0].path
	}
	old := zookeeper.Purgeable(filesIn(dirs))
	for _, d := range dirs {
		d.taken = true
		dir := facts.ZooKeeperDir{Path: d.path, FileSystem: vfs.StatFileSystem(l.FS, d.path)}
		d.count(d.files, &dir.Snapshots, &dir.Logs)
		d.count(old, &dir.OldSnapshots, &dir.OldLogs)
		server.Dirs = append(server.Dirs, dir)
	}
	l.findings = append(l.findings, treeFindings(tree)...)
	return server
}

func filesIn(dirs []*zooKeeperDir) (files []zookeeper.File) {
	for _, d := range dirs {
		files = append(files, d.files...)
	}
	return files
}

// count adds up those of the files that lie in d.
func (d *zooKeeperDir) count(files []zookeeper.File, snapshots, logs *facts.Files) {
	for _, f := range files {
		into := logs
		if f.Snapshot {
			into = snapshots
		}
		if size, here := d.sizes[f.Path]; here {
			into.Count, into.Size = into.Count+1, into.Add(size)
		}
	}
}

// loadTree reads again while a fault moves, since a running ZooKeeper appends, rolls and purges.
func (l *loader) loadTree(ctx context.Context, dirs []*zooKeeperDir) *zookeeper.Tree {
	for attempt := 1; ; attempt++ {
		tree := zookeeper.Load(ctx, filesIn(dirs))
		if tree.Fault == nil || ctx.Err() != nil || attempt == metadataAttempts {
			return tree
		}
		changed := tree.Fault.MayBeWriting() && attempt == 1
		for _, d := range dirs {
			before := d.sizes
			d.list(l.FS)
			changed = changed || !maps.Equal(before, d.sizes)
		}
		if !changed {
			return tree
		}
	}
}

func treeFindings(tree *zookeeper.Tree) (found []facts.Finding) {
	add := func(code facts.Code, fault *zookeeper.Fault, consequence string) {
		if fault != nil {
			f := finding.New(code, fault.Path, vfs.Cause(fault.Err).Error()+", so "+consequence)
			if f.Position = fault.Position; errors.Is(fault.Err, fs.ErrPermission) {
				f.Remedy = "Run kseg as ZooKeeper's user, or as root."
			}
			found = append(found, f)
		}
	}
	add(finding.ZooKeeperIncomplete, tree.Fault,
		"ZooKeeper's topics and settings may be out of date, so kseg treats them as assumed")
	add(finding.ZooKeeperFileDamaged, tree.Passed, "this snapshot is passed over, as ZooKeeper would")
	add(finding.ZooKeeperFileDamaged, tree.OldDamage, "some earlier offsets and settings cannot be shown")
	return found
}
