package inspect_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

func TestTieredSegmentsAreReadAndNotJudged(t *testing.T) {
	const folder, id, retried = "bucket/my-orders-3-AAAAAAAAAA-AAAAAAAAA-0/", "-BBBBBBBBB-BBBBBBBBBBB-", "-ABBBBBBBBBBBBBBBBBBBBB"
	p := logtest.Partition{Topic: "my-orders", Segments: logtest.Segments(2, 10, 10, 1_600_000_000_000)}
	dir, err := p.Write(t.TempDir())
	require.NoError(t, err)
	files := fstest.MapFS{}
	for name, file := range inMemory(t, dir) {
		if stem, extension, _ := strings.Cut(name, "."); strings.HasPrefix(stem, "0") {
			files[folder+stem+id+"."+extension] = file
		}
	}
	second := folder + logtest.Name(100, id+".log")
	files[folder+logtest.Name(100, retried+".log")] = &fstest.MapFile{Data: files[second].Data[:50]}
	load := inspect.LoadOptions{FS: files}

	snap, err := inspect.Load(t.Context(), []string{"bucket"}, load)
	require.NoError(t, err)
	verified, err := inspect.Verify(t.Context(), snap, inspect.VerifyOptions{Deep: true})
	require.NoError(t, err)
	assert.EqualValues(t, 200, verified.Records)
	require.Len(t, verified.Findings, 1)
	assert.Equal(t, finding.NotRead, verified.Findings[0].Code)
	assert.Contains(t, verified.Findings[0].Path, retried)

	judged, err := inspect.Retention(snap, inspect.Options{Now: time.Now()})
	require.NoError(t, err)
	require.Len(t, judged.Partitions, 1)
	assert.Equal(t, "my-orders", judged.Partitions[0].Topic)
	assert.Equal(t, retention.Keep, judged.Partitions[0].Segments[0].Verdict)

	snap, err = inspect.Load(t.Context(), []string{second}, load)
	require.NoError(t, err)
	verified, err = inspect.Verify(t.Context(), snap, inspect.VerifyOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 100, verified.Records)
}
