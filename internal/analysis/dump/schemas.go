package dump

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/schema"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// Schemas are those that were given, and those in a registry's topic. That topic is read only when
// a record first names a schema.
type Schemas struct {
	registry schema.Registry
	topic    []*facts.Partition
	options  segment.Options
	once     sync.Once
	hasFiles bool
}

// LoadSchemas takes the registry's topic from a snapshot, and more from paths: schema files, a
// registry's JSON, partitions of its topic, and folders or log directories that hold any of these.
func LoadSchemas(ctx context.Context, snap *facts.Snapshot, paths []string, options logdir.Options) (*Schemas, error) {
	s := &Schemas{options: options.Segment}
	s.addTopic(snap, false)
	for _, path := range paths {
		if err := s.addPath(ctx, path, options); err != nil {
			return nil, err
		}
	}
	s.hasFiles = s.registry.HasFiles()
	return s, s.registry.Check()
}

// addTopic takes the registry's topic. A partition that was named by itself is it, whatever its name.
func (s *Schemas) addTopic(snap *facts.Snapshot, anyName bool) {
	for b := range snap.Brokers {
		s.topic = append(s.topic, snap.Brokers[b].Internal(facts.SchemasTopic)...)
		for _, p := range snap.Brokers[b].Partitions() {
			if anyName && p.Topic != facts.SchemasTopic {
				s.topic = append(s.topic, p)
			}
		}
	}
}

func (s *Schemas) addPath(ctx context.Context, path string, options logdir.Options) error {
	kind, err := source.Of(options.FS, path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, vfs.Cause(err))
	} else if kind == source.Foreign || kind == source.Stream {
		return s.addFile(options.FS, path)
	}
	files, isPartition, err := schemaFiles(options.FS, path, kind, limits.DirectoryDepth)
	for _, file := range files {
		err = errors.Join(err, s.addFile(options.FS, file))
	}
	if err != nil {
		return err
	}
	options.Select = func(topic string, _ int32) bool { return isPartition || topic == facts.SchemasTopic }
	known := len(s.topic)
	if snap, err := logdir.Load(ctx, []string{path}, options); err == nil {
		s.addTopic(snap, isPartition)
	} else if !errors.Is(err, logdir.ErrNoData) {
		return err
	}
	if len(files) == 0 && len(s.topic) == known {
		return fmt.Errorf("%s holds no schemas: no partition of %s, and no .avsc, .proto or .json file", path, facts.SchemasTopic)
	}
	return nil
}

// schemaFiles finds those below a path, outside Kafka's own directories.
func schemaFiles(fsys fs.FS, path string, kind source.Kind, depth int) (files []string, isPartition bool, err error) {
	if kind != source.Folder || depth == 0 {
		return nil, true, nil
	}
	entries, err := vfs.ReadDir(fsys, path)
	if kind := source.OfDir(entries); err != nil || kind != source.Folder {
		return nil, kind == source.Partition, err
	}
	for _, entry := range entries {
		below := filepath.Join(path, entry.Name)
		if entry.IsDir() {
			more, _, err := schemaFiles(fsys, below, source.Folder, depth-1)
			if files = append(files, more...); err != nil {
				return nil, false, err
			}
		} else if slices.Contains([]string{".avsc", ".proto", ".json"}, strings.ToLower(filepath.Ext(below))) {
			files = append(files, below)
		}
	}
	slices.Sort(files)
	return files, false, nil
}

func (s *Schemas) addFile(fsys fs.FS, path string) error {
	data, err := vfs.ReadGiven(fsys, path, limits.ConfigBytes)
	var content string
	if err == nil {
		content, err = plaintext.Decode(data)
	}
	if err == nil {
		err = s.registry.AddFile(filepath.ToSlash(path), content)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, vfs.Cause(err))
	}
	return nil
}

// readTopic adds what can be read. A schema that was lost to damage is reported where it is missed.
func (s *Schemas) readTopic(ctx context.Context) {
	for _, p := range s.topic {
		options := partition.ReadOptions{SkipDamaged: true, Segment: s.options}
		_ = partition.ReadBatches(ctx, p, math.MinInt64, partition.End, options, func(c *partition.Cursor) error {
			for c.Next() {
				s.registry.AddRecord(c.Record().Key, c.Record().Value)
			}
			return nil
		})
	}
}

// Undecoded remembers why keys and values that name a schema stayed raw. Several cores use it at once.
type Undecoded struct {
	mutex sync.Mutex
	// causes has the first in the alphabet for each subject, so that it does not depend on the order of reading.
	causes map[schema.Subject]string
}

func (u *Undecoded) note(subject schema.Subject, err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.causes == nil {
		u.causes = map[schema.Subject]string{}
	}
	if old, known := u.causes[subject]; !known || err.Error() < old {
		u.causes[subject] = err.Error()
	}
}

// Finding returns the one note on all of them, if there are any.
func (u *Undecoded) Finding() (facts.Finding, bool) {
	var parts []string
	for subject, cause := range maps.All(u.causes) {
		what := "values"
		if subject.IsKey {
			what = "keys"
		}
		parts = append(parts, fmt.Sprintf("%s of %s (%s)", what, subject.Topic, cause))
	}
	slices.Sort(parts)
	message := "some data looks like a schema registry's encoding but could not be decoded, " +
		"so it is shown and searched as bytes: "
	return finding.New(finding.SchemaNotDecoded, "", message+text.List(parts, 3)), len(parts) > 0
}

// codec returns the decoding of a topic that is none of Kafka's own.
func (s *Schemas) codec(ctx context.Context, topic string, undecoded *Undecoded) *codec {
	hasFiles := s.hasFiles
	decode := func(dst []byte, subject schema.Subject, data []byte, r *record.Record, header string) ([]byte, error) {
		if !hasFiles && !partition.MayNameSchema(data, r) {
			return dst, schema.ErrPlain
		}
		e := schema.Unwrap(data, lastHeader(r, header))
		if !hasFiles && !e.Named() {
			return dst, schema.ErrPlain
		}
		s.once.Do(func() { s.readTopic(ctx) })
		out, err := s.registry.Decode(dst, subject, e)
		if err != nil && !errors.Is(err, schema.ErrPlain) {
			undecoded.note(subject, err)
		}
		return out, err
	}
	return &codec{
		bySchema: true, guessesKeys: hasFiles,
		key: func(dst []byte, r *record.Record) ([]byte, error) {
			return decode(dst, schema.Subject{Topic: topic, IsKey: true}, r.Key, r, schema.KeyHeader)
		},
		value: func(dst []byte, r *record.Record, _ bool) ([]byte, error) {
			return decode(dst, schema.Subject{Topic: topic}, r.Value, r, schema.ValueHeader)
		},
	}
}

func lastHeader(r *record.Record, name string) (last []byte) {
	for key, value := range r.Headers() {
		if string(key) == name {
			last = value
		}
	}
	return last
}
