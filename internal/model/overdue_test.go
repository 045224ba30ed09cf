package model_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const today = 20_000 * text.Day

func daysAgo(days float64) int64 { return today - int64(days*float64(text.Day)) }

// written returns a partition with a segment of one record for each age in days.
func written(topic string, ages ...float64) facts.Partition {
	p := facts.Partition{Topic: topic, State: facts.Live, Marker: facts.MarkerJSON, HighWatermark: facts.Checkpoint{State: facts.Present, Offset: int64(len(ages))}}
	for i, age := range ages {
		at := daysAgo(age)
		p.Segments = append(p.Segments, facts.Segment{BaseOffset: int64(i), Bytes: 100, ModTime: at, IndexTimestamp: at, TimeIndex: facts.Present, HasIndex: true})
	}
	active := &p.Segments[len(ages)-1]
	active.Scan = &facts.Scan{First: &facts.BatchHeader{MaxTimestamp: active.ModTime, Magic: 2}, MaxTimestamp: active.ModTime, NextOffset: int64(len(ages)), ValidBytes: 100}
	return p
}

// disk is a broker whose file says 7 days, and whose checkpoints and metadata log were written today.
type disk struct {
	partitions, otherDir []facts.Partition
	history              *facts.History
	overrides            map[string]string
	files, set           []string
}

func (d disk) model(t *testing.T) *model.Model {
	t.Helper()
	b := facts.Broker{ID: new(int32(1)), Metadata: &facts.Metadata{Path: "metadata", LastWrite: today, Level: 31, History: d.history}}
	for _, partitions := range [][]facts.Partition{d.partitions, d.otherDir} {
		b.Dirs = append(b.Dirs, facts.Dir{Partitions: partitions, LastWrite: today})
	}
	b.Metadata.Topics = []facts.Topic{{Name: "a", Settings: d.overrides}, {Name: "b"}}
	snap := &facts.Snapshot{TakenAt: today, Brokers: []facts.Broker{b}}
	if d.files == nil {
		d.files = []string{"process.roles=broker"}
	}
	for _, file := range d.files {
		c, err := config.Parse("file", []byte(file))
		require.NoError(t, err)
		snap.Configs = append(snap.Configs, c)
	}
	m, err := model.New(snap, model.Options{Set: d.set})
	require.NoError(t, err)
	return m
}

// served returns the history of a broker that began to serve at each age in days.
func served(ages ...float64) *facts.History {
	h := &facts.History{Brokers: map[int32][]facts.Standing{}}
	for _, age := range ages {
		h.Brokers[1] = append(h.Brokers[1], facts.Standing{At: daysAgo(age) - text.Second}, facts.Standing{At: daysAgo(age), Serving: true})
	}
	return h
}

func TestDiskAsWitness(t *testing.T) {
	one := func(ages ...float64) []facts.Partition { return []facts.Partition{written("a", ages...)} }
	kept, crashed := one(34, 20, 10, 0), one(12, 10, 8, 6)
	lowered := served(40)
	lowered.Limits = map[string]map[string]int64{"a": {"retention.ms": today - text.Minute}}
	torn := one(12, 10, 8, 6)
	torn[0].Segments[3].ModTime = today
	week := map[string]string{"retention.ms": "604800000"}
	const described = "Dynamic configs for topic a are:\n  retention.ms=604800000 sensitive=false synonyms={}\n"
	for name, c := range map[string]struct {
		disk
		doubted bool
	}{
		"one long run":                {disk{partitions: one(34, 0), history: served(40)}, true},
		"restarts not recorded":       {disk{partitions: kept}, true},
		"another topic's appends":     {disk{partitions: append(one(34, 33), written("b", 2, 1, 0))}, true},
		"a size limit":                {disk{partitions: one(4, 3, 2, 1, 0), files: []string{"process.roles=broker\nlog.retention.bytes=100"}}, true},
		"an override":                 {disk{partitions: kept, overrides: week, history: served(40)}, true},
		"two of three set":            {disk{partitions: kept, set: []string{"retention.ms=7d", "retention.bytes=-1"}}, true},
		"all three set":               {disk{partitions: kept, set: []string{"retention.ms=7d", "retention.bytes=-1", "cleanup.policy=delete"}}, false},
		"described":                   {disk{partitions: kept, files: []string{"process.roles=broker", described}}, false},
		"the right settings":          {disk{partitions: kept, files: []string{"process.roles=broker\nlog.retention.hours=2160"}}, false},
		"only a what-if is shorter":   {disk{partitions: one(6, 4, 2, 0), set: []string{"retention.ms=1d"}}, false},
		"lowered just now":            {disk{partitions: kept, overrides: week, history: lowered}, false},
		"due only since the crash":    {disk{partitions: crashed, history: served(40, 5, 4, 0)}, false},
		"an append at each start":     {disk{partitions: one(12, 6, 4, 3, 2, 1), history: served(40, 4, 3, 2, 1)}, false},
		"recovery renewed an mtime":   {disk{partitions: torn}, false},
		"work on another disk":        {disk{partitions: crashed, otherDir: []facts.Partition{written("b", 2, 1, 0)}, history: served(40)}, false},
		"checks are further apart":    {disk{partitions: kept, files: []string{"process.roles=broker\nlog.retention.check.interval.ms=2000000000"}}, false},
		"the limit's age is not told": {disk{partitions: kept, overrides: week}, false},
	} {
		assumes := c.model(t).Replicas()[0].Assumes
		assert.Equal(t, c.doubted, slices.Contains(assumes, model.SettingsInForce), name)
		assert.Equal(t, c.doubted, len(assumes) > 0, name)
	}
}

func TestDoubtReachesTopicsThatInheritTheSameLimit(t *testing.T) {
	d := disk{partitions: []facts.Partition{written("a", 7.5, 1), written("b", 34, 20, 10, 1)}, history: served(40)}
	assert.Equal(t, []string{model.SettingsInForce}, d.model(t).Replicas()[0].Assumes)
	d.overrides = map[string]string{"retention.ms": "604800000"}
	assert.Empty(t, d.model(t).Replicas()[0].Assumes)
}

func TestWithoutSettingsTheDiskSaysWhatWasKept(t *testing.T) {
	found := disk{partitions: []facts.Partition{written("a", 34.9, 20, 10, 0)}, files: []string{}}.model(t).SettingsFindings()
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Message, "this topic has kept at least 34 d")
}

func TestReleaseThatMayDropStaticHoursIsAnAssumption(t *testing.T) {
	const described = "Dynamic configs for topic a are:\nDynamic configs for broker 1 are:\nDefault configs for brokers in the cluster are:\n" +
		"  message.max.bytes=5 sensitive=false synonyms={}\n"
	snap := disk{partitions: []facts.Partition{written("a", 2, 0)}, files: []string{"process.roles=broker\nlog.retention.hours=24", described}}.model(t).Snapshot
	snap.Brokers[0].Metadata = nil
	m, err := model.New(snap, model.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{model.KafkaVersion}, m.Replicas()[0].Assumes)
}
