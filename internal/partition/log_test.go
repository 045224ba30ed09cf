package partition_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/property"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

const readEpoch = 1_700_000_000_000

func partitionsIn(t require.TestingT, path string) map[string]*facts.Partition {
	snap, err := logdir.Load(context.Background(), []string{path}, logdir.Options{})
	require.NoError(t, err)
	found := map[string]*facts.Partition{}
	for _, p := range snap.Brokers[0].Partitions() {
		found[p.Name()] = p
	}
	return found
}

// writeLog writes a log directory with the one partition t-0, and returns the partition's path.
func writeLog(t require.TestingT, dir string, p logtest.Partition, omit ...string) string {
	p.Topic = "t"
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p}, Omit: omit}.Write(dir))
	return filepath.Join(dir, "t-0")
}

// outcome is all that a read gives.
type outcome struct {
	offsets  []int64
	findings []facts.Finding
	stopped  bool
}

// walked reads with work that returns after every so many records.
func walked(t require.TestingT, p *facts.Partition, options partition.ReadOptions, from, to int64, each int) (o outcome) {
	options.OnFinding = func(f facts.Finding) { o.findings = append(o.findings, f) }
	log, err := partition.OpenLog(context.Background(), p, options)
	require.NoError(t, err)
	err = partition.Walk(context.Background(), log, from, to, func(c *partition.Cursor) (offsets []int64) {
		for len(offsets) < each && c.Next() {
			offsets = append(offsets, c.Record().Offset)
		}
		return offsets
	}, func(offsets []int64) error {
		o.offsets = append(o.offsets, offsets...)
		return nil
	})
	if o.stopped = errors.Is(err, partition.ErrIncomplete); !o.stopped {
		require.NoError(t, err)
	}
	return o
}

func readAll(t *testing.T, path string, options partition.ReadOptions) outcome {
	t.Helper()
	return walked(t, partitionsIn(t, path)["t-0"], options, 0, partition.End, 1000)
}

func offsetsFrom(first, end int64) (offsets []int64) {
	for ; first < end; first++ {
		offsets = append(offsets, first)
	}
	return offsets
}

// randomLog is a random log with, worked out apart from the reader, what each view of it holds.
type randomLog struct {
	partition logtest.Partition
	views     map[partition.View][]int64
	end       int64
}

func drawLog(t *rapid.T) randomLog {
	var h randomLog
	var data, markers []int64
	pending, hidden := map[int64][]int64{}, map[int64]bool{}
	closedAt := map[int64]int64{} // by a transaction's first offset
	for range rapid.IntRange(1, 4).Draw(t, "segments") {
		s := logtest.Segment{IndexInterval: 200, NoTxnIndex: true, NoIndex: rapid.IntRange(0, 4).Draw(t, "index") == 0}
		for range rapid.IntRange(1, 40).Draw(t, "batches") {
			producer, kind := rapid.Int64Range(1, 3).Draw(t, "producer"), rapid.IntRange(0, 4).Draw(t, "kind")
			if open := pending[producer]; kind < 2 && open != nil {
				s.Batches = append(s.Batches, []logtest.Batch{logtest.Abort(producer, readEpoch), logtest.Commit(producer, readEpoch)}[kind])
				for _, offset := range open {
					hidden[offset] = kind == 0
				}
				closedAt[open[0]], pending[producer], markers = h.end, nil, append(markers, h.end)
				h.end++
				continue
			}
			b := logtest.Batch{Timestamp: readEpoch, Records: logtest.Records(rapid.IntRange(1, 5).Draw(t, "records"), 150)}
			offsets := offsetsFrom(h.end, h.end+int64(len(b.Records)))
			switch kind {
			case 2, 3:
				if b = logtest.Txn(producer, readEpoch, b.Records...); pending[producer] == nil {
					closedAt[h.end] = partition.End
				}
				pending[producer] = append(pending[producer], offsets...)
			case 4:
				b.Format, b.Codec = logtest.Magic1, logtest.Snappy
			}
			s.Batches, data, h.end = append(s.Batches, b), append(data, offsets...), h.end+int64(len(offsets))
		}
		h.partition.Segments = append(h.partition.Segments, s)
	}
	high := rapid.OneOf(rapid.Just(h.end), rapid.Int64Range(0, h.end)).Draw(t, "high watermark")
	start, stable := rapid.Int64Range(0, high/2).Draw(t, "start"), high
	for first, marker := range closedAt {
		if marker >= high {
			stable = min(stable, first)
		}
	}
	h.partition.HighWatermark, h.partition.LogStart = &high, &start
	h.views = map[partition.View][]int64{
		partition.Disk:        slices.Sorted(slices.Values(slices.Concat(data, markers))),
		partition.Uncommitted: within(data, start, high),
		partition.Committed:   slices.DeleteFunc(within(data, start, stable), func(offset int64) bool { return hidden[offset] }),
	}
	return h
}

