package verify_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

func TestFixturesAreHealthy(t *testing.T) {
	for _, name := range fixture.Names() {
		var want verify.Totals
		for _, log := range fixture.Load(t, name).Logs {
			want = want.Add(verify.Totals{Segments: 1, Bytes: log.Bytes, Batches: log.Batches, Records: log.Records})
		}
		result := check(t, fixture.Path(name), verify.Options{Deep: true})
		assert.Empty(t, findings(result, facts.Info), name)
		assert.Equal(t, new(true), result.Start.Starts, name)
		assert.Empty(t, result.SecondStart.Partitions, name)
		var got verify.Totals
		for _, p := range result.Partitions {
			got = got.Add(p.Totals)
		}
		assert.Equal(t, want, got, name)
	}
}

func TestBuilderReproducesABrokersIndexes(t *testing.T) {
	entries := 0
	for _, log := range fixture.Load(t, fixture.Records).Logs {
		if !strings.Contains(log.Path, "/disorder-") {
			continue
		}
		f, err := segment.Open(fixture.Path(fixture.Records, log.Path), segment.Options{})
		require.NoError(t, err)
		b := index.NewBuilder(f.BaseOffset(), 300) // the topic's index.interval.bytes
		require.NoError(t, f.View(t.Context(), func(c *segment.Cursor) (err error) {
			for err == nil && c.Next() {
				err = b.Add(c.Batch().LastOffset(), c.Batch().MaxTimestamp(), c.Batch().Size())
			}
			return err
		}))
		offsets, times, err := b.Finish()
		require.NoError(t, err)
		for suffix, got := range map[string][]byte{".index": offsets, ".timeindex": times} {
			want, err := os.ReadFile(f.Companion(suffix))
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got), f.Companion(suffix))
		}
		entries += len(offsets)
		require.NoError(t, f.Close())
	}
	assert.Positive(t, entries)
}

// Directories from public repositories, written by Kafka 0.8 to 4.2.
func TestWildDirectories(t *testing.T) {
	harmed := map[string][]facts.Code{
		"v08-magic0-derived":      {verify.CodeChecksum},
		"fixture-offset-mismatch": {verify.CodeOutside, verify.CodeHole},
		"kraft37-retention":       {verify.CodeRefuses}, // the archive leaves out a metadata segment
		"no-segments":             {verify.CodeEndsSoon},
	}
	archives, err := filepath.Glob(filepath.Join(fixture.Shared(t, "wild"), "*.tar.gz"))
	require.NoError(t, err)
	for _, archive := range archives {
		name := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
		if name == "v07-legacy" { // another format
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var serious []facts.Finding
			snap := load(t, fixture.Unpack(t, archive), facts.DetailVerdict)
			for i := range snap.Brokers {
				result, err := verify.Broker(t.Context(), &snap.Brokers[i], verify.Options{Deep: true})
				require.NoError(t, err)
				serious = append(serious, findings(result, facts.Warning)...)
			}
			for _, f := range serious {
				assert.Contains(t, harmed[name], f.Code, "%s: %s", f.Path, f.Message)
			}
			assert.Subset(t, codes(serious), harmed[name])
		})
	}
}

func TestEveryFormatIsHealthy(t *testing.T) {
	var s logtest.Segment
	for _, format := range []logtest.Format{logtest.Magic0, logtest.Magic1, logtest.Magic2} {
		for _, codec := range logtest.Codecs(format) {
			s.Batches = append(s.Batches, logtest.Batch{Timestamp: now, Records: logtest.Records(20, 50), Format: format, Codec: codec})
		}
	}
	for _, deep := range []bool{false, true} {
		result := check(t, write(t, logtest.Partition{Segments: []logtest.Segment{s, s}}), verify.Options{Deep: deep})
		assert.Empty(t, findings(result, facts.Info))
		assert.EqualValues(t, 2*20*len(s.Batches), result.Partitions[0].Totals.Records)
	}
}

