package logdir_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

func smallPartition(topic string, number int32) logtest.Partition {
	return logtest.Partition{Topic: topic, Number: number, Segments: logtest.Segments(3, 2, 5, 1_700_000_000_000)}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func mustLoad(t *testing.T, options logdir.Options, paths ...string) *facts.Snapshot {
	t.Helper()
	snap, err := logdir.Load(t.Context(), paths, options)
	require.NoError(t, err)
	return snap
}

// outline lists each broker's partitions, such as "1: a-0 b-0".
func outline(snap *facts.Snapshot) []string {
	var lines []string
	for b := range snap.Brokers {
		line := "?:"
		if id := snap.Brokers[b].ID; id != nil {
			line = fmt.Sprint(*id, ":")
		}
		for _, p := range snap.Brokers[b].Partitions() {
			line += " " + strings.TrimSuffix(p.Name()+"/"+string(p.State), "/live")
		}
		lines = append(lines, line)
	}
	return lines
}

func TestDirectoriesAreFoundByContentAtAnyDepth(t *testing.T) {
	root := t.TempDir()
	stray := smallPartition("x.y-delete", 0)
	stray.State = "stray"
	for path, dir := range map[string]logtest.Dir{
		"broker-1/disk-1/kafka-logs-1": {NodeID: 1, Partitions: []logtest.Partition{smallPartition("a-1", 2), stray}},
		"broker-1/disk-2":              {NodeID: 1, Partitions: []logtest.Partition{smallPartition("b", 0)}, Files: map[string]string{"b-0.bak/00000000000000000000.log": ""}},
		"broker-1/disk-2/moved-here":   {NodeID: 2, Partitions: []logtest.Partition{smallPartition("b", 0)}},
	} {
		require.NoError(t, dir.Write(filepath.Join(root, path)))
	}
	require.NoError(t, os.Rename(filepath.Join(root, "broker-1/disk-2/moved-here"), filepath.Join(root, "broker-1/disk-2/moved")))
	_, err := smallPartition("lone", 7).Write(filepath.Join(root, "copies"))
	require.NoError(t, err)
	put(t, filepath.Join(root, "app-1", "20240101.log"), "text")

	want := []string{"?: lone-7", "1: a-1-2 x.y-delete-0/stray b-0", "2: b-0"}
	assert.Equal(t, want, outline(mustLoad(t, logdir.Options{}, root)))
	assert.Equal(t, want, outline(mustLoad(t, logdir.Options{}, filepath.Join(root, "broker-1"), root, root+"/")), "overlapping paths count once")
}

func TestAPartitionOrAFileTakesItsDirectorysCheckpoints(t *testing.T) {
	root := t.TempDir()
	p := smallPartition("t", 0)
	p.HighWatermark = new(int64(12))
	require.NoError(t, logtest.Dir{NodeID: 4, Partitions: []logtest.Partition{p, smallPartition("t", 1), smallPartition(facts.OffsetsTopic, 0)}}.Write(root))
	t.Chdir(filepath.Join(root, "t-0"))
	for path, only := range map[string][]int64{".": nil, logtest.Name(10, ".log"): {10}, logtest.Name(20, ".timeindex"): {20}} {
		snap := mustLoad(t, logdir.Options{}, path)
		require.Equal(t, []string{"4: t-0"}, outline(snap))
		dir := snap.Brokers[0].Dirs[0]
		assert.Equal(t, facts.Checkpoint{State: facts.Present, Offset: 12}, dir.Partitions[0].HighWatermark)
		assert.Equal(t, only, dir.Partitions[0].Only)
		assert.Len(t, dir.Partitions[0].Segments, 3)
		assert.Len(t, dir.Related, 1)
	}
}

func TestASegmentAloneHasNoPartitionNumber(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "Downloads")
	put(t, filepath.Join(folder, "notes.log"), "text")
	path, err := logtest.Segments(1, 2, 5, 1_700_000_000_000)[0].Write(folder)
	require.NoError(t, err)
	snap := mustLoad(t, logdir.Options{}, path)
	assert.Equal(t, []string{"?: Downloads"}, outline(snap))
	assert.Empty(t, snap.Findings)
}

