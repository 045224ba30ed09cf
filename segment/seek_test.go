package segment

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
)

// mixed has every format, gaps between offsets, and timestamps out of order.
func mixed() logtest.Segment {
	s, offset := logtest.Segment{Base: 100, IndexInterval: 500}, int64(103)
	for i := range int64(90) {
		b := logtest.Batch{Offset: offset, Timestamp: t0 + 10*i - 35*(i%4), Records: logtest.Records(3, 60)}
		if i < 30 {
			b.Format, b.Codec = logtest.Magic0-logtest.Format(i/10%2), logtest.Gzip
		}
		s.Batches, offset = append(s.Batches, b), b.LastOffset()+1+i%3
	}
	return s
}

func TestSeekWithAnyIndex(t *testing.T) {
	s := mixed()
	positions := s.Files().Positions
	check := func(t *testing.T, c *Cursor, found bool, wanted func(logtest.Batch) bool) {
		t.Helper()
		i := slices.IndexFunc(s.Batches, wanted)
		require.NoError(t, c.Err())
		require.Equal(t, i >= 0, found)
		require.Equal(t, found, c.Next())
		if found {
			require.Equal(t, positions[i], c.Position())
		}
	}
	everyIndexState(t, s, func(t *testing.T, path string, options Options) {
		require.NoError(t, view(t, open(t, path, options), func(c *Cursor) {
			for offset := int64(470); offset > 95; offset-- {
				check(t, c, c.SeekOffset(offset), func(b logtest.Batch) bool { return b.LastOffset() >= offset })
			}
			for ms := int64(t0 - 50); ms < t0+920; ms += 5 {
				check(t, c, c.SeekTime(ms), func(b logtest.Batch) bool { return b.MaxTimestamp() >= ms })
			}
		}))
	})
}

// Before 3.9.1 a follower paired the position of a fetch's first batch with its last offset.
func TestSeekUsesAFollowersIndex(t *testing.T) {
	s := steady(2000, 1, 200)
	positions, path := s.Files().Positions, write(t, s)
	var entries []byte
	for i := 20; i < 2000; i += 20 {
		entries = binary.BigEndian.AppendUint64(entries, uint64(i+19)<<32|uint64(positions[i]))
	}
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), logtest.Name(100, ".index")), entries, 0o600))
	bothWays(t, func(t *testing.T, options Options) {
		read := counting(&options)
		require.NoError(t, view(t, open(t, path, options), func(c *Cursor) {
			require.True(t, c.SeekOffset(100+1510))
			assert.Equal(t, positions[1510], c.Position())
		}))
		assert.Less(t, read.Load(), int64(32<<10))
	})
}

// The log is sparse: only the batches near the target exist, so a scan from elsewhere would fail.
func TestSeekInAGibibyteReadsLittle(t *testing.T) {
	const target = 40_000
	batch := logtest.Batch{Records: logtest.Records(100, 150)}
	size := int64(len(batch.Bytes()))
	path := write(t, logtest.Segment{})
	log, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	var offsets, times []byte
	for i := int64(1); i < 1<<30/size; i++ {
		batch.Offset, batch.Timestamp = 100*i, t0+i
		offsets = binary.BigEndian.AppendUint64(offsets, uint64(batch.LastOffset()<<32|i*size))
		times = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(times, uint64(t0+i)), uint32(batch.LastOffset()))
		if target-2 <= i && i <= target {
			_, err = log.WriteAt(batch.Bytes(), i*size)
			require.NoError(t, err)
		}
	}
	require.NoError(t, log.Truncate(1<<30))
	require.NoError(t, log.Close())
	for extension, entries := range map[string][]byte{".index": offsets, ".timeindex": times} {
		name := filepath.Join(filepath.Dir(path), logtest.Name(0, extension))
		require.NoError(t, os.WriteFile(name, entries, 0o600))
		require.NoError(t, os.Truncate(name, logtest.PaddedIndexBytes))
	}
	bothWays(t, func(t *testing.T, options Options) {
		for _, seek := range []func(*Cursor) bool{
			func(c *Cursor) bool { return c.SeekOffset(100*target + 50) },
			func(c *Cursor) bool { return c.SeekTime(t0 + target) },
		} {
			read := counting(&options)
			require.NoError(t, view(t, open(t, path, options), func(c *Cursor) {
				require.True(t, seek(c) && c.Next())
				assert.Equal(t, target*size, c.Position())
			}))
			assert.Less(t, read.Load(), int64(64<<10))
		}
	})
}
