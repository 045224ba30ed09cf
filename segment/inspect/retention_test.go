package inspect_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

func with(options inspect.Options, change func(*inspect.Options)) inspect.Options {
	change(&options)
	return options
}

func setting(set ...string) inspect.Options {
	return with(atSceneTime, func(o *inspect.Options) { o.Set = set })
}

var allStated = setting("cleanup.policy=delete", "retention.ms=7d", "retention.bytes=-1")

func TestSerialisedSnapshotGivesTheSameReport(t *testing.T) {
	snap := loadDir(t, fixture.Copy(t, fixture.Demo), inspect.LoadOptions{Detail: facts.DetailDeep})
	saved, err := json.Marshal(snap)
	require.NoError(t, err)
	var loaded facts.Snapshot
	require.NoError(t, json.Unmarshal(saved, &loaded))
	var reports []string
	for _, s := range []*facts.Snapshot{snap, &loaded} {
		report, err := inspect.Retention(s, inspect.Options{Now: time.UnixMilli(fixture.Load(t, fixture.Demo).Now)})
		require.NoError(t, err)
		require.Positive(t, report.BlockedBytes)
		document, err := json.Marshal(report)
		require.NoError(t, err)
		reports = append(reports, string(document))
	}
	assert.JSONEq(t, reports[0], reports[1])
}

func TestAssumptionsAreListedUntilSettled(t *testing.T) {
	dir := dirOf(t, agedPartition("t", 0, 9, 8, 0))
	assert.Equal(t, []string{"broker-settings", "topic-overrides"}, judgeDir(t, dir, inspect.LoadOptions{}, atSceneTime).Partitions[0].Assumes)
	assert.Empty(t, judgeDir(t, dir, inspect.LoadOptions{}, allStated).Assumptions)

	require.NoError(t, os.Remove(filepath.Join(dir, logtest.HighWatermarkFile)))
	p := judgeDir(t, dir, inspect.LoadOptions{}, allStated).Partitions[0]
	assert.Equal(t, []string{"high-watermark"}, p.Assumes)
	assert.Nil(t, p.HighWatermark)
	assert.Equal(t, "time time within-limits", reasonsOf(p))
	p = judgeDir(t, dir, inspect.LoadOptions{}, with(allStated, func(o *inspect.Options) { o.HighWatermark = "checkpoint" })).Partitions[0]
	assert.Empty(t, p.Assumes)
	assert.Equal(t, "high-watermark high-watermark within-limits", reasonsOf(p))
}

func TestOnlyVerdictsOnResetModTimesAreMarked(t *testing.T) {
	untimed := agedPartition("untimed", 0, 9, 8, 0)
	for i := range untimed.Segments {
		untimed.Segments[i].Batches[0].Format = logtest.Magic0
	}
	dir := dirOf(t, agedPartition("timed", 0, 9, 8, 0), untimed)
	report := judgeDir(t, dir, inspect.LoadOptions{}, allStated)
	assert.Empty(t, report.Assumptions)
	assert.Equal(t, "time time within-limits", reasonsOf(report.Partitions[1]))
	assert.Equal(t, retention.FromModTime, report.Partitions[1].Segments[0].TimestampSource)

	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	report = judgeDir(t, copied, inspect.LoadOptions{}, allStated)
	assert.Empty(t, report.Partitions[0].Assumes)
	assert.Equal(t, []string{"mtime"}, report.Partitions[1].Assumes)
	findingOf(t, report.Findings, "mtime-reset")
	assert.Empty(t, judgeDir(t, copied, inspect.LoadOptions{}, with(allStated, func(o *inspect.Options) { o.TrustModTime = true })).Assumptions)
}

