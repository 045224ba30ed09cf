package dump

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
)

// TestWildLogsGiveKafkasCounts reads logs of old releases from public repositories. The table has
// what Kafka's own reader finds in each.
func TestWildLogsGiveKafkasCounts(t *testing.T) {
	table, err := os.ReadFile(fixture.Shared(t, "wild", "expected.tsv"))
	require.NoError(t, err)
	for _, archive := range []string{"v08-magic0-derived", "v010-magic1", "v27-compacted", "v3-snappy-headers", "v3-swap-leftovers"} {
		dir, files := fixture.Unpack(t, fixture.Shared(t, "wild", archive+".tar.gz")), 0
		for row := range strings.Lines(string(table)) {
			cells := strings.Split(row, "\t")
			if cells[0] != archive {
				continue
			}
			files++
			source := Source{Partition: &facts.Partition{}, File: filepath.Join(dir, cells[1])}
			for column, batches := range map[int]bool{3: true, 4: false} {
				badCRCs := 0
				query := Query{Read: partition.ReadOptions{SkipDamaged: true, OnFinding: func(f facts.Finding) {
					assert.EqualValues(t, "bad-crc", f.Code)
					badCRCs++
				}}}
				summary, err := Write(t.Context(), io.Discard, []Source{source}, Options{Query: query, Format: JSON, Batches: batches})
				require.NoError(t, err)
				assert.Equal(t, cells[8], strconv.Itoa(badCRCs), cells[1])
				if badCRCs == 0 {
					assert.Equal(t, cells[column], strconv.Itoa(summary.Written), cells[1])
				}
			}
		}
		require.NotZero(t, files, archive)
	}
}
