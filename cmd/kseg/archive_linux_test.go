package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/fixture"
)

// packing is a shell command that packs the working directory into $OUT.
type packing struct{ name, needs, command string }

var packings = []packing{
	{"copy.tar", "tar", `tar -cf "$OUT" .`},
	{"gnu-sparse.tar", "tar", `tar -S -cf "$OUT" *`},
	{"pax-sparse.tar.gz", "gzip", `find . -type f | sort -r | tar --format=posix -S -czf "$OUT" -T -`},
	{"copy.tar.zst", "zstd", `tar --format=posix --sparse-version=0.1 -S -cf - . | zstd -q -o "$OUT"`},
	{"copy.zip", "zip", `zip -qr1 "$OUT" .`},
	{"stream", "tar", `tar -S -cf "$OUT" .`},
}

// The commands that one pass answers, and those that go back to the records. PATH is the copy.
var (
	verdictCommands = []string{
		"doctor", "du", "retention --all", "segments --all", "segments --all --deep", "forecast",
		"retention --config PATH/server.properties", "config --all",
	}
	recordCommands = []string{
		"verify --deep", "dump", "doctor --deep", "compaction --simulate", "replicas --deep", "groups",
		"traffic --deep --recompress zstd",
	}
)

// ofTheFileSystem matches what a file system decides, and an archive can only estimate.
var ofTheFileSystem = regexp.MustCompile(`("\w*[aA]llocated\w*": ?)\d+`)

// copyAsPacked gives a fixture what tar must cope with: preallocated indexes with holes. Its mtimes
// are whole seconds, which every format keeps.
func copyAsPacked(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "unpacked")
	if name == "replicas" {
		require.NoError(t, os.CopyFS(dir, os.DirFS(fixture.Path(name))))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "server.properties"), []byte("log.retention.hours=1\n"), 0o600))
	} else {
		require.NoError(t, fixture.CopyTo(name, dir))
	}
	padded := 0
	require.NoError(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := e.Info()
		require.NoError(t, err)
		if strings.HasSuffix(path, "index") && !strings.HasSuffix(path, "txnindex") && info.Size() > 0 && padded < 4 {
			padded++
			require.NoError(t, os.Truncate(path, 24<<13))
		}
		return os.Chtimes(path, time.Time{}, info.ModTime().Truncate(time.Second))
	}))
	return dir
}

func (p packing) pack(t *testing.T, dir string) string {
	t.Helper()
	if _, err := exec.LookPath(p.needs); err != nil {
		t.Skipf("%s is not installed", p.needs)
	}
	out := filepath.Join(t.TempDir(), p.name)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", p.command)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "OUT="+out)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return out
}

// answerOf returns the exit code and all the output of a command, with PATH for the path.
func answerOf(t *testing.T, command, path string, now int64) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "kseg")
	if filepath.Base(path) == "stream" {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		cmd.Stdin, path = bytes.NewReader(data), "/dev/fd/0"
	}
	cmd.Args = append(cmd.Args, strings.Fields(strings.ReplaceAll(command, "PATH", path))...)
	if !strings.HasPrefix(command, "dump-log") {
		cmd.Args = append(cmd.Args, path, "--json")
	}
	if !strings.HasPrefix(command, "dump") && !strings.HasPrefix(command, "verify") {
		cmd.Args = append(cmd.Args, "--now", strconv.FormatInt(now, 10))
	}
	output, _ := cmd.CombinedOutput() // the exit code is a part of the answer
	require.Contains(t, []int{0, exitFindings}, cmd.ProcessState.ExitCode(), "%s: %s", cmd.Args, output)
	answer := ofTheFileSystem.ReplaceAllString(strings.ReplaceAll(string(output), path, "PATH"), "${1}0")
	return strconv.Itoa(cmd.ProcessState.ExitCode()) + "\n" + strings.ReplaceAll(answer, ",", ",\n")
}

func TestAnArchiveGivesTheAnswersOfItsDirectory(t *testing.T) {
	for _, name := range []string{fixture.Demo, "replicas"} {
		dir, now := copyAsPacked(t, name), fixture.Load(t, fixture.Demo).Now
		logs, err := filepath.Glob(filepath.Join(dir, "*", "*", "*0.log"))
		require.NoError(t, err)
		commands := []string{"doctor", "replicas --deep"}
		if name == fixture.Demo {
			log := "PATH" + strings.TrimPrefix(logs[len(logs)-1], dir)
			commands = append(append(verdictCommands, recordCommands...), "dump-log --files "+log+","+strings.TrimSuffix(log, "log")+"index")
		}
		want := map[string]string{}
		for _, command := range commands {
			want[command] = answerOf(t, command, dir, now)
		}
		for _, p := range packings {
			t.Run(name+"/"+p.name, func(t *testing.T) {
				path := p.pack(t, dir)
				for _, command := range commands {
					assert.Equal(t, want[command], answerOf(t, command, path, now), command)
				}
			})
		}
	}
}

// A leftover that is too large to hold leaves a stream with no more than its digests.
func TestOnePassGivesTheVerdictsOfALargeCopy(t *testing.T) {
	dir, now := copyAsPacked(t, fixture.Demo), fixture.Load(t, fixture.Demo).Now
	filler := filepath.Join(dir, "data", "large-0", "00000000000000000000.log.deleted")
	require.NoError(t, os.Mkdir(filepath.Dir(filler), 0o750))
	require.NoError(t, os.WriteFile(filler, bytes.Repeat([]byte{1}, limits.StreamBytes+1), 0o600))
	require.NoError(t, os.Chtimes(filler, time.Time{}, time.UnixMilli(now).Truncate(time.Second)))
	stream := packing{"stream", "zstd", `tar -S -cf - . | zstd -q -o "$OUT"`}.pack(t, dir)
	for _, command := range verdictCommands {
		assert.Equal(t, answerOf(t, command, dir, now), answerOf(t, command, stream, now), command)
	}
	file := stream + ".tar.zst"
	require.NoError(t, os.Link(stream, file))
	for _, command := range recordCommands {
		assert.Equal(t, answerOf(t, command, dir, now), answerOf(t, command, file, now), command)
	}
	for _, command := range []string{"verify", "dump", "compaction --simulate", "traffic"} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "cat "+stream+" | kseg "+command+" -")
		output, _ := cmd.CombinedOutput()
		assert.Equal(t, exitFailed, cmd.ProcessState.ExitCode(), command)
		assert.Contains(t, string(output), "needs a second pass", command)
	}
}