func within(offsets []int64, from, to int64) (kept []int64) {
	for _, offset := range offsets {
		if offset >= from && offset < to {
			kept = append(kept, offset)
		}
	}
	return kept
}

func drawSegmentOptions(t *rapid.T) segment.Options {
	return segment.Options{
		Jobs: rapid.IntRange(1, 4).Draw(t, "jobs"), ChunkBytes: rapid.IntRange(300, 4000).Draw(t, "chunk"),
		Access: rapid.SampledFrom([]segment.Access{segment.Mmap, segment.Pread}).Draw(t, "access"),
	}
}

func TestViewsOfRandomLogs(t *testing.T) {
	partition.ShrinkSteps(t)
	property.Check(t, 60, func(rt *rapid.T) {
		h := drawLog(rt)
		p := partitionsIn(rt, writeLog(rt, t.TempDir(), h.partition))["t-0"]
		for _, view := range []partition.View{partition.Disk, partition.Uncommitted, partition.Committed} {
			from := rapid.OneOf(rapid.Just[int64](0), rapid.Int64Range(0, h.end+1)).Draw(rt, "from")
			to := rapid.OneOf(rapid.Just(partition.End), rapid.Int64Range(0, h.end+1)).Draw(rt, "to")
			got := walked(rt, p, partition.ReadOptions{View: view, Segment: drawSegmentOptions(rt)}, from, to, rapid.IntRange(1, 30).Draw(rt, "each"))
			require.Equal(rt, outcome{offsets: within(h.views[view], from, to)}, got, "view %d", view)
		}
	})
}

func TestDamageNeverDependsOnJobsNorShowsAbortedRecords(t *testing.T) {
	partition.ShrinkSteps(t)
	property.Check(t, 60, func(rt *rapid.T) {
		h := drawLog(rt)
		path := writeLog(rt, t.TempDir(), h.partition)
		p := partitionsIn(rt, path)["t-0"]
		s := rapid.SampledFrom(p.Segments).Draw(rt, "segment")
		require.NoError(rt, logtest.Flip(p.File(s.BaseOffset, ".log"), rapid.Int64Range(0, s.Bytes-1).Draw(rt, "byte"), 1<<rapid.IntRange(0, 7).Draw(rt, "bit")))
		p = partitionsIn(rt, path)["t-0"]
		for _, view := range []partition.View{partition.Disk, partition.Committed} {
			options := partition.ReadOptions{View: view, SkipDamaged: rapid.Bool().Draw(rt, "skip"), Segment: segment.Options{Jobs: 1}}
			alone := walked(rt, p, options, 0, partition.End, 1000)
			options.Segment = drawSegmentOptions(rt)
			require.Equal(rt, alone, walked(rt, p, options, 0, partition.End, rapid.IntRange(1, 30).Draw(rt, "each")))
			if view == partition.Committed && !slices.ContainsFunc(alone.findings, func(f facts.Finding) bool { return f.Code == finding.BadOffset }) {
				// Damage can hide that a transaction is open, but must not pass off an aborted one.
				require.Subset(rt, h.views[partition.Uncommitted], alone.offsets)
				require.Subset(rt, h.views[partition.Committed], within(alone.offsets, 0, slices.Max(append(h.views[partition.Committed], 0))), "%+v", alone.findings)
			}
		}
	})
}

func TestWalkRefusesWorkThatDoesNotMove(t *testing.T) {
	p := partitionsIn(t, writeLog(t, t.TempDir(), logtest.Partition{Segments: logtest.Segments(1, 1, 1, readEpoch)}))["t-0"]
	log, err := partition.OpenLog(t.Context(), p, partition.ReadOptions{})
	require.NoError(t, err)
	require.ErrorIs(t, partition.Walk(t.Context(), log, 0, partition.End, func(*partition.Cursor) int { return 0 }, func(int) error { return nil }), partition.ErrIdle)
}

