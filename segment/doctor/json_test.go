package doctor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/doctor"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// The tests of all public reports are here, since this package imports the others.

func assertSurvives(t *testing.T, report any) {
	t.Helper()
	encoded, err := json.Marshal(report)
	require.NoError(t, err)
	decoded := reflect.New(reflect.TypeOf(report).Elem()).Interface()
	require.NoError(t, json.Unmarshal(encoded, decoded))
	assert.Equal(t, report, decoded)
}

// fill gives every exported field a value other than zero, and every partition the number -1.
func fill(v reflect.Value, depth int) {
	const deepest = 14 // a setting holds settings
	switch {
	case !v.CanSet() || depth > deepest:
	case v.Type() == reflect.TypeFor[inspect.Number]():
		v.SetInt(-1)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	case v.Kind() == reflect.String:
		v.SetString("text")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), depth+1)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, depth)
		fill(value, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	default:
		for i := range v.NumField() {
			fill(v.Field(i), depth+1)
		}
	}
}

func TestEveryFieldOfEveryReportSurvivesJSON(t *testing.T) {
	tested := map[string]bool{}
	for _, report := range []any{
		new(inspect.RetentionReport), new(inspect.SegmentsReport), new(inspect.UsageReport), new(inspect.ConfigReport),
		new(inspect.ForecastReport), new(inspect.CompactionReport), new(inspect.GroupsReport), new(inspect.ReplicasReport),
		new(inspect.VerifyReport), new(inspect.LocateReport), new(doctor.Report), new(doctor.PrunePlan),
	} {
		value := reflect.ValueOf(report).Elem()
		fill(value, 0)
		assertSurvives(t, report)
		tested[value.Type().Name()] = true
	}
	files, err := filepath.Glob("../inspect/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	declaration := regexp.MustCompile(`(?m)^type ([A-Z]\w*Report) `)
	for _, file := range files {
		code, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, m := range declaration.FindAllSubmatch(code, -1) {
			assert.True(t, tested[string(m[1])], "add %s to this test", m[1])
		}
	}
}

func TestRealReportsSurviveJSON(t *testing.T) {
	loose := t.TempDir() // its segment has no partition number
	_, err := logtest.Segments(1, 2, 3, 1_700_000_000_000)[0].Write(loose)
	require.NoError(t, err)
	for _, path := range []string{loose, fixture.Path(fixture.Demo), fixture.Path(fixture.Groups), fixture.Path("replicas")} {
		ctx, options := t.Context(), inspect.Options{Capacity: 1 << 30}
		sources, err := inspect.LoadSources(ctx, []string{path}, inspect.LoadOptions{Detail: facts.DetailDeep})
		require.NoError(t, err)
		snap := sources.Snapshot
		check := func(report any, err error) {
			t.Helper()
			require.NoError(t, err, path)
			assertSurvives(t, report)
		}
		check(inspect.Retention(snap, options))
		check(inspect.WhatIf(ctx, snap, options, inspect.Change{Free: 1000}))
		check(inspect.Segments(snap, options))
		check(inspect.Usage(snap, options))
		check(inspect.Config(snap, options))
		check(inspect.Forecast(snap, inspect.ForecastOptions{Options: options, Days: 3, Watermarks: []string{"80:oldest"}}))
		check(inspect.Compaction(ctx, snap, inspect.CompactionOptions{Simulate: true, Keys: 2, KeptOffsets: true}))
		check(inspect.Groups(ctx, snap, inspect.GroupsOptions{}))
		check(inspect.Replicas(ctx, snap, inspect.ReplicasOptions{}))
		check(inspect.Verify(ctx, snap, inspect.VerifyOptions{}))
		check(inspect.Locate(ctx, sources, inspect.Selection{Value: []byte("abc")}, options))
		check(doctor.Diagnose(ctx, snap, doctor.Options{Options: options}))
		check(doctor.PlanPrune(ctx, snap, doctor.PruneOptions{}))
	}
}
