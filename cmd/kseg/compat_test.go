package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/compat"
	"github.com/kseg/kseg/internal/testutil/fixture"
)

const modulePath = "github.com/kseg/kseg"

var breaking = flag.Bool("breaking", false, "with -update, also drop the promises that no longer hold, and write the scan fixture anew")

var loadModule = sync.OnceValues(func() (*compat.Module, error) {
	return compat.Load(fixture.Root(), modulePath, "./cmd/...", "./record/...", "./index/...", "./segment/...")
})

func module(t *testing.T) *compat.Module {
	m, err := loadModule()
	require.NoError(t, err)
	return m
}

// requireKept compares promises with their record in testdata/compat. -update adds new ones, but
// does not take any back.
func requireKept(t *testing.T, name string, current []string) {
	path := filepath.Join("testdata", "compat", name)
	record, err := os.ReadFile(path)
	require.NoError(t, err)
	current = compat.Sorted(current)
	recorded := strings.FieldsFunc(string(record), func(r rune) bool { return r == '\n' || r == '\r' })
	broken, added := compat.Compare(recorded, current)
	switch {
	case len(broken) > 0 && (!*update || !*breaking):
		t.Fatalf("an incompatible change; these lines of %s no longer hold:\n%s\nnew:\n%s", path, strings.Join(broken, "\n"), strings.Join(added, "\n"))
	case *update:
		if !*breaking {
			current = compat.Sorted(append(recorded, added...))
		}
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644))
	case len(added) > 0:
		t.Fatalf("%s lacks these additions; %s\n%s", path, updateHint, strings.Join(added, "\n"))
	}
}

func TestCompatAPI(t *testing.T) {
	api, err := module(t).API()
	require.NoError(t, err)
	requireKept(t, "api.txt", api)
}

func TestCompatCommandLine(t *testing.T) {
	lines := []string{fmt.Sprint("kseg exits when interrupted with ", exitInterrupted)}
	dir := fixture.Copy(t, fixture.Demo)
	root := commandTree()
	for _, cmd := range append(commands(root), root) {
		promise := func(format string, args ...any) { lines = append(lines, cmd.Name()+" "+fmt.Sprintf(format, args...)) }
		for _, f := range flagsOf(cmd) {
			if f.NoOptDefVal == "" {
				promise("--%s takes a value, by default %q", f.Name, defaultOf(f))
			} else {
				promise("--%s alone means %s", f.Name, f.NoOptDefVal)
			}
			if f.Shorthand != "" {
				promise("--%s is also -%s", f.Name, f.Shorthand)
			}
			if complete, ok := cmd.GetFlagCompletionFunc(f.Name); ok {
				choices, _ := complete(cmd, nil, "")
				for _, choice := range choices {
					promise("--%s takes %s", f.Name, choice)
				}
			}
		}
		name := strings.Fields(cmd.CommandPath())[1:]
		promise("exits on an unknown flag with %d", kseg(t, dir, append(name, "--no-such-flag")...).code)
		promise("exits on an absent path with %d", kseg(t, dir, append(name, "absent")...).code)
	}
	now := fmt.Sprint(fixture.Load(t, fixture.Demo).Now)
	lines = append(lines,
		fmt.Sprint("retention exits with an answer with ", kseg(t, dir, "retention", "data", "--now", now, "--topic", "orders").code),
		fmt.Sprint("retention exits on an error finding with ", kseg(t, dir, "retention", "data", "--now", now).code))
	requireKept(t, "flags.txt", lines)
}

func TestCompatJSON(t *testing.T) {
	documents, err := module(t).Documents(modulePath+"/cmd/kseg", "render")
	require.NoError(t, err)
	for _, cmd := range commands(commandTree()) {
		recorded := slices.ContainsFunc(documents, func(line string) bool { return strings.HasPrefix(line, cmd.Name()+" ") })
		assert.Equal(t, cmd.Flags().Lookup("json") != nil, recorded, "%s.go should pass its report to render", cmd.Name())
	}
	codes, err := module(t).FindingCodes()
	require.NoError(t, err)
	requireKept(t, "json.txt", slices.Concat(documents, codes, dumpFields(t, "dump-records"), dumpFields(t, "dump-batches", "--batches")))
}

// dumpFields lists the fields in dump's lines for all the fixtures. No type describes them.
func dumpFields(t *testing.T, label string, flags ...string) []string {
	var fields []string
	for _, name := range fixture.Names() {
		result := kseg(t, fixture.Path(name), append([]string{"dump", ".", "--json", "--topic", "*", "--topic", "__cluster_metadata"}, flags...)...)
		require.Zero(t, result.code, result.stderr)
		for line := range strings.Lines(result.stdout) {
			fields = appendFields(t, fields, label+" ", []byte(line))
		}
		fields = compat.Sorted(fields)
	}
	return fields
}

func appendFields(t *testing.T, fields []string, path string, object []byte) []string {
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(object, &members))
	kinds := map[byte]string{'"': "string", '{': "object", '[': "array", 'n': "null", 't': "bool", 'f': "bool"}
	for name, value := range members {
		kind, ok := kinds[value[0]]
		if !ok {
			kind = "integer"
		}
		if fields = append(fields, path+"."+name+" "+kind); kind == "array" {
			var elements []json.RawMessage
			require.NoError(t, json.Unmarshal(value, &elements))
			for _, element := range elements {
				fields = appendFields(t, fields, path+"."+name+"[]", element)
			}
		}
	}
	return fields
}

func TestReadersImportOnlyTheCodecsAndSys(t *testing.T) {
	m := module(t)
	for _, name := range []string{"record", "index", "segment"} {
		deps := m.Packages[modulePath+"/"+name].Deps
		require.NotEmpty(t, deps, name)
		for _, dep := range deps {
			if !m.Owns(dep) && !m.Packages[dep].Standard {
				assert.Regexp(t, `^(github.com/(klauspost/compress|pierrec/lz4/v4|golang/snappy)|golang.org/x/sys)(/|$)`, dep, name)
			}
		}
	}
	assert.NotContains(t, m.Packages[modulePath+"/cmd/kseg"].Deps, "github.com/spf13/cobra/doc")
}
