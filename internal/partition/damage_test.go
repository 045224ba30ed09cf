package partition_test

import (
	"context"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func TestDamageIsPlacedAndSkipped(t *testing.T) {
	segments := logtest.Segments(2, 5, 2, readEpoch)
	at := segments[0].Files().Positions
	for code, damage := range map[facts.Code]func([]byte){
		finding.BadCRC:     func(b []byte) { b[100] ^= 1 },
		finding.BadLength:  func(b []byte) { b[9] ^= 1 },
		finding.BadMagic:   func(b []byte) { b[16] = 6 },
		finding.BadRecords: func(b []byte) { b[61] = 1; logtest.Seal(b) },
	} {
		t.Run(string(code), func(t *testing.T) {
			path := writeLog(t, t.TempDir(), logtest.Partition{Segments: segments})
			file := filepath.Join(path, logtest.Name(0, ".log"))
			require.NoError(t, logtest.Edit(file, func(b []byte) []byte { damage(b[at[2]:at[3]]); return b }))

			stopped, skipped := readAll(t, path, partition.ReadOptions{}), readAll(t, path, partition.ReadOptions{SkipDamaged: true})
			assert.Equal(t, outcome{offsetsFrom(0, 4), skipped.findings, true}, stopped)
			assert.Equal(t, append(offsetsFrom(0, 4), offsetsFrom(6, 20)...), skipped.offsets)
			require.Len(t, skipped.findings, 1)
			f := skipped.findings[0]
			assert.Equal(t, []any{code, facts.Error, file, at[2], facts.OffsetRange{First: 4, Last: 5}}, []any{f.Code, f.Severity, f.Path, *f.Position, *f.Offsets})

			p := partitionsIn(t, path)["t-0"]
			assert.Equal(t, outcome{offsets: offsetsFrom(0, 4)}, walked(t, p, partition.ReadOptions{}, 0, 4, 9), "damage behind the range")
			assert.Equal(t, outcome{offsets: offsetsFrom(6, 20)}, walked(t, p, partition.ReadOptions{}, 6, partition.End, 9), "damage before the range")
		})
	}
}

func TestTails(t *testing.T) {
	torn, zeros := logtest.Batch{Offset: 20, Records: logtest.Records(2, 100)}.Bytes()[:90], make([]byte, 4000)
	for name, c := range map[string]struct {
		tail     []byte
		segment  int
		clean    bool
		code     facts.Code
		severity facts.Severity
	}{
		"torn while running":       {torn, 1, false, finding.TornTail, facts.Info},
		"torn in preallocated":     {slices.Concat(torn, zeros), 1, false, finding.TornTail, facts.Info},
		"preallocated":             {zeros, 1, false, finding.ZeroTail, facts.Info},
		"zeros that hide nothing":  {zeros, 0, false, finding.ZeroTail, facts.Info},
		"torn after a clean stop":  {torn, 1, true, finding.TornTail, facts.Error},
		"torn in a closed segment": {torn, 0, false, finding.TornTail, facts.Error},
	} {
		t.Run(name, func(t *testing.T) {
			segments, omit := logtest.Segments(2, 5, 2, readEpoch), []string{logtest.MarkerFile}
			if segments[c.segment].Tail = c.tail; c.clean {
				omit = nil
			}
			got := readAll(t, writeLog(t, t.TempDir(), logtest.Partition{Segments: segments}, omit...), partition.ReadOptions{})
			require.Len(t, got.findings, 1)
			assert.Equal(t, c.code, got.findings[0].Code)
			assert.Equal(t, c.severity, got.findings[0].Severity)
			assert.Equal(t, c.severity == facts.Error, got.stopped)
		})
	}
}

func TestAWrongOffsetDoesNotEndAReadSilently(t *testing.T) {
	segments := logtest.Segments(1, 5, 2, readEpoch)
	for _, position := range []int64{1, 6} {
		path := writeLog(t, t.TempDir(), logtest.Partition{Segments: segments})
		require.NoError(t, logtest.Flip(filepath.Join(path, logtest.Name(0, ".log")), segments[0].Files().Positions[2]+position, 1))
		got := readAll(t, path, partition.ReadOptions{View: partition.Uncommitted})
		assert.Equal(t, append(offsetsFrom(0, 4), offsetsFrom(6, 10)...), got.offsets)
		require.Len(t, got.findings, 1)
		assert.Equal(t, finding.BadOffset, got.findings[0].Code)
	}
}

func TestALostAbortMarkerDoesNotCommit(t *testing.T) {
	s := logtest.Segment{Batches: []logtest.Batch{
		{Records: logtest.Records(1, 9)},
		logtest.Txn(7, readEpoch, logtest.KV("a", "aborted")), logtest.Abort(7, readEpoch),
		logtest.Txn(7, readEpoch, logtest.KV("a", "committed")), logtest.Commit(7, readEpoch),
	}}
	path := writeLog(t, t.TempDir(), logtest.Partition{Segments: []logtest.Segment{s}})
	require.NoError(t, logtest.Flip(filepath.Join(path, logtest.Name(0, ".log")), s.Files().Positions[2]+22, 0x20))
	for skip, want := range map[bool][]int64{false: {0}, true: {0, 3}} {
		got := readAll(t, path, partition.ReadOptions{View: partition.Committed, SkipDamaged: skip})
		assert.Equal(t, want, got.offsets)
		assert.Equal(t, !skip, got.stopped)
		assert.Equal(t, finding.UnknownOutcome, got.findings[len(got.findings)-1].Code)
	}
}

func TestABatchBeyondTheInflateLimit(t *testing.T) {
	small := logtest.Batch{Records: logtest.Records(1, 9)}
	path := writeLog(t, t.TempDir(), logtest.Partition{Segments: []logtest.Segment{{Batches: []logtest.Batch{
		small, {Codec: logtest.Gzip, Records: logtest.Records(1, 1<<16)}, small,
	}}}})
	got := readAll(t, path, partition.ReadOptions{SkipDamaged: true, Segment: segment.Options{InflateLimit: 1 << 12}})
	assert.Equal(t, []int64{0, 2}, got.offsets)
	require.Len(t, got.findings, 1)
	assert.Equal(t, finding.NotDecoded, got.findings[0].Code)
	assert.Contains(t, got.findings[0].Message, "4096")
}

func TestSkippingFalseHeadersTakesLinearTime(t *testing.T) {
	bytesRead := func(pairs int) int64 {
		var data []byte
		var headers []int
		for i := range pairs {
			data = logtest.Batch{Offset: int64(2*i + 1), Records: logtest.Records(1, 9)}.Append(data)
			headers = append(headers, len(data))
			data = logtest.Batch{Offset: int64(2*i + 2), Records: logtest.Records(1, 9)}.Append(data)
		}
		data = append(data, 1)
		for _, at := range headers { // each claims the rest of the file
			binary.BigEndian.PutUint32(data[at+8:], uint32(len(data)-at-12))
		}
		path := filepath.Join(t.TempDir(), logtest.Name(0, ".log"))
		require.NoError(t, os.WriteFile(path, data, 0o600))
		var read atomic.Int64
		log, err := partition.OpenFile(t.Context(), path, partition.ReadOptions{SkipDamaged: true, Segment: segment.Options{
			Access: segment.Pread,
			OnRead: func(_ context.Context, n int) error { read.Add(int64(n)); return nil },
		}})
		require.NoError(t, err)
		records := 0
		require.NoError(t, log.Read(t.Context(), 0, partition.End, func(*partition.Cursor) error { records++; return nil }))
		require.Equal(t, pairs, records)
		return read.Load()
	}
	// A false header costs some KiB. Reading what each claims would cost half the file, 300 KiB.
	assert.Less(t, bytesRead(4000)/4000, int64(32<<10))
}

func FuzzLog(f *testing.F) {
	f.Add(logtest.Segment{Batches: []logtest.Batch{
		logtest.Txn(7, readEpoch, logtest.KV("a", "b")), logtest.Abort(7, readEpoch),
		{Format: logtest.Magic1, Codec: logtest.Gzip, Records: logtest.Records(3, 9)},
		logtest.Txn(7, readEpoch, logtest.KV("a", "c")), logtest.Commit(7, readEpoch),
	}}.Files().Log)
	path := filepath.Join(f.TempDir(), logtest.Name(0, ".log"))
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		plain, sound := plainOffsets(data)
		disk, findings := fileOffsets(t, path, partition.Disk)
		if sound {
			require.Equal(t, plain, disk)
			require.Empty(t, findings)
		} else {
			require.NotEmpty(t, findings, "damage passed in silence")
			require.Equal(t, plain, append([]int64(nil), disk[:len(plain)]...), "the records before the damage")
		}
		committed, _ := fileOffsets(t, path, partition.Committed)
		require.Subset(t, disk, committed)
	})
}

