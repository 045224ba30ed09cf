package index_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/index"
)

// offsetSlots encodes pairs of relative offset and position.
func offsetSlots(fields ...int32) (b []byte) {
	for _, n := range fields {
		b = binary.BigEndian.AppendUint32(b, uint32(n))
	}
	return b
}

// timeSlots encodes pairs of timestamp and relative offset.
func timeSlots(fields ...int32) (b []byte) {
	for i := 0; i < len(fields); i += 2 {
		b = append(b, offsetSlots(0, fields[i], fields[i+1])...)
	}
	return b
}

func txnSlots(entries ...[4]uint64) (b []byte) {
	for _, e := range entries {
		b = append(b, 0, 0)
		for _, n := range e {
			b = binary.BigEndian.AppendUint64(b, n)
		}
	}
	return b
}

func TestValidOffsets(t *testing.T) {
	for name, c := range map[string]struct {
		b    []byte
		want int
	}{
		"empty":           {nil, 0},
		"only padding":    {make([]byte, 80), 0},
		"partial slot":    {offsetSlots(5, 100, 9, 200, 12), 2},
		"padded":          {offsetSlots(5, 100, 9, 200, 0, 0), 2},
		"stale offset":    {offsetSlots(5, 100, 9, 200, 9, 300, 12, 400), 2},
		"stale position":  {offsetSlots(5, 100, 9, 100), 1},
		"beyond the log":  {offsetSlots(5, 999, 9, 1000), 1},
		"negative offset": {offsetSlots(-1, 100), 0},
	} {
		assert.Equal(t, c.want, index.NewOffsets(c.b, 50).Valid(1000).Len(), name)
	}
}

func TestValidTimes(t *testing.T) {
	for name, c := range map[string]struct {
		b    []byte
		want int
	}{
		"only padding":      {make([]byte, 120), 0},
		"timestamp zero":    {timeSlots(0, 0, 7, 3), 2},
		"first offset":      {timeSlots(7, 0, 0, 0), 1},
		"same offset":       {timeSlots(7, 3, 8, 3), 2},
		"falling offset":    {timeSlots(7, 3, 8, 2), 1},
		"same timestamp":    {timeSlots(7, 3, 7, 4), 1},
		"beyond the offset": {timeSlots(7, 9, 8, 10), 1},
	} {
		assert.Equal(t, c.want, index.NewTimes(c.b, 50).Valid(60).Len(), name)
	}
}

func TestLookups(t *testing.T) {
	offsets, times := index.NewOffsets(offsetSlots(5, 100, 9, 200), 50), index.NewTimes(timeSlots(10, 5, 20, 9), 50)
	for offset, want := range map[int64]index.OffsetEntry{54: {50, 0}, 55: {55, 100}, 58: {55, 100}, 99: {59, 200}} {
		assert.Equal(t, want, offsets.Lookup(offset))
	}
	for ms, want := range map[int64]index.TimeEntry{9: {-1, 50}, 10: {10, 55}, 19: {10, 55}, 99: {20, 59}} {
		assert.Equal(t, want, times.Lookup(ms))
	}
}

func TestAbortedTransactions(t *testing.T) {
	b := txnSlots([4]uint64{1, 40, 55, 45}, [4]uint64{2, 45, 60, 61}, [4]uint64{3, 70, 80, 81}, [4]uint64{})
	txns := index.NewTxns(append(b, 0), 50)
	require.Equal(t, 4, txns.Len())
	txns = txns.Valid()
	require.Equal(t, 3, txns.Len())
	assert.Equal(t, index.TxnEntry{ProducerID: 2, FirstOffset: 45, LastOffset: 60, LastStableOffset: 61}, txns.Entry(1))

	aborted, complete := txns.AppendAborted(nil, 56, 70)
	assert.Equal(t, []index.TxnEntry{txns.Entry(1)}, aborted)
	assert.True(t, complete)
	aborted, complete = txns.AppendAborted(nil, 0, 90)
	assert.Len(t, aborted, 3)
	assert.False(t, complete)
}

func FuzzViews(f *testing.F) {
	f.Add(offsetSlots(5, 100, 9, 200, 0, 0), int64(57))
	f.Add(timeSlots(10, 5, 20, 9), int64(15))
	f.Add(txnSlots([4]uint64{1, 40, 55, 45}), int64(50))
	f.Fuzz(func(t *testing.T, b []byte, target int64) {
		offsets, wantOffset := index.NewOffsets(b, 50).Valid(1<<30), index.OffsetEntry{Offset: 50}
		for i := range offsets.Len() {
			if e := offsets.Entry(i); e.Offset <= target {
				wantOffset = e
			}
		}
		require.Equal(t, wantOffset, offsets.Lookup(target))

		times, wantTime := index.NewTimes(b, 50).Valid(1<<30), index.TimeEntry{Timestamp: -1, Offset: 50}
		for i := range times.Len() {
			if e := times.Entry(i); e.Timestamp <= target {
				wantTime = e
			}
		}
		require.Equal(t, wantTime, times.Lookup(target))

		aborted, _ := index.NewTxns(b, 50).Valid().AppendAborted(nil, 0, target)
		for _, e := range aborted {
			require.Less(t, e.FirstOffset, target)
		}
	})
}
