package logdir_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

func TestARewrittenSegmentIsNotMixedWithItsOldIndex(t *testing.T) {
	dir := filepath.Join(fixture.Copy(t, fixture.Records), "data", "trimmed-0")
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "..", "__cluster_metadata-0"))) // so that one partition is read
	first := filepath.Join(dir, "00000000000000000000.log")
	snap := mustLoad(t, logdir.Options{
		Detail:      facts.DetailDeep,
		OnPartition: func(int, int) { assert.NoError(t, os.Truncate(first, 0)) }, // before the batches are read
	}, dir)

	require.Len(t, snap.Findings, 1)
	assert.Equal(t, facts.Info, snap.Findings[0].Severity)
	assert.Equal(t, first, snap.Findings[0].Path)
	assert.Nil(t, snap.Brokers[0].Dirs[0].Partitions[0].Segments[0].Scan)
}
