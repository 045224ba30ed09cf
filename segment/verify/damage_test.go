package verify_test

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

func TestDamageIsLocatedWithAnyNumberOfJobs(t *testing.T) {
	const batches = 1500
	batch := logtest.Batch{Timestamp: now, Records: logtest.Records(10, 1200)}
	size := int64(len(batch.Bytes()))
	dir := write(t, logtest.Partition{Segments: []logtest.Segment{{More: logtest.Repeat(batch, batches)}}})
	require.NoError(t, logtest.Edit(file(dir, 0, ".log"), func(log []byte) []byte {
		log[7*size+70] ^= 1
		clear(log[340*size : 360*size]) // across the first 4 MiB
		log[1000*size+5] ^= 1
		log[(batches-1)*size+9] ^= 8
		return log
	}))
	one := check(t, dir, verify.Options{Read: segment.Options{Jobs: 1}})
	assert.Equal(t, one, check(t, dir, verify.Options{Read: segment.Options{Jobs: 3}}))

	var got []verify.Damage
	for _, d := range one.Partitions[0].Segments[0].Damage {
		got = append(got, verify.Damage{Kind: d.Kind, Position: d.Position, Bytes: d.Bytes, Offsets: d.Offsets})
	}
	assert.Equal(t, []verify.Damage{
		{Kind: verify.CodeChecksum, Position: 7 * size, Bytes: size, Offsets: offsets(70, 79)},
		{Kind: verify.CodeGarbage, Position: 340 * size, Bytes: 20 * size, Offsets: offsets(3400, 3599)},
		{Kind: verify.CodeOffset, Position: 1000 * size, Bytes: size, Offsets: offsets(10000, 10009)},
		{Kind: verify.CodeLength, Position: (batches - 1) * size, Bytes: size, Offsets: offsets(14990, 14999)},
	}, got)
	assert.EqualValues(t, batches-23, one.Partitions[0].Totals.Batches)
}

func TestRepeatedBatchesLoseNothing(t *testing.T) {
	segments := logtest.Segments(1, 20, 1, now)
	segments[0].Batches[10].Offset = 4 // offsets 4-9 come twice, and then 10-13
	size := int64(len(segments[0].Batches[0].Bytes()))
	r := check(t, write(t, logtest.Partition{Segments: segments}), verify.Options{}).Partitions[0]
	require.Len(t, r.Segments[0].Damage, 1)
	d := r.Segments[0].Damage[0]
	assert.Equal(t, [2]int64{10 * size, 6 * size}, [2]int64{d.Position, d.Bytes})
	assert.Nil(t, d.Offsets)
	assert.EqualValues(t, 14, r.Totals.Records)
}

func TestMuchDamageIsSummedUp(t *testing.T) {
	segments := logtest.Segments(1, 100, 1, now)
	dir := write(t, logtest.Partition{Segments: segments})
	at := segments[0].Files().Positions
	for i := 0; i < 100; i += 2 {
		require.NoError(t, logtest.Flip(file(dir, 0, ".log"), at[i]+70, 1))
	}
	r := check(t, dir, verify.Options{}).Partitions[0]
	assert.Len(t, r.Segments[0].Damage, 50)
	require.Len(t, r.Findings, 20)
	assert.Equal(t, offsets(38, 98), r.Findings[19].Offsets)
}

func TestOnlyDeepDecodesRecords(t *testing.T) {
	dir := write(t, logtest.Partition{Segments: logtest.Segments(1, 1, 10, now)})
	require.NoError(t, logtest.Edit(file(dir, 0, ".log"), func(log []byte) []byte {
		log[60]++ // the count
		logtest.Seal(log)
		return log
	}))
	assert.Empty(t, findings(check(t, dir, verify.Options{}), facts.Info))
	assert.Equal(t, []facts.Code{verify.CodeRecords}, codes(findings(check(t, dir, verify.Options{Deep: true}), facts.Info)))

	big := logtest.Segment{Batches: []logtest.Batch{{Records: logtest.Records(1, 1<<20), Codec: logtest.Gzip}}}
	result := check(t, write(t, logtest.Partition{Segments: []logtest.Segment{big}}), verify.Options{Deep: true, Read: segment.Options{InflateLimit: 1 << 10}})
	assert.Equal(t, []facts.Code{verify.CodeNotDecoded}, codes(findings(result, facts.Info)))
}

func TestTransactionIndex(t *testing.T) {
	r := logtest.KV("k", "v")
	p := logtest.Partition{Segments: []logtest.Segment{
		{Batches: []logtest.Batch{logtest.Txn(1, now, r), logtest.Commit(1, now), logtest.Txn(1, now, r), logtest.Txn(2, now, r)}},
		{Batches: []logtest.Batch{logtest.Txn(1, now, r), logtest.Abort(1, now), logtest.Abort(2, now), logtest.Abort(3, now)}},
	}}
	first := index.TxnEntry{ProducerID: 1, FirstOffset: 2, LastOffset: 5, LastStableOffset: 3}
	second := index.TxnEntry{ProducerID: 2, FirstOffset: 3, LastOffset: 6, LastStableOffset: 7}
	with := func(change func(*index.TxnEntry)) []byte {
		e := first
		change(&e)
		return second.Append(e.Append(nil))
	}
	for name, c := range map[string]struct {
		content []byte
		state   verify.IndexState
		offsets *facts.OffsetRange
	}{
		"sound":              {with(func(*index.TxnEntry) {}), verify.IndexSound, nil},
		"an entry is gone":   {first.Append(nil), verify.IndexWrong, offsets(3, 6)},
		"starts late":        {with(func(e *index.TxnEntry) { e.FirstOffset = 4 }), verify.IndexWrong, offsets(2, 3)},
		"hides a commit":     {with(func(e *index.TxnEntry) { e.FirstOffset = 0 }), verify.IndexWrong, offsets(0, 1)},
		"another producer":   {with(func(e *index.TxnEntry) { e.ProducerID = 9 }), verify.IndexWrong, offsets(2, 5)},
		"stable offset high": {with(func(e *index.TxnEntry) { e.LastStableOffset = 6 }), verify.IndexWrong, nil},
	} {
		dir := write(t, p)
		require.NoError(t, os.WriteFile(file(dir, 4, ".txnindex"), c.content, 0o644))
		got := check(t, dir, verify.Options{}).Partitions[0]
		if c.state == verify.IndexSound {
			assert.Empty(t, got.Findings, name)
			continue
		}
		require.Equal(t, []facts.Code{verify.CodeTxnIndex}, codes(got.Findings), name)
		assert.Equal(t, c.offsets, got.Findings[0].Offsets, name)
		assert.Equal(t, c.state, got.Segments[0].TxnIndex, name)
	}
}

