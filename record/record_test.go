package record_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/property"
	"github.com/kseg/kseg/record"
)

var formats = []logtest.Format{logtest.Magic2, logtest.Magic1, logtest.Magic0}

type plain struct {
	offset, timestamp int64
	key, value        []byte
	headers           []logtest.Header
}

func parse(t require.TestingT, b []byte) record.Batch {
	batch, err := record.ParseBatch(b)
	require.NoError(t, err)
	return batch
}

func read(r *record.Reader, b record.Batch) (records []plain) {
	for r.Reset(b); r.Next(); {
		rec := r.Record().Clone()
		p := plain{offset: rec.Offset, timestamp: rec.Timestamp, key: rec.Key, value: rec.Value}
		for key, value := range rec.Headers() {
			p.headers = append(p.headers, logtest.Header{Key: string(key), Value: value})
		}
		records = append(records, p)
	}
	return records
}

func drawBatch(t *rapid.T) (b logtest.Batch, want []plain) {
	field := rapid.Custom(func(t *rapid.T) []byte {
		n := rapid.SampledFrom([]int{-1, 0, 1, 63, 64, 200, 8191, 8192, 70_000}).Draw(t, "length")
		if n < 0 {
			return nil
		}
		return bytes.Repeat([]byte{byte(n), 0x80, 0}, n)[:n]
	})
	b.Format = rapid.SampledFrom(formats).Draw(t, "format")
	b.Codec = rapid.SampledFrom(logtest.Codecs(b.Format)).Draw(t, "codec")
	b.Offset, b.Timestamp = rapid.Int64Range(0, 1<<60).Draw(t, "offset"), 1<<50
	b.LogAppendTime = rapid.Int64Range(0, 1).Draw(t, "broker's time")
	offset := b.Offset
	for range rapid.IntRange(1, 5).Draw(t, "records") {
		r := logtest.Record{
			Key: field.Draw(t, "key"), Value: field.Draw(t, "value"),
			Gap: rapid.Int32Range(0, 1<<28).Draw(t, "gap"), TimeDelta: rapid.Int64Range(-1<<50, 1<<50).Draw(t, "delta"),
		}
		for b.Format == logtest.Magic2 && rapid.Bool().Draw(t, "header") {
			r.Headers = append(r.Headers, logtest.Header{Key: rapid.String().Draw(t, "name"), Value: field.Draw(t, "content")})
		}
		p := plain{offset + int64(r.Gap), b.Timestamp + r.TimeDelta, r.Key, r.Value, r.Headers}
		if b.Format == logtest.Magic0 {
			p.timestamp = record.NoTimestamp
		} else if b.LogAppendTime != 0 {
			p.timestamp = b.LogAppendTime
		}
		b.Records, want, offset = append(b.Records, r), append(want, p), p.offset+1
	}
	return b, want
}

func TestRecordsComeBackAsWritten(t *testing.T) {
	var r record.Reader
	property.Check(t, 100, func(t *rapid.T) {
		b, want := drawBatch(t)
		var got []plain
		for data := b.Bytes(); len(data) > 0; {
			batch := parse(t, data)
			require.NoError(t, batch.CheckCRC())
			got = append(got, read(&r, batch)...)
			require.NoError(t, r.Err())
			require.NoError(t, r.Warning())
			data = data[batch.Size():]
		}
		require.Equal(t, want, got)
	})
}

func describe(b record.Batch) string {
	horizon, ok := b.DeleteHorizon()
	return fmt.Sprintln(b.Magic(), b.BaseOffset(), b.LastOffset(), b.Count(), b.Codec(), b.Wrapper(),
		"time", b.TimestampType(), b.BaseTimestamp(), b.MaxTimestamp(), horizon, ok,
		"producer", b.ProducerID(), b.ProducerEpoch(), b.BaseSequence(), b.LastSequence(),
		"epoch", b.LeaderEpoch(), b.Transactional(), b.Control())
}

func TestHeaders(t *testing.T) {
	two := []logtest.Record{{}, {TimeDelta: 5}}
	for want, b := range map[string]logtest.Batch{
		"2 10 14 2 zstd false time CreateTime 900 105 900 true producer 7 3 2147483646 2 epoch 4 true false\n": {
			Offset: 10, Timestamp: 100, Records: two, TrailingGap: 3, Codec: logtest.Zstd, DeleteHorizon: 900,
			Producer: &logtest.Producer{ID: 7, Epoch: 3, Sequence: math.MaxInt32 - 1}, LeaderEpoch: 4, Transactional: true,
		},
		"1 11 11 1 lz4 true time LogAppendTime 50 50 -1 false producer -1 -1 -1 -1 epoch -1 false false\n": {
			Offset: 10, Records: two, Format: logtest.Magic1, Codec: logtest.LZ4, LogAppendTime: 50,
		},
		"0 10 10 1 none false time NoTimestampType -1 -1 -1 false producer -1 -1 -1 -1 epoch -1 false false\n": {
			Offset: 10, Records: two, Format: logtest.Magic0,
		},
	} {
		assert.Equal(t, want, describe(parse(t, b.Bytes())))
	}
}

func TestBadFraming(t *testing.T) {
	for _, format := range formats {
		sound := logtest.Batch{Format: format, Records: logtest.Records(1, 50)}.Bytes()
		for n := range sound {
			_, err := record.ParseBatch(sound[:n])
			require.ErrorIs(t, err, record.ErrTruncated)
		}
		least := map[logtest.Format]int32{logtest.Magic0: 14, logtest.Magic1: 22, logtest.Magic2: 49}[format]
		for size, want := range map[int32]error{
			-1: record.ErrSize, 0: record.ErrSize, least - 1: record.ErrSize, least: nil, math.MaxInt32: record.ErrTruncated,
		} {
			b := bytes.Clone(sound)
			binary.BigEndian.PutUint32(b[8:], uint32(size))
			_, err := record.ParseBatch(b)
			require.ErrorIs(t, err, want, size)
		}
		sound[len(sound)-1] ^= 1
		require.ErrorIs(t, parse(t, sound).CheckCRC(), record.ErrChecksum)
		sound[16] = 3
		_, err := record.ParseBatch(sound)
		require.ErrorIs(t, err, record.ErrMagic)
	}
}