func TestVersionIsAssumedOnlyWhereItDecides(t *testing.T) {
	hidden := agedPartition("hidden", 0, 1, 1, 0)
	hidden.LogStart = new(int64(10))
	hidden.Omit = []string{logtest.TopicIDFile}
	plain := agedPartition("plain", 0, 1, 1, 0)
	plain.Omit = hidden.Omit
	dir := writeDir(t, logtest.Dir{Partitions: []logtest.Partition{hidden, plain}, ZooKeeper: true, Files: map[string]string{logtest.MetaFile: "version=0\nbroker.id=1\n"}})
	// Before 2.1, a compacted topic kept the segments below its start.
	options := setting("cleanup.policy=compact", "retention.ms=-1", "retention.bytes=-1")
	report := judgeDir(t, dir, inspect.LoadOptions{}, options)
	assert.Equal(t, []string{"2.3"}, report.KafkaVersions)
	assert.Contains(t, report.Partitions[0].Assumes, "kafka-version")
	assert.NotContains(t, report.Partitions[1].Assumes, "kafka-version")
	options.KafkaVersion = retention.Version{2, 0}
	report = judgeDir(t, dir, inspect.LoadOptions{}, options)
	assert.NotContains(t, report.Partitions[0].Assumes, "kafka-version")
	assert.Zero(t, report.ReclaimableBytes)
}

func TestTieredTopicNeedsItsUploadedOffset(t *testing.T) {
	dir := dirOf(t, agedPartition("t", 0, 9, 8, 0))
	options := setting("remote.storage.enable=true", "retention.ms=30d", "local.retention.ms=1d")
	assert.Equal(t, "upload-unknown upload-unknown within-limits", reasonsOf(judgeDir(t, dir, inspect.LoadOptions{}, options).Partitions[0]))
	options.Uploaded = []string{"t-0=18"}
	assert.Equal(t, "time not-uploaded within-limits", reasonsOf(judgeDir(t, dir, inspect.LoadOptions{}, options).Partitions[0]))
}

func TestTopicIDsTellStrays(t *testing.T) {
	root := fixture.Copy(t, fixture.Demo)
	data := filepath.Join(root, "data")
	require.NoError(t, os.CopyFS(filepath.Join(data, "gone-0"), os.DirFS(filepath.Join(data, "orders-0"))))
	require.NoError(t, os.CopyFS(filepath.Join(data, "orders-9"), os.DirFS(filepath.Join(data, "orders-0"))))
	require.NoError(t, os.WriteFile(filepath.Join(data, "gps-pings-0", logtest.TopicIDFile), []byte("version: 0\ntopic_id: "+logtest.ID("old")), 0o644))
	var strays []string
	for _, p := range judgeDir(t, root, inspect.LoadOptions{}, inspect.Options{}).Partitions {
		if p.State == facts.Stray {
			strays = append(strays, p.Name())
			assert.Equal(t, retention.NotManaged, p.Segments[0].Reason)
		}
	}
	assert.Equal(t, []string{"gone-0", "gps-pings-0", "orders-9"}, strays)
}

func TestTimestampAudit(t *testing.T) {
	for _, c := range []struct {
		timestamp int64
		code      facts.Code
		severity  facts.Severity
		message   string
	}{
		{sceneTime + 20*text.Year, "future-timestamp", facts.Error, "until 2045-06-17"},
		{sceneTime * 1e3, "future-timestamp", facts.Error, "microseconds"},
		{sceneTime * 1e6, "future-timestamp", facts.Error, "nanoseconds"},
		{sceneTime / 1e3, "timestamp-seconds", facts.Warning, "seconds given as milliseconds (2025-06-15"},
		{-1, "timestamp-missing", facts.Info, "no timestamp"},
		{sceneTime - 90*text.Day, "timestamp-backdated", facts.Info, "over a day earlier"},
	} {
		p := agedPartition("t", 0, 12, 11, 10, 9, 0)
		odd := logtest.Batch{Timestamp: c.timestamp, Records: logtest.Records(1, 1), Producer: &logtest.Producer{ID: 5012}}
		p.Segments[1].Batches = append(p.Segments[1].Batches, odd, p.Segments[1].Batches[0])
		details := []facts.Detail{facts.DetailDeep}
		if c.timestamp > sceneTime { // a low timestamp among good ones leaves no trace in an index
			details = append(details, facts.DetailVerdict)
		}
		for _, detail := range details {
			f := findingOf(t, judgeDir(t, dirOf(t, p), inspect.LoadOptions{Detail: detail}, atSceneTime).Findings, c.code)
			assert.Equal(t, c.severity, f.Severity, c.code)
			assert.Contains(t, f.Message, "offset 20 (producer id 5012)")
			assert.Contains(t, f.Message, c.message)
		}
	}
}

