package partition_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/logtest"
)

func TestSkipOpenReadsOnBehindOpenTransactions(t *testing.T) {
	partition.ShrinkSteps(t)
	large := logtest.Records(1, 4<<10)
	// Producer 7 commits once, and then writes throughout several windows without a marker.
	batches := []logtest.Batch{logtest.Txn(7, readEpoch, large...), logtest.Commit(7, readEpoch)}
	want := []int64{0}
	for range 20 {
		next := int64(len(batches))
		want = append(want, next+1, next+2)
		batches = append(batches, logtest.Txn(7, readEpoch, large...), logtest.Batch{Records: large},
			logtest.Txn(8, readEpoch, large...), logtest.Commit(8, readEpoch),
			logtest.Txn(9, readEpoch, large...), logtest.Abort(9, readEpoch))
	}
	path := writeLog(t, t.TempDir(), logtest.Partition{Segments: []logtest.Segment{{Batches: batches[:50]}, {Batches: batches[50:]}}})

	assert.Equal(t, []int64{0}, readAll(t, path, partition.ReadOptions{View: partition.Committed}).offsets)
	got := readAll(t, path, partition.ReadOptions{View: partition.Committed, SkipOpen: true})
	assert.Equal(t, want, got.offsets)
	require.Len(t, got.findings, 1)
	assert.Equal(t, finding.OpenTransactionSkipped, got.findings[0].Code)
	assert.Contains(t, got.findings[0].Message, "producer 7 at offset 2 ")
}
