package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

func TestEveryFindingCodeIsExplained(t *testing.T) {
	declaration := regexp.MustCompile(`facts\.Code += "([a-z-]+)"`)
	var declared []string
	require.NoError(t, filepath.WalkDir(fixture.Root(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declared = append(declared, string(match[1]))
		}
		return err
	}))
	page, err := os.ReadFile(filepath.Join(fixture.Root(), "docs", "findings.md"))
	require.NoError(t, err)
	var explained []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\| (?:error|warning|info) \\|").FindAllSubmatch(page, -1) {
		explained = append(explained, strings.Split(string(row[1]), "`, `")...)
	}
	slices.Sort(declared)
	slices.Sort(explained)
	assert.Equal(t, slices.Compact(declared), explained)
}
