package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
)

const scaleTime = 1_700_000_000_000

// TestScale runs the commands at ten times the usual size, under the caps of [capped]. With -v it
// prints the figures in docs/limits.md.
func TestScale(t *testing.T) {
	onlyInFull(t)
	t.Run("200,000 segments", func(t *testing.T) {
		var dir logtest.Dir
		segments := logtest.Segments(100, 1, 1, scaleTime)
		for i := range int32(2000) {
			dir.Partitions = append(dir.Partitions, logtest.Partition{
				Topic: fmt.Sprint("topic", i/20), Number: i % 20, Segments: segments, Omit: []string{logtest.SnapshotFiles},
			})
		}
		measure(t, dir, "du data", "retention data", "retention data --json", "doctor data", "scan data", "verify data --deep", "dump data")
	})
	t.Run("a 2 GiB segment", func(t *testing.T) {
		batch := logtest.Batch{Timestamp: scaleTime, Records: logtest.Records(16, 1000)}
		dir := logtest.Dir{Partitions: []logtest.Partition{{
			Topic: "big", Segments: []logtest.Segment{{More: logtest.Repeat(batch, math.MaxInt32/len(batch.Bytes()))}},
		}}}
		measure(t, dir, "retention data", "segments data --deep", "verify data --deep", "verify data --deep --no-mmap", "dump data --json",
			"dump-log --deep-iteration --files data/big-0/"+logtest.Name(0, ".log"))
	})
}

func measure(t *testing.T, content logtest.Dir, lines ...string) {
	dir := t.TempDir()
	require.NoError(t, content.Write(filepath.Join(dir, "data")))
	for _, line := range lines {
		cmd := capped(t, dir, strings.Fields(line)...)
		cmd.Cancel = nil // only go test's own timeout applies
		var stderr strings.Builder
		var written counter
		cmd.Stdout, cmd.Stderr = &written, &stderr
		require.NoError(t, cmd.Start())
		peak := make(chan int)
		go func() { peak <- peakAnonymousKiB(cmd.Process.Pid) }()
		code := exitCodeOf(t, cmd, cmd.Wait())
		assert.Zero(t, code, "%s: %s", line, &stderr)
		assert.Empty(t, stderr.String(), line)
		assert.Positive(t, written.bytes, line)
		cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		t.Logf("| `%s` | %.2f s | %d MiB |", line, cpu.Seconds(), <-peak>>10)
	}
}

type counter struct{ bytes int }

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += len(p)
	return len(p), nil
}

var rssAnon = regexp.MustCompile(`RssAnon:\s*(\d+)`)

// peakAnonymousKiB watches a process until it ends. The kernel's own peak counts mapped files too.
func peakAnonymousKiB(pid int) (peak int) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		m := rssAnon.FindSubmatch(status)
		if m == nil {
			return peak
		}
		now, _ := strconv.Atoi(string(m[1]))
		peak = max(peak, now)
	}
}
