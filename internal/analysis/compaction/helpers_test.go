package compaction

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
	"github.com/kseg/kseg/segment/retention"
)

const (
	t0  int64 = 1_700_000_000_000
	day int64 = 86_400_000
)

// scene is one compacted partition, and how it is judged.
type scene struct {
	logtest.Partition
	dir logtest.Dir
	// now is given if it is not zero. Otherwise the time is a year after t0.
	now     int64
	set     []string
	broker  string
	version string
	reading Reading
	saved   bool
	// edit changes the partition's files before they are read.
	edit func(dir string) error
}

func newScene(segments ...logtest.Segment) *scene {
	return &scene{Partition: logtest.Partition{Topic: "t", Segments: segments}, reading: ReadTails}
}

func (s *scene) write(t testing.TB, root string) {
	dir := s.dir
	dir.Partitions = append([]logtest.Partition{s.Partition}, dir.Partitions...)
	require.NoError(t, dir.Write(root))
	if s.edit != nil {
		require.NoError(t, s.edit(filepath.Join(root, s.Name())))
	}
	if dir.ModTime != 0 {
		require.NoError(t, os.Chtimes(filepath.Join(root, logtest.MetaFile), time.Time{}, time.UnixMilli(t0-day)))
	}
}

func (s *scene) survey(t testing.TB) *Entry {
	root := t.TempDir()
	s.write(t, root)
	return s.surveyOf(t, root)
}

func (s *scene) surveyOf(t testing.TB, root string) *Entry {
	snap, err := logdir.Load(t.Context(), []string{root}, logdir.Options{Detail: facts.DetailSurvey})
	require.NoError(t, err)
	snap.TakenAt, snap.Saved = t0+365*day, s.saved
	if s.broker != "" {
		file, err := config.Parse("server.properties", []byte(s.broker))
		require.NoError(t, err)
		snap.Configs = append(snap.Configs, file)
	}
	options := model.Options{Set: append([]string{"t:cleanup.policy=compact"}, s.set...)}
	if s.now != 0 {
		options.Now = time.UnixMilli(s.now)
	}
	if s.version != "" {
		options.KafkaVersion, err = retention.ParseVersion(s.version)
		require.NoError(t, err)
	}
	m, err := model.New(snap, options)
	require.NoError(t, err)
	entries, err := Survey(t.Context(), m, s.reading, segment.Options{})
	require.NoError(t, err)
	for i := range entries {
		if entries[i].Replica.Topic == s.Topic {
			return &entries[i]
		}
	}
	require.FailNow(t, "the partition was not found")
	return nil
}

// result is a simulation with the batches that it keeps.
type result struct {
	*Simulation
	survivors, headers []int64
	// horizons has the stamped batches by their last offset.
	horizons map[int64]int64
}

func simulate(t testing.TB, e *Entry, options SimulatorOptions) result {
	r := result{horizons: map[int64]int64{}}
	options.OnKept = func(k Kept) error {
		if r.survivors = append(r.survivors, k.Offsets...); len(k.Offsets) == 0 {
			r.headers = append(r.headers, k.LastOffset)
		}
		if k.Horizon >= 0 {
			r.horizons[k.LastOffset] = k.Horizon
		}
		return nil
	}
	var err error
	r.Simulation, err = NewSimulator(options).Simulate(t.Context(), e)
	require.NoError(t, err)
	return r
}

// put returns a batch with a record for each key. A key that ends in "-" is a tombstone, and "null"
// is no key.
func put(timestamp int64, keys ...string) logtest.Batch {
	b := logtest.Batch{Timestamp: timestamp}
	for _, key := range keys {
		r := logtest.KV(key, "value")
		if name, ok := strings.CutSuffix(key, "-"); ok {
			r = logtest.Tombstone(name)
		} else if key == "null" {
			r.Key = nil
		}
		b.Records = append(b.Records, r)
	}
	return b
}

// seg returns a segment that was last written when its last batch is dated.
func seg(batches ...logtest.Batch) logtest.Segment {
	return logtest.Segment{Batches: batches, ModTime: batches[len(batches)-1].Timestamp}
}

// severities returns the findings' severities by code, or nil if there are none.
func severities(findings []facts.Finding) (byCode map[facts.Code]facts.Severity) {
	for _, f := range findings {
		if byCode == nil {
			byCode = map[facts.Code]facts.Severity{}
		}
		byCode[f.Code] = f.Severity
	}
	return byCode
}
