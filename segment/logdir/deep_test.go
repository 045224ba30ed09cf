package logdir_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

func TestARewrittenSegmentIsNotMixedWithItsOldIndex(t *testing.T) {
	const second, third = "00000000000000000020", "00000000000000000040" // of one size
	for name, rewrite := range map[string]func(dir string) error{
		"smaller": func(dir string) error { return os.Truncate(filepath.Join(dir, second+".log"), 0) },
		"same size": func(dir string) (err error) {
			for _, suffix := range []string{".log", ".timeindex"} {
				from, to := filepath.Join(dir, third+suffix), filepath.Join(dir, second+suffix)
				err = errors.Join(err, os.Remove(to), os.Link(from, to))
			}
			return err
		},
	} {
		dir := filepath.Join(fixture.Copy(t, fixture.Records), "data", "trimmed-0")
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "..", "__cluster_metadata-0"))) // so that one partition is read
		snap := mustLoad(t, logdir.Options{
			Detail:      facts.DetailDeep,
			OnPartition: func(int, int) { assert.NoError(t, rewrite(dir)) }, // before the batches are read
		}, dir)

		require.Len(t, snap.Findings, 1, name)
		assert.Equal(t, facts.Info, snap.Findings[0].Severity, name)
		assert.Equal(t, filepath.Join(dir, second+".log"), snap.Findings[0].Path, name)
		assert.Nil(t, snap.Brokers[0].Dirs[0].Partitions[0].Segments[1].Scan, name)
	}
}
