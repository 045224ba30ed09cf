package partition_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

func eventOf(t *testing.T, b logtest.Batch) (partition.TxnEvent, error) {
	t.Helper()
	batch, err := record.ParseBatch(b.Bytes())
	require.NoError(t, err)
	return partition.ReadTxnEvent(batch, new(record.Reader))
}

func TestTransactions(t *testing.T) {
	r := logtest.KV("k", "v")
	emptied := logtest.Abort(3, 0)
	emptied.Records = nil
	tracker := partition.NewTransactions([]facts.Transaction{{ProducerID: 1, FirstOffset: 4}})
	var ended []index.TxnEntry
	for i, b := range []logtest.Batch{
		logtest.Txn(2, 0, r), logtest.Txn(1, 0, r), {Records: []logtest.Record{r}}, logtest.Abort(2, 0),
		logtest.Abort(2, 0), logtest.Commit(1, 0), logtest.Txn(3, 7, r), logtest.Txn(3, 8, r), emptied,
	} {
		b.Offset = int64(10 + i)
		event, err := eventOf(t, b)
		require.NoError(t, err)
		if entry, ok := tracker.Apply(event); ok {
			ended = append(ended, entry)
		}
	}
	assert.Equal(t, []index.TxnEntry{
		{ProducerID: 2, FirstOffset: 10, LastOffset: 13, LastStableOffset: 4},
		{ProducerID: 1, FirstOffset: 4, LastOffset: 15, LastStableOffset: 16},
	}, ended)
	assert.Equal(t, []facts.Transaction{{ProducerID: 3, CoordinatorEpoch: -1, FirstOffset: 16, LastTimestamp: 8}}, tracker.Open())
	assert.EqualValues(t, 16, tracker.StableOffset(19))
}

func TestReadRefusesAMalformedMarker(t *testing.T) {
	b := logtest.Commit(1, 0)
	b.Records[0].Value = nil
	_, err := eventOf(t, b)
	assert.ErrorIs(t, err, record.ErrRecord)
}