func TestEpochsComeFromTheBatches(t *testing.T) {
	segments := logtest.Segments(2, 2, 10, now)
	segments[0].Batches[1].LeaderEpoch, segments[1].Batches[0].LeaderEpoch, segments[1].Batches[1].LeaderEpoch = 3, 3, 4
	for content, malformed := range map[string]bool{"0\n1\n": true, "0\n2\n3 10\n0 0\n": true, "": false} {
		dir := write(t, logtest.Partition{Segments: segments, Files: map[string]string{logtest.EpochsFile: content}})
		r := check(t, dir, verify.Options{}).Partitions[0]
		assert.Equal(t, []facts.Epoch{{}, {Epoch: 3, StartOffset: 10}, {Epoch: 4, StartOffset: 30}}, r.Epochs)
		assert.Equal(t, malformed, r.EpochsMalformed)
	}
}

func TestSegmentNames(t *testing.T) {
	dir := write(t, logtest.Partition{Segments: logtest.Segments(2, 2, 10, now), Files: map[string]string{"7.log": ""}})
	assert.Contains(t, codes(findings(check(t, dir, verify.Options{}), facts.Warning)), verify.CodeMisnamed)

	wide := logtest.Segments(2, 2, 10, now)
	wide[0].Batches[1].Offset, wide[0].NoIndex = 1<<32, true
	result := check(t, write(t, logtest.Partition{Segments: wide}), verify.Options{})
	assert.Contains(t, codes(findings(result, facts.Warning)), verify.CodeOverflow)
	assert.Empty(t, result.Start.Obstacles, "the broker splits the segment")
}

func TestStopping(t *testing.T) {
	p := &load(t, write(t, logtest.Partition{Segments: logtest.Segments(2, 2, 10, now)}), facts.DetailVerdict).Brokers[0].Dirs[0].Partitions[0]
	enough := errors.New("enough")
	_, err := verify.Partition(t.Context(), p, verify.Options{Read: segment.Options{OnRead: func(context.Context, int) error { return enough }}})
	require.ErrorIs(t, err, enough)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = verify.Partition(ctx, p, verify.Options{})
	require.ErrorIs(t, err, context.Canceled)
}

// Whatever the files hold, the damage and the sound batches together are the whole log.
func FuzzSegment(f *testing.F) {
	r := logtest.KV("k", "v")
	seed := logtest.Segment{IndexInterval: 1, Batches: []logtest.Batch{
		{Records: []logtest.Record{r, r}, Format: logtest.Magic1, Codec: logtest.Snappy},
		logtest.Txn(1, now, r), logtest.Abort(1, now), {Offset: 9, Timestamp: now + 1, Records: []logtest.Record{r}},
	}}.Files()
	f.Add(seed.Log, seed.Index, seed.TimeIndex, seed.TxnIndex, true)
	f.Add(seed.Log[:100], []byte{}, make([]byte, 24), []byte{}, false)
	dir := write(f, logtest.Partition{Segments: logtest.Segments(1, 1, 1, now)})
	b := &load(f, dir, facts.DetailVerdict).Brokers[0]
	f.Fuzz(func(t *testing.T, log, offsets, times, txns []byte, clean bool) {
		for suffix, data := range map[string][]byte{".log": log, ".index": offsets, ".timeindex": times, ".txnindex": txns} {
			require.NoError(t, os.WriteFile(file(dir, 0, suffix), data, 0o644))
		}
		b.Dirs[0].Marker = map[bool]facts.Marker{true: facts.MarkerJSON, false: facts.MarkerAbsent}[clean]
		b.Dirs[0].Partitions[0].Marker = b.Dirs[0].Marker
		result, err := verify.Broker(t.Context(), b, verify.Options{Deep: true})
		require.NoError(t, err)
		require.NotContains(t, codes(findings(result, facts.Info)), verify.CodeUnreadable)
		var damage []verify.Damage
		for _, s := range result.Partitions[0].Segments {
			damage = s.Damage
		}
		var position, batches int64
		for position < int64(len(log)) {
			if len(damage) > 0 && damage[0].Position == position {
				position, damage = position+damage[0].Bytes, damage[1:]
			} else {
				position, batches = position+12+int64(binary.BigEndian.Uint32(log[position+8:])), batches+1
			}
		}
		require.Empty(t, damage)
		require.EqualValues(t, len(log), position)
		require.Equal(t, batches, result.Partitions[0].Totals.Batches)
	})
}
