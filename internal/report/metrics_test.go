package report

import (
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

var sampleLine = regexp.MustCompile(`^(kseg_\w+(?:\{(?:\w+="(?:[^"\\]|\\["\\])*",?)+\})?) (\S+)$`)

// seriesOf returns the values by series, and requires that each is well formed and occurs once.
func seriesOf(t *testing.T, r *doctor.Report) map[string]float64 {
	t.Helper()
	series := map[string]float64{}
	for line := range strings.Lines(rendered(t, Metrics, r)) {
		if strings.HasPrefix(line, "# ") {
			continue
		}
		match := sampleLine.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		require.NotNil(t, match, line)
		require.NotContains(t, series, match[1])
		value, err := strconv.ParseFloat(match[2], 64)
		require.NoError(t, err)
		series[match[1]] = value
	}
	return series
}

func familyOf(series map[string]float64, prefix string) (n int, sum float64) {
	for name, value := range series {
		if strings.HasPrefix(name, prefix) {
			n, sum = n+1, sum+value
		}
	}
	return n, sum
}

// twinBrokers are three brokers of different clusters, with one id, one path and odd topics.
func twinBrokers(t *testing.T) *doctor.Report {
	t.Helper()
	snap := blockedTopics(t, 1, oddNames...)
	for _, cluster := range []string{"second", "third"} {
		twin := snap.Brokers[0]
		twin.ClusterID, twin.Dirs = cluster, slices.Clone(twin.Dirs)
		snap.Brokers = append(snap.Brokers, twin)
	}
	return diagnosisOf(t, snap, inspect.Options{Capacity: 1 << 30})
}

func TestMetricsAgreeWithTheDiagnosis(t *testing.T) {
	r := diagnosisOfDemo(t, 640<<10)
	series := seriesOf(t, r)
	assert.InDelta(t, float64(r.Now)/1000, series["kseg_report_timestamp_seconds"], 0.001)
	assert.Positive(t, r.BlockedBytes)
	assert.EqualValues(t, r.BlockedBytes, series[`kseg_topic_blocked_bytes{topic="gps-pings"}`])
	assert.EqualValues(t, 1, series[`kseg_finding_occurrences{code="future-timestamp",severity="error"}`])
	for family, want := range map[string]int64{
		"kseg_topic_log_bytes": r.LogBytes, "kseg_topic_reclaimable_bytes": r.ReclaimableBytes,
		"kseg_disk_capacity_bytes": 640 << 10, "kseg_disk_used_bytes": *r.Disks[0].UsedBytes,
	} {
		_, sum := familyOf(series, family)
		assert.EqualValues(t, want, sum, family)
	}
}

func TestMetricsTellNeverFromUnknown(t *testing.T) {
	copied := seriesOf(t, diagnosisOfDemo(t, 0))
	for _, family := range []string{"kseg_disk_capacity_bytes", "kseg_disk_used_bytes", "kseg_disk_time_to_fill_seconds"} {
		n, _ := familyOf(copied, family)
		assert.Zero(t, n, family)
	}

	r := diagnosisOf(t, blockedTopics(t, 1, "t"), inspect.Options{Capacity: 1 << 30})
	r.Disks[0].Paths, r.Disks[0].Reaches = []string{"/d"}, []inspect.Reach{{Percent: 85, At: r.Now}, {Percent: 90, At: r.Now + 1500}, {Percent: 100}}
	const name = `kseg_disk_time_to_fill_seconds{broker="1",disk="/d",percent=`
	assert.Subset(t, seriesOf(t, r), map[string]float64{name + `"85"}`: 0, name + `"90"}`: 1.5, name + `"100"}`: math.Inf(1)})

	r.Disks[0].BytesPerDay, r.Disks[0].Unmeasured = 0, 1
	unmeasured := seriesOf(t, r)
	assert.Contains(t, unmeasured, name+`"85"}`)
	assert.NotContains(t, unmeasured, name+`"100"}`)
	assert.NotContains(t, unmeasured, `kseg_disk_write_bytes_per_second{broker="1",disk="/d"}`)
}

func TestMetricsAreBounded(t *testing.T) {
	r := diagnosisOf(t, blockedTopics(t, 2, numberedTopics(100)...), inspect.Options{})
	r.Disks = slices.Repeat(r.Disks, diskSeries+5)
	series := seriesOf(t, r)
	n, sum := familyOf(series, "kseg_topic_blocked_bytes")
	assert.Equal(t, topicSeries+1, n)
	assert.EqualValues(t, r.BlockedBytes, sum)
	n, _ = familyOf(series, "kseg_disk_log_bytes")
	assert.Equal(t, diskSeries, n)
	assert.EqualValues(t, 200, series[`kseg_finding_occurrences{code="future-timestamp",severity="error"}`])
}

func TestMetricsKeepOddNamesAndTwinBrokersApart(t *testing.T) {
	r := twinBrokers(t)
	series := seriesOf(t, r)
	n, _ := familyOf(series, "kseg_disk_used_bytes")
	assert.Equal(t, 3, n)
	_, sum := familyOf(series, "kseg_topic_log_bytes")
	assert.EqualValues(t, r.LogBytes, sum)
	assert.Contains(t, series, `kseg_topic_log_bytes{topic="it's \"quoted\" \\ {a=\"b\"}"}`)
}

func TestOnlyAConfirmedStallCountsAgainstTheCleaner(t *testing.T) {
	r := diagnosisOf(t, blockedTopics(t, 1, "t"), inspect.Options{})
	for _, f := range []facts.Finding{
		{Code: finding.CleanerDead, Severity: facts.Error, Bytes: 1},
		{Code: finding.OpenTransaction, Severity: facts.Error, Bytes: 10},
		{Code: finding.OpenTransaction, Severity: facts.Warning, Bytes: 100},
		{Code: finding.CleanerPending, Severity: facts.Info, Bytes: 1000},
	} {
		f.Topic = "t"
		r.Causes = append(r.Causes, doctor.Cause{Finding: f})
	}
	assert.EqualValues(t, 11, seriesOf(t, r)[`kseg_topic_cleaner_stalled_bytes{topic="t"}`])
}

func TestRulesAndManualNameTheMetricsThatExist(t *testing.T) {
	r := diagnosisOfDemo(t, 640<<10)
	r.Assumptions = append(r.Assumptions, inspect.Assumption{Code: "mtime"})
	namesIn := func(s string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`kseg_\w+`).FindAllString(s, -1))))
	}
	rules, err := os.ReadFile("../../docs/alerts.yml")
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/doctor.md")
	require.NoError(t, err)
	assert.Subset(t, namesIn(rendered(t, Metrics, r)), namesIn(string(rules)))
	assert.Equal(t, namesIn(rendered(t, Metrics, r)), namesIn(string(manual)))
}

func TestPromtool(t *testing.T) {
	promtool := installed(t, "promtool")
	run := func(input string, args ...string) {
		cmd := exec.CommandContext(t.Context(), promtool, args...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "promtool %s: %s", args, out)
	}
	run(rendered(t, Metrics, diagnosisOfDemo(t, 640<<10)), "check", "metrics")
	run(rendered(t, Metrics, twinBrokers(t)), "check", "metrics")
	run("", "check", "rules", "../../docs/alerts.yml")
	run("", "test", "rules", "testdata/alerts_test.yml")
}
