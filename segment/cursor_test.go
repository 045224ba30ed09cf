package segment

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

func drain(c *Cursor) {
	for c.Next() {
		c.Batch().ValidCRC()
	}
}

func TestCursorYieldsEveryByteOnce(t *testing.T) {
	s := steady(3000, 1, 200)
	s.Batches[1000].Records = logtest.Records(30, 100_000) // larger than any window
	files, path := s.Files(), write(t, s)
	bothWays(t, func(t *testing.T, options Options) {
		read := counting(&options)
		var log []byte
		var positions []int64
		require.NoError(t, view(t, open(t, path, options), func(c *Cursor) {
			for c.Next() {
				log, positions = append(log, c.Batch().Bytes()...), append(positions, c.Position())
			}
			assert.EqualValues(t, len(files.Log), c.Position())
			assert.False(t, c.Next())
		}))
		assert.True(t, bytes.Equal(files.Log, log))
		assert.Equal(t, files.Positions, positions)
		assert.EqualValues(t, len(files.Log), read.Load())
	})
}

func TestTails(t *testing.T) {
	batch := logtest.Batch{Records: logtest.Records(2, 100)}.Bytes()
	tails := map[string]struct {
		bytes []byte
		tail  facts.Tail
		cause error
	}{
		"torn in the offset":  {[]byte{0, 0, 1}, facts.TailTorn, record.ErrTruncated},
		"torn in the header":  {batch[:40], facts.TailTorn, record.ErrTruncated},
		"torn in the records": {batch[:len(batch)-1], facts.TailTorn, record.ErrTruncated},
		"a few zeros":         {make([]byte, 5), facts.TailZeros, ErrZeroTail},
		"many zeros":          {make([]byte, 1<<20), facts.TailZeros, ErrZeroTail},
		"zeros, then data":    {append(make([]byte, 1<<20), 1), facts.TailCorrupt, record.ErrSize},
		"text":                {bytes.Repeat([]byte("text"), 50), facts.TailCorrupt, record.ErrTruncated},
	}
	for name, want := range tails {
		t.Run(name, func(t *testing.T) {
			s := steady(100, 2, 100)
			valid := int64(len(s.Files().Log))
			s.Tail = want.bytes
			path := write(t, s)
			bothWays(t, func(t *testing.T, options Options) {
				err := view(t, open(t, path, options), drain)
				require.ErrorIs(t, err, want.cause)
				assert.Equal(t, &CorruptionError{Path: path, Pos: valid, Tail: want.tail, Err: errors.Unwrap(err)}, err)
				for depth := range facts.DepthFull + 1 {
					got := summarize(t, path, options, depth)
					assert.Equal(t, []int64{int64(want.tail), valid, 300}, []int64{int64(got.Tail), got.ValidBytes, got.NextOffset})
				}
			})
		})
	}
}

func TestTruncationUnderTheReader(t *testing.T) {
	s := steady(5000, 1, 200)
	size := int64(len(s.Files().Log))
	for name, length := range map[string]int64{"to nothing": 0, "by half": size / 2, "within the last page": size - 20} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, options Options) {
				path := write(t, s)
				err := view(t, open(t, path, options), func(c *Cursor) {
					require.True(t, c.Next())
					require.NoError(t, os.Truncate(path, length))
					drain(c)
				})
				require.ErrorIs(t, err, ErrShrunk)
				assert.ErrorContains(t, err, path)
			})
		})
	}
}

func TestTruncationUnderAWalk(t *testing.T) {
	bothWays(t, func(t *testing.T, options Options) {
		path := write(t, steady(5000, 1, 200))
		options.Jobs = 2
		err := Walk(t.Context(), open(t, path, options), 0,
			func(c *Cursor) ([]int64, error) { return salvage(c), nil },
			func([]int64) error { return os.Truncate(path, 100_000) })
		require.ErrorIs(t, err, ErrShrunk)
	})
}

