package compaction

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/property"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// randomKeys returns closed segments with records of random keys, an active one, and the keys by offset.
func randomKeys(segments, batches, records, distinct int, codec logtest.Codec) (*scene, []string) {
	random, s := rand.New(rand.NewPCG(1, uint64(distinct))), newScene()
	var keys []string
	for range segments {
		var list []logtest.Batch
		for range batches {
			for range records {
				keys = append(keys, fmt.Sprint("k", random.IntN(distinct)))
			}
			b := put(t0, keys[len(keys)-records:]...)
			b.Codec = codec
			list = append(list, b)
		}
		s.Segments = append(s.Segments, seg(list...))
	}
	s.Segments, s.now = append(s.Segments, seg(put(t0, "z"))), now
	return s, keys
}

// latestOf returns the last offset of each key, and that of the active segment's record.
func latestOf(keys []string) []int64 {
	seen, latest := map[string]bool{}, []int64{int64(len(keys))}
	for i, key := range slices.Backward(keys) {
		if !seen[key] {
			seen[key], latest = true, append(latest, int64(i))
		}
	}
	slices.Reverse(latest)
	return latest
}

func TestMemoryChangesNothing(t *testing.T) {
	s, keys := randomKeys(3, 20, 10, 200, logtest.None)
	for _, mapKeys := range []int{10, 60, 150, 1000} {
		s.broker = fmt.Sprintf("log.cleaner.dedupe.buffer.size=%d\nlog.cleaner.io.buffer.load.factor=0.5", 48*mapKeys)
		e := s.survey(t)
		want := simulate(t, e, SimulatorOptions{Keys: 4})
		assert.EqualValues(t, len(latestOf(keys)), want.Final.Records)
		assert.EqualValues(t, len(latestOf(keys))-1, want.DistinctKeys)
		assert.Equal(t, mapKeys < 1000, want.Passes > 1)
		for _, memory := range []int64{800, 3000} {
			assert.Equal(t, want, simulate(t, e, SimulatorOptions{Keys: 4, Memory: memory}), "%d keys, %d bytes", mapKeys, memory)
		}
	}
}

func TestChunksWithMoreRecordsThanAPieceHolds(t *testing.T) {
	s, keys := randomKeys(1, 150, 1000, 50_000, logtest.Snappy)
	e := s.survey(t)
	for _, options := range []segment.Options{{Jobs: 1}, {Jobs: 3, ChunkBytes: 100_000, Access: segment.Mmap}} {
		r := simulate(t, e, SimulatorOptions{Segment: options})
		assert.Equal(t, latestOf(keys), r.survivors)
		assert.True(t, r.Pass.Estimated)
	}
}

func TestBusiestKeys(t *testing.T) {
	s := newScene(seg(put(t0, "a", "b", "b", "once", "c", "c")), seg(put(t0+1, "a", "a-")), seg(put(t0, "c", "c", "c")))
	r := simulate(t, s.survey(t), SimulatorOptions{Keys: 5})
	assert.Equal(t, []Key{{[]byte("a"), 1, 3, 7}, {[]byte("c"), 1, 2, 5}, {[]byte("b"), 1, 2, 2}}, r.Busiest)
	assert.Equal(t, r.Busiest[:1], simulate(t, s.survey(t), SimulatorOptions{Keys: 1}).Busiest)
	assert.Equal(t, Removed{Superseded: 4}, r.Pass.Removed)
	assert.Equal(t, t0, r.Pass.OldestRemoved)
}

func TestAfterAbortIsWhatTheMarkerBrings(t *testing.T) {
	s := newScene(seg(put(t0, "a", "a")), seg(logtest.Txn(7, t0, logtest.KV("a", "lost")), put(t0, "b", "b")), seg(put(t0+day, "z")))
	s.now = t0 + day
	before := simulate(t, s.survey(t), SimulatorOptions{})
	require.NotNil(t, before.AfterAbort)
	assert.Equal(t, []int64{1, 2, 3, 4, 5}, before.survivors)

	s.Segments[2].Batches = append(s.Segments[2].Batches, logtest.Abort(7, t0+day))
	after := simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{1, 4, 5, 6}, after.survivors)
	assert.Equal(t, after.Final.Remainders[1].Bytes, before.AfterAbort.Remainders[1].Bytes)
	assert.Equal(t, after.Final.Records-1, before.AfterAbort.Records)
}

func TestTombstonesGoByModTimeBefore31(t *testing.T) {
	s := newScene(seg(put(t0, "old-")), seg(put(t0+day, "young-")), seg(put(t0+day, "a")), seg(put(t0+day, "z")))
	s.CleanerOffset, s.version = new(int64(2)), "2.8"
	r := simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{1, 2, 3}, r.survivors)
	assert.Equal(t, Tombstones{ByModTime: 1}, r.Pass.Tombstones)
}

func TestDamageStopsTheCleaner(t *testing.T) {
	packed := put(t0, "a", "b")
	packed.Codec = logtest.Gzip
	s := newScene(seg(put(t0, "a"), packed), seg(put(t0, "z")))
	position := s.Segments[0].Files().Positions[1]
	s.edit = func(dir string) error {
		return logtest.Flip(filepath.Join(dir, logtest.Name(0, ".log")), position+61, 0xff)
	}
	e := s.survey(t)
	require.Empty(t, e.Stop)
	_, err := NewSimulator(SimulatorOptions{}).Simulate(t.Context(), e)
	require.Error(t, err)
	assert.Equal(t, CorruptBatch, e.Stop)
	assert.Equal(t, position, e.Damage.Position)
	assert.Equal(t, map[facts.Code]facts.Severity{finding.Uncleanable: facts.Error}, severities(append(e.Findings(), e.SimulationFindings(nil, err)...)))
}

