package main

import (
	"bufio"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

var update = flag.Bool("update", false, "rewrite the generated docs, the outputs that the docs show, and the records of what is promised")

const updateHint = "run: go test ./cmd/kseg -update"

// commandTree returns a fresh root command, with cobra's own commands and flags in place.
func commandTree() *cobra.Command {
	root := newRootCmd(&app{stdout: bufio.NewWriter(io.Discard), stderr: io.Discard, failOn: "error", color: "auto"})
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpFlag()
	root.Version = "dev"
	root.InitDefaultVersionFlag()
	return root
}

// commands returns kseg's own commands, in the order of the help's groups.
func commands(root *cobra.Command) (all []*cobra.Command) {
	for _, group := range root.Groups() {
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				all = append(all, cmd)
			}
		}
	}
	return all
}

// page is a Markdown file of the project.
type page struct {
	name  string // from the root, with slashes
	lines []string
}

func (p page) path() string { return filepath.Join(fixture.Root(), p.name) }

func readPage(t *testing.T, name string) page {
	p := page{name: name}
	content, err := os.ReadFile(p.path())
	require.NoError(t, err)
	p.lines = strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
	return p
}

func pages(t *testing.T) (all []page) {
	for _, pattern := range []string{"README.md", "*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(fixture.Root(), pattern))
		require.NoError(t, err)
		for _, path := range paths {
			name, err := filepath.Rel(fixture.Root(), path)
			require.NoError(t, err)
			all = append(all, readPage(t, filepath.ToSlash(name)))
		}
	}
	require.NotEmpty(t, all)
	return all
}

// requireCurrent compares a generated page with the file, or with -update writes it.
func requireCurrent(t *testing.T, p page, want string) {
	if *update {
		require.NoError(t, os.WriteFile(p.path(), []byte(want), 0o644))
		return
	}
	require.Equal(t, want, strings.Join(p.lines, "\n"), "%s is stale; %s", p.name, updateHint)
}

// block is a fenced block: the lines from first up to end, less the indent of its fence.
type block struct {
	language, indent string
	first, end       int
	lines            []string
}

func (p page) blocks() (all []block) {
	var open *block
	for i, line := range p.lines {
		indent, language, fence := strings.Cut(line, "```")
		switch fence = fence && strings.TrimSpace(indent) == ""; {
		case fence && open == nil:
			open = &block{language: language, indent: indent, first: i + 1}
		case fence:
			open.end = i
			all, open = append(all, *open), nil
		case open != nil:
			open.lines = append(open.lines, strings.TrimPrefix(line, open.indent))
		}
	}
	return all
}

// prose returns the lines outside fenced blocks.
func (p page) prose() []string {
	lines := slices.Clone(p.lines)
	for _, b := range p.blocks() {
		clear(lines[b.first:b.end])
	}
	return lines
}
