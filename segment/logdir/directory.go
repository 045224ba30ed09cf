package logdir

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// logDir is a log directory, or the folder around partitions that were copied alone.
type logDir struct {
	dir     facts.Dir
	entries []vfs.Entry
	marked  bool // it has files that only a log directory has
	used    bool // it, or a partition in it, was asked for
	meta    statefile.Meta
}

func (s *logDir) add(p facts.Partition) { s.dir.Partitions = append(s.dir.Partitions, p) }

func (s *logDir) file(name string) string { return filepath.Join(s.dir.Path, name) }

// readLogDir reads a directory's own files, and returns the work that its partitions need.
func (l *loader) readLogDir(s *logDir) []*partitionJob {
	l.choosePartitions(s)
	s.dir.FileSystem = vfs.StatFileSystem(l.FS, s.dir.Path)
	if vfs.Tree(l.FS, s.dir.Path) != nil {
		s.dir.FS = l.FS
	}
	var jobs []*partitionJob
	for i := range s.dir.Partitions {
		jobs = append(jobs, &partitionJob{options: &l.Options, takenAt: l.takenAt, p: &s.dir.Partitions[i], detail: l.Detail})
	}
	for i := range s.dir.Related {
		jobs = append(jobs, &partitionJob{options: &l.Options, takenAt: l.takenAt, p: &s.dir.Related[i], related: true})
	}
	for _, job := range jobs {
		job.p.FS = s.dir.FS
	}
	if !s.marked {
		return jobs
	}
	l.readState(s)
	for name, field := range map[string]func(*facts.Partition) *facts.Checkpoint{
		statefile.HighWatermarkFile: func(p *facts.Partition) *facts.Checkpoint { return &p.HighWatermark },
		statefile.RecoveryPointFile: func(p *facts.Partition) *facts.Checkpoint { return &p.RecoveryPoint },
		statefile.LogStartFile:      func(p *facts.Partition) *facts.Checkpoint { return &p.LogStart },
		statefile.CleanerFile:       func(p *facts.Partition) *facts.Checkpoint { return &p.CleanerOffset },
	} {
		offsets, state := parseFile(&l.reporter, s.file(name), limits.CheckpointBytes, finding.BadCheckpoint, statefile.ParseOffsets)
		for _, job := range jobs {
			job.p.Marker, job.p.Locked = s.dir.Marker, s.dir.Locked
			*field(job.p) = entryOf(job.p, offsets, state)
		}
		switch name {
		case statefile.CleanerFile:
			s.dir.CleanerOrphans = l.orphans(s, offsets)
		case statefile.HighWatermarkFile:
			s.dir.Gone = slices.DeleteFunc(l.orphans(s, offsets), func(e facts.CheckpointEntry) bool { return e.Offset == 0 })
		}
	}
	s.dir.Malformed, l.malformed = slices.Sorted(slices.Values(l.malformed)), nil
	return jobs
}

// orphans returns the selected entries of a checkpoint whose partitions the directory does not hold.
// It empties offsets of the others.
func (l *loader) orphans(s *logDir, offsets map[statefile.TopicPartition]int64) (found []facts.CheckpointEntry) {
	for _, entry := range s.entries {
		if name, ok := statefile.ParseDirName(entry.Name); ok && (name.State == facts.Live || name.State == facts.Future) {
			delete(offsets, statefile.TopicPartition{Topic: name.Topic, Number: name.Number})
		}
	}
	for key, offset := range offsets {
		if l.Select == nil || l.Select(key.Topic, key.Number) {
			found = append(found, facts.CheckpointEntry{Topic: key.Topic, Number: key.Number, Offset: offset})
		}
	}
	slices.SortFunc(found, func(a, b facts.CheckpointEntry) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	})
	return found
}

func entryOf(p *facts.Partition, offsets map[statefile.TopicPartition]int64, file facts.Presence) facts.Checkpoint {
	if file != facts.Present {
		return facts.Checkpoint{State: file}
	}
	offset, ok := offsets[statefile.TopicPartition{Topic: p.Topic, Number: p.Number}]
	// An entry belongs to the current replica, not to a directory that once had its name.
	if !ok || p.State == facts.Delete || p.State == facts.Stray {
		return facts.Checkpoint{State: facts.Empty}
	}
	return facts.Checkpoint{State: facts.Present, Offset: offset}
}

