package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const referencePage = "docs/commands.md"

var markdownText = strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, `\`, `\\`)

// sharedBy is how many commands must have a flag for it to be described only once.
const sharedBy = 4

// referenceStart is the line after which the page is generated. What comes before it is written by hand.
const referenceStart = "<!-- The rest is generated from the help by: go test ./cmd/kseg -update -->"

func TestDocsCommandReferenceIsCurrent(t *testing.T) {
	root := commandTree()
	uses := map[string]int{}
	for _, cmd := range commands(root) {
		for _, f := range flagsOf(cmd) {
			uses[flagItem(f)]++
		}
	}
	p := readPage(t, referencePage)
	start := slices.Index(p.lines, referenceStart)
	require.NotEqual(t, -1, start, "%s lacks the line %s", p.name, referenceStart)

	var out strings.Builder
	out.WriteString(strings.Join(p.lines[:start+1], "\n"))
	out.WriteString("\n\n## Shared flags\n\nSeveral commands take each of these, and a command's `--help` says which.\n\n")
	for _, item := range slices.Sorted(maps.Keys(uses)) {
		if uses[item] >= sharedBy {
			out.WriteString(item)
		}
	}
	for _, cmd := range commands(root) {
		writeCommand(&out, cmd, uses)
	}
	requireCurrent(t, p, out.String())
}

func writeCommand(out io.Writer, cmd *cobra.Command, uses map[string]int) {
	fmt.Fprintf(out, "\n## `kseg %s`\n\n%s.\n", cmd.Use, markdownText.Replace(cmd.Short))
	gap := "\n"
	for _, f := range flagsOf(cmd) {
		if item := flagItem(f); uses[item] < sharedBy {
			fmt.Fprint(out, gap, item)
			gap = ""
		}
	}
}

func flagsOf(cmd *cobra.Command) (all []*pflag.Flag) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			all = append(all, f)
		}
	})
	return all
}

// defaultOf returns a flag's default, unless that is to be off or empty.
func defaultOf(f *pflag.Flag) string {
	if slices.Contains([]string{"false", "0", "[]"}, f.DefValue) {
		return ""
	}
	return f.DefValue
}

func flagItem(f *pflag.Flag) string {
	kind, usage := pflag.UnquoteUsage(f)
	name := "--" + f.Name
	if f.NoOptDefVal != "true" {
		name += " " + kind
	}
	if f.Shorthand != "" {
		name += "`, `-" + f.Shorthand
	}
	if value := defaultOf(f); value != "" {
		usage += " (default " + value + ")"
	}
	return fmt.Sprintf("- `%s`: %s\n", name, markdownText.Replace(usage))
}

var share = flag.String("share", "", "keep the man pages and the completions in this `folder`, for packaging")

func TestManPagesAndCompletions(t *testing.T) {
	dir := *share
	if dir == "" {
		dir = t.TempDir()
	}
	write := func(folder, name string, content []byte) {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, folder), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, folder, name), content, 0o644))
	}
	for shell, extension := range map[string]string{"bash": "bash", "zsh": "zsh", "fish": "fish", "powershell": "ps1"} {
		result := kseg(t, "", "completion", shell)
		require.Zero(t, result.code, result.stderr)
		assert.Contains(t, result.stdout, "__complete", shell)
		write("completions", "kseg."+extension, []byte(result.stdout))
	}
	assert.Contains(t, kseg(t, "", "__complete", "retention", "--fail-on", "").stdout, "warning\n")

	root := commandTree()
	for _, cmd := range root.Commands() {
		cmd.Hidden = cmd.GroupID == ""
	}
	for _, cmd := range append(commands(root), root) {
		// cobra reads the help as Markdown, in which a name such as __consumer_offsets is emphasis.
		cmd.Long = markdownText.Replace(cmd.Long)
		var text, packed bytes.Buffer
		require.NoError(t, doc.GenMan(cmd, &doc.GenManHeader{Section: "1", Source: "kseg", Manual: "kseg manual"}, &text))
		for _, f := range flagsOf(cmd) {
			assert.Contains(t, text.String(), "--"+f.Name, cmd.Name())
		}
		packer := gzip.NewWriter(&packed)
		_, err := text.WriteTo(packer)
		require.NoError(t, err)
		require.NoError(t, packer.Close())
		write("man", strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1.gz", packed.Bytes())
	}
}
