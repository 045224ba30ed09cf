package doctor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// truth is what a real broker under ZooKeeper did at its next start, and what Kafka's tools showed.
type truth struct {
	KafkaVersion                                       string
	Now                                                int64
	Overrides                                          map[string]map[string]string
	Deleted, Kept                                      map[string][]int64
	DeletedWithTopic, MarkedForDeletion, OrphanConfigs []string
	ZkOffsets, Rewinds                                 []commit
	Secrets                                            []string
}

type commit struct {
	Group, Topic     string
	Partition        int32
	Offset, From, To int64
}

func TestRealClustersUnderZooKeeper(t *testing.T) {
	archive := fixture.Shared(t, "zookeeper-cases.tar.gz")
	cases, err := filepath.Glob(filepath.Join(fixture.Unpack(t, archive), "*", "truth.json"))
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, path := range cases {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var want truth
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(content, &want))
			release, err := retention.ParseVersion(want.KafkaVersion)
			require.NoError(t, err)
			load := func(paths ...string) *facts.Snapshot {
				options := inspect.LoadOptions{Detail: facts.DetailSurvey,
					ConfigFiles: []string{filepath.Join(dir, "server.properties")}}
				snap, err := inspect.Load(t.Context(), paths, options)
				require.NoError(t, err)
				return snap
			}
			inferred := inspect.Options{Now: time.UnixMilli(want.Now)}
			told := inspect.Options{Now: inferred.Now, KafkaVersion: release}
			want.check(t, load(dir), told)
			want.check(t, load(dir), inferred)
			zooKeeper, err := filepath.Glob(filepath.Join(dir, "zookeeper*"))
			require.NoError(t, err)
			want.check(t, load(want.scan(t, filepath.Join(dir, "data")), want.scan(t, zooKeeper...)), told)

			verified, err := inspect.Verify(t.Context(), load(dir), inspect.VerifyOptions{Options: told, Deep: true})
			require.NoError(t, err)
			for _, f := range verified.Findings {
				assert.NotEqual(t, facts.Error, f.Severity, "%+v", f)
			}
		})
	}
}

// scan saves paths in a scan file, which must hold no secret.
func (want truth) scan(t *testing.T, paths ...string) string {
	t.Helper()
	snap, err := inspect.Load(t.Context(), paths, inspect.LoadOptions{Detail: facts.DetailSurvey})
	require.NoError(t, err)
	var saved bytes.Buffer
	require.NoError(t, inspect.WriteScan(&saved, snap))
	format, packed, _ := bytes.Cut(saved.Bytes(), []byte("\n"))
	assert.Equal(t, fmt.Sprint("kseg-scan ", 1+len(snap.ZooKeepers)), string(format))
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	content, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	for _, secret := range want.Secrets {
		assert.NotContains(t, string(content), secret)
	}
	path := filepath.Join(t.TempDir(), "saved.scan")
	require.NoError(t, os.WriteFile(path, saved.Bytes(), 0o644))
	return path
}

func (want truth) check(t *testing.T, snap *facts.Snapshot, options inspect.Options) {
	t.Helper()
	want.checkVerdicts(t, snap, options)
	want.checkOffsets(t, snap, options)

	settings, err := inspect.Config(snap, options)
	require.NoError(t, err)
	for _, topic := range settings.Topics {
		overrides, registered := want.Overrides[topic.Topic]
		for key, s := range topic.Settings {
			if value, set := overrides[key]; registered && (set || s.Source == "topic-override") {
				assert.Equal(t, value, s.Value, "%s of %s", key, topic.Topic)
			}
		}
	}
	report, err := Diagnose(t.Context(), snap, Options{Options: options})
	require.NoError(t, err)
	assert.ElementsMatch(t, want.MarkedForDeletion,
		topicsWith(report, finding.TopicMarkedForDeletion, finding.TopicDeletedAtStart))
	assert.Len(t, topicsWith(report, finding.TopicDeletedAtStart), len(want.DeletedWithTopic))
	assert.ElementsMatch(t, want.OrphanConfigs, topicsWith(report, finding.OrphanTopicSettings))
}

func topicsWith(r *Report, codes ...facts.Code) (topics []string) {
	for _, cause := range r.Causes {
		if slices.Contains(codes, cause.Code) {
			topics = append(topics, cause.Topic)
		}
	}
	return topics
}

func (want truth) checkVerdicts(t *testing.T, snap *facts.Snapshot, options inspect.Options) {
	t.Helper()
	report, err := inspect.Retention(snap, options)
	require.NoError(t, err)
	assert.Empty(t, report.Assumptions)
	judged := 0
	for _, p := range report.Partitions {
		if p.State != facts.Live {
			continue
		}
		got := map[retention.Verdict][]int64{}
		for _, s := range p.Segments {
			if s.Bytes > 0 {
				got[s.Verdict] = append(got[s.Verdict], s.BaseOffset)
			}
		}
		assert.ElementsMatch(t, want.Deleted[p.Name()], got[retention.Delete], p.Name())
		assert.ElementsMatch(t, want.Kept[p.Name()], got[retention.Keep], p.Name())
		assert.Equal(t, slices.Contains(want.DeletedWithTopic, p.Name()), len(got[retention.Unknown]) > 0, p.Name())
		judged++
	}
	assert.Equal(t, len(want.Kept)+len(want.DeletedWithTopic), judged)
}

func (want truth) checkOffsets(t *testing.T, snap *facts.Snapshot, options inspect.Options) {
	t.Helper()
	report, err := inspect.Groups(t.Context(), snap, inspect.GroupsOptions{Options: options})
	require.NoError(t, err)
	var offsets, rewinds []commit
	for _, o := range report.Offsets {
		if o.Store != "zookeeper" {
			continue
		}
		assert.NotNil(t, o.Lag)
		offsets = append(offsets, commit{Group: o.Group, Topic: o.Topic, Partition: o.Partition, Offset: o.Offset})
		for _, r := range o.Rewinds {
			rewinds = append(rewinds, commit{Group: o.Group, Topic: o.Topic, Partition: o.Partition, From: r.From,
				To: r.To})
		}
	}
	assert.ElementsMatch(t, want.ZkOffsets, offsets)
	assert.ElementsMatch(t, want.Rewinds, rewinds)
}
