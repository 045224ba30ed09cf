package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

// TestDocsExamplesRun covers the commands that name an operator's own paths: those in the help, and
// in the docs' sh, cron and yaml blocks. Each is parsed as it stands, then run on the demo instead.
// Only kseg is run, never what surrounds it.
func TestDocsExamplesRun(t *testing.T) {
	examples := map[string][][]string{}
	root := commandTree()
	for _, cmd := range append(commands(root), root) {
		examples[cmd.CommandPath()] = ksegCalls(t, shellCalls(t, cmd.Example))
		assert.NotEmpty(t, examples[cmd.CommandPath()], "%s has no example", cmd.CommandPath())
	}
	for _, p := range pages(t) {
		for _, b := range p.blocks() {
			where, content := fmt.Sprintf("%s:%d", p.name, b.first), strings.Join(b.lines, "\n")
			switch {
			case p.name == fullDiskPage: // it has a test of its own
			case b.language == "yaml":
				examples[where] = ksegCalls(t, yamlCalls(t, content))
			case slices.Contains([]string{"sh", "bash", "shell", "cron", "crontab"}, b.language):
				examples[where] = ksegCalls(t, shellCalls(t, content))
			}
		}
	}
	for _, name := range []string{"docs/scan-job.yaml", "docs/doctor-job.yaml"} {
		examples[name] = ksegCalls(t, yamlCalls(t, strings.Join(readPage(t, name).lines, "\n")))
		assert.Len(t, examples[name], 1, name)
	}
	shared := demoStage(t)
	for where, calls := range examples {
		for _, args := range calls {
			t.Run(where, func(t *testing.T) {
				dir, allowed := shared, []int{exitAnswered, exitFindings}
				if slices.Contains(args, "--apply") {
					dir, allowed = demoStage(t), append(allowed, exitFailed) // the demo may not meet its conditions
				}
				result := kseg(t, dir, onDemo(t, args)...)
				assert.Contains(t, allowed, result.code, "%q: %s", args, result.stderr)
			})
		}
	}
}

