// Package inspect is kseg's front door: paths and options in, the answers that the commands print
// out.
//
// [Load] reads log directories into a snapshot of facts. The other functions answer one question
// each about a snapshot, and those without a context touch no file. Every report has the JSON
// form that the command of the same name prints: a field that does not apply is absent, and one
// that is not known is null. Times are epoch milliseconds.
package inspect

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/format/scanfile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// LoadOptions say what [Load] reads. The zero value reads what a retention verdict needs.
type LoadOptions struct {
	// FS, if set, has the paths, ConfigFiles and GroupsFiles in place of the disk. The snapshot keeps
	// it for the calls that read records. Files that offer [io.ReaderAt] are read in place.
	FS fs.FS
	// ConfigFiles hold settings, in any form that kseg detects.
	ConfigFiles []string
	// GroupsFiles hold the output of kafka-consumer-groups --describe or of ConsumerOffsetChecker.
	GroupsFiles []string
	// Schemas are for [LoadSources], which decodes Avro, Protobuf and JSON Schema with them and with the
	// _schemas topic among its paths. Each is a log directory that has that topic, the JSON of a
	// registry's /schemas, an .avsc or .proto file, or a folder of such files.
	Schemas []string
	// Topics, if any, select the topics. They are patterns as [path.Match] takes them.
	Topics []string
	// Partitions, if any, select the partition numbers.
	Partitions []int32
	Detail     facts.Detail
	// AllOffsets reads the whole of __consumer_offsets. Otherwise its newest 16 MiB are read.
	AllOffsets bool
	// LockHeld says that the caller holds the lock on the directories' .lock, which Load then
	// leaves alone, since closing it would release the lock.
	LockHeld bool
	// OwnTopics lets the metadata of a very large cluster be [facts.Metadata.Abridged], to save memory.
	// It has no effect beside scan files.
	OwnTopics bool
	Read      ReadOptions
}

// Load reads the facts below paths. A path is a folder with log directories at any depth, a log
// directory, a partition, one of its files, a scan file, or a .tar, .tar.gz, .tar.zst or .zip
// archive, within which it may go on as in a folder. "-" is a tar or a scan on standard input.
// Damage is no error: it is among the findings.
func Load(ctx context.Context, paths []string, options LoadOptions) (*facts.Snapshot, error) {
	selects, err := options.selection()
	if err != nil {
		return nil, err
	}
	if options.FS, err = options.open(ctx, paths, selects); err != nil {
		return nil, err
	}
	configs, err := options.readConfigs()
	if err != nil {
		return nil, err
	}
	groupsFiles, err := readGiven(options.FS, options.GroupsFiles, limits.GroupsFileBytes, groups.ParseFile)
	if err != nil {
		return nil, err
	}
	var scans, disks []string
	for _, given := range paths {
		if kind, _ := source.Of(options.FS, given); kind == source.Scan {
			scans = append(scans, given)
		} else {
			disks = append(disks, given)
		}
	}
	parts, err := readScans(ctx, scans, options, selects)
	if err != nil {
		return nil, err
	}
	if len(disks) > 0 || len(scans) == 0 {
		options.OwnTopics = options.OwnTopics && len(scans) == 0
		read, err := readDisks(ctx, disks, options, selects)
		if err != nil {
			return nil, err
		}
		parts = append(parts, scanfile.Part{Snapshot: read})
	}
	snap := scanfile.Merge(parts)
	snap.Paths, snap.Topics = paths, options.Topics
	snap.Configs, snap.GroupsFiles = append(snap.Configs, configs...), append(snap.GroupsFiles, groupsFiles...)
	if selects != nil && len(snap.Brokers) > 0 && !hasPartitions(snap) {
		return nil, errkind.Newf(errkind.ErrNoMatch,
			"no partition in %s matches the selected topics and partitions", strings.Join(paths, ", "))
	}
	return snap, nil
}

// open returns the source in which the archives among the paths are folders.
func (o LoadOptions) open(ctx context.Context, paths []string, selects func(string, int32) bool) (fs.FS, error) {
	fsys, err := source.Open(ctx, o.FS, paths, source.Options{
		Files: slices.Concat(o.ConfigFiles, o.GroupsFiles), Select: selects,
		Deep: o.Detail >= facts.DetailDeep, AllOffsets: o.AllOffsets, Segment: o.Read.SegmentOptions(),
	})
	return fsys, errkind.BadFile(err)
}

func readDisks(ctx context.Context, paths []string, options LoadOptions, selects func(string, int32) bool) (*facts.Snapshot, error) {
	meter := options.Read.meter()
	snap, err := logdir.Load(ctx, paths, logdir.Options{
		FS: options.FS, Detail: options.Detail, Select: selects, LockHeld: options.LockHeld, OwnTopics: options.OwnTopics,
		Segment: meter.segmentOptions(), OnPartition: meter.onPartition,
	})
	if err != nil {
		return nil, err
	}
	if len(options.ConfigFiles) == 0 {
		snap.Findings = append(snap.Findings, configsNearby(snap)...)
	}
	offsets := groups.ReadOptions{Segment: meter.segmentOptions()}
	if options.AllOffsets {
		offsets.Budget = groups.Everything
	}
	return snap, groups.Read(ctx, snap, offsets)
}

// selection returns the test for a partition, or nil if all are wanted.
func (o LoadOptions) selection() (func(topic string, partition int32) bool, error) {
	for _, pattern := range o.Topics {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, errkind.Newf(errkind.ErrOption, "LoadOptions.Topics %q: %w", pattern, err)
		}
	}
	if len(o.Topics) == 0 && len(o.Partitions) == 0 {
		return nil, nil //nolint:nilnil // no selection is no failure
	}
	return func(topic string, partition int32) bool {
		matches := func(pattern string) bool { ok, _ := path.Match(pattern, topic); return ok }
		return (len(o.Topics) == 0 || slices.ContainsFunc(o.Topics, matches)) &&
			(len(o.Partitions) == 0 || slices.Contains(o.Partitions, partition))
	}, nil
}

func hasPartitions(snap *facts.Snapshot) bool {
	for b := range snap.Brokers {
		for range snap.Brokers[b].Partitions() {
			return true
		}
	}
	return false
}

// readGiven reads and parses the text files that the user named.
func readGiven[T any](fsys fs.FS, paths []string, limit int64, parse func(string, []byte) (T, error)) ([]T, error) {
	var all []T
	for _, file := range paths {
		data, err := vfs.ReadGiven(fsys, file, limit)
		if err != nil {
			return nil, errkind.BadFile(fmt.Errorf("%s: %w", file, vfs.Cause(err)))
		}
		parsed, err := parse(file, data)
		if err != nil {
			return nil, errkind.BadFile(err)
		}
		all = append(all, parsed)
	}
	return all, nil
}
