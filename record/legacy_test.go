package record_test

import (
	"testing"

	"github.com/golang/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
)

// wrap returns a snappy wrapper of magic 1 around any bytes.
func wrap(t *testing.T, offset int64, inner []byte) record.Batch {
	t.Helper()
	value := snappy.Encode(nil, inner)
	b := logtest.Batch{Offset: offset, Format: logtest.Magic1, Records: []logtest.Record{{Value: value}}}.Bytes()
	b[17] = byte(record.Snappy)
	logtest.Seal(b)
	return parse(t, b)
}

func TestWrappers(t *testing.T) {
	inner := logtest.Batch{Format: logtest.Magic1, Records: []logtest.Record{{}, {Gap: 4}}}.Bytes()
	var r record.Reader
	for name, c := range map[string]struct {
		wrapper      record.Batch
		offsets      []int64
		err, warning error
	}{
		"relative offsets": {wrapper: wrap(t, 105, inner), offsets: []int64{100, 105}},
		"offset zero":      {wrapper: wrap(t, 0, inner), offsets: []int64{0, 5}},
		"cut short":        {wrapper: wrap(t, 105, inner[:len(inner)-1]), offsets: []int64{105}, warning: record.ErrPartialMessage},
		"offset too low":   {wrapper: wrap(t, 4, inner), err: record.ErrRecord},
		"no message":       {wrapper: wrap(t, 5, nil), err: record.ErrRecord},
		"zeros":            {wrapper: wrap(t, 5, make([]byte, 40)), err: record.ErrRecord},
		"nested":           {wrapper: wrap(t, 5, wrap(t, 5, inner).Bytes()), err: record.ErrRecord},
	} {
		var offsets []int64
		for _, p := range read(&r, c.wrapper) {
			offsets = append(offsets, p.offset)
		}
		assert.Equal(t, c.offsets, offsets, name)
		require.ErrorIs(t, r.Err(), c.err, name)
		require.ErrorIs(t, r.Warning(), c.warning, name)
	}
}

func TestInnerCRCs(t *testing.T) {
	inner := logtest.Batch{Format: logtest.Magic1, Records: logtest.Records(2, 5)}.Bytes()
	inner[len(inner)-1] ^= 1
	var r record.Reader
	var valid []bool
	for r.Reset(wrap(t, 1, inner)); r.Next(); {
		m, ok := r.Message()
		require.True(t, ok)
		valid = append(valid, m.ValidCRC())
	}
	assert.Equal(t, []bool{true, false}, valid)
}