func TestLeftoversAreToldFromSegments(t *testing.T) {
	p := smallPartition("t", 0)
	leftovers := []string{logtest.Name(0, ".log.deleted"), logtest.Name(5, ".index"), logtest.Name(10, ".log.cleaned"), logtest.Name(10, ".log.swap")}
	p.Files = map[string]string{"notes.log": "", logtest.Name(0, ".log.bak"): ""}
	for _, name := range leftovers {
		p.Files[name] = "1234"
	}
	path, err := p.Write(t.TempDir())
	require.NoError(t, err)
	snap := mustLoad(t, logdir.Options{Detail: facts.DetailSurvey}, path)
	got := snap.Brokers[0].Dirs[0].Partitions[0]
	var names []string
	for _, leftover := range got.Leftovers {
		names = append(names, leftover.Name)
	}
	assert.Equal(t, leftovers, names)
	assert.EqualValues(t, 16, got.Usage.Leftovers.Apparent)
	assert.Len(t, got.Segments, 3)
	assert.Equal(t, []string{"notes.log"}, got.Misnamed)
}

func TestInputWithoutKafkaDataNamesTheCause(t *testing.T) {
	root := t.TempDir()
	put(t, filepath.Join(root, "empty", "readme"), "")
	put(t, filepath.Join(root, "packed", "data.tar.gz"), "")
	put(t, filepath.Join(root, "old", "t-0", "00000000000000000000.kafka"), "")
	put(t, filepath.Join(root, "server.log"), "")
	put(t, filepath.Join(root, "deep", strings.Repeat("d/", limits.DirectoryDepth+1), "meta.properties"), "")
	for path, cause := range map[string]string{
		"missing": "Give the broker's log.dirs", "empty": "without a log directory", "packed": "Give the archive itself",
		"old": "Kafka 0.7", "old/t-0/00000000000000000000.kafka": "Kafka 0.7", "server.log": "not named like a segment", "deep": "limit of 64",
	} {
		_, err := logdir.Load(t.Context(), []string{filepath.Join(root, path)}, logdir.Options{})
		require.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, filepath.Join(root, path))
	}
}

func TestAVerdictReadsNothingOfClosedLogs(t *testing.T) {
	bytesRead := func(batches int) int64 {
		root := t.TempDir()
		p := logtest.Partition{Topic: "t", Segments: logtest.Segments(5, batches, 10, 1_600_000_000_000)}
		require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p}}.Write(root))
		var total atomic.Int64
		count := func(_ context.Context, n int) error { total.Add(int64(n)); return nil }
		options := logdir.Options{Segment: segment.Options{OnRead: count}}
		snap := mustLoad(t, options, root)
		withClosed := total.Swap(0)

		// The same is read with the closed segments gone, so none of it came from them.
		loaded := &snap.Brokers[0].Dirs[0].Partitions[0]
		for _, s := range loaded.Segments[:4] {
			assert.Nil(t, s.Scan)
			require.NoError(t, os.Remove(loaded.File(s.BaseOffset, ".log")))
		}
		mustLoad(t, options, root)
		require.Equal(t, total.Load(), withClosed)
		return withClosed
	}
	small, large := bytesRead(100), bytesRead(10000)
	assert.Positive(t, small)
	// The active segment's two ends are read, and the last block of each of its indexes. How full
	// those blocks are is chance.
	const indexBlocks = 2 * 480
	assert.LessOrEqual(t, large, small+indexBlocks)
}

func TestFactsDoNotDependOnJobs(t *testing.T) {
	root := t.TempDir()
	many := logtest.Partition{Topic: "t", Segments: logtest.Segments(600, 1, 1, 1_700_000_000_000), Omit: []string{logtest.SnapshotFiles}}
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{many, smallPartition("u", 0)}}.Write(root))
	partitions := func(jobs int) []facts.Partition {
		return mustLoad(t, logdir.Options{Detail: facts.DetailDeep, Segment: segment.Options{Jobs: jobs}}, root).Brokers[0].Dirs[0].Partitions
	}
	assert.Equal(t, partitions(1), partitions(8))
}

func TestLoadStopsWhenCancelled(t *testing.T) {
	path, err := smallPartition("t", 0).Write(t.TempDir())
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	_, err = logdir.Load(ctx, []string{path}, logdir.Options{OnPartition: func(int, int) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}
