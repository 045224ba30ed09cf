package logtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
)

func TestEveryDialectReadsBack(t *testing.T) {
	big := logtest.Records(1, 100<<10)[0].Value
	records := []logtest.Record{{Value: big}, {Key: []byte{}, Gap: 2, TimeDelta: -5}}
	for _, format := range []logtest.Format{logtest.Magic0, logtest.Magic1, logtest.Magic2} {
		for _, codec := range logtest.Codecs(format) {
			data := logtest.Batch{Offset: 7, Timestamp: 100, Records: records, Format: format, Codec: codec}.Bytes()
			var got []string
			for len(data) > 0 {
				b, err := record.ParseBatch(data)
				require.NoError(t, err)
				require.NoError(t, b.CheckCRC())
				var r record.Reader
				for r.Reset(b); r.Next(); {
					rec := r.Record()
					got = append(got, fmt.Sprint(rec.Offset, rec.Timestamp, rec.Key == nil, len(rec.Value)))
				}
				require.NoError(t, r.Err())
				data = data[b.Size():]
			}
			want := []string{"7 100 true 102400", "10 95 false 0"}
			if format == logtest.Magic0 {
				want = []string{"7 -1 true 102400", "10 -1 false 0"}
			}
			assert.Equal(t, want, got, "format %d, %s", format, codec)
		}
	}
}

func TestDir(t *testing.T) {
	dir := t.TempDir()
	segments := logtest.Segments(2, 10, 10, 1000)
	segments[1].Padded, segments[1].Batches[3].LeaderEpoch = true, 4
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{{Topic: "a", Segments: segments, LogStart: new(int64(5))}}}.Write(dir))
	for name, want := range map[string]string{
		logtest.HighWatermarkFile:   "0\n1\na 0 200\n",
		logtest.LogStartFile:        "0\n1\na 0 5\n",
		logtest.CleanerFile:         "0\n0\n",
		"a-0/" + logtest.EpochsFile: "0\n2\n0 0\n4 130\n",
	} {
		got, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got), name)
	}
	info, err := os.Stat(filepath.Join(dir, "a-0", logtest.Name(100, ".timeindex")))
	require.NoError(t, err)
	assert.EqualValues(t, 10_485_756, info.Size())
}
