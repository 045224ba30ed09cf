package inspect_test

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// sceneTime is when the generated directories are judged.
const sceneTime int64 = 1_750_000_000_000

var atSceneTime = inspect.Options{Now: time.UnixMilli(sceneTime)}

// agedPartition returns a partition with a segment of ten records for each age, in days, and with
// the mtimes that a broker would have given them. A negative age is a future timestamp.
func agedPartition(topic string, number int32, days ...int64) logtest.Partition {
	p := logtest.Partition{Topic: topic, Number: number}
	for _, age := range days {
		timestamp := sceneTime - age*text.Day
		p.Segments = append(p.Segments, logtest.Segment{
			ModTime: min(timestamp, sceneTime),
			Batches: []logtest.Batch{{Timestamp: timestamp, Records: logtest.Records(10, 100)}},
		})
	}
	return p
}

func writeDir(t *testing.T, dir logtest.Dir) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	if dir.ModTime == 0 {
		dir.ModTime = sceneTime
	}
	require.NoError(t, dir.Write(path))
	return path
}

func dirOf(t *testing.T, partitions ...logtest.Partition) string {
	t.Helper()
	return writeDir(t, logtest.Dir{Partitions: partitions})
}

func loadDir(t *testing.T, path string, load inspect.LoadOptions) *facts.Snapshot {
	t.Helper()
	snap, err := inspect.Load(t.Context(), []string{path}, load)
	require.NoError(t, err)
	return snap
}

func judgeDir(t *testing.T, path string, load inspect.LoadOptions, options inspect.Options) *inspect.RetentionReport {
	t.Helper()
	report, err := inspect.Retention(loadDir(t, path, load), options)
	require.NoError(t, err)
	return report
}

func reasonsOf(p inspect.PartitionRetention) string {
	var reasons []string
	for _, s := range p.Segments {
		reasons = append(reasons, string(s.Reason))
	}
	return strings.Join(reasons, " ")
}

// findingOf returns the first finding with a code, which there must be.
func findingOf(t *testing.T, findings []facts.Finding, code facts.Code) facts.Finding {
	t.Helper()
	for _, f := range findings {
		if f.Code == code {
			return f
		}
	}
	require.Failf(t, "finding is missing", "no %s in %+v", code, findings)
	return facts.Finding{}
}

// requireSameAsDu compares the totals with those of du(1) and with the files' lengths.
func requireSameAsDu(t *testing.T, root string, snap *facts.Snapshot) *inspect.UsageReport {
	t.Helper()
	report, err := inspect.Usage(snap, inspect.Options{})
	require.NoError(t, err)
	var apparent int64
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, ".hardlink") {
			return err
		}
		info, err := entry.Info()
		apparent += info.Size()
		return err
	}))
	require.Equal(t, apparent, report.Apparent, root)
	if runtime.GOOS == "linux" {
		out, err := exec.CommandContext(t.Context(), "du", "-sB1", root).Output()
		require.NoError(t, err)
		require.Equal(t, strings.Fields(string(out))[0], strconv.FormatInt(report.Allocated, 10), root)
	}
	return report
}
