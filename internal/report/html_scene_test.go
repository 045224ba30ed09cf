package report

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// pageTime is when the generated directories are judged.
const pageTime int64 = 1_750_000_000_000

// oddNames would each act, if some output took them for anything but text.
var oddNames = []string{
	`</script><script>window.acted=1</script>`, `<img src=x onerror="window.acted=1">`, `<!--<script>`, `" onclick="window.acted=1`,
	"--from-beginning", "it's \"quoted\" \\ {a=\"b\"}", "two\nlines", `two\nlines`, "not\xffutf8", "turned\u202eround", otherTopics,
}

// installed returns the first of some programs that is on PATH. Without one it skips the test, or
// fails it if KSEG_REQUIRE_TOOLS is 1.
func installed(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.NotEqual(t, "1", os.Getenv("KSEG_REQUIRE_TOOLS"), "%s is not on PATH", names[0])
	t.Skipf("%s is not on PATH", names[0])
	return ""
}

// diagnosisOfDemo is that of a real broker's directory, in which a future timestamp blocks retention.
func diagnosisOfDemo(t *testing.T, capacity int64) *doctor.Report {
	t.Helper()
	dir := fixture.Copy(t, fixture.Demo)
	snap, err := inspect.Load(t.Context(), []string{dir}, inspect.LoadOptions{Detail: facts.DetailSurvey, ConfigFiles: []string{filepath.Join(dir, "server.properties")}})
	require.NoError(t, err)
	return diagnosisOf(t, snap, inspect.Options{Now: time.UnixMilli(fixture.Load(t, fixture.Demo).Now), Capacity: capacity})
}

func diagnosisOf(t *testing.T, snap *facts.Snapshot, options inspect.Options) *doctor.Report {
	t.Helper()
	if options.Now.IsZero() {
		options.Now = time.UnixMilli(pageTime)
	}
	r, err := doctor.Diagnose(t.Context(), snap, doctor.Options{Options: options})
	require.NoError(t, err)
	return r
}

// blockedTopics returns a broker with so many partitions of each topic. In each, under the default
// of 7 days, one segment is due, one is dated 2041, two are blocked by it and two are recent. The
// facts of one directory are repeated, which is quick and allows names that no directory could have.
func blockedTopics(t *testing.T, partitions int, topics ...string) *facts.Snapshot {
	t.Helper()
	model := logtest.Partition{Topic: "model"}
	for i, age := range []int64{12, -5800, 10, 9, 2, 0} {
		model.Segments = append(model.Segments, logtest.Segment{
			ModTime: pageTime - []int64{12, 11, 10, 9, 2, 0}[i]*text.Day,
			Batches: []logtest.Batch{{Timestamp: pageTime - age*text.Day, Records: logtest.Records(10, 100)}},
		})
	}
	path := filepath.Join(t.TempDir(), "data")
	require.NoError(t, logtest.Dir{NodeID: 1, ModTime: pageTime, Partitions: []logtest.Partition{model}}.Write(path))
	snap, err := inspect.Load(t.Context(), []string{path}, inspect.LoadOptions{Detail: facts.DetailSurvey})
	require.NoError(t, err)
	dir := &snap.Brokers[0].Dirs[0]
	p := dir.Partitions[0]
	dir.Partitions = nil
	for _, topic := range topics {
		for n := range int32(partitions) {
			p.Topic, p.Number, p.Path, p.Segments = topic, n, fmt.Sprintf("%s/%s-%d", path, url.PathEscape(topic), n), slices.Clone(p.Segments)
			dir.Partitions = append(dir.Partitions, p)
		}
	}
	return snap
}

func numberedTopics(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("topic%04d", i)
	}
	return names
}

func rendered(t *testing.T, write func(io.Writer, *doctor.Report) error, r *doctor.Report) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, write(&out, r))
	return out.String()
}
