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

var (
	markdownText = strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, `\`, `\\`)
	markdownCode = strings.NewReplacer("|", `\|`)
)

// sharedBy is how many commands must have a flag for it to be described only once.
const sharedBy = 4

func TestDocsCommandReferenceIsCurrent(t *testing.T) {
	root := commandTree()
	uses := map[string]int{}
	for _, cmd := range commands(root) {
		for _, f := range flagsOf(cmd) {
			uses[flagRow(f)]++
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# Commands\n\n<!-- Generated from the help by: go test ./cmd/kseg -update -->\n\n%s\n\n", markdownText.Replace(root.Long))
	out.WriteString("| Command | What it does |\n|---|---|\n")
	for _, cmd := range commands(root) {
		fmt.Fprintf(&out, "| [`%s`](#kseg-%[1]s) | %s |\n", cmd.Name(), markdownText.Replace(cmd.Short))
	}
	out.WriteString("\n## Shared flags\n\nEach command says which of these it takes.\n\n" + flagTableHead)
	for _, row := range slices.Sorted(maps.Keys(uses)) {
		if uses[row] >= sharedBy {
			out.WriteString(row)
		}
	}
	for _, cmd := range commands(root) {
		writeCommand(&out, cmd, uses)
	}
	requireCurrent(t, readPage(t, referencePage), out.String())
}

const flagTableHead = "| Flag | Meaning |\n|---|---|\n"

func writeCommand(out io.Writer, cmd *cobra.Command, uses map[string]int) {
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	fmt.Fprintf(out, "\n## %s\n\n`kseg %s`\n\n%s\n\n", cmd.CommandPath(), cmd.Use, markdownText.Replace(about))
	fmt.Fprintf(out, "```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	var own, shared []string
	for _, f := range flagsOf(cmd) {
		if row := flagRow(f); uses[row] < sharedBy {
			own = append(own, row)
		} else {
			shared = append(shared, "`--"+f.Name+"`")
		}
	}
	if len(own) > 0 {
		fmt.Fprint(out, "\n", flagTableHead, strings.Join(own, ""))
	}
	if len(shared) > 0 {
		fmt.Fprintf(out, "\n[Shared flags](#shared-flags): %s.\n", strings.Join(shared, ", "))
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

func flagRow(f *pflag.Flag) string {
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
	return fmt.Sprintf("| `%s` | %s |\n", markdownCode.Replace(name), markdownText.Replace(usage))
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
