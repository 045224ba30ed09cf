package main

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
)

// Where kseg reads a batch of magic 2 without complaint, franz-go must find the same records.
func FuzzAgainstFranz(f *testing.F) {
	records := append(logtest.Records(3, 70), logtest.Tombstone("k"), logtest.Record{
		Gap: 200, TimeDelta: -70_000, Headers: []logtest.Header{{Key: "a", Value: []byte("b")}, {Key: "a"}},
	})
	for _, codec := range logtest.Codecs(logtest.Magic2) {
		f.Add(logtest.Batch{Offset: 5, Timestamp: 1e12, Codec: codec, Records: records}.Bytes())
	}
	f.Add(logtest.Batch{LogAppendTime: 9, Records: records}.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if data = bytes.Clone(data); len(data) < record.HeaderSize || data[16] != 2 {
			return
		}
		data[22] &^= 0x80 // Kafka ignores this attribute bit, and franz-go takes it for a kind of timestamp
		logtest.Seal(data)
		batch, err := record.ParseBatch(data)
		require.NoError(t, err)
		require.NoError(t, batch.CheckCRC())
		ours, plain := consume(batch)
		theirs, err := peer.FranzFetch(data)
		// Kafka, and so kseg, is the more lenient about the framing of compressed data.
		if !plain || err != nil && batch.Codec() != record.None {
			return
		}
		require.NoError(t, err)
		require.Len(t, theirs, len(ours))
		for i, r := range theirs {
			require.Equal(t, []any{r.Offset, r.Timestamp.UnixMilli(), r.Key, r.Value, len(r.Headers)},
				[]any{ours[i].Offset, ours[i].Timestamp, ours[i].Key, ours[i].Value, ours[i].HeaderCount()})
			headers := r.Headers
			for key, value := range ours[i].Headers() {
				require.Equal(t, []any{headers[0].Key, headers[0].Value}, []any{string(key), value})
				headers = headers[1:]
			}
		}
	})
}

// consume returns the records, and whether a consumer can be expected to yield just those: it
// skips offsets that do not rise, and keeps times in nanoseconds.
func consume(batch record.Batch) (records []*record.Record, plain bool) {
	r, last := record.Reader{InflateLimit: 1 << 20}, batch.BaseOffset()-1
	for r.Reset(batch); r.Next(); {
		rec := r.Record().Clone()
		if rec.Offset <= last || rec.Offset > batch.LastOffset() || rec.Timestamp < 0 || rec.Timestamp > 1<<42 {
			return nil, false
		}
		records, last = append(records, rec), rec.Offset
	}
	return records, r.Err() == nil && len(records) > 0 && batch.BaseOffset() >= 0 && last < 1<<62
}
