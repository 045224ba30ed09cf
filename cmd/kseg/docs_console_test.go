package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

// consolePrograms are the only ones that a console block may run.
var consolePrograms = strings.Fields("kseg go cat cp cut dd echo grep head ls mkdir mv printf rm sed sort tail touch truncate wc")

// goRun stands in for "go run ./cmd/kseg", which reports an exit code in words.
const goRun = `go() { [ "$1 $2" = "run ./cmd/kseg" ] || exit 127; shift 2; kseg "$@" || { echo "exit status $?" >&2; return 1; }; }`

// TestDocsShowRealOutput runs the "$ " lines of a page's console blocks in turn, in one copy of the
// fixtures. What follows each is its output, both streams, and a line "..." there skips lines.
func TestDocsShowRealOutput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the docs are written for a POSIX shell")
	}
	for _, p := range pages(t) {
		blocks := slices.DeleteFunc(p.blocks(), func(b block) bool { return b.language != "console" })
		if len(blocks) == 0 {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			shell := console{dir: copyFixtures(t)}
			var lines []string
			done := 0
			for _, b := range blocks {
				lines = append(lines, p.lines[done:b.first]...)
				for _, line := range shell.replay(t, b.lines) {
					if line != "" {
						line = b.indent + line
					}
					lines = append(lines, line)
				}
				done = b.end
			}
			requireCurrent(t, p, strings.Join(append(lines, p.lines[done:]...), "\n"))
		})
	}
}

// copyFixtures returns a folder that holds the fixtures as a fresh clone does.
func copyFixtures(t *testing.T) string {
	dir := t.TempDir()
	entries, err := os.ReadDir(fixture.Path(""))
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "kafka" {
			require.NoError(t, os.CopyFS(filepath.Join(dir, "fixtures", entry.Name()), os.DirFS(fixture.Path(entry.Name()))))
		}
	}
	return dir
}

type console struct {
	dir    string
	status int // of the last command
}

// replay returns a block with the output that its commands give today.
func (c *console) replay(t *testing.T, lines []string) (replayed []string) {
	for len(lines) > 0 {
		require.True(t, strings.HasPrefix(lines[0], "$ "), "a console block starts with a command, not %q", lines[0])
		typed := 1
		for typed < len(lines) && strings.HasSuffix(lines[typed-1], `\`) {
			typed++
		}
		end := typed
		for end < len(lines) && !strings.HasPrefix(lines[end], "$ ") {
			end++
		}
		output := c.run(t, strings.Join(lines[:typed], "\n")[len("$ "):])
		replayed = slices.Concat(replayed, lines[:typed], excerpt(output, lines[typed:end]))
		lines = lines[end:]
	}
	return replayed
}

func (c *console) run(t *testing.T, command string) []string {
	for _, words := range shellCalls(t, command) {
		require.Contains(t, consolePrograms, words[0], "%s: a command that no test can run belongs in an sh block", command)
		for _, word := range words {
			require.False(t, filepath.IsAbs(word) || strings.HasPrefix(word, ".."), "%s: %s lies outside the checkout", command, word)
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf("%s\n(exit %d)\n%s", goRun, c.status, command))
	cmd.Dir = c.dir
	output, err := cmd.CombinedOutput()
	c.status = exitCodeOf(t, cmd, err)
	require.Contains(t, []int{exitAnswered, exitFailed, exitFindings}, c.status, "%s\n%s", command, output)
	var lines []string
	for line := range strings.Lines(string(output)) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

const skipped = "..."

// excerpt cuts output as shown is cut: each run of lines between the "..." gives way to the run of
// output that is most like it. So the result equals shown only if shown is a true excerpt.
func excerpt(output, shown []string) (cut []string) {
	if !slices.Contains(shown, skipped) {
		return output
	}
	for first := true; ; first = false {
		n := slices.Index(shown, skipped)
		if n < 0 {
			return append(cut, output[max(0, len(output)-len(shown)):]...)
		}
		at := 0
		for i := 1; !first && i+n <= len(output); i++ {
			if likeness(output[i:], shown[:n]) > likeness(output[at:], shown[:n]) {
				at = i
			}
		}
		end := min(at+n, len(output))
		cut = append(append(cut, output[at:end]...), skipped)
		output, shown = output[end:], shown[n+1:]
	}
}

// likeness counts the lines of want that have begins with, and the words that the others share.
func likeness(have, want []string) (score int) {
	for i, line := range want {
		if have[i] == line {
			score += 1000
			continue
		}
		for word := range strings.FieldsSeq(line) {
			if strings.Contains(have[i], word) {
				score++
			}
		}
	}
	return score
}

func TestDocsExcerptsKeepOnlyWhatIsTrue(t *testing.T) {
	output := strings.Split("a|b 1|c|d 2|e", "|")
	for shown, want := range map[string]string{
		"a|...":         "a|...",
		"...|c|d 2|...": "...|c|d 2|...",
		"a|...|e":       "a|...|e",
		"a":             "a|b 1|c|d 2|e",
		"c|...":         "a|...",
		"...|c":         "...|e",
		"...|d 3|...":   "...|d 2|...",
		"...|e|...|a":   "...|e|...",
	} {
		assert.Equal(t, want, strings.Join(excerpt(output, strings.Split(shown, "|")), "|"), shown)
	}
}