func TestLiveCopiesAreHealthy(t *testing.T) {
	chop := func(n int) func([]byte) []byte { return func(b []byte) []byte { return b[:len(b)-n] } }
	batch := len(logtest.Segments(1, 1, 10, now)[0].Files().Log)
	for name, c := range map[string]struct {
		padded bool
		change func([]byte) []byte
	}{
		"padded indexes":            {true, chop(0)},
		"torn tail":                 {true, chop(7)},
		"torn header":               {true, chop(batch - 10)},
		"indexes ahead":             {true, chop(5 * batch)},
		"rolled during the copy":    {false, chop(5*batch + 7)},
		"preallocated":              {true, func(b []byte) []byte { return append(b, make([]byte, 1<<16)...) }},
		"torn within preallocation": {true, func(b []byte) []byte { return append(chop(500)(b), make([]byte, 1<<16)...) }},
	} {
		segments := logtest.Segments(2, 10, 10, now)
		segments[1].Padded = c.padded
		dir := write(t, logtest.Partition{Segments: segments}, logtest.MarkerFile)
		require.NoError(t, os.Remove(file(dir, 200, ".snapshot")))
		require.NoError(t, logtest.Edit(file(dir, 100, ".log"), c.change))
		result := check(t, filepath.Dir(dir), verify.Options{})
		assert.Empty(t, findings(result, facts.Warning), name)
		assert.Equal(t, new(true), result.Start.Starts, name)

		alone := filepath.Join(t.TempDir(), "t-0")
		require.NoError(t, os.Rename(dir, alone))
		assert.Empty(t, findings(check(t, alone, verify.Options{}), facts.Warning), name)
	}
}

// Before Kafka 3.9.1 a follower indexed a whole fetch: the last batch's offset at the first's position.
func TestFollowersIndexIsSound(t *testing.T) {
	segments := logtest.Segments(1, 10, 10, now)
	at := segments[0].Files().Positions
	dir := write(t, logtest.Partition{Segments: segments})
	slot := func(offset byte, position int64) []byte {
		return []byte{0, 0, 0, offset, 0, 0, byte(position >> 8), byte(position)}
	}
	require.NoError(t, os.WriteFile(file(dir, 0, ".index"), append(slot(59, at[3]), slot(99, at[6])...), 0o644))
	assert.Empty(t, findings(check(t, dir, verify.Options{}), facts.Info))

	require.NoError(t, os.WriteFile(file(dir, 0, ".index"), slot(29, at[3]), 0o644))
	assert.Equal(t, []facts.Code{verify.CodeIndex}, codes(findings(check(t, dir, verify.Options{}), facts.Info)))
}

func TestGapsNeedCompaction(t *testing.T) {
	segments := logtest.Segments(3, 2, 10, now)
	segments[1].Base = 50
	compacted := verify.Options{Settings: func(*facts.Partition) verify.Settings { return verify.Settings{Compacted: true} }}
	worst := func(p logtest.Partition, options verify.Options) (s facts.Severity) {
		for _, f := range findings(check(t, write(t, p), options), facts.Info) {
			assert.Equal(t, offsets(20, 49), f.Offsets)
			s = f.Severity
		}
		return s
	}
	assert.Equal(t, facts.Error, worst(logtest.Partition{Segments: segments}, verify.Options{}))
	assert.Empty(t, worst(logtest.Partition{Segments: segments}, compacted))
	assert.Empty(t, worst(logtest.Partition{Segments: segments, CleanerOffset: new(int64(50))}, verify.Options{}))
	assert.Equal(t, facts.Warning, worst(logtest.Partition{Segments: segments, CleanerOffset: new(int64(0))}, verify.Options{}))
	assert.Empty(t, worst(logtest.Partition{Segments: segments, LogStart: new(int64(50))}, verify.Options{}))
	segments[1].Batches[0].TrailingGap = 3
	assert.Equal(t, facts.Info, worst(logtest.Partition{Segments: segments}, verify.Options{}))
}
