package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const library = `package lib

const Limit = 5

type Code string

const codeTorn Code = "torn"

type Source interface{ Next() bool }

type inner struct{ Depth int }

type Report struct {
	Bytes int64  'json:"bytes"'
	Inner *inner 'json:"inner"'
	// more fields
}

func (r Report) Total(scale int) int { return scale }

func render[R any](R) {}

func show() { render(Report{}) }
`

func promisesOf(t *testing.T, source string) []string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/lib\ngo 1.26\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "show.go"), []byte(strings.ReplaceAll(source, "'", "`")), 0o644))
	m, err := Load(dir, "example.com/lib", ".")
	require.NoError(t, err)
	api, err := m.API()
	require.NoError(t, err)
	documents, err := m.Documents("example.com/lib", "render")
	require.NoError(t, err)
	codes, err := m.FindingCodes()
	require.NoError(t, err)
	return append(append(api, documents...), codes...)
}

func TestOnlyIncompatibleChangesBreakAPromise(t *testing.T) {
	recorded := promisesOf(t, library)
	for _, c := range []struct{ from, to, breaks string }{
		{"scale", "factor", ""},
		{"// more fields", `Name string 'json:"name"'`, ""},
		{"// more fields", "names []string", "Report is comparable"},
		{"Limit = 5", "Limit = 6", "Limit const untyped int = 5"},
		{"Total(scale int)", "Total(scale, unit int)", "Report method Total func(int) int"},
		{"(r Report)", "(r *Report)", "Report method Total on a value"},
		{"Next() bool", "Next() bool; Close()", "Source type interface{Next() bool}"},
		{"Depth int", "Depth int32", "inner field Depth int"},
		{`"bytes"`, `"size"`, "show .bytes integer"},
		{`"inner"`, `"inner,omitempty"`, "show .inner object or null"},
		{`"torn"`, `"cut"`, "finding code torn"},
	} {
		t.Run(c.to, func(t *testing.T) {
			t.Parallel()
			broken, _ := Compare(recorded, promisesOf(t, strings.ReplaceAll(library, c.from, c.to)))
			assert.Equal(t, c.breaks, strings.TrimPrefix(strings.Join(broken, "\n"), "example.com/lib."))
		})
	}
}
