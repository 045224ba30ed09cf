package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

const (
	firstLog = "data/orders-0/00000000000000000000.log"
	nobody   = 65534
)

// readingLines returns a command line that only reads the demo for each command, and more for
// other ways of reading.
func readingLines(t *testing.T) (lines [][]string) {
	own := map[string]string{
		"dump-log": "--print-data-log --files " + firstLog, "replicas": "data replicas", "forecast": "data --capacity 1GiB",
		"move": "data --to disk2",
	}
	now := fmt.Sprint(fixture.Load(t, fixture.Demo).Now)
	for _, cmd := range commands(commandTree()) {
		if cmd.GroupID == "about" {
			continue
		}
		line := []string{cmd.Name(), "data"}
		if given, ok := own[cmd.Name()]; ok {
			line = append(line[:1], strings.Fields(given)...)
		}
		if cmd.Flags().Lookup("now") != nil {
			line = append(line, "--now", now)
		}
		if lines = append(lines, line); cmd.Flags().Lookup("deep") != nil {
			lines = append(lines, append(slices.Clone(line), "--deep"))
		}
	}
	return append(lines,
		[]string{"compaction", "data", "--simulate", "--topic", "orders", "--now", now},
		[]string{"dump", "data", "--key", "customer-16", "--locate", "--now", now},
		[]string{"verify", "data", "--deep", "--no-mmap"})
}

// forEachReader tries every reading line in dir, and requires that they leave it as it was.
func forEachReader(t *testing.T, dir string, try func(t *testing.T, args []string)) {
	before := stateOf(t, dir)
	for _, args := range readingLines(t) {
		t.Run(args[0], func(t *testing.T) { try(t, args) })
	}
	assert.Equal(t, before, stateOf(t, dir), "the input changed")
}

// stateOf lists each name under dir with its mode, mtime and content.
func stateOf(t *testing.T, dir string) (state []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, _ = os.ReadFile(path) // some are unreadable on purpose
		}
		state = append(state, fmt.Sprintf("%s %s %d %x", path, info.Mode(), info.ModTime().UnixNano(), sha256.Sum256(content)))
		return nil
	}))
	return state
}

func hostileStage(t *testing.T) string {
	t.Parallel()
	dir := fixture.Copy(t, fixture.Demo)
	require.NoError(t, os.CopyFS(filepath.Join(dir, "replicas"), os.DirFS(fixture.Path("replicas"))))
	meta, err := os.ReadFile(filepath.Join(dir, "data", "meta.properties"))
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "disk2"), 0o755))
	meta = regexp.MustCompile(`directory.id=.*`).ReplaceAll(meta, []byte("directory.id=AQIDBAUGBwgJCgsMDQ4PEA"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "disk2", "meta.properties"), meta, 0o644))
	return dir
}

func TestHostileReadOnlyMount(t *testing.T) {
	dir := hostileStage(t)
	mounted := func(t *testing.T, args ...string) *exec.Cmd {
		const script = `mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" && exec "$@"`
		return process(t, dir, "unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh"}, args...)...)
	}
	if output, err := mounted(t, "true").CombinedOutput(); err != nil {
		t.Skipf("a private mount is not allowed here: %v: %s", err, output)
	}
	require.Error(t, mounted(t, "touch", "probe").Run(), "the mount is writable")
	forEachReader(t, dir, func(t *testing.T, args []string) {
		want, got := kseg(t, dir, args...), finish(t, mounted(t, append([]string{"kseg"}, args...)...))
		assert.Contains(t, []int{exitAnswered, exitFindings}, got.code, got.stderr)
		assert.Equal(t, want.code, got.code)
		assert.Equal(t, want.stderr, got.stderr)
		assert.NotEmpty(t, got.stdout)
	})
}

