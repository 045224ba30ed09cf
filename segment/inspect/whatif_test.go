package inspect_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// segmentBytes is the size of each segment of an agedPartition.
var segmentBytes = int64(len(agedPartition("t", 0, 0).Segments[0].Files().Log))

func whatIf(t *testing.T, snap *facts.Snapshot, options inspect.Options, change inspect.Change) *inspect.RetentionReport {
	t.Helper()
	report, err := inspect.WhatIf(t.Context(), snap, options, change)
	require.NoError(t, err)
	return report
}

func describing(t *testing.T, overrides string) inspect.LoadOptions {
	t.Helper()
	path := filepath.Join(t.TempDir(), "configs.txt")
	require.NoError(t, os.WriteFile(path, []byte(overrides), 0o644))
	return inspect.LoadOptions{ConfigFiles: []string{path}}
}

func TestFreeTakesTheOldestDataFirst(t *testing.T) {
	load := describing(t, "Dynamic configs for topic a are:\n  retention.ms=2592000000 sensitive=false synonyms={}\nDynamic configs for topic b are:\n")
	snap := loadDir(t, dirOf(t, agedPartition("a", 0, 20, 4, 0), agedPartition("b", 0, 6, 5, 3, 0)), load)
	report := whatIf(t, snap, atSceneTime, inspect.Change{Free: 2*segmentBytes + 1})
	assert.Equal(t, 3*segmentBytes, report.ReclaimableBytes)
	assert.Zero(t, report.Baseline.ReclaimableBytes)
	b, a := report.WhatIf.Topics[0], report.WhatIf.Topics[1]
	assert.Equal(t, []inspect.SettingChange{{Key: "retention.ms", Before: "604800000", After: strconv.FormatInt(5*text.Day-1, 10)}}, b.Settings)
	assert.Equal(t, sceneTime-5*text.Day, b.After.Since)
	assert.Contains(t, b.Undo[0], "--delete-config retention.ms")
	assert.Contains(t, a.Undo[0], "--add-config retention.ms=2592000000", "removing the override would let the broker's 7 days delete at once")
	assert.Empty(t, a.Check+b.Check)
}

func TestFreeCutsPastAFutureTimestamp(t *testing.T) {
	snap := loadDir(t, dirOf(t, agedPartition("t", 0, -5000, 9, 8, 2, 0), agedPartition("t", 1, 6, 1, 0), agedPartition("u", 0, 6, 0)), inspect.LoadOptions{})
	report := whatIf(t, snap, atSceneTime, inspect.Change{Free: 1})
	assert.Equal(t, []inspect.Cut{{Topic: "t", Partition: 0, Offset: 10}}, report.WhatIf.Cuts)
	assert.Equal(t, "start-offset time time within-limits within-limits", reasonsOf(report.Partitions[0]))
	assert.Len(t, report.WhatIf.Topics, 1)

	report = whatIf(t, snap, atSceneTime, inspect.Change{Free: 6 * segmentBytes})
	assert.Equal(t, []inspect.Cut{{Topic: "t", Partition: 0, Offset: 40}, {Topic: "t", Partition: 1, Offset: 10}}, report.WhatIf.Cuts)
	assert.Empty(t, report.WhatIf.Topics[0].Settings, "a lower retention.ms would not free the blocked partition")
	assert.Equal(t, 6*segmentBytes, report.ReclaimableBytes)
}

func TestFreeSparesStateUnlessItIsNamed(t *testing.T) {
	dir := dirOf(t, agedPartition("__consumer_offsets", 0, 6, 0), agedPartition("state", 0, 6, 0), agedPartition("t", 0, 1, 0))
	load := describing(t, "Dynamic configs for topic state are:\n  cleanup.policy=compact sensitive=false synonyms={}\n")
	report := whatIf(t, loadDir(t, dir, load), atSceneTime, inspect.Change{Free: 2 * segmentBytes})
	assert.Equal(t, &inspect.Goal{Bytes: 2 * segmentBytes, MostBytes: segmentBytes}, report.WhatIf.Goal)
	assert.Empty(t, report.WhatIf.Topics)
	findingOf(t, report.Findings, "goal-out-of-reach")

	load.Topics = []string{"state"}
	report = whatIf(t, loadDir(t, dir, load), atSceneTime, inspect.Change{Free: 1})
	assert.Equal(t, segmentBytes, report.ReclaimableBytes)
	assert.Contains(t, report.WhatIf.Topics[0].Apply[0], ",cleanup.policy=[compact,delete]'")
	assert.Contains(t, report.WhatIf.Topics[0].Undo[0], "cleanup.policy=compact")
	findingOf(t, report.Findings, "change-loses-state")
}

