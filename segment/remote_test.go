package segment_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func ExampleNewFile() {
	data, err := os.ReadFile("../fixtures/demo/data/orders-0/00000000000000000000.log")
	if err != nil {
		log.Fatal(err)
	}
	object := bytes.NewReader(data) // or a reader that makes range requests to a bucket
	f := segment.NewFile("00000000000000000000.log", object, object.Size(), segment.Options{})
	defer f.Close()
	scan, err := f.Summarize(context.Background(), facts.DepthFull)
	fmt.Println(scan.First.BaseOffset, scan.BadCRCs, err)
	// Output: 0 0 <nil>
}

// bucket counts the requests for an object.
type bucket struct {
	io.ReaderAt
	reads, bytes atomic.Int64
}

func (b *bucket) ReadAt(p []byte, pos int64) (int, error) {
	b.reads.Add(1)
	b.bytes.Add(int64(len(p)))
	return b.ReaderAt.ReadAt(p, pos)
}

func TestARemoteSegmentTakesFewReads(t *testing.T) {
	const batches, name = 1500, "00000000000000000000"
	files := logtest.Segment{More: logtest.Repeat(logtest.Batch{Timestamp: 1e12, Records: logtest.Records(10, 1000)}, batches)}.Files()
	size := int64(len(files.Log))
	require.InDelta(t, 15e6, size, 1e6)
	indexes := fstest.MapFS{name + ".index": {Data: files.Index}, name + ".timeindex": {Data: files.TimeIndex}}
	summarize := func(depth facts.Depth) func(*segment.File) error {
		return func(f *segment.File) error {
			scan, err := f.Summarize(t.Context(), depth)
			assert.EqualValues(t, 10*batches, scan.NextOffset)
			return err
		}
	}
	view := func(from int64, want int) func(*segment.File) error {
		return func(f *segment.File) error {
			return f.View(t.Context(), func(c *segment.Cursor) error {
				n := 0
				for c.SeekOffset(from); n < want && c.Next() && c.Batch().ValidCRC(); n++ {
					assert.Equal(t, from+int64(10*n), c.Batch().BaseOffset())
				}
				assert.Equal(t, want, n)
				return nil
			})
		}
	}
	for job, c := range map[string]struct {
		read         func(*segment.File) error
		reads, bytes int64
	}{
		"one cursor": {view(0, batches), 8, size}, "one batch": {view(7000, 1), 2, 256 << 10},
		"the ends": {summarize(facts.DepthEnds), 3, 256 << 10},
		"headers":  {summarize(facts.DepthHeaders), 8, size + size/100}, "all": {summarize(facts.DepthFull), 8, size + size/100},
	} {
		object := &bucket{ReaderAt: bytes.NewReader(files.Log)}
		f := segment.NewFile(name+".log", object, size, segment.Options{FS: indexes, Jobs: 2})
		require.NoError(t, c.read(f), job)
		require.NoError(t, f.Close())
		assert.LessOrEqual(t, object.reads.Load(), c.reads, job)
		assert.LessOrEqual(t, object.bytes.Load(), c.bytes, job)
	}
}

func TestARemoteSegmentThatIsShorterThanSaidIsNotCalledDamaged(t *testing.T) {
	data := logtest.Segments(1, 3, 1, 1e12)[0].Files().Log
	f := segment.NewFile("0.log", bytes.NewReader(data), int64(len(data))+100, segment.Options{Access: segment.Mmap})
	_, err := f.Summarize(t.Context(), facts.DepthFull)
	assert.ErrorIs(t, err, segment.ErrShrunk)
}
