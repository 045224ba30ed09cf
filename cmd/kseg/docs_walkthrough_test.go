package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

const fullDiskPage = "docs/full-disk.md"

// TestDocsFullDiskWalkThrough runs each kseg command of the page on a broker that is laid out as the
// page says. None may change the full disk, and the command that a dry run prints must free some of it.
func TestDocsFullDiskWalkThrough(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the docs are written for a POSIX shell")
	}
	var calls [][]string
	for _, b := range readPage(t, fullDiskPage).blocks() {
		calls = append(calls, ksegCalls(t, shellCalls(t, strings.Join(b.lines, "\n")))...)
	}
	require.NotEmpty(t, calls)
	for _, args := range calls {
		t.Run(args[0], func(t *testing.T) {
			dir := twoDiskBroker(t)
			full := filepath.Join(dir, "disk1", "kafka")
			before := logBytes(t, full)
			onStage := strings.NewReplacer("/mnt", dir, "20%", "128KiB") // the test's disk is far larger than the demo
			for i := range args {
				args[i] = onStage.Replace(args[i])
			}
			if args[0] == "prune" || args[0] == "retention" {
				args = append(args, "--now=2026-12-25T14:06:00Z")
			}
			result := kseg(t, dir, append(args, "--json", "--fail-on=never")...)
			require.Zero(t, result.code, "%q: %s", args, result.stderr)
			require.Equal(t, before, logBytes(t, full))
			if args[0] != "prune" && args[0] != "move" {
				return
			}
			var dryRun struct{ Command string }
			require.NoError(t, json.Unmarshal([]byte(result.stdout), &dryRun))
			pasted := finish(t, process(t, dir, "sh", "-c", dryRun.Command))
			require.Zero(t, pasted.code, "%s: %s", dryRun.Command, pasted.stderr)
			assert.Less(t, logBytes(t, full), before, result.stdout)
		})
	}
}

// twoDiskBroker returns a folder that stands for /mnt, with the demo on the first of two disks. The
// output of Kafka's tools in it shows that broker 2 has taken over every partition.
func twoDiskBroker(t *testing.T) string {
	dir := fixture.Copy(t, fixture.Demo)
	first, second := filepath.Join(dir, "disk1", "kafka"), filepath.Join(dir, "disk2", "kafka")
	for _, disk := range []string{"disk1", "disk2", "spare"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, disk), 0o755))
	}
	require.NoError(t, os.Rename(filepath.Join(dir, "data"), first))
	formatNode(t, second, 1)
	write := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	rewrite := func(name, from, old, replacement string) {
		content, err := os.ReadFile(from)
		require.NoError(t, err)
		write(name, strings.ReplaceAll(string(content), old, replacement))
	}
	rewrite("server.properties", filepath.Join(dir, "server.properties"), "/var/lib/kafka/data", first+","+second)
	rewrite("topics.txt", fixture.AnswerPath(fixture.Demo, "topics.txt"), "Leader: 1\tReplicas: 1\tIsr: 1", "Leader: 2\tReplicas: 2\tIsr: 2")
	write("log-dirs.txt", `{"version":1,"brokers":[{"broker":2,"logDirs":[{"logDir":"/data","partitions":[{"partition":"orders-0","size":100}]}]}]}`)
	return dir
}

func logBytes(t *testing.T, dir string) (total int64) {
	logs, err := fs.Glob(os.DirFS(dir), "*/*.log")
	require.NoError(t, err)
	for _, name := range logs {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		total += info.Size()
	}
	return total
}
