package repair_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/logdir"
	"github.com/kseg/kseg/segment/verify"
)

// start is the timestamp of a log's first batch. Each later batch is a second newer.
const start = 1_700_000_000_000

// orders has the segments 0, 10, 20, 30 and 40, dated 1, 3, 5, 7 and 9 seconds after start.
func orders() logtest.Partition {
	return logtest.Partition{Topic: "orders", Segments: logtest.Segments(5, 2, 5, start)}
}

var segmentBytes = int64(len(orders().Segments[0].Files().Log))

// stated gives all the deciding settings. Ten seconds after start, the segments 0 and 10 of orders
// have expired; segment 20 is exactly as old as the limit.
func stated(more ...string) repair.PruneOptions {
	return repair.PruneOptions{Options: inspect.Options{
		Now: time.UnixMilli(start + 10_000),
		Set: append([]string{"cleanup.policy=delete", "retention.ms=5000", "retention.bytes=-1"}, more...),
	}}
}

func write(t testing.TB, partitions ...logtest.Partition) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "data")
	require.NoError(t, logtest.Dir{Partitions: partitions}.Write(dir))
	return dir
}

func file(dir string, base int64, suffix string) string {
	return filepath.Join(dir, "orders-0", logtest.Name(base, suffix))
}

// session opens path, calls run and closes it again.
func session[Report any](t testing.TB, path string, apply bool, run func(*repair.Session) (Report, error), configs ...string) (r Report, err error) {
	t.Helper()
	s, err := repair.Open(t.Context(), []string{path}, inspect.LoadOptions{ConfigFiles: configs}, apply)
	if err != nil {
		return r, err
	}
	defer func() { require.NoError(t, s.Close()) }()
	return run(s)
}

func prune(t testing.TB, path string, apply bool, options repair.PruneOptions, configs ...string) (*repair.PruneReport, error) {
	t.Helper()
	return session(t, path, apply, func(s *repair.Session) (*repair.PruneReport, error) { return s.Prune(t.Context(), options) }, configs...)
}

func mustPrune(t testing.TB, path string, apply bool, options repair.PruneOptions, configs ...string) *repair.PruneReport {
	t.Helper()
	r, err := prune(t, path, apply, options, configs...)
	require.NoError(t, err)
	return r
}

func mend(t testing.TB, path string, apply bool, output string) (*repair.Report, error) {
	t.Helper()
	return session(t, path, apply, func(s *repair.Session) (*repair.Report, error) {
		return s.Repair(t.Context(), repair.Options{Output: output})
	})
}

// tree returns the content of every file below dir, and "/" for every folder.
func tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if files[name] = "/"; err != nil || !e.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	delete(files, logtest.MetaFile) // its directory id differs from place to place
	return files
}

// firstBase returns the base offset of a partition's oldest segment.
func firstBase(t testing.TB, partition string) int64 {
	t.Helper()
	snap, err := logdir.Load(t.Context(), []string{partition}, logdir.Options{})
	require.NoError(t, err)
	return snap.Brokers[0].Dirs[0].Partitions[0].Segments[0].BaseOffset
}

// predicted returns what a broker would do with a log directory.
func predicted(t testing.TB, dir string) *verify.BrokerResult {
	t.Helper()
	snap, err := logdir.Load(t.Context(), []string{dir}, logdir.Options{})
	require.NoError(t, err)
	result, err := verify.Broker(t.Context(), &snap.Brokers[0], verify.Options{})
	require.NoError(t, err)
	return result
}

// readable returns the offsets of the records that a reader gets from a partition.
func readable(t testing.TB, partition string) (offsets []int64) {
	t.Helper()
	snap, err := logdir.Load(t.Context(), []string{partition}, logdir.Options{})
	require.NoError(t, err)
	log, err := logdir.OpenLog(t.Context(), &snap.Brokers[0].Dirs[0].Partitions[0], logdir.ReadOptions{})
	require.NoError(t, err)
	require.NoError(t, log.Read(t.Context(), 0, 1<<62, func(c *logdir.Cursor) error {
		offsets = append(offsets, c.Record().Offset)
		return nil
	}))
	return offsets
}

func span(from, to int64) (offsets []int64) {
	for ; from < to; from++ {
		offsets = append(offsets, from)
	}
	return offsets
}