// plainOffsets decodes a file with package record alone, up to the first batch that is not sound.
func plainOffsets(data []byte) (offsets []int64, sound bool) {
	var records record.Reader
	for next := int64(0); len(data) > 0; {
		b, err := record.ParseBatch(data)
		if err != nil || !b.ValidCRC() || b.BaseOffset() < next || b.LastOffset() > math.MaxInt32 {
			return offsets, false
		}
		for records.Reset(b); records.Next(); {
			if offset := records.Record().Offset; offset >= 0 {
				offsets = append(offsets, offset)
			}
		}
		if records.Err() != nil {
			return offsets, false
		}
		next, data = b.LastOffset()+1, data[b.Size():]
	}
	return offsets, true
}

// fileOffsets reads a file past its damage, and checks that a look-up by time agrees with the read.
func fileOffsets(t *testing.T, path string, view partition.View) (offsets []int64, findings []facts.Finding) {
	note := func(f facts.Finding) { findings = append(findings, f) }
	log, err := partition.OpenFile(t.Context(), path, partition.ReadOptions{View: view, SkipDamaged: true, OnFinding: note})
	require.NoError(t, err)
	first := partition.End
	require.NoError(t, log.Read(t.Context(), 0, partition.End, func(c *partition.Cursor) error {
		r := c.Record()
		if offsets = append(offsets, r.Offset); first == partition.End && min(r.Timestamp, c.Batch().MaxTimestamp()) >= readEpoch {
			first = r.Offset
		}
		return nil
	}))
	met := slices.Clone(findings)
	found, err := log.OffsetAt(t.Context(), readEpoch, 0)
	require.NoError(t, err)
	if view == partition.Disk && len(met) == 0 {
		require.Equal(t, first, found)
	}
	return offsets, met
}
