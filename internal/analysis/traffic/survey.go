package traffic

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

const (
	topicsSurveyed = 8
	// A topic is looked into at up to 256 places, for placeBytes each, until a part of it or mostSampled is read.
	placeBytes, sampledPart, mostSampled = 8 << 10, 16, 2 << 20
)

// Glimpse is what a topic's segments show, and a few of its batches.
type Glimpse struct {
	// Topic has no Batches. Its Bytes count each partition once, and DiskBytes every copy that was read.
	Topic
	DiskBytes int64
	// Replica is one of its partitions.
	Replica *model.Replica
	// Uncompressed and OneRecord are the shares of the sampled bytes in such batches. They are 0 without a sample.
	Uncompressed, OneRecord float64
	// CodecSaves is the share of the bytes that Codec would save, and BatchingSaves the share that
	// fuller batches would, in the compression that they have.
	Codec                     record.Codec
	CodecSaves, BatchingSaves float64
}

// Survey describes the largest topics from their segments. Of those with at least leastBytes it also
// reads a small sample, unless that would mean decompressing an archive again. What cannot be read is left out.
func Survey(ctx context.Context, m *model.Model, leastBytes int64, options segment.Options) []Glimpse {
	topics := slices.DeleteFunc(topicsOf(m), func(t *topic) bool { return t.bytes == 0 })
	slices.SortStableFunc(topics, func(a, b *topic) int { return cmp.Compare(b.diskBytes(), a.diskBytes()) })
	options.Access = segment.Pread // a mapping reads far ahead
	var glimpses []Glimpse
	var described []Topic
	for _, t := range topics[:min(len(topics), topicsSurveyed)] {
		g := Glimpse{DiskBytes: t.diskBytes(), Replica: t.replicas[0], Codec: record.Zstd}
		if !g.Replica.Tools.Release.AtLeast(2, 1) {
			g.Codec = record.Gzip
		}
		p := &probe{marks: map[*model.Replica][]mark{}, codec: g.Codec}
		if g.DiskBytes >= leastBytes && !m.Snapshot.Saved {
			p.run(ctx, t, options)
		}
		g.Topic = t.fromSegments(Options{}, p.marks)
		p.conclude(&g)
		glimpses, described = append(glimpses, g), append(described, g.Topic)
	}
	endQuietChanges(described)
	return glimpses
}

func (t *topic) diskBytes() (bytes int64) {
	for _, r := range t.copies {
		bytes += r.Bytes()
	}
	return bytes
}

// probe reads a topic at places that are evenly spread over its bytes. Each place weighs the same.
type probe struct {
	codec record.Codec
	marks map[*model.Replica][]mark
	read  int64
	// writes has an equal part of the topic's bytes for each place, divided among its batches.
	writes                  []sampledWrite
	places                  float64
	uncompressed, oneRecord ratio
	recompressed, batched   ratio
}

type sampledWrite struct {
	write
	share float64
}

func (p *probe) run(ctx context.Context, t *topic, options segment.Options) {
	for i := range math.MaxUint8 + 1 {
		// In this order the places are evenly spread wherever the budget ends.
		r, index, start, position := t.locate(t.bytes / (math.MaxUint8 + 1) * int64(bits.Reverse8(uint8(i))))
		if i >= 8 && p.read >= min(t.bytes/sampledPart, mostSampled) || i == 0 && sequential(r) {
			return
		}
		// Damage is for the other analyses to report.
		_ = partition.ViewSegment(ctx, r.Partition, r.Segments[index].BaseOffset, options, func(c *segment.Cursor) error {
			if position == 0 || p.seekBatchAround(c, position, r.End(index)) {
				p.take(c, func(ms int64) { p.marks[r] = append(p.marks[r], mark{start + c.Position(), ms}) })
			}
			return nil
		})
	}
}

// seekBatchAround goes to the batch that holds a position, so that a batch is sampled in proportion to
// its size. The batch after it would more often be a small producer's. The segment ends before an offset.
func (p *probe) seekBatchAround(c *segment.Cursor, position, end int64) bool {
	if c.SeekPosition(position); c.Resync() && c.Next() {
		end = c.Batch().BaseOffset()
	}
	p.read += c.Position() - position
	return c.SeekOffset(end - 1)
}

// locate returns the segment that holds a byte of the topic, where that starts in its log, and the position in it.
func (t *topic) locate(position int64) (r *model.Replica, index int, start, within int64) {
	for _, r = range t.replicas {
		start = 0
		for index = range r.Segments {
			if position < r.Segments[index].Bytes {
				if position >= partition.Written(r.Segments[index]) {
					position = 0 // rather than search the preallocated zeros
				}
				return r, index, start, position
			}
			start, position = start+partition.Written(r.Segments[index]), position-r.Segments[index].Bytes
		}
	}
	return r, index, start, 0
}

func sequential(r *model.Replica) bool {
	file, err := vfs.Open(r.FS, r.File(r.Segments[0].BaseOffset, ".log"))
	if err != nil {
		return r.FS != nil
	}
	defer vfs.Close(file)
	return file.Sequential()
}

// take reads the batches of one place, and tells onFirst the time of the first.
func (p *probe) take(c *segment.Cursor, onFirst func(ms int64)) {
	var bytes, uncompressed, oneRecord, recompressed int
	var all draft
	var codec record.Codec
	first, s := len(p.writes), sampler{codec: p.codec}
	for bytes < placeBytes && c.Next() && c.Batch().ValidCRC() {
		b := c.Batch()
		if bytes == 0 {
			onFirst(b.MaxTimestamp())
		}
		bytes, recompressed = bytes+b.Size(), recompressed+s.storedSize(c)
		p.writes = append(p.writes, sampledWrite{write{b.ProducerID(), b.MaxTimestamp()}, float64(b.Size())})
		if before := all.count; !b.Control() && all.append(c) && all.count == before+1 {
			oneRecord += b.Size()
		}
		if !b.Control() && b.Codec() == record.None {
			uncompressed += b.Size()
		}
		codec = max(codec, b.Codec())
	}
	if p.read += int64(bytes); all.count == 0 {
		p.writes = p.writes[:first]
		return
	}
	for i := first; i < len(p.writes); i++ {
		p.writes[i].share /= float64(bytes)
	}
	p.places++
	p.uncompressed.add(bytes, uncompressed, 1)
	p.oneRecord.add(bytes, oneRecord, 1)
	p.recompressed.add(bytes, recompressed, 1)
	p.batched.add(bytes, record.HeaderSize+compressedSize(codec, all.records), 1)
}

func (p *probe) conclude(g *Glimpse) {
	if p.places == 0 {
		return
	}
	g.Uncompressed, g.OneRecord = p.uncompressed.sum/p.places, p.oneRecord.sum/p.places
	g.CodecSaves, g.BatchingSaves = 1-p.recompressed.sum/p.places, 1-p.batched.sum/p.places
	if g.Change == nil {
		return
	}
	// The places since the change stand for the bytes since then, and likewise those before it.
	var since float64
	for _, w := range p.writes {
		if w.time >= g.Change.At && w.time < g.Change.end {
			since += w.share
		}
	}
	const leastPlaces = 4
	if since < leastPlaces {
		return
	}
	writes := newTally[write, struct{}](math.MaxInt)
	for _, w := range p.writes {
		writes.of(w.write).Bytes += int64(w.share * float64(g.Change.Bytes) / since)
	}
	g.Change.attribute(writes)
	g.Change.Approximate = true
}