// unprivileged returns a way to run the program in dir as a user whom permissions bind.
func unprivileged(t *testing.T, dir string) func(t *testing.T, args ...string) outcome {
	if os.Geteuid() != 0 {
		return func(t *testing.T, args ...string) outcome { return kseg(t, dir, args...) }
	}
	self, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	program := filepath.Join(filepath.Dir(dir), "kseg")
	syscall.ForkLock.RLock() // a child that inherited the open file would keep it from being run
	err = os.WriteFile(program, self, 0o755)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	require.NoError(t, os.Chmod(filepath.Dir(filepath.Dir(dir)), 0o755))
	asNobody := func(t *testing.T, args ...string) *exec.Cmd {
		cmd := process(t, dir, program, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
	if err := asNobody(t, "--version").Run(); err != nil {
		t.Skipf("root reads everything, and cannot run the program as another user here: %v", err)
	}
	return func(t *testing.T, args ...string) outcome { return finish(t, asNobody(t, args...)) }
}

// assertNamed requires that the output tells of what could not be read.
func assertNamed(t *testing.T, args []string, result outcome, words string) {
	if args[0] == "prune" || args[0] == "move" {
		words = "not all of its files" // it skips a partition whole
	}
	assert.Contains(t, []int{exitAnswered, exitFailed, exitFindings}, result.code, result.stderr)
	if result.code == exitFailed {
		assert.Contains(t, []string{"dump-log", "repair"}, args[0], "one bad file hid the others: %s", result.stderr)
	}
	assert.Contains(t, strings.Join(strings.Fields(result.stdout+result.stderr), " "), words, "%q", args)
}

func TestHostileUnreadableFiles(t *testing.T) {
	dir := hostileStage(t)
	run := unprivileged(t, dir)
	for _, name := range []string{firstLog, "data/gps-pings-0/00000000000000000000.timeindex", "data/replication-offset-checkpoint", "data/clickstream-1"} {
		require.NoError(t, os.Chmod(filepath.Join(dir, name), 0))
		t.Cleanup(func() { assert.NoError(t, os.Chmod(filepath.Join(dir, name), 0o755)) })
	}
	forEachReader(t, dir, func(t *testing.T, args []string) {
		assertNamed(t, args, run(t, args...), "permission denied")
	})
}

// oddFiles are one file of each kind that the commands open.
var oddFiles = []string{
	firstLog, "data/orders-1/00000000000000000000.index", "data/gps-pings-0/00000000000000000000.timeindex",
	"data/gps-pings-1/00000000000000000000.txnindex", "data/orders-1/00000000000000099999.snapshot",
	"data/orders-1/leader-epoch-checkpoint", "data/clickstream-0/partition.metadata", "data/clickstream-1/00000000000000099999.log",
	"data/log-start-offset-checkpoint", "data/.kafka_cleanshutdown", "data/.lock", "data/bootstrap.checkpoint",
	"data/__cluster_metadata-0/00000000000000099999-0000000001.checkpoint", "data/ghost-0", "server.properties",
}

func TestHostileOddFiles(t *testing.T) {
	for kind, create := range map[string]func(path string) error{
		"FIFO":         func(path string) error { return syscall.Mkfifo(path, 0o644) },
		"link loop":    func(path string) error { return os.Symlink(filepath.Base(path), path) },
		"link upwards": func(path string) error { return os.Symlink("..", path) },
		"endless":      func(path string) error { return os.Symlink("/dev/zero", path) },
	} {
		t.Run(kind, func(t *testing.T) {
			dir := hostileStage(t)
			for _, name := range oddFiles {
				require.NoError(t, os.RemoveAll(filepath.Join(dir, name)))
				require.NoError(t, create(filepath.Join(dir, name)))
			}
			forEachReader(t, dir, func(t *testing.T, args []string) {
				if args[0] != "dump-log" {
					args = append(args, "--all")
				}
				assertNamed(t, args, kseg(t, dir, args...), filepath.Base(firstLog))
			})
		})
	}
}

func TestHostileFullOutput(t *testing.T) {
	dir := hostileStage(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	forEachReader(t, dir, func(t *testing.T, args []string) {
		cmd := process(t, dir, "kseg", args...)
		cmd.Stdout = full
		result := finish(t, cmd)
		assert.Equal(t, exitFailed, result.code)
		assert.Contains(t, result.stderr, "no space left on device")
	})
}

func TestHostileClosedPipe(t *testing.T) {
	dir := hostileStage(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	forEachReader(t, dir, func(t *testing.T, args []string) {
		cmd := process(t, dir, "kseg", args...)
		cmd.Stdout = writer
		result := finish(t, cmd)
		assert.Contains(t, []int{exitAnswered, exitFindings}, result.code)
		assert.NotContains(t, result.stderr, "pipe")
	})
}

// interrupt runs the program with its settings in a FIFO, which tells when it has started, and
// interrupts it. If stuck, the settings never end.
func interrupt(t *testing.T, dir string, args []string, stuck bool) {
	fifo := filepath.Join(t.TempDir(), "settings")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	// At a byte a second, whatever reads a log cannot end by itself.
	cmd := process(t, dir, "kseg", append(args, "--config", fifo, "--max-rate", "1")...)
	require.NoError(t, cmd.Start())
	var settings *os.File
	require.Eventually(t, func() bool {
		settings, _ = os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return settings != nil
	}, hang, time.Millisecond)
	defer settings.Close()
	_, err := settings.WriteString("log.retention.hours=1\n")
	require.NoError(t, err)
	if !stuck {
		require.NoError(t, settings.Close())
		time.Sleep(20 * time.Millisecond)
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	sent := time.Now()
	assert.Equal(t, exitInterrupted, exitCodeOf(t, cmd, cmd.Wait()))
	t.Logf("%q ended after %s", args, time.Since(sent))
}

func TestHostileInterrupt(t *testing.T) {
	dir := hostileStage(t)
	forEachReader(t, dir, func(t *testing.T, args []string) {
		if slices.Contains(args, "--deep") || slices.Contains(args, "--simulate") || args[0] == "dump" {
			interrupt(t, dir, args, false)
		}
	})
}

func TestHostileInterruptOfABlockedRead(t *testing.T) {
	interrupt(t, hostileStage(t), []string{"du", "data"}, true)
}

func TestHostileInterruptOfABlockedWrite(t *testing.T) {
	dir := hostileStage(t)
	cmd := process(t, dir, "kseg", "dump-log", "--print-data-log", "--files", firstLog+strings.Repeat(","+firstLog, 200))
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = stdout.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.Equal(t, exitInterrupted, exitCodeOf(t, cmd, cmd.Wait()))
}
