package partition_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func TestARollTrimsAPreallocatedSegmentUnderTheReader(t *testing.T) {
	for _, options := range []segment.Options{{Jobs: 1}, {Jobs: 1, Access: segment.Mmap}, {Jobs: 4}} {
		dir := writeLog(t, t.TempDir(), logtest.Partition{Segments: logtest.Segments(1, 5000, 2, readEpoch)})
		written := partitionsIn(t, dir)["t-0"]
		file, size := written.File(0, ".log"), written.Segments[0].Bytes
		require.NoError(t, os.Truncate(file, 8<<20))

		var got []int64
		log, err := partition.OpenLog(t.Context(), partitionsIn(t, dir)["t-0"], partition.ReadOptions{
			Segment:   options,
			OnFinding: func(f facts.Finding) { assert.Equal(t, facts.Info, f.Severity, f.Message) },
		})
		require.NoError(t, err)
		require.NoError(t, partition.Walk(t.Context(), log, 0, partition.End, func(c *partition.Cursor) (offsets []int64) {
			for c.Next() {
				if offsets = append(offsets, c.Record().Offset); c.Record().Offset == 3 {
					assert.NoError(t, os.Truncate(file, size))
				}
			}
			return offsets
		}, func(offsets []int64) error {
			got = append(got, offsets...)
			return nil
		}))
		assert.Equal(t, offsetsFrom(0, 10000), got)
	}
}
