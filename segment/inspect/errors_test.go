package inspect_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/logdir"
)

func Example_errors() {
	_, err := inspect.Retention(&facts.Snapshot{}, inspect.Options{HighWatermark: "latest"})
	fmt.Println(errors.Is(err, inspect.ErrOption), err)
	// Output: true Options.HighWatermark is "checkpoint" or "end", not "latest"
}

func errorOf[T any](_ T, err error) error { return err }

func TestErrorsAreSentinelsAndNameNoFlag(t *testing.T) {
	ctx, dir := t.Context(), dirOf(t, agedPartition("t", 0, 9, 1))
	file := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		return path
	}
	load := func(path string, options inspect.LoadOptions) error {
		return errorOf(inspect.Load(ctx, []string{path}, options))
	}
	plain, snap := loadDir(t, dir, inspect.LoadOptions{}), loadDir(t, dir, inspect.LoadOptions{Detail: facts.DetailSurvey})
	judge := func(options inspect.Options) error { return errorOf(inspect.Retention(snap, options)) }
	watermark := func(snap *facts.Snapshot, given string) error {
		return errorOf(inspect.Forecast(snap, inspect.ForecastOptions{Watermarks: []string{given}}))
	}
	var saved bytes.Buffer
	require.NoError(t, inspect.WriteScan(&saved, snap))
	scanFile, junk := file("a.scan", saved.String()), []string{file("junk", "junk\n")}
	scan := loadDir(t, scanFile, inspect.LoadOptions{Detail: facts.DetailSurvey})
	copied, err := inspect.Load(ctx, []string{"."}, inspect.LoadOptions{FS: os.DirFS(dir), Detail: facts.DetailSurvey})
	require.NoError(t, err)
	sources, err := inspect.LoadSources(ctx, []string{dir}, inspect.LoadOptions{})
	require.NoError(t, err)

	for sentinel, errs := range map[error][]error{
		inspect.ErrOption: {
			judge(inspect.Options{Set: []string{"t*:retention.ms=1"}}),
			judge(inspect.Options{Set: []string{"log.cleaner.enable=false"}}),
			judge(inspect.Options{Uploaded: []string{"t"}}),
			load(dir, inspect.LoadOptions{Topics: []string{"["}}),
			watermark(snap, "85"), watermark(copied, "85:oldest"),
			errorOf(inspect.WhatIf(ctx, snap, inspect.Options{}, inspect.Change{Free: 1, DeleteTopic: "t"})),
			errorOf(inspect.Locate(ctx, sources, inspect.Selection{}, inspect.Options{})),
			errorOf(inspect.Dump(ctx, io.Discard, sources, inspect.DumpOptions{Selection: inspect.Selection{Decoder: "x"}})),
		},
		inspect.ErrDetail: {errorOf(inspect.Usage(plain, inspect.Options{})), inspect.WriteScan(io.Discard, plain)},
		inspect.ErrNoMatch: {
			load(dir, inspect.LoadOptions{Topics: []string{"other"}}),
			errorOf(inspect.WhatIf(ctx, snap, inspect.Options{}, inspect.Change{DeleteTopic: "other"})),
		},
		inspect.ErrNoRecords: {
			errorOf(inspect.Verify(ctx, scan, inspect.VerifyOptions{})),
			errorOf(inspect.Compaction(ctx, scan, inspect.CompactionOptions{Simulate: true})),
			errorOf(inspect.LoadSources(ctx, []string{scanFile}, inspect.LoadOptions{})),
			errorOf(inspect.LoadSources(ctx, []string{filepath.Join(dir, "t-0", logtest.Name(0, ".index"))}, inspect.LoadOptions{})),
		},
		inspect.ErrBadFile: {
			load(dir, inspect.LoadOptions{ConfigFiles: junk}),
			load(file("cut.scan", saved.String()[:40]), inspect.LoadOptions{}),
			errorOf(inspect.WhatIf(ctx, snap, inspect.Options{}, inspect.Change{DeleteRecordsFile: junk[0]})),
		},
		logdir.ErrNoData: {load(file("server.log", "text"), inspect.LoadOptions{}), load(file("server.log.gz", "\x1f\x8b"), inspect.LoadOptions{})},
		os.ErrNotExist:   {load("absent", inspect.LoadOptions{}), load(dir, inspect.LoadOptions{ConfigFiles: []string{"absent"}})},
	} {
		for i, err := range errs {
			require.ErrorIs(t, err, sentinel, i)
			assert.NotRegexp(t, `--(config|set|topic|capacity|uploaded|watermark)`, err.Error())
		}
	}
}

func TestDumpDoesNotEndSilentlyAtDamage(t *testing.T) {
	dir := dirOf(t, agedPartition("a", 0, 3, 2, 1), agedPartition("b", 0, 1))
	dump := func(options inspect.DumpOptions) (int, error) {
		sources, err := inspect.LoadSources(t.Context(), []string{dir}, inspect.LoadOptions{})
		require.NoError(t, err)
		return inspect.Dump(t.Context(), io.Discard, sources, options)
	}
	requireDumped := func(options inspect.DumpOptions, records int, want error) {
		t.Helper()
		n, err := dump(options)
		require.ErrorIs(t, err, want)
		assert.Equal(t, records, n)
	}
	requireDumped(inspect.DumpOptions{}, 40, nil)
	middle := filepath.Join(dir, "a-0", logtest.Name(10, ".log"))
	require.NoError(t, logtest.Flip(middle, 100, 1))
	requireDumped(inspect.DumpOptions{}, 20, logdir.ErrIncomplete)
	requireDumped(inspect.DumpOptions{}, 20, record.ErrChecksum)
	requireDumped(inspect.DumpOptions{SkipDamaged: true}, 30, nil)
	requireDumped(inspect.DumpOptions{OnFinding: func(facts.Finding) {}}, 20, nil)
	require.NoError(t, os.Remove(middle))
	requireDumped(inspect.DumpOptions{}, 30, logdir.ErrIncomplete)
}