// demoStage returns a folder with all the files that onDemo names.
func demoStage(t *testing.T) string {
	dir := fixture.Copy(t, fixture.Demo)
	require.NoError(t, os.CopyFS(filepath.Join(dir, "replicas"), os.DirFS(fixture.Path("replicas"))))
	cuts := `{"version":1,"partitions":[{"topic":"orders","partition":0,"offset":100}]}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cuts.json"), []byte(cuts), 0o644))
	formatNode(t, filepath.Join(dir, "second-disk"), 1)
	formatNode(t, filepath.Join(dir, "replicas", "controller"), 100)
	require.Zero(t, kseg(t, dir, "scan", "data", "--config", "server.properties", "-o", "demo.scan").code)
	return dir
}

// formatNode makes an empty log directory for a node of the fixtures' cluster.
func formatNode(t *testing.T, dir string, id int) {
	require.NoError(t, os.Mkdir(dir, 0o755))
	meta := fmt.Sprintf("version=1\nnode.id=%d\ncluster.id=a3NlZy1rYWZrYS1zdWl0ZQ\n", id)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "meta.properties"), []byte(meta), 0o644))
}

var partitionName = regexp.MustCompile(`^orders-\d+$`)

// onDemo parses a command line, and returns it with the demo's paths and names for the operator's.
func onDemo(t *testing.T, args []string) []string {
	cmd, rest, err := commandTree().Find(args)
	require.NoError(t, err, "%q", args)
	cmd.InitDefaultHelpFlag()
	words := strings.Fields(cmd.CommandPath())[1:]
	require.NoError(t, cmd.Flags().ParseAll(rest, func(f *pflag.Flag, given string) error {
		if cmd.Name() != "replicas" || f.Name != "topic" { // that fixture has one topic, of another name
			words = append(words, "--"+f.Name+"="+demoValue(t, f, given))
		}
		return cmd.Flags().Set(f.Name, given)
	}), "%q", args)
	if cmd.Flags().NArg() > 0 {
		words = append(words, demoPath(cmd, cmd.Flags().Arg(0)))
	}
	return words
}

func demoValue(t *testing.T, f *pflag.Flag, given string) string {
	standIns := map[string]string{
		"config": "server.properties", "groups": fixture.AnswerPath(fixture.Demo, "consumer-groups.txt"),
		"delete-records": "cuts.json", "files": "data/orders-0/00000000000000000000.log",
		"topic": "orders", "delete-topic": "orders", "partition": "0", "group": "billing",
	}
	kind, _ := pflag.UnquoteUsage(f)
	switch standIn, ok := standIns[f.Name]; {
	case f.Name == "config" && strings.HasPrefix(given, "topics"):
		return fixture.AnswerPath(fixture.Demo, "topics.txt")
	case ok:
		return standIn
	case f.Name == "to" && kind == "DIR":
		return "second-disk"
	case f.Name == "set" && strings.Contains(given, ":"):
		_, setting, _ := strings.Cut(given, ":")
		return "orders:" + setting
	case f.Name == "before" && strings.Trim(given, "0123456789") == "":
		return "100"
	case given != "-" && (strings.Contains(kind, "FILE") || strings.Contains(kind, "DIR") || path.IsAbs(given)):
		return filepath.Join(t.TempDir(), path.Base(given))
	}
	return given
}

func demoPath(cmd *cobra.Command, given string) string {
	switch {
	case cmd.GroupID == "about":
		return given
	case given == "-" || strings.HasSuffix(given, ".scan"):
		return "demo.scan"
	case cmd.Name() == "replicas" || cmd.Flags().Changed("metadata"):
		return "replicas"
	case partitionName.MatchString(path.Base(given)):
		return "data/orders-0"
	}
	return "data"
}

// shellCalls returns the words of each simple command in a script. Nothing is run: every variable
// and command substitution gives "1".
func shellCalls(t *testing.T, script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err, script)
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if name == "IFS" {
				return ""
			}
			return "1"
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, "1")
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "-", nil },
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words, err := expand.Fields(config, call.Args...)
			require.NoError(t, err, script)
			calls = append(calls, words)
		}
	}
	return calls
}

// yamlCalls returns the command lines of the containers in Kubernetes resources.
func yamlCalls(t *testing.T, content string) (calls [][]string) {
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		var container struct {
			Image         string
			Command, Args []string
		}
		if node.Kind == yaml.MappingNode && node.Decode(&container) == nil && container.Image != "" {
			if container.Command == nil {
				container.Command = []string{"kseg"} // the image's entry point
			}
			calls = append(calls, append(container.Command, container.Args...))
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return calls
		}
		require.NoError(t, err, content)
		visit(&document)
	}
}

var commandWord = regexp.MustCompile(`^([a-z][a-z-]*|--version|--help)$`)

// ksegCalls returns the arguments of each use of kseg, also behind ssh, docker or a cron schedule.
func ksegCalls(t *testing.T, calls [][]string) (found [][]string) {
	for _, words := range calls {
		for i, word := range words {
			if strings.Contains(word, "kseg ") && words[0] != "echo" {
				found = append(found, ksegCalls(t, shellCalls(t, word))...)
			} else if name, _, _ := strings.Cut(path.Base(word), ":"); name == "kseg" && i+1 < len(words) && (i == 0 || commandWord.MatchString(words[i+1])) && words[i+1] != "kseg" {
				found = append(found, words[i+1:])
				break
			}
		}
	}
	return found
}

func TestDocsExamplesAreFoundInTheirSurroundings(t *testing.T) {
	calls := shellCalls(t, "*/5 * * * * kafka /usr/bin/kseg du a >b\nssh h 'nice kseg scan a' | kseg doctor -\ngo test ./cmd/kseg -update")
	calls = append(calls, yamlCalls(t, "containers:\n- {image: kseg, args: [verify, /data]}")...)
	assert.Equal(t, [][]string{{"du", "a"}, {"scan", "a"}, {"doctor", "-"}, {"verify", "/data"}}, ksegCalls(t, calls))
}