func TestATornActiveSegmentIsNoObstacle(t *testing.T) {
	s := threeSegments(t0)
	s.Segments[2].Tail, s.dir.Omit = put(t0, "torn").Bytes()[:40], []string{logtest.MarkerFile}
	r := simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{3, 4, 5, 6}, r.survivors)
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*scene){
		"holds no key": func(s *scene) { s.broker = "log.cleaner.dedupe.buffer.size=24" },
		"cleaner-offset-checkpoint cannot be read": func(s *scene) { s.dir.Files = map[string]string{logtest.CleanerFile: "junk"} },
		".log.swap": func(s *scene) { s.Files = map[string]string{logtest.Name(0, ".log.swap"): ""} },
	} {
		s := threeSegments(t0)
		change(s)
		_, err := NewSimulator(SimulatorOptions{}).Simulate(t.Context(), s.survey(t))
		require.ErrorContains(t, err, want)
	}
	e := threeSegments(t0).survey(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := NewSimulator(SimulatorOptions{}).Simulate(ctx, e)
	require.ErrorIs(t, err, context.Canceled)

	require.NoError(t, os.Truncate(e.Replica.File(3, ".log"), 0))
	_, err = NewSimulator(SimulatorOptions{}).Simulate(t.Context(), e)
	require.ErrorIs(t, err, errChanged)
	assert.Equal(t, codes{finding.CompactionUnknown: facts.Info}, severities(e.SimulationFindings(nil, err)), "a running broker does that")
	assert.Equal(t, codes{finding.CompactionUnknown: facts.Error}, severities(e.SimulationFindings(nil, errSwap)), "this broker is stopped")
	assert.Equal(t, codes{finding.CompactionUnknown: facts.Error}, severities(e.SimulationFindings(nil, errOrder)))
	e.Replica.Dir.Locked = true
	assert.Equal(t, codes{finding.CompactionUnknown: facts.Info}, severities(e.SimulationFindings(nil, errOrder)), "its cleaner merged segments")
}

func TestSharesCoverEveryKeyOnce(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.Uint16Max(500), 0, 400).Draw(t, "keys")
		table, want, got := newTable(rapid.Int64Range(1, 4000).Draw(t, "bytes")), map[digest]int64{}, map[digest]int64{}
		found := 0
		for share, more := allKeys, true; more; share, more = table.nextShare() {
			table.reset(share)
			for offset, key := range keys {
				name := fmt.Append(nil, key)
				d := digest{hashOf(name), classOf(name)}
				want[d] = int64(offset)
				table.putShared(d, int64(offset))
			}
			found += table.used
			for d := range want {
				if s := table.find(d); s.count > 0 {
					got[d] = s.latest
				}
			}
		}
		require.Equal(t, want, got)
		require.Len(t, want, found)
	})
}

func TestTheDefaultMemoryHoldsKafkasDefaultMap(t *testing.T) {
	table, bytes := NewSimulator(SimulatorOptions{}).table, 0
	for _, size := range table.sizes {
		bytes += size * int(unsafe.Sizeof(slot{}))
	}
	assert.LessOrEqual(t, bytes, DefaultMemory*3/4)
	settings := threeSegments(t0).survey(t).Settings
	assert.EqualValues(t, 5_033_164, settings.MapKeys())
	assert.Greater(t, int64(table.capacity()), settings.MapKeys())
	settings.Threads = 4
	assert.EqualValues(t, 1_258_290, settings.MapKeys())
}

// FuzzSimulate gives any bytes as a closed segment and as its transaction index.
func FuzzSimulate(f *testing.F) {
	files := seg(put(t0, "a", "b-", "null"), logtest.Txn(7, t0, logtest.KV("a", "x")), logtest.Abort(7, t0)).Files()
	f.Add(files.Log, files.TxnIndex, false)
	f.Add(files.Log[:90], []byte{}, true)
	f.Fuzz(func(t *testing.T, log, txnIndex []byte, small bool) {
		last := put(t0, "z")
		last.Offset = 100
		s := newScene(seg(put(t0, "a")), seg(last))
		s.Files = map[string]string{logtest.Name(0, ".log"): string(log), logtest.Name(0, ".txnindex"): string(txnIndex)}
		options := SimulatorOptions{Keys: 2}
		if small {
			s.broker, options.Memory = "log.cleaner.dedupe.buffer.size=72", 1
		}
		if r, err := NewSimulator(options).Simulate(t.Context(), s.survey(t)); err == nil {
			gone := r.Pass.Removed
			require.Equal(t, r.RecordsBefore, r.Pass.Records+gone.Superseded+gone.Aborted+gone.Keyless+gone.Tombstones+gone.Markers)
		}
	})
}

func TestAnAbortBelowTheLogStartIsOverlooked(t *testing.T) {
	s := newScene(seg(logtest.Txn(7, t0, logtest.KV("a", "aborted")), logtest.Abort(7, t0), put(t0, "b")), seg(put(t0, "z")))
	s.LogStart, s.now = new(int64(2)), now
	r := simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{0, 1, 2, 3}, r.survivors)
	assert.Equal(t, map[int64]int64{1: now + day}, r.horizons)
}
