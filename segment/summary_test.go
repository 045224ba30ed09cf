package segment

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

func summarize(t *testing.T, path string, options Options, depth facts.Depth) facts.Scan {
	t.Helper()
	s, err := open(t, path, options).Summarize(t.Context(), depth)
	require.NoError(t, err)
	return s
}

func TestSummaryWithAnyIndex(t *testing.T) {
	s := steady(300, 3, 100)
	want := facts.Scan{
		First:      &facts.BatchHeader{BaseOffset: 100, MaxTimestamp: t0, Magic: 2},
		NextOffset: 1000, MinTimestamp: t0, MaxTimestamp: t0 + 299,
		ValidBytes: int64(len(s.Files().Log)), Batches: 300, Records: 900,
	}
	everyIndexState(t, s, func(t *testing.T, path string, options Options) {
		want := want
		for _, options.Jobs = range []int{1, 3} {
			for _, want.Depth = range []facts.Depth{facts.DepthHeaders, facts.DepthFull} {
				assert.Equal(t, want, summarize(t, path, options, want.Depth))
			}
		}
		want.Depth, want.Batches, want.Records, want.MinTimestamp = facts.DepthEnds, 0, 0, facts.NoTimestamp
		assert.Equal(t, want, summarize(t, path, options, facts.DepthEnds))
	})
}

func TestEndsReadLittleOfASoundSegment(t *testing.T) {
	shapes := map[string]struct {
		timestamp func(i, n int) int64
		format    logtest.Format
	}{
		"rising":      {timestamp: func(i, _ int) int64 { return t0 + int64(i) }},
		"constant":    {timestamp: func(int, int) int64 { return t0 }},
		"falling":     {timestamp: func(i, _ int) int64 { return t0 - int64(i) }},
		"early spike": {timestamp: func(i, n int) int64 { return t0 + int64(i) + spike(i == n/3) }},
		"last spike":  {timestamp: func(i, n int) int64 { return t0 + spike(i == n-1) }},
		"magic 1":     {timestamp: func(i, _ int) int64 { return t0 + int64(i) }, format: logtest.Magic1},
		"magic 0":     {timestamp: func(int, int) int64 { return -1 }, format: logtest.Magic0},
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{100, 10_000} {
				s, newest := steady(n, 1, 200), facts.NoTimestamp
				for i := range s.Batches {
					s.Batches[i].Timestamp, s.Batches[i].Format = shape.timestamp(i, n), shape.format
					newest = max(newest, s.Batches[i].Timestamp)
				}
				for _, s.Padded = range []bool{false, true} {
					var options Options
					read := counting(&options)
					got := summarize(t, write(t, s), options, facts.DepthEnds)
					assert.Equal(t, newest, got.MaxTimestamp)
					assert.EqualValues(t, 100+n, got.NextOffset)
					assert.Less(t, read.Load(), int64(32<<10), "%d batches, padded %v", n, s.Padded)
				}
			}
		})
	}
}

func spike(here bool) int64 {
	if here {
		return 1e9
	}
	return 0
}

// Files of a running broker are copied one after another, so the indexes may know of batches that
// the log lacks.
func TestEndsOfALogBehindItsIndexes(t *testing.T) {
	s := steady(400, 1, 200)
	s.Batches[190].Timestamp = t0 + 5000
	s.Batches[201].Timestamp = t0 + 6000
	positions := s.Files().Positions
	path := write(t, s)
	for n := 230; n > 180; n-- {
		require.NoError(t, os.Truncate(path, positions[n]+30))
		newest := slices.MaxFunc(s.Batches[:n], func(a, b logtest.Batch) int { return int(a.Timestamp - b.Timestamp) })
		got := summarize(t, path, Options{}, facts.DepthEnds)
		assert.Equal(t, newest.Timestamp, got.MaxTimestamp, n)
		assert.EqualValues(t, 100+n, got.NextOffset)
		assert.Equal(t, facts.TailTorn, got.Tail)
	}
}

func TestEndsOfAPreallocatedLog(t *testing.T) {
	s := steady(300, 1, 200)
	s.Padded = true
	path := write(t, s)
	require.NoError(t, os.Truncate(path, 1<<30))
	bothWays(t, func(t *testing.T, options Options) {
		read := counting(&options)
		got := summarize(t, path, options, facts.DepthEnds)
		assert.Equal(t, facts.TailZeros, got.Tail)
		assert.EqualValues(t, len(s.Files().Log), got.ValidBytes)
		assert.EqualValues(t, t0+299, got.MaxTimestamp)
		assert.Less(t, read.Load(), int64(64<<10))
	})
}

func TestFullSummaryCountsWrappersAndBadCRCs(t *testing.T) {
	s := steady(100, 2, 100)
	s.Batches[0] = logtest.Batch{Format: logtest.Magic0, Codec: logtest.Gzip, Records: logtest.Records(7, 100)}
	positions, path := s.Files().Positions, write(t, s)
	require.NoError(t, logtest.Flip(path, positions[40]+80, 1))
	require.NoError(t, logtest.Flip(path, positions[90]+80, 1))
	bothWays(t, func(t *testing.T, options Options) {
		assert.EqualValues(t, 199, summarize(t, path, options, facts.DepthHeaders).Records)
		got := summarize(t, path, options, facts.DepthFull)
		assert.Equal(t, []int64{205, 2, positions[40], -1}, []int64{got.Records, got.BadCRCs, got.FirstBadCRC, got.MinTimestamp})

		options.InflateLimit = 100
		_, err := open(t, path, options).Summarize(t.Context(), facts.DepthFull)
		require.ErrorIs(t, err, record.ErrInflateLimit)
		assert.Nil(t, damageOf(err))
	})
}

func TestSummaryOfAnEmptyLog(t *testing.T) {
	path := write(t, logtest.Segment{Base: 7})
	bothWays(t, func(t *testing.T, options Options) {
		for depth := range facts.DepthFull + 1 {
			want := facts.Scan{Depth: depth, NextOffset: 7, MinTimestamp: -1, MaxTimestamp: -1}
			assert.Equal(t, want, summarize(t, path, options, depth))
		}
	})
}
