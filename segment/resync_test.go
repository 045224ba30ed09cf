package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

func salvaged(t *testing.T, path string, options Options) (positions []int64) {
	t.Helper()
	require.NoError(t, view(t, open(t, path, options), func(c *Cursor) { positions = salvage(c) }))
	return positions
}

func TestResyncLosesOnlyTheDamagedBatches(t *testing.T) {
	files := mixed().Files()
	damages := map[string]func(batch []byte){
		"payload":     func(b []byte) { b[len(b)-3] ^= 1 },
		"longer":      func(b []byte) { b[10] ^= 0x10 },
		"past EOF":    func(b []byte) { b[8] = 0x70 },
		"negative":    func(b []byte) { b[8] = 0xff },
		"magic":       func(b []byte) { b[16] = 9 },
		"zeroed":      func(b []byte) { clear(b) },
		"overwritten": func(b []byte) { copy(b, bytes.Repeat([]byte{1, 2, 0, 0, 0}, len(b))) },
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			log, bounds := bytes.Clone(files.Log), append(slices.Clone(files.Positions), int64(len(files.Log)))
			want := slices.Clone(files.Positions)
			for _, i := range []int{89, 51, 50, 15, 0} {
				damage(log[bounds[i]:bounds[i+1]])
				want = slices.Delete(want, i, i+1)
			}
			bothWays(t, func(t *testing.T, options Options) {
				assert.Equal(t, want, salvaged(t, writeBytes(t, log), options))
			})
		})
	}
}

func TestResyncSkipsABatchInsideAValue(t *testing.T) {
	s := steady(3, 1, 10)
	s.Batches[1].Records = []logtest.Record{{Value: logtest.Batch{Records: logtest.Records(1, 10)}.Bytes()}}
	positions, path := s.Files().Positions, write(t, s)
	require.NoError(t, logtest.Flip(path, positions[1]+18, 1))
	bothWays(t, func(t *testing.T, options Options) {
		assert.Equal(t, []int64{0, positions[2]}, salvaged(t, path, options))
	})
}

func TestResyncIsLinearAmongFalseHeaders(t *testing.T) {
	read := func(n int, options Options) int64 {
		var log []byte
		var want []int64
		for i := range int64(n) {
			// Each false header claims much of the file, and is followed by a sound batch.
			fake := logtest.Batch{Offset: 2 * i, Format: logtest.Format(i % 2), Records: logtest.Records(1, 1)}.Bytes()
			binary.BigEndian.PutUint32(fake[8:], uint32(n)*2000)
			log = append(append(log, 0xff), fake...)
			want = append(want, int64(len(log)))
			log = logtest.Batch{Offset: 2*i + 1, Format: logtest.Format(i / 2 % 2), Records: logtest.Records(1, 5000)}.Append(log)
		}
		count := counting(&options)
		assert.Equal(t, want, salvaged(t, writeBytes(t, log), options))
		return count.Load()
	}
	bothWays(t, func(t *testing.T, options Options) {
		assert.Less(t, read(800, options), 5*read(200, options))
	})
}

func TestShiftCRCGivesTheCRCOfARange(t *testing.T) {
	data := mixed().Files().Log
	for _, polynomial := range []uint32{crc32.IEEE, crc32.Castagnoli} {
		sum := func(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(polynomial)) }
		for _, from := range []int{0, 1, 77, len(data)} {
			assert.Equal(t, sum(data[from:]), sum(data)^shiftCRC(sum(data[:from]), int64(len(data)-from), polynomial))
		}
	}
}

func walkSound(t *testing.T, f *File, from int64) (positions []int64, chunks int) {
	t.Helper()
	require.NoError(t, Walk(t.Context(), f, from,
		func(c *Cursor) ([]int64, error) { return salvage(c), nil },
		func(part []int64) error {
			positions, chunks = append(positions, part...), chunks+1
			return nil
		}))
	return positions, chunks
}

func TestWalkYieldsEachBatchOnceWithAnyIndex(t *testing.T) {
	s := mixed()
	want := s.Files().Positions
	everyIndexState(t, s, func(t *testing.T, path string, options Options) {
		for _, options.Jobs = range []int{1, 2, 5} {
			got, chunks := walkSound(t, open(t, path, options), want[7])
			assert.Equal(t, want[7:], got)
			assert.Greater(t, chunks, 5)
		}
	})
}

func TestWalkEndsAtTheFirstFailure(t *testing.T) {
	s := mixed()
	positions, path := s.Files().Positions, write(t, s)
	require.NoError(t, logtest.Flip(path, positions[50]+16, 0x40))
	bothWays(t, func(t *testing.T, options Options) {
		options.Jobs = 3
		f, batches := open(t, path, options), 0
		work := func(c *Cursor) (n int, _ error) {
			for c.Next() {
				n++
			}
			return n, nil
		}
		err := Walk(t.Context(), f, 0, work, func(n int) error {
			batches += n
			return nil
		})
		assert.Equal(t, positions[50], damageOf(err).Pos)
		assert.Equal(t, 50, batches)

		enough := errors.New("enough")
		require.ErrorIs(t, Walk(t.Context(), f, 0, work, func(int) error { return enough }), enough)
	})
}

func FuzzLog(f *testing.F) {
	files := mixed().Files()
	f.Add(files.Log[:4000], files.Index[:48], files.TimeIndex[:24], int64(130))
	f.Add(files.Log[len(files.Log)-2000:], files.Index, files.TimeIndex, int64(t0))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, log, offsets, times []byte, target int64) {
		path, err := logtest.Partition{Topic: "t", Files: map[string]string{
			"100.log": string(log), "100.index": string(offsets), "100.timeindex": string(times),
		}}.Write(dir)
		require.NoError(t, err)
		path += "/100.log"
		want := salvaged(t, path, Options{Access: Pread})
		scan := summarize(t, path, Options{Access: Pread, Jobs: 1}, facts.DepthFull)
		bothWays(t, func(t *testing.T, options Options) {
			options.Jobs = 2
			file := open(t, path, options)
			got, _ := walkSound(t, file, 0)
			require.Equal(t, want, got)
			require.Equal(t, scan, summarize(t, path, options, facts.DepthFull))
			require.NoError(t, view(t, file, func(c *Cursor) {
				if c.SeekOffset(target) {
					require.True(t, c.Next())
					require.GreaterOrEqual(t, c.Batch().LastOffset(), target)
				}
				if c.SeekTime(target) {
					require.True(t, c.Next())
					require.GreaterOrEqual(t, c.Batch().MaxTimestamp(), target)
				}
				c.scanEnds()
				c.SeekPosition(0)
			}))
		})
	})
}
