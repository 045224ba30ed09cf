package segment

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
)

// tally reads every record, and counts what Kafka's reader was asked to count.
func tally(t *testing.T, f *File) (got fixture.Log, badCRCs int64) {
	t.Helper()
	got = fixture.Log{Bytes: f.Size(), FirstOffset: -1, LastOffset: -1, MaxTimestamp: -1}
	one := map[bool]int64{true: 1}
	require.NoError(t, view(t, f, func(c *Cursor) {
		for ; c.Next(); got.Batches++ {
			b, r := c.Batch(), c.Records()
			if got.Batches == 0 && !b.Wrapper() {
				got.FirstOffset = b.BaseOffset()
			}
			for ; r.Next(); got.Records++ {
				if got.FirstOffset < 0 {
					got.FirstOffset = r.Record().Offset
				}
				got.KeyBytes += int64(len(r.Record().Key))
				got.ValueBytes += int64(len(r.Record().Value))
			}
			require.NoError(t, c.Locate(r.Err()))
			_, horizon := b.DeleteHorizon()
			got.LastOffset, got.MaxTimestamp = b.LastOffset(), max(got.MaxTimestamp, b.MaxTimestamp())
			got.EmptyBatches += one[b.Count() == 0]
			got.ControlBatches += one[b.Control()]
			got.DeleteHorizons += one[horizon]
			badCRCs += one[!b.ValidCRC()]
		}
	}))
	return got, badCRCs
}

func checkSummaries(t *testing.T, f *File, want fixture.Log, badCRCs int64) {
	t.Helper()
	for depth := range facts.DepthFull + 1 {
		s, err := f.Summarize(t.Context(), depth)
		require.NoError(t, err)
		assert.Equal(t, []int64{cmp.Or(want.LastOffset+1, f.BaseOffset()), want.MaxTimestamp, want.Bytes},
			[]int64{s.NextOffset, s.MaxTimestamp, s.ValidBytes}, "%s, depth %d", f.Path(), depth)
		if depth == facts.DepthFull {
			assert.Equal(t, []int64{want.Batches, want.Records, badCRCs}, []int64{s.Batches, s.Records, s.BadCRCs}, f.Path())
		}
	}
}

func TestFixturesReadAsInKafka(t *testing.T) {
	bothWays(t, func(t *testing.T, options Options) {
		for _, name := range fixture.Names() {
			for _, want := range fixture.Load(t, name).Logs {
				f := open(t, fixture.Path(name, want.Path), options)
				got, badCRCs := tally(t, f)
				got.Path = want.Path
				assert.Equal(t, want, got)
				assert.Zero(t, badCRCs)
				checkSummaries(t, f, want, 0)
			}
		}
	})
}

func TestPublicLogsReadAsInKafka(t *testing.T) {
	table, err := os.ReadFile(fixture.Shared(t, "wild", "expected.tsv"))
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	require.NotEmpty(t, rows)
	paths, unpacked := make([]string, len(rows)), map[string]string{}
	for i, row := range rows {
		cells := strings.Split(row, "\t")
		if unpacked[cells[0]] == "" {
			unpacked[cells[0]] = fixture.Unpack(t, fixture.Shared(t, "wild", cells[0]+".tar.gz"))
		}
		paths[i] = filepath.Join(unpacked[cells[0]], cells[1])
	}
	bothWays(t, func(t *testing.T, options Options) {
		for i, row := range rows {
			cell := func(column int) int64 {
				n, err := strconv.ParseInt(strings.Split(row, "\t")[column], 10, 64)
				require.NoError(t, err)
				return n
			}
			want := fixture.Log{
				Bytes: cell(2), Batches: cell(3), Records: cell(4), FirstOffset: cell(5), LastOffset: cell(6),
				MaxTimestamp: cell(7), KeyBytes: cell(10), ValueBytes: cell(11),
			}
			f, err := Open(paths[i], options)
			require.NoError(t, err)
			got, badCRCs := tally(t, f)
			got.EmptyBatches, got.ControlBatches, got.DeleteHorizons = 0, 0, 0
			assert.Equal(t, want, got, paths[i])
			assert.Equal(t, cell(8), badCRCs, paths[i])
			checkSummaries(t, f, want, cell(8))
			require.NoError(t, f.Close())
		}
	})
}
