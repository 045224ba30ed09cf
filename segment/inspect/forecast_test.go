package inspect_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func forecast(t *testing.T, options inspect.Options, ask inspect.ForecastOptions, paths ...string) *inspect.ForecastReport {
	t.Helper()
	snap, err := inspect.Load(t.Context(), paths, inspect.LoadOptions{Detail: facts.DetailSurvey})
	require.NoError(t, err)
	ask.Options = options
	report, err := inspect.Forecast(snap, ask)
	require.NoError(t, err)
	return report
}

func TestRecommendedLimitsShareTheBudget(t *testing.T) {
	partitions := []logtest.Partition{agedPartition("__consumer_offsets", 0, 1, 0), agedPartition("slow", 0, 6, 3, 0)}
	for i := range int32(9) {
		partitions = append(partitions, agedPartition("fast", i, 6, 5, 4, 3, 2, 1, 0))
	}
	options := with(atSceneTime, func(o *inspect.Options) { o.Capacity = 500e9 })
	report := forecast(t, options, inspect.ForecastOptions{Reserve: 100e9, Days: 10, ReplicationFactor: 3}, dirOf(t, partitions...))
	disk := report.Disks[0]
	assert.EqualValues(t, 32e9, disk.Recommendation.RetentionBytes)
	assert.InEpsilon(t, 3*disk.Topics[1].RetentionBytes, disk.Topics[0].RetentionBytes, 0.2)
	assert.InDelta(t, 320e9, 9*disk.Topics[0].RetentionBytes+disk.Topics[1].RetentionBytes, 100)
	assert.Zero(t, disk.Topics[2].RetentionBytes)
	assert.Greater(t, report.Need.Bytes, report.Need.BytesPerDay*10*3*12/10)
	assert.Equal(t, []inspect.Reach{{Percent: 85}, {Percent: 90}, {Percent: 100}}, disk.Reaches)
	assert.Empty(t, report.Findings)
}

func TestALimitThatCannotFitFillsTheDisk(t *testing.T) {
	dir := dirOf(t, agedPartition("t", 0, 3, 2, 1, 0), agedPartition("t", 1, 3, 2, 1, 0))
	options := setting("retention.ms=-1", "retention.bytes=1MiB", "segment.bytes=1MiB")
	assert.Empty(t, forecast(t, options, inspect.ForecastOptions{}, dir).Findings, "a copy's disk raises no warning")
	options.Capacity = 16 * segmentBytes
	report := forecast(t, options, inspect.ForecastOptions{}, dir)
	assert.EqualValues(t, 4<<20, report.Disks[0].WorstCaseBytes)
	assert.Equal(t, facts.Warning, findingOf(t, report.Findings, "limit-cannot-fit").Severity)
	assert.Equal(t, facts.Error, findingOf(t, report.Findings, "disk-filling").Severity)
	assert.InDelta(t, sceneTime+3*text.Day, report.Disks[0].Reaches[2].At, float64(text.Day))
}

func TestTwoScansGiveMeasuredGrowth(t *testing.T) {
	scan := func(takenAt int64, ages ...int64) string {
		snap := loadDir(t, dirOf(t, agedPartition("t", 0, ages...)), inspect.LoadOptions{Detail: facts.DetailSurvey})
		snap.TakenAt, snap.Brokers[0].TakenAt = takenAt, takenAt
		file, err := os.Create(filepath.Join(t.TempDir(), "broker.scan"))
		require.NoError(t, err)
		defer file.Close()
		require.NoError(t, inspect.WriteScan(file, snap))
		return file.Name()
	}
	report := forecast(t, inspect.Options{}, inspect.ForecastOptions{}, scan(sceneTime, 3, 2, 1, 1, 1, 1, 0, 0), scan(sceneTime-2*text.Day, 3, 2))
	require.Len(t, report.Disks, 1)
	assert.Equal(t, 3*segmentBytes, *report.Disks[0].MeasuredPerDay)
	assert.Equal(t, 3*segmentBytes, report.Disks[0].BytesPerDay)
}