// withRecords returns a batch of magic 2 with a sound CRC around any bytes.
func withRecords(count int32, codec byte, payload string) []byte {
	b := append(logtest.Batch{}.Bytes(), payload...)
	binary.BigEndian.PutUint32(b[57:], uint32(count))
	b[22] = codec
	logtest.Seal(b)
	return b
}

func TestBadRecords(t *testing.T) {
	const sound = "\x0c\x00\x00\x00\x01\x01\x00"
	var r record.Reader
	for name, c := range map[string]struct {
		batch []byte
		read  int
		err   error
	}{
		"sound":           {withRecords(2, 0, sound+sound), 2, nil},
		"empty":           {withRecords(0, 0, ""), 0, nil},
		"negative count":  {withRecords(-1, 0, sound), 0, record.ErrRecord},
		"too few":         {withRecords(math.MaxInt32, 0, sound), 1, record.ErrRecord},
		"too many":        {withRecords(1, 0, sound+sound), 1, record.ErrRecord},
		"negative length": {withRecords(1, 0, "\x01"+sound), 0, record.ErrRecord},
		"spare byte":      {withRecords(1, 0, "\x0e\x00\x00\x00\x01\x01\x00\x00"), 0, record.ErrRecord},
		"long key":        {withRecords(2, 0, "\x0c\x00\x00\x00\x08\x01\x00"+sound), 0, record.ErrRecord},
		"long value":      {withRecords(2, 0, "\x0c\x00\x00\x00\x01\x02\x00"+sound), 0, record.ErrRecord},
		"six-byte varint": {withRecords(1, 0, "\x16\x00\x00\x80\x80\x80\x80\x80\x00\x01\x01\x00"), 0, record.ErrRecord},
		"null header key": {withRecords(1, 0, "\x10\x00\x00\x00\x01\x01\x02\x01\x01"), 0, record.ErrRecord},
		"many headers":    {withRecords(1, 0, "\x14\x00\x00\x00\x01\x01\xfe\xff\xff\xff\x0f"), 0, record.ErrRecord},
		"unknown codec":   {withRecords(1, 5, sound), 0, record.ErrCompression},
		"not gzip":        {withRecords(1, 1, sound), 0, record.ErrCompression},
		"no zstd frame":   {withRecords(1, 4, ""), 0, record.ErrRecord},
	} {
		assert.Len(t, read(&r, parse(t, c.batch)), c.read, name)
		require.ErrorIs(t, r.Err(), c.err, name)
		assert.False(t, r.Next(), name)
	}
}

func TestInflateLimit(t *testing.T) {
	b := logtest.Batch{Records: logtest.Records(20, 100_000)}
	size := len(b.Bytes()) - record.HeaderSize
	for _, b.Codec = range logtest.Codecs(logtest.Magic2)[1:] {
		for limit, want := range map[int]error{10: record.ErrInflateLimit, size - 1: record.ErrInflateLimit, size: nil} {
			r := record.Reader{InflateLimit: limit}
			read(&r, parse(t, b.Bytes()))
			require.ErrorIs(t, r.Err(), want, "%s, limit %d", b.Codec, limit)
			require.NotErrorIs(t, r.Err(), record.ErrCompression)
		}
	}
}

func TestControlRecords(t *testing.T) {
	var r record.Reader
	first := func(b logtest.Batch) *record.Record {
		r.Reset(parse(t, b.Bytes()))
		require.True(t, r.Next())
		return r.Record()
	}
	marker, err := first(logtest.Control(1, 0, []byte{0, 0, 0, 0, 1, 2})).Marker()
	require.NoError(t, err)
	assert.Equal(t, record.Marker{Type: record.ControlCommit, CoordinatorEpoch: 258}, marker)
	for kind, name := range map[int16]string{0: "ABORT", 3: "SNAPSHOT_HEADER", 6: "KRAFT_VOTERS", 7: "UNKNOWN"} {
		rec := first(logtest.Control(kind, 0, []byte{0, 0}))
		got, err := rec.ControlType()
		require.NoError(t, err)
		assert.Equal(t, name, got.String())
		_, err = rec.Marker()
		require.ErrorIs(t, err, record.ErrRecord)
	}
	_, err = first(logtest.Batch{Records: logtest.Records(1, 1)}).ControlType()
	require.ErrorIs(t, err, record.ErrRecord)
}

func FuzzBatch(f *testing.F) {
	for _, format := range formats {
		for _, codec := range logtest.Codecs(format) {
			f.Add(logtest.Batch{Format: format, Codec: codec, Records: logtest.Records(3, 20)}.Bytes())
		}
	}
	f.Add(logtest.Batch{Records: []logtest.Record{{Headers: []logtest.Header{{Key: "k"}}}}}.Bytes())
	reused := record.Reader{InflateLimit: 1 << 20}
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := record.ParseBatch(data)
		if err != nil {
			return
		}
		require.Equal(t, describe(b), describe(b.Clone()))
		fresh := record.Reader{InflateLimit: 1 << 20}
		records := read(&fresh, b)
		require.Equal(t, records, read(&reused, b))
		if fresh.Err() == nil && !b.Wrapper() {
			require.Len(t, records, int(b.Count()))
		}
	})
}