// choosePartitions applies the selection, and adds the internal partitions beside a partial one.
func (l *loader) choosePartitions(s *logDir) {
	dir := &s.dir
	if l.Select != nil {
		dir.Partitions = slices.DeleteFunc(dir.Partitions, func(p facts.Partition) bool { return !l.Select(p.Topic, p.Number) })
		dir.Partial = true
	}
	if dir.Partial {
		dir.Usage = facts.Usage{}
		taken := map[string]bool{}
		for i := range dir.Partitions {
			taken[dir.Partitions[i].Name()] = taken[dir.Partitions[i].Name()] || dir.Partitions[i].State == facts.Live
		}
		for _, entry := range s.entries {
			name, _ := statefile.ParseDirName(entry.Name)
			p := facts.Partition{Path: s.file(entry.Name), Topic: name.Topic, Number: name.Number, State: name.State}
			if p.IsEvidence() && !taken[entry.Name] && vfs.IsDir(l.FS, p.Path) {
				dir.Related = append(dir.Related, p)
			}
		}
	}
	slices.SortFunc(dir.Partitions, comparePartitions)
	slices.SortFunc(dir.Related, comparePartitions)
}

func comparePartitions(a, b facts.Partition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number), cmp.Compare(a.Path, b.Path))
}

// readState reads who owns a log directory, and whether that broker is stopped.
func (l *loader) readState(s *logDir) {
	dir := &s.dir
	meta, state := parseFile(&l.reporter, s.file(statefile.MetaFile), limits.CheckpointBytes, finding.BadIdentity, statefile.ParseMeta)
	if state == facts.Present {
		s.meta, dir.Meta = meta, &facts.Meta{Version: meta.Version, DirectoryID: meta.DirectoryID}
	}
	dir.Marker, state = parseFile(&l.reporter, s.file(statefile.MarkerFile), limits.CheckpointBytes, "",
		func(data []byte) (facts.Marker, error) { return statefile.ParseMarker(data), nil })
	switch state {
	case facts.Missing:
		dir.Marker = facts.MarkerAbsent
	case facts.Unreadable:
		dir.Marker = facts.MarkerEmpty // its presence is all that a broker asks
	default:
	}
	dir.Locked = !l.LockHeld && vfs.IsLocked(l.FS, s.file(statefile.LockFile))
	dir.NoLockFile = !slices.ContainsFunc(s.entries, func(entry vfs.Entry) bool { return entry.Name == statefile.LockFile })
	for _, entry := range s.entries {
		if !source.MarksLogDir(entry.Name) {
			continue
		}
		if stat, err := vfs.Lstat(l.FS, s.file(entry.Name)); err == nil && entry.Name != statefile.MetaFile {
			dir.LastWrite = max(dir.LastWrite, stat.ModTime)
		} else if err == nil && dir.Meta != nil {
			dir.Meta.ModTime = stat.ModTime
		}
	}
	if data, err := vfs.ReadFile(l.FS, s.file(statefile.BootstrapFile), limits.CheckpointBytes); err == nil {
		batch, err := record.ParseBatch(data)
		dir.BadBootstrap = err != nil || batch.CheckCRC() != nil
	}
	for _, name := range dir.Foreign {
		if !dir.OnlyMetadata() {
			l.report(foreignDirectory(s.file(name)))
		}
	}
}

func foreignDirectory(path string) facts.Finding {
	f := facts.Finding{
		Code: finding.ForeignDirectory, Severity: facts.Error, Path: path,
		Message: "this directory is not named like a partition, and a broker does not start with it in its log directory",
		Remedy:  "Move it out of " + text.Path(filepath.Dir(path)) + ".",
	}
	if filepath.Base(path) == "lost+found" {
		f.Remedy = "Remove it if it is empty, or keep Kafka's files in a subdirectory of the volume and point log.dirs there."
	}
	return f
}
