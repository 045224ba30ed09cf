package source

import (
	"context"
	"io"
	"math"
	"time"

	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/internal/vfs/archive"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// lastBytes is how near the end of a file the last whole batch ends, even before a torn one.
	lastBytes = 8 << 20
	// mostBackdated bounds the batches that are noted for being older than all before them.
	mostBackdated = 8
)

// digester notes what loading would otherwise come back to a segment for.
type digester struct {
	vfs.Digest
	base, size, next, writtenBefore int64
	// seen has the implausible kinds so far, and oldest the lowest plausible timestamp.
	seen      [timestamp.Nanoseconds + 1]bool
	oldest    int64
	backdated int
}

// digest reads a segment once, from front to back. It returns nil if that fails.
func digest(ctx context.Context, path string, e *archive.Entry, content io.ReaderAt, options Options) *vfs.Digest {
	base, _ := segment.ParseName(path)
	d := digester{
		base: base, size: e.Size(), next: base, oldest: math.MaxInt64,
		writtenBefore: timestamp.WrittenBefore(e.ModTime().UnixMilli(), time.Now().UnixMilli()),
	}
	file := segment.NewFile(path, content, e.Size(), segment.Options{
		InflateLimit: options.Segment.InflateLimit, Jobs: 1, ChunkBytes: math.MaxInt / 2, OnBatch: d.see,
	})
	defer file.Close()
	depth := facts.DepthHeaders
	if options.Deep {
		depth = facts.DepthFull
	}
	var err error
	if d.Scan, err = file.Summarize(ctx, depth); err != nil {
		return nil
	}
	return new(d.Digest)
}

func (d *digester) see(c *segment.Cursor) {
	b := c.Batch()
	d.Last = vfs.LastBatch{Position: c.Position(), BaseOffset: b.BaseOffset(), Expected: d.next, Wrapper: b.Wrapper()}
	d.Last.BadCRC = c.Position()+int64(b.Size()) >= d.size-lastBytes && !b.ValidCRC()
	d.next = b.LastOffset() + 1

	ms := b.MaxTimestamp()
	switch kind := timestamp.Of(ms, 0, d.writtenBefore); {
	case kind != timestamp.Plausible && !d.seen[kind]:
		d.seen[kind] = true
	case kind == timestamp.Plausible && ms < d.oldest && d.backdated < mostBackdated:
		d.oldest, d.backdated = ms, d.backdated+1
	default:
		return
	}
	d.Odd = append(d.Odd, vfs.OddBatch{MaxTimestamp: ms, Record: FirstOdd(c, d.base, 0, d.writtenBefore)})
}

// FirstOdd returns the first record of the cursor's batch whose timestamp is of the same kind as the
// batch's largest.
func FirstOdd(c *segment.Cursor, segmentBase, after, before int64) facts.Oddity {
	batch := c.Batch()
	odd := facts.Oddity{
		Segment: segmentBase, Position: c.Position(), ProducerID: batch.ProducerID(),
		Offset: batch.BaseOffset(), Timestamp: batch.MaxTimestamp(),
	}
	kind := timestamp.Of(odd.Timestamp, after, before)
	for records := c.Records(); records.Next(); {
		if r := records.Record(); timestamp.Of(r.Timestamp, after, before) == kind {
			odd.Offset, odd.Timestamp = r.Offset, r.Timestamp
			break
		}
	}
	return odd
}
