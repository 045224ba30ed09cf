package traffic_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/seed"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// monday is 2025-06-02 00:00 UTC.
const monday int64 = 1_748_822_400_000

func batchOf(producer, ms int64, records int) logtest.Batch {
	b := logtest.Batch{Timestamp: ms, Records: logtest.Records(records, 50)}
	if producer >= 0 {
		b.Producer = &logtest.Producer{ID: producer}
	}
	return b
}

// paced returns a batch of producer 7 every ten minutes, and beside each as many of producer 4012 as more says.
func paced(hours int64, more func(hour int64) int) (batches []logtest.Batch) {
	for ms := int64(0); ms < hours*text.Hour; ms += 10 * text.Minute {
		batches = append(batches, batchOf(7, monday+ms, 2))
		batches = append(batches, slices.Repeat([]logtest.Batch{batchOf(4012, monday+ms, 2)}, more(ms/text.Hour))...)
	}
	return batches
}

func between(from, to int64, n int) func(int64) int {
	return func(hour int64) int {
		if hour >= from && hour < to {
			return n
		}
		return 0
	}
}

func orders(number int32, perSegment int, batches []logtest.Batch) logtest.Partition {
	p := logtest.Partition{Topic: "orders", Number: number}
	for part := range slices.Chunk(batches, perSegment) {
		p.Segments = append(p.Segments, logtest.Segment{Batches: part})
	}
	return p
}

func written(t *testing.T, node int32, partitions ...logtest.Partition) string {
	dir := t.TempDir()
	require.NoError(t, logtest.Dir{NodeID: node, Partitions: partitions}.Write(dir))
	return dir
}

func modelOf(t *testing.T, dirs ...string) *model.Model {
	snap, err := logdir.Load(t.Context(), dirs, logdir.Options{Detail: facts.DetailSurvey})
	require.NoError(t, err)
	m, err := model.New(snap, model.Options{})
	require.NoError(t, err)
	return m
}

func analyze(t *testing.T, options traffic.Options, dirs ...string) *traffic.Report {
	r, err := traffic.Analyze(t.Context(), modelOf(t, dirs...), options)
	require.NoError(t, err)
	return r
}

func sizeOf(batches []logtest.Batch) (bytes int64) {
	for _, b := range batches {
		bytes += int64(len(b.Bytes()))
	}
	return bytes
}