func TestEveryReachableGoalIsReached(t *testing.T) {
	snap := loadDir(t, dirOf(t, agedPartition("a", 0, 9, 3, 6, 1), agedPartition("a", 1, 2, 2, 1), agedPartition("b", 0, 8, -900, 4, 9, -800, 1)), inspect.LoadOptions{})
	most := whatIf(t, snap, atSceneTime, inspect.Change{Free: 1}).WhatIf.Goal.MostBytes
	require.Equal(t, 12*segmentBytes, most, "all but the active segment that only a cut could reach")
	for goal := segmentBytes; goal <= most; goal += segmentBytes {
		freed := whatIf(t, snap, atSceneTime, inspect.Change{Free: goal}).ReclaimableBytes
		assert.GreaterOrEqual(t, freed, goal)
		assert.Less(t, freed, goal+3*segmentBytes)
	}
}

func TestBeforeTellsFreedFromHidden(t *testing.T) {
	snap := loadDir(t, dirOf(t, agedPartition("t", 0, -5000, 9, 2, 1)), inspect.LoadOptions{})
	for _, c := range []struct{ offset, cut, segments, hidden int64 }{{5, 5, 0, 5}, {10, 10, 2, 0}, {25, 25, 2, 5}, {-1, 40, 3, 10}} {
		report := whatIf(t, snap, atSceneTime, inspect.Change{BeforeOffset: &c.offset})
		assert.Equal(t, c.cut, report.WhatIf.Cuts[0].Offset)
		assert.Equal(t, c.segments*segmentBytes, report.ReclaimableBytes, c.offset)
		assert.Equal(t, c.hidden, report.WhatIf.Topics[0].HiddenRecords, c.offset)
	}
	report := whatIf(t, snap, atSceneTime, inspect.Change{BeforeOffset: new(int64(41))})
	assert.Empty(t, report.WhatIf.Cuts)
	assert.Contains(t, findingOf(t, report.Findings, "cut-refused").Message, "above the high watermark, 40")
	report = whatIf(t, snap, atSceneTime, inspect.Change{BeforeTime: time.UnixMilli(sceneTime)})
	assert.Empty(t, report.WhatIf.Cuts)
	assert.Contains(t, findingOf(t, report.Findings, "cut-inexact").Message, "dated in the future")
}

func TestBeforeATimeCutsWhereTheBrokerSeeks(t *testing.T) {
	answers := fixture.Load(t, fixture.Demo)
	snap := loadDir(t, fixture.Path(fixture.Demo), inspect.LoadOptions{Topics: []string{"orders"}, Partitions: []int32{0}})
	compared := 0
	for _, p := range answers.Partitions {
		for _, seek := range p.Seeks {
			if p.Name() == "orders-0" && seek.Offset > 0 {
				report := whatIf(t, snap, inspect.Options{Now: time.UnixMilli(answers.Now)}, inspect.Change{BeforeTime: time.UnixMilli(seek.Time)})
				assert.Equal(t, []inspect.Cut{{Topic: "orders", Offset: seek.Offset}}, report.WhatIf.Cuts)
				compared++
			}
		}
	}
	assert.Positive(t, compared)
}

func TestGroupsThatLoseRecordsAreNamed(t *testing.T) {
	answers := fixture.Load(t, fixture.Demo)
	commit := answers.Commits[0]
	snap := loadDir(t, fixture.Path(fixture.Demo), inspect.LoadOptions{Topics: []string{commit.Topic}, Partitions: []int32{commit.Partition}})
	report := whatIf(t, snap, inspect.Options{Now: time.UnixMilli(answers.Now)}, inspect.Change{BeforeOffset: new(int64(-1))})
	p := report.Partitions[0]
	assert.Contains(t, report.Unread, inspect.Unread{Group: commit.Group, Topic: commit.Topic, Records: *p.HighWatermark - commit.Offset})
	assert.True(t, report.Coverage.Complete())
}
