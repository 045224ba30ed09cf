package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/seed"
	"github.com/kseg/kseg/segment/facts"
)

var damageRounds = flag.Int("damage.rounds", 1, "how often each kind of damage is done to each fixture")

// readingCommands are asked before and after the damage. Without --deep, segments and retention
// open no closed log that its time index accounts for, and give its size as the broker counts it.
var readingCommands = []string{
	"verify --deep", "doctor", "du", "segments --deep", "retention --deep", "forecast", "groups",
	"compaction", "compaction --simulate",
	"prune --config server.properties --settings-unchanged", "dump", "dump --view committed", "replicas --deep other",
}

// logDamage has the kinds of damage to the bytes of a log. at is where one of its batches starts.
var logDamage = map[string]func(r *rand.Rand, log []byte, at int) []byte{
	"cut":            func(r *rand.Rand, log []byte, _ int) []byte { return log[:len(log)-1-r.IntN(20)] },
	"cut at a batch": func(_ *rand.Rand, log []byte, at int) []byte { return log[:at] },
	"any bit":        func(r *rand.Rand, log []byte, _ int) []byte { return flipBit(r, log, 0, len(log)) },
	"base offset":    func(r *rand.Rand, log []byte, at int) []byte { return flipBit(r, log, at+4, at+8) },
	"header":         func(r *rand.Rand, log []byte, at int) []byte { return flipBit(r, log, at+8, at+61) },
	"zeros": func(r *rand.Rand, log []byte, at int) []byte {
		clear(log[at:min(len(log), at+1+r.IntN(4096))])
		return log
	},
}

func flipBit(r *rand.Rand, data []byte, from, to int) []byte {
	data[from+r.IntN(to-from)] ^= 1 << r.IntN(8)
	return data
}

// damageSegment does one kind of damage to the segment whose log is at path, and keeps the mtime.
// It returns the file that it changed.
func damageSegment(t *testing.T, r *rand.Rand, kind, path string) string {
	files, err := filepath.Glob(strings.TrimSuffix(path, "log") + "*")
	require.NoError(t, err)
	edit := func(data []byte) []byte {
		var starts []int
		for at := 0; at < len(data); at += 12 + int(binary.BigEndian.Uint32(data[at+8:])) {
			starts = append(starts, at)
		}
		return logDamage[kind](r, data, starts[r.IntN(len(starts))])
	}
	switch kind {
	case "no log":
		files = []string{path}
		fallthrough
	case "no segment":
		for _, file := range files {
			require.NoError(t, os.Remove(file))
		}
		return path
	case "index or snapshot":
		files = slices.DeleteFunc(files, func(file string) bool { return file == path || isEmpty(t, file) })
		path, edit = files[r.IntN(len(files))], func(data []byte) []byte { return flipBit(r, data, 0, len(data)) }
	}
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.NoError(t, logtest.Edit(path, edit))
	require.NoError(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	return path
}

func isEmpty(t *testing.T, path string) bool {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Size() == 0
}

// notCompared are the findings, and the fields that differ from one copy or moment to the next.
var notCompared = []string{"findings", "disks", "now", "planId", "command"}

// answer is what a command said, apart from its warnings and errors.
type answer struct {
	lines    []string
	problems []string
}

func (a answer) reportsMoreThan(sound answer) bool {
	return slices.ContainsFunc(a.problems, func(p string) bool { return !slices.Contains(sound.problems, p) })
}

// differenceFrom quotes the two answers where they first differ.
func (a answer) differenceFrom(sound answer) string {
	at := func(lines []string, i int) []string { return lines[max(0, i-2):min(i+2, len(lines))] }
	for i := range max(len(a.lines), len(sound.lines)) {
		if i >= min(len(a.lines), len(sound.lines)) || a.lines[i] != sound.lines[i] {
			return fmt.Sprintf("%s in place of %s", at(a.lines, i), at(sound.lines, i))
		}
	}
	return ""
}

func ask(t *testing.T, dir, command string, now int64) (a answer) {
	args := append(strings.Fields(command), "data", "--json")
	if args[0] != "verify" {
		args = append(args, "--now", strconv.FormatInt(now, 10))
	}
	out := kseg(t, dir, args...)
	require.Contains(t, []int{exitAnswered, exitFindings}, out.code, "%s: %s", command, out.stderr)
	if args[0] == "dump" {
		return answer{slices.Collect(strings.Lines(out.stdout)), slices.Collect(strings.Lines(out.stderr))}
	}
	var report map[string]json.RawMessage
	var findings []facts.Finding
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &report))
	require.NoError(t, json.Unmarshal(report["findings"], &findings))
	for _, f := range findings {
		if f.Severity != facts.Info {
			a.problems = append(a.problems, fmt.Sprint(f.Code, f.Path))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(report)) {
		if !slices.Contains(notCompared, key) {
			a.lines = append(a.lines, strings.Split(key+string(report[key]), ",")...)
		}
	}
	return a
}