func TestTheHookAndTheContextEndARead(t *testing.T) {
	path, refused := write(t, steady(5000, 1, 200)), errors.New("refused")
	bothWays(t, func(t *testing.T, options Options) {
		ctx, cancel := context.WithCancel(t.Context())
		err := open(t, path, options).View(ctx, func(c *Cursor) error {
			require.True(t, c.Next())
			cancel()
			drain(c)
			assert.Less(t, c.Position(), int64(10_000))
			assert.False(t, c.Resync() || c.SeekOffset(0) || c.SeekTime(0))
			return nil
		})
		require.ErrorIs(t, err, context.Canceled)

		options.OnRead = func(context.Context, int) error { return refused }
		f := open(t, path, options)
		for depth := range facts.DepthFull + 1 {
			_, err := f.Summarize(t.Context(), depth)
			require.ErrorIs(t, err, refused)
		}
		require.ErrorIs(t, view(t, f, func(c *Cursor) { c.SeekTime(t0 + 10) }), refused)
	})
}

func TestUseAfterTheEnd(t *testing.T) {
	bothWays(t, func(t *testing.T, options Options) {
		f, err := Open(write(t, steady(5, 1, 10)), options)
		require.NoError(t, err)
		var kept *Cursor
		require.NoError(t, view(t, f, func(c *Cursor) { kept = c }))
		assert.PanicsWithValue(t, "bug", func() { _ = view(t, f, func(*Cursor) { panic("bug") }) })
		require.NoError(t, f.Close())
		assert.False(t, kept.Next() || kept.SeekOffset(0) || kept.Resync())
		require.ErrorIs(t, kept.Err(), fs.ErrClosed)
		require.ErrorIs(t, view(t, f, drain), fs.ErrClosed)
		require.ErrorIs(t, f.Close(), fs.ErrClosed)
	})
}

func TestNames(t *testing.T) {
	dir := t.TempDir()
	for name, want := range map[string]struct {
		base  int64
		index string
	}{
		"00000000000000000042.log":                   {42, "00000000000000000042.index"},
		"00000000000000000042.log.swap":              {42, "00000000000000000042.index.swap"},
		"7.log.deleted":                              {7, "7.index.deleted"},
		"00000000000000000042-0000000001.checkpoint": {},
		"orders.log":                                 {},
		"-5.log":                                     {},
		"99999999999999999999.log":                   {},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		f := open(t, filepath.Join(dir, name), Options{})
		if want.index != "" {
			want.index = filepath.Join(dir, want.index)
		}
		assert.Equal(t, want.base, f.BaseOffset(), name)
		assert.Equal(t, want.index, f.Companion(".index"), name)
	}
	_, err := Open(dir, Options{})
	require.ErrorIs(t, err, ErrNotRegular)
}

func TestReadingAllocatesNothing(t *testing.T) {
	s := logtest.Segment{}
	records := logtest.Records(50, 100)
	records[3].Headers = []logtest.Header{{Key: "k", Value: []byte("v")}}
	for _, format := range []logtest.Format{logtest.Magic2, logtest.Magic1, logtest.Magic0} {
		for _, codec := range logtest.Codecs(format) {
			b := logtest.Batch{Format: format, Codec: codec, Records: logtest.Records(50, 100)}
			if format == logtest.Magic2 {
				b.Records = records
			}
			s.Batches = append(s.Batches, b)
		}
	}
	path := write(t, s)
	bothWays(t, func(t *testing.T, options Options) {
		require.NoError(t, view(t, open(t, path, options), func(c *Cursor) {
			var seen, headers int
			allocations := testing.AllocsPerRun(5, func() {
				seen, headers = 0, 0
				for c.SeekPosition(0); c.Next() && c.Batch().ValidCRC(); {
					for r := c.Records(); r.Next(); seen++ {
						for range r.Record().Headers() {
							headers++
						}
					}
				}
			})
			assert.Zero(t, allocations)
			assert.Equal(t, 50*len(s.Batches), seen)
			assert.Len(t, logtest.Codecs(logtest.Magic2), headers)
		}))
	})
}
