package segment

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
)

const t0 = 1_700_000_000_000

// bothWays runs a test through a mapping and through pread, with chunks small enough to be many.
func bothWays(t *testing.T, test func(t *testing.T, options Options)) {
	t.Helper()
	t.Run("pread", func(t *testing.T) { test(t, Options{Access: Pread, ChunkBytes: 1500}) })
	if runtime.GOOS != "windows" {
		t.Run("mmap", func(t *testing.T) { test(t, Options{Access: Mmap, ChunkBytes: 1500}) })
	}
}

func write(t testing.TB, s logtest.Segment) string {
	t.Helper()
	path, err := s.Write(t.TempDir())
	require.NoError(t, err)
	return path
}

func writeBytes(t testing.TB, log []byte) string {
	t.Helper()
	return write(t, logtest.Segment{Tail: log, NoIndex: true, NoTimeIndex: true})
}

func open(t testing.TB, path string, options Options) *File {
	t.Helper()
	f, err := Open(path, options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func view(t testing.TB, f *File, fn func(*Cursor)) error {
	t.Helper()
	return f.View(t.Context(), func(c *Cursor) error {
		fn(c)
		return nil
	})
}

// steady is a segment of n batches of the given shape, each a millisecond newer than the last.
func steady(n, records, valueBytes int) logtest.Segment {
	batch := logtest.Batch{Timestamp: t0, Records: logtest.Records(records, valueBytes)}
	return logtest.Segment{Base: 100, Batches: slices.Collect(logtest.Repeat(batch, n))}
}

// counting makes the options count the bytes read.
func counting(options *Options) *atomic.Int64 {
	read := new(atomic.Int64)
	options.OnRead = func(_ context.Context, n int) error {
		read.Add(int64(n))
		return nil
	}
	return read
}

// salvage returns the position of every sound batch from the cursor on.
func salvage(c *Cursor) (positions []int64) {
	for {
		switch more := c.Next(); {
		case more && c.Batch().ValidCRC():
			positions = append(positions, c.Position())
		case !more && c.Err() == nil, !c.Resync():
			return positions
		}
	}
}

// indexStates are the ways in which the index at a path may be found.
var indexStates = map[string]func(path string, slot int) error{
	"sound":   func(string, int) error { return nil },
	"missing": func(path string, _ int) error { return os.Remove(path) },
	"empty":   func(path string, _ int) error { return os.Truncate(path, 0) },
	"padded":  func(path string, _ int) error { return os.Truncate(path, logtest.PaddedIndexBytes) },
	"behind":  editIndex(func(b []byte, slot int) []byte { return b[:min(len(b), len(b)/slot/2*slot+3)] }),
	"shifted": editIndex(func(b []byte, _ int) []byte { return append([]byte{0, 0, 0}, b...) }),
	"reversed": editIndex(func(b []byte, slot int) []byte {
		slots := slices.Collect(slices.Chunk(b, slot))
		slices.Reverse(slots)
		return slices.Concat(slots...)
	}),
	"wrong first field": editIndex(func(b []byte, slot int) []byte { return flipEach(b, slot, slot-5) }),
	"wrong last field":  editIndex(func(b []byte, slot int) []byte { return flipEach(b, slot, slot-1) }),
}

func editIndex(change func(b []byte, slot int) []byte) func(string, int) error {
	return func(path string, slot int) error {
		return logtest.Edit(path, func(b []byte) []byte { return change(b, slot) })
	}
}

func flipEach(b []byte, slot, at int) []byte {
	for ; at < len(b); at += slot {
		b[at] ^= 0x55
	}
	return b
}

// everyIndexState runs a test on the segment with each index in each state, both ways.
func everyIndexState(t *testing.T, s logtest.Segment, test func(t *testing.T, path string, options Options)) {
	t.Helper()
	for extension, slot := range map[string]int{".index": 8, ".timeindex": 12} {
		for name, damage := range indexStates {
			t.Run(extension+" "+name, func(t *testing.T) {
				path := write(t, s)
				require.NoError(t, damage(path[:len(path)-len(".log")]+extension, slot))
				bothWays(t, func(t *testing.T, options Options) { test(t, path, options) })
			})
		}
	}
}