func TestTimeSeekDoesNotTrustAStaleIndex(t *testing.T) {
	path := writeLog(t, t.TempDir(), logtest.Partition{Segments: logtest.Segments(3, 50, 2, readEpoch)})
	require.NoError(t, logtest.Edit(filepath.Join(path, logtest.Name(0, ".timeindex")), func(b []byte) []byte { return b[:12] }))
	log, err := partition.OpenLog(t.Context(), partitionsIn(t, path)["t-0"], partition.ReadOptions{})
	require.NoError(t, err)
	offset, err := log.OffsetAt(t.Context(), readEpoch+49_000, 0)
	require.NoError(t, err)
	assert.EqualValues(t, 98, offset)
}

func TestAShortReadStaysShort(t *testing.T) {
	path := writeLog(t, t.TempDir(), logtest.Partition{Segments: logtest.Segments(2, 4000, 10, readEpoch)})
	p, enough := partitionsIn(t, path)["t-0"], errors.New("enough")
	for _, view := range []partition.View{partition.Disk, partition.Committed} {
		var read atomic.Int64
		log, err := partition.OpenLog(t.Context(), p, partition.ReadOptions{View: view, Segment: segment.Options{OnRead: func(_ context.Context, n int) error {
			read.Add(int64(n))
			return nil
		}}})
		require.NoError(t, err)
		offset, err := log.OffsetAt(t.Context(), readEpoch+6000_000, 0)
		require.NoError(t, err)
		require.EqualValues(t, 60_000, offset)
		require.ErrorIs(t, partition.Walk(t.Context(), log, offset, partition.End, (*partition.Cursor).Next, func(bool) error { return enough }), enough)
		assert.Less(t, read.Load(), int64(64<<10), "view %d", view)
	}
}

func TestReadAllocatesNothingPerRecord(t *testing.T) {
	allocations := func(batches int) float64 {
		path := writeLog(t, t.TempDir(), logtest.Partition{Segments: logtest.Segments(1, batches, 10, readEpoch)})
		log, err := partition.OpenLog(t.Context(), partitionsIn(t, path)["t-0"], partition.ReadOptions{Segment: segment.Options{Access: segment.Mmap}})
		require.NoError(t, err)
		return testing.AllocsPerRun(3, func() {
			require.NoError(t, log.Read(t.Context(), 0, partition.End, func(*partition.Cursor) error { return nil }))
		})
	}
	assert.InDelta(t, allocations(10), allocations(1000), 5)
}

func TestSegmentsVanishUnderALiveBroker(t *testing.T) {
	segments := logtest.Segments(4, 5, 2, readEpoch)
	merge := func(t *testing.T, p *facts.Partition) {
		merged := logtest.Segment{Batches: slices.Concat(segments[0].Batches, segments[1].Batches, segments[2].Batches)}
		for _, base := range []int64{0, 10, 20} {
			require.NoError(t, os.Remove(p.File(base, ".log")))
		}
		_, err := merged.Write(p.Path)
		require.NoError(t, err)
	}
	expire := func(t *testing.T, p *facts.Partition) {
		for _, base := range []int64{0, 10, 20} {
			require.NoError(t, os.Remove(p.File(base, ".log")))
		}
	}
	for name, c := range map[string]struct {
		change func(*testing.T, *facts.Partition)
		at     int64 // the offset at whose record the change happens; -1 is before the read
		want   []int64
		lost   string
	}{
		"merged before":  {merge, -1, offsetsFrom(0, 40), "[]"},
		"merged during":  {merge, 3, offsetsFrom(0, 40), "[]"},
		"merged later":   {merge, 13, offsetsFrom(0, 40), "[]"},
		"expired before": {expire, -1, offsetsFrom(30, 40), "[{0 29}]"},
		"expired during": {expire, 3, append(offsetsFrom(0, 10), offsetsFrom(30, 40)...), "[{10 29}]"},
	} {
		t.Run(name, func(t *testing.T) {
			p := partitionsIn(t, writeLog(t, t.TempDir(), logtest.Partition{Segments: segments}))["t-0"]
			var got []int64
			var lost []facts.OffsetRange
			log, err := partition.OpenLog(t.Context(), p, partition.ReadOptions{OnFinding: func(f facts.Finding) {
				require.Equal(t, finding.SegmentVanished, f.Code)
				lost = append(lost, *f.Offsets)
			}})
			require.NoError(t, err)
			if c.at < 0 {
				c.change(t, p)
			}
			require.NoError(t, log.Read(t.Context(), 0, partition.End, func(cursor *partition.Cursor) error {
				if got = append(got, cursor.Record().Offset); cursor.Record().Offset == c.at {
					c.change(t, p)
				}
				return nil
			}))
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.lost, fmt.Sprint(lost))
		})
	}
}