func TestATimeBeforeTheDataIsNoFutureTimestamp(t *testing.T) {
	report := judgeDir(t, dirOf(t, agedPartition("t", 0, 3, 2, 1)), inspect.LoadOptions{}, inspect.Options{Now: time.UnixMilli(sceneTime - 9*text.Day)})
	assert.Empty(t, report.Findings)
}

func TestDamageIsReportedWhereItMatters(t *testing.T) {
	crashed := []string{logtest.MarkerFile}
	torn := logtest.Batch{Records: logtest.Records(1, 100)}.Bytes()[:70]
	for _, c := range []struct {
		name     string
		edit     func(*logtest.Dir, []logtest.Segment)
		code     facts.Code
		severity facts.Severity
		reasons  string
	}{
		{"torn tail after a crash", func(d *logtest.Dir, s []logtest.Segment) { d.Omit, s[2].Tail, s[2].Padded = crashed, torn, true },
			"torn-tail", facts.Info, "time within-limits within-limits"},
		{"torn tail after a clean stop", func(_ *logtest.Dir, s []logtest.Segment) { s[2].Tail = torn },
			"torn-tail", facts.Error, "time within-limits within-limits"},
		{"preallocated", func(d *logtest.Dir, s []logtest.Segment) { d.Omit, s[2].Tail = crashed, make([]byte, 1<<16) },
			"zero-tail", facts.Info, "time within-limits within-limits"},
		{"padded index of a closed segment", func(_ *logtest.Dir, s []logtest.Segment) { s[1].Padded = true },
			"time-index-padded", facts.Error, "time time within-limits"},
		{"missing time index", func(_ *logtest.Dir, s []logtest.Segment) { s[0].NoTimeIndex, s[0].ModTime = true, sceneTime },
			"time-index-missing", facts.Warning, "within-limits within-limits within-limits"},
		{"corrupt high watermarks", func(d *logtest.Dir, _ []logtest.Segment) {
			d.Files = map[string]string{logtest.HighWatermarkFile: "0\n5\nt"}
		},
			"bad-checkpoint", facts.Error, "unreadable within-limits within-limits"},
		{"lost+found", func(d *logtest.Dir, _ []logtest.Segment) { d.Files = map[string]string{"lost+found/#12": "x"} },
			"foreign-directory", facts.Error, "time within-limits within-limits"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := logtest.Dir{Partitions: []logtest.Partition{agedPartition("t", 0, 9, 1, 0)}}
			c.edit(&dir, dir.Partitions[0].Segments)
			report := judgeDir(t, writeDir(t, dir), inspect.LoadOptions{}, atSceneTime)
			assert.Equal(t, c.severity, findingOf(t, report.Findings, c.code).Severity)
			assert.Equal(t, c.reasons, reasonsOf(report.Partitions[0]))
		})
	}
}

func TestBaselineIsTheAnswerWithoutTheWhatIf(t *testing.T) {
	dir := dirOf(t, agedPartition("t", 0, 9, 5, 0))
	report := judgeDir(t, dir, inspect.LoadOptions{}, setting("retention.ms=3d"))
	one := report.Partitions[0].Segments[0].Bytes
	assert.Equal(t, 2*one, report.ReclaimableBytes)
	assert.Equal(t, one, report.Partitions[0].Baseline.ReclaimableBytes)
	assert.Nil(t, judgeDir(t, dir, inspect.LoadOptions{}, inspect.Options{}).Baseline)
	findingOf(t, judgeDir(t, dir, inspect.LoadOptions{}, inspect.Options{}).Findings, "old-copy")
}
