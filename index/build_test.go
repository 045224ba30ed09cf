package index_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/index"
)

func ExampleBuilder() {
	b := index.NewBuilder(100, index.DefaultInterval)
	for i, timestamp := range []int64{5000, 7000, 6000, 9000} { // batches of ten records in 2500 bytes
		if err := b.Add(109+10*int64(i), timestamp, 2500); err != nil {
			fmt.Println(err)
		}
	}
	offsets, times, err := b.Finish()
	fmt.Println(index.NewOffsets(offsets, 100).Entry(0), err)
	fmt.Println(index.NewTimes(times, 100).Entry(0), index.NewTimes(times, 100).Entry(1))
	// Output:
	// {129 5000} <nil>
	// {7000 119} {9000 139}
}

func TestBuilderIndexesOnlyPastTheInterval(t *testing.T) {
	b := index.NewBuilder(0, 100)
	for offset := range int64(3) {
		require.NoError(t, b.Add(offset, -1, 100))
	}
	offsets, times, err := b.Finish()
	require.NoError(t, err)
	assert.Equal(t, []byte{0, 0, 0, 2, 0, 0, 0, 200}, offsets)
	assert.Empty(t, times)
}

func TestBuilderRefusesWhatRecoveryDoes(t *testing.T) {
	require.ErrorIs(t, index.NewBuilder(10, 0).Add(9, 0, 1), index.ErrRange)
	require.ErrorIs(t, index.NewBuilder(10, 0).Add(10+1<<31, 0, 1), index.ErrRange)
	b := index.NewBuilder(0, 0)
	require.NoError(t, b.Add(9, 0, 1))
	require.NoError(t, b.Add(5, 0, 1), "the first batch has no entry to conflict with")
	require.ErrorIs(t, b.Add(5, 0, 1), index.ErrOrder)
}

func TestTxnEntryAppend(t *testing.T) {
	e := index.TxnEntry{ProducerID: 1, FirstOffset: 2, LastOffset: 3, LastStableOffset: 4}
	assert.Equal(t, e, index.NewTxns(e.Append(nil), 0).Entry(0))
}
