//go:build linux || darwin

package inspect_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

var survey = inspect.LoadOptions{Detail: facts.DetailSurvey}

func TestUsageAccountsForEveryByte(t *testing.T) {
	live, stray := agedPartition("t", 0, 2, 1), agedPartition("t", 1, 2)
	live.Segments[1].Padded, stray.State = true, "stray"
	live.Files = map[string]string{logtest.Name(7, ".log.deleted"): "old", "core": "dump"}
	data := writeDir(t, logtest.Dir{Partitions: []logtest.Partition{live, stray}, Files: map[string]string{
		"lost+found/a/b": "foreign", "t-0/sub/file": "foreign", "remote-log-index-cache/0_x.index": "12345678", "meta.properties.tmp": "tmp",
	}})
	root, log := filepath.Dir(data), filepath.Join(data, "t-0", logtest.Name(0, ".log"))
	elsewhere, err := agedPartition("moved", 0, 1).Write(t.TempDir())
	require.NoError(t, err)
	for _, err := range []error{
		os.WriteFile(filepath.Join(root, "heap.hprof"), make([]byte, 9000), 0o644),
		os.Link(log, filepath.Join(data, "t-0", "copy.hardlink")),
		os.Symlink(root, filepath.Join(root, "loop")),
		os.Symlink("self", filepath.Join(data, "self")),
		os.Symlink(elsewhere, filepath.Join(data, "moved-0")),
		unix.Mkfifo(filepath.Join(data, "t-0", "pipe"), 0o644),
	} {
		require.NoError(t, err)
	}

	report := requireSameAsDu(t, root, loadDir(t, root, survey))
	assert.Equal(t, 3*segmentBytes, report.Kinds.Logs.Apparent)
	assert.EqualValues(t, 6, report.Kinds.Leftovers.Apparent)
	assert.EqualValues(t, 9000+2*len("foreign")+len("dump"), report.Kinds.Foreign.Apparent)
	assert.Greater(t, report.Kinds.Indexes.Apparent, int64(logtest.PaddedIndexBytes))
	assert.Greater(t, report.Linked.Apparent, segmentBytes)
	assert.Equal(t, 3*segmentBytes, report.Topics[0].LogBytes)
	assert.Equal(t, segmentBytes, findingOf(t, report.Findings, "stray").Bytes)
	assert.True(t, report.Disks[0].Copy)

	requireSameAsDu(t, filepath.Dir(log), loadDir(t, filepath.Dir(log), survey))
	requireSameAsDu(t, log, loadDir(t, log, survey))
}

func TestAFIFOInAFilesPlaceIsReportedWithoutWaiting(t *testing.T) {
	for name, reasons := range map[string]string{
		"t-0/" + logtest.Name(10, ".log"):       "unreadable unreadable",
		"t-0/" + logtest.Name(10, ".timeindex"): "time unreadable within-limits",
		"t-0/" + logtest.Name(10, ".txnindex"):  "time time within-limits",
		"t-0/" + logtest.TopicIDFile:            "time time within-limits",
		logtest.HighWatermarkFile:               "unreadable unreadable within-limits",
	} {
		data := dirOf(t, agedPartition("t", 0, 9, 8, 0), agedPartition("u", 0, 0))
		path := filepath.Join(data, name)
		require.NoError(t, os.RemoveAll(path))
		require.NoError(t, unix.Mkfifo(path, 0o644))
		report := judgeDir(t, data, inspect.LoadOptions{Detail: facts.DetailDeep}, atSceneTime)
		assert.Equal(t, path, findingOf(t, report.Findings, "unreadable").Path)
		assert.Equal(t, reasons, reasonsOf(report.Partitions[0]), name)
		assert.Equal(t, "within-limits", reasonsOf(report.Partitions[1]))
	}
}