func TestTheChangeAndWhoMadeIt(t *testing.T) {
	surge := paced(48, between(38, 48, 8))
	var random []logtest.Batch
	for ms, r := monday, seed.Rand(t, 1); len(random) < 300; ms += int64(r.ExpFloat64() * 600_000) {
		random = append(random, batchOf(7, ms, 2))
	}
	trimmed := orders(1, 100, paced(48, between(0, 48, 8))[38*6*9:])
	trimmed.Segments[0].Base = 5000
	const since = "orders has grown 9 times as fast since Tuesday 14:00 UTC, and producer 4012 wrote 89% of that"
	for name, c := range map[string]struct {
		partitions []logtest.Partition
		want       string
	}{
		"surge": {[]logtest.Partition{orders(0, 100, surge)}, since},
		"wrong dates": {[]logtest.Partition{orders(0, 100, slices.Concat(
			[]logtest.Batch{batchOf(1, monday-text.Year, 1), batchOf(1, -1, 1), batchOf(1, monday*1000, 1)}, surge))}, since},
		"ended": {
			[]logtest.Partition{orders(0, 100, paced(48, between(20, 24, 4)))},
			"orders grew 5 times as fast from Monday 20:00 UTC until Tuesday 00:00 UTC, and producer 4012 wrote 80% of that",
		},
		"after a first load": {[]logtest.Partition{orders(0, 100, slices.Concat(
			slices.Repeat([]logtest.Batch{batchOf(1, monday-10*text.Minute, 50)}, 100), surge))}, since},
		"fall": {
			[]logtest.Partition{orders(0, 100, paced(48, between(0, 30, 3)))},
			"orders has grown at 25% of its earlier rate since Tuesday 06:00 UTC",
		},
		"steady":                                 {[]logtest.Partition{orders(0, 100, paced(48, between(0, 48, 2)))}, ""},
		"by chance":                              {[]logtest.Partition{orders(0, 100, random)}, ""},
		"nightly job":                            {[]logtest.Partition{orders(0, 100, paced(96, func(hour int64) int { return between(22, 24, 20)(hour % 24) }))}, ""},
		"retention took more from one partition": {[]logtest.Partition{orders(0, 100, paced(48, between(0, 0, 0))), trimmed}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			if change := analyze(t, traffic.Options{}, written(t, 1, c.partitions...)).Topics[0].Change; change != nil {
				got = change.Clause("orders", monday+5*text.Day)
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestHeadersAreCountedOnceHoweverTheLogIsCut(t *testing.T) {
	var batches []logtest.Batch
	want, random := map[int64]int64{}, seed.Rand(t, 2)
	var records int64
	for i := range int64(900) {
		b := batchOf(random.Int64N(400)-1, monday+i*text.Second, 1+random.IntN(9))
		if b.Codec = logtest.Codec(random.IntN(3)); b.Producer == nil || i%50 == 0 {
			b.Producer, b.Format = nil, logtest.Magic1
			want[-1] += int64(len(b.Bytes()))
		} else {
			want[b.Producer.ID] += int64(len(b.Bytes()))
		}
		batches, records = append(batches, b), records+int64(len(b.Records))
	}
	full, behind := written(t, 1, orders(0, 400, batches)), written(t, 2, orders(0, 400, batches[:500]))
	for _, pieceBytes := range []int64{7000, 1 << 30} {
		traffic.SetPieceBytes(t, pieceBytes)
		r := analyze(t, traffic.Options{AllProducers: true}, behind, full)
		got := map[int64]int64{}
		for _, p := range r.Topics[0].Producers {
			got[p.ProducerID] = p.Bytes
		}
		assert.Equal(t, want, got)
		assert.Equal(t, []int64{sizeOf(batches), records, 1}, []int64{r.Bytes, r.Topics[0].Records, int64(r.OtherReplicas)})
		assert.Empty(t, r.Findings)
	}
}

func TestFromAndToSelectBatches(t *testing.T) {
	batches := paced(10, between(0, 0, 0))
	options := traffic.Options{From: new(monday + 2*text.Hour), To: new(monday + 5*text.Hour)}
	got := analyze(t, options, written(t, 1, orders(0, 13, batches), orders(1, 13, batches[:18]))).Topics[0]
	assert.Equal(t, []traffic.Partition{{0, sizeOf(batches[12:30])}, {1, sizeOf(batches[12:18])}}, got.Partitions)
	assert.InDelta(t, 1.5, got.Skew, 0.001)
	assert.EqualValues(t, 24*61, got.OverheadBytes)
}

func TestADamagedBatchIsNamedAndTheRestCounted(t *testing.T) {
	batches := paced(2, between(0, 0, 0))
	dir := written(t, 1, orders(0, 5, batches))
	require.NoError(t, logtest.Flip(filepath.Join(dir, "orders-0", logtest.Name(0, ".log")), sizeOf(batches[:2])+70, 1))
	r := analyze(t, traffic.Options{Deep: true}, dir)
	assert.Equal(t, sizeOf(batches[1:]), r.Bytes)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, finding.BadCRC, r.Findings[0].Code)
}

// crowded has 70,000 producers and keys of one record each, beside which producer 5 repeats one record.
func crowded(t *testing.T) string {
	var batches []logtest.Batch
	for i := range int64(70_000) {
		b := logtest.Batch{Timestamp: monday + i, Producer: &logtest.Producer{ID: 100 + i}}
		b.Records = []logtest.Record{logtest.KV(fmt.Sprintf("key-%06d", i), "0123456789")}
		if batches = append(batches, b); i >= 60_000 && i%10 == 0 {
			b.Producer, b.Records = &logtest.Producer{ID: 5}, slices.Repeat([]logtest.Record{logtest.Tombstone("the-heavy-key")}, 20)
			batches = append(batches, b)
		}
	}
	p := orders(0, len(batches), batches)
	p.Omit = []string{logtest.SnapshotFiles}
	return written(t, 1, p)
}

func TestSketchesKeepTheirStatedError(t *testing.T) {
	dir := crowded(t)
	traffic.SetPieceBytes(t, 2<<20)
	heavy := logtest.Batch{Records: slices.Repeat([]logtest.Record{logtest.Tombstone("the-heavy-key")}, 20)}
	for _, smallRun := range []int64{0, 1 << 30} { // with and without sampling the keys
		traffic.SetSmallRun(t, smallRun)
		got := analyze(t, traffic.Options{Deep: true, Segment: segment.Options{Jobs: 3}}, dir).Topics[0]
		assert.Equal(t, got, analyze(t, traffic.Options{Deep: true, Segment: segment.Options{Jobs: 1}}, dir).Topics[0])

		assert.Positive(t, got.ProducerErrorBytes)
		assert.EqualValues(t, 5, got.Producers[0].ProducerID)
		assert.InDelta(t, 1000*len(heavy.Bytes()), got.Producers[0].Bytes, float64(got.ProducerErrorBytes))
		assert.InEpsilon(t, 70_001, got.ProducerCount, 0.03)

		c := got.Contents
		require.Len(t, c.HeaviestKeys, 1)
		assert.Equal(t, "the-heavy-key", string(c.HeaviestKeys[0].Key))
		assert.InDelta(t, 20_000*13, c.HeaviestKeys[0].Bytes, float64(c.KeyErrorBytes))
		assert.InDelta(t, 70_001, c.DistinctKeys.Count, float64(c.DistinctKeys.Error))
		assert.InDelta(t, 19_999, c.Repeated.Count, float64(c.Repeated.Error))
		assert.EqualValues(t, 20_000, c.Tombstones)
		assert.Equal(t, traffic.Sizes{Median: 20, P90: 20, P99: 20, Max: 20}, c.Sizes)
	}
}

func TestASampleGivesTheSizeOfAllBatches(t *testing.T) {
	var plain, packed []logtest.Batch
	random := seed.Rand(t, 3)
	for i := range int64(12_000) {
		b := batchOf(1, monday+i, 1+random.IntN(2)*random.IntN(12))
		plain = append(plain, b)
		b.Codec = logtest.Snappy
		packed = append(packed, b)
	}
	got := analyze(t, traffic.Options{Recompress: new(record.Snappy)}, written(t, 1, orders(0, 5000, plain))).Topics[0]
	assert.InEpsilon(t, sizeOf(packed), got.RecompressedBytes, 0.05)
	assert.Less(t, got.SampledBytes, got.Bytes*3/4)
	assert.Less(t, got.FullerBatchesBytes, got.RecompressedBytes/2)

	same := analyze(t, traffic.Options{Recompress: new(record.Snappy)}, written(t, 1, orders(0, 5000, packed[:99]))).Topics[0]
	assert.Equal(t, same.Bytes, same.RecompressedBytes)
	assert.Empty(t, same.Command)
}

func TestTwoScansGiveTheGrowth(t *testing.T) {
	batches := paced(48, between(38, 48, 8))
	gone := orders(0, 10, batches[:5])
	gone.Topic = "gone"
	earlier := modelOf(t, written(t, 1, orders(0, 10, batches[:100]), gone)).Snapshot
	later := orders(0, 10, batches[30:])
	later.Segments[0].Base = 60
	m := modelOf(t, written(t, 1, later))
	m.Snapshot.Saved, m.Snapshot.Brokers[0].Earlier = true, &earlier.Brokers[0]
	r, err := traffic.Analyze(t.Context(), m, traffic.Options{})
	require.NoError(t, err)
	before, after := sizeOf(batches[:100]), sizeOf(batches[30:])
	assert.Equal(t, []traffic.TopicGrowth{
		{"orders", before, after, after - before, 2 * int64(len(batches)-100), sizeOf(batches[100:])},
		{Topic: "gone", BytesBefore: sizeOf(batches[:5]), GrownBytes: -sizeOf(batches[:5])},
	}, r.Growth[0].Topics)
	require.NotNil(t, r.Topics[0].Change)
	assert.InDelta(t, monday+38*text.Hour, r.Topics[0].Change.At, float64(text.Hour))
}