// withOtherBroker copies a fixture, and puts a sound copy for a second broker beside its data.
func withOtherBroker(t *testing.T, name string) string {
	dir := fixture.Copy(t, name)
	require.NoError(t, os.CopyFS(filepath.Join(dir, "other"), os.DirFS(fixture.Path(name, "data"))))
	require.NoError(t, logtest.Edit(filepath.Join(dir, "other", "meta.properties"), func(data []byte) []byte {
		return []byte(strings.NewReplacer("node.id=1", "node.id=2", "directory.id=", "#").Replace(string(data)))
	}))
	return dir
}

// mayBeKafkasWork reports whether retention or the cleaner can leave the same files as the damage.
// If verify does not see such damage, no command can.
func mayBeKafkasWork(kind, file string) bool {
	cleaned := strings.Contains(file, "prices-") || strings.Contains(file, "balances-")
	return kind == "no segment" && filepath.Base(file) == logtest.Name(0, ".log") ||
		cleaned && slices.Contains([]string{"no segment", "cut at a batch", "base offset"}, kind)
}

func TestDamageChangesNoAnswerUnreported(t *testing.T) {
	first := seed.Value(t)
	kinds := append(slices.Sorted(maps.Keys(logDamage)), "no log", "no segment", "index or snapshot")
	for n, name := range []string{fixture.Demo, fixture.Groups, fixture.Transactions, fixture.Compacted} {
		dir, now, sound := withOtherBroker(t, name), fixture.Load(t, name).Now, map[string]answer{}
		for _, command := range readingCommands {
			sound[command] = ask(t, dir, command, now)
		}
		logs, err := filepath.Glob(filepath.Join(dir, "data", "*", "*.log"))
		require.NoError(t, err)
		logs = slices.DeleteFunc(logs, func(path string) bool { return isEmpty(t, path) })
		for i := range *damageRounds * len(kinds) {
			r := rand.New(rand.NewPCG(first, uint64(n<<20+i)))
			kind, file := kinds[i%len(kinds)], strings.TrimPrefix(logs[r.IntN(len(logs))], dir)
			t.Run(fmt.Sprintf("%s/%d", name, i), func(t *testing.T) {
				t.Parallel()
				dir := withOtherBroker(t, name)
				damaged := damageSegment(t, r, kind, dir+file)
				for _, command := range readingCommands {
					if command == "compaction --simulate" && filepath.Ext(damaged) == ".txnindex" {
						continue // the cleaner believes that file too, so its result does change
					}
					got := ask(t, dir, command, now)
					if command == readingCommands[0] && !got.reportsMoreThan(sound[command]) && mayBeKafkasWork(kind, file) {
						return
					}
					if !got.reportsMoreThan(sound[command]) {
						assert.Empty(t, got.differenceFrom(sound[command]), "%s in %s: %s", kind, file, command)
					}
				}
			})
		}
	}
}

// The broker dates the active segment by its time index too, so the start that follows a prune would delete it.
func TestPruneReportsATimeIndexThatExpiresFreshRecords(t *testing.T) {
	dir := fixture.Copy(t, fixture.Groups)
	index := filepath.Join("data", "events-2", logtest.Name(0, ".timeindex"))
	require.NoError(t, logtest.Edit(filepath.Join(dir, index), func(data []byte) []byte { return append(make([]byte, 3), data[3:]...) }))
	got := ask(t, dir, "prune --config server.properties --settings-unchanged", fixture.Load(t, fixture.Groups).Now)
	assert.Contains(t, got.problems, "time-index-wrong"+index)
}
