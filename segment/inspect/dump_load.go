package inspect

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/kseg/kseg/internal/analysis/dump"
	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// Sources are the partitions and files that [Dump] and [Locate] read.
type Sources struct {
	// Snapshot has the partitions. It has no brokers if only files outside any log were given.
	Snapshot *facts.Snapshot

	files   []dump.Source
	read    ReadOptions
	schemas *dump.Schemas
}

// LoadSources is [Load] for reading records. It also takes files that are no part of a log: a
// .deleted, .swap or .cleaned segment, a KRaft snapshot, or a segment under any other name. Such a
// path stands for that file alone.
func LoadSources(ctx context.Context, paths []string, options LoadOptions) (*Sources, error) {
	selects, err := options.selection()
	if err != nil {
		return nil, err
	}
	if options.FS, err = options.open(ctx, paths, selects); err != nil {
		return nil, err
	}
	if err := source.NeedRecords(options.FS); err != nil {
		return nil, err
	}
	s := &Sources{Snapshot: &facts.Snapshot{Paths: paths, TakenAt: time.Now().UnixMilli(), Detail: options.Detail}, read: options.Read}
	var logs []string
	seen := map[string]bool{}
	for _, path := range paths {
		switch kind, _ := source.Of(options.FS, path); { // Load explains what is wrong with a path
		case kind.HasNoRecords(path):
			return nil, errkind.Newf(errkind.ErrNoRecords, "%s holds no records: give a .log file, a partition or a log directory. "+
				"kseg dump-log prints indexes and producer snapshots", path)
		case kind != source.Batches:
			logs = append(logs, path)
		case !seen[vfs.Abs(options.FS, path)]:
			seen[vfs.Abs(options.FS, path)] = true
			if p := folderOf(options.FS, path); selects == nil || selects(p.Topic, p.Number) {
				s.files = append(s.files, dump.Source{Partition: p, File: filepath.Clean(path), Ambiguous: true})
			}
		}
	}
	switch {
	case len(logs) > 0 || len(paths) == 0:
		if s.Snapshot, err = Load(ctx, logs, options); err != nil {
			return nil, err
		} else if err := source.NeedBroker(s.Snapshot); err != nil && len(s.files) == 0 {
			return nil, err
		}
	case len(s.files) == 0:
		return nil, errkind.Newf(errkind.ErrNoMatch,
			"none of %s belongs to the selected topics and partitions", strings.Join(paths, ", "))
	}
	if s.Snapshot.Saved {
		return nil, errkind.Newf(errkind.ErrNoRecords, "a scan file holds no records: give the log directory itself")
	}
	schemasFS, err := source.Open(ctx, options.FS, options.Schemas, source.Options{})
	if err != nil {
		return nil, errkind.BadFile(err)
	}
	read := logdir.Options{FS: schemasFS, Segment: ReadOptions{InflateLimit: options.Read.InflateLimit}.SegmentOptions()}
	if s.schemas, err = dump.LoadSchemas(ctx, s.Snapshot, options.Schemas, read); err != nil {
		return nil, errkind.BadFile(err)
	}
	return s, nil
}

// folderOf names the partition that a file lies in.
func folderOf(fsys fs.FS, path string) *facts.Partition {
	folder := filepath.Base(filepath.Dir(vfs.Abs(fsys, path)))
	p := &facts.Partition{Path: filepath.Dir(path), FS: fsys, Topic: folder, Number: -1, State: facts.Live}
	if name, ok := statefile.ParseTieredDirName(folder); ok {
		p.Topic, p.Number, p.State = name.Topic, name.Number, name.State
	} else if name, ok := statefile.ParseDirName(folder); ok {
		p.Topic, p.Number, p.State = name.Topic, name.Number, name.State
	}
	return p
}

// bestReplicas returns a source for one copy of each partition, and what that leaves out.
func (s *Sources) bestReplicas(ctx context.Context, read partition.ReadOptions) ([]dump.Source, []facts.Finding, error) {
	// Judged at a later time, old records would count as expired, and a copy that lacks them as complete.
	m, err := Options{Now: LastWrite(s.Snapshot)}.model(s.Snapshot, facts.DetailSurvey)
	if err != nil {
		return nil, nil, err
	}
	chosen, findings, err := replica.Choose(ctx, m, read)
	return convertAll(chosen, func(r *model.Replica) dump.Source {
		return dump.Source{Partition: r.Partition, Ambiguous: r.State != facts.Live && r.Disowned == ""}
	}), findings, err
}

// partitions returns a source for each partition of the snapshot.
func (s *Sources) partitions() []dump.Source {
	var sources []dump.Source
	copies := map[string]int{}
	for b := range s.Snapshot.Brokers {
		for _, p := range s.Snapshot.Brokers[b].Partitions() {
			sources = append(sources, dump.Source{Partition: p})
			copies[p.Name()]++
		}
	}
	for i := range sources {
		p := sources[i].Partition
		sources[i].Ambiguous = copies[p.Name()] > 1 || p.State != facts.Live
	}
	return sources
}
