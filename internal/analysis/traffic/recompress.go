package traffic

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/record"
)

// FullBatchBytes is how much of records, before compression, counts as a full batch.
const FullBatchBytes = 64 << 10

// A topic's sample is about batchSamples batches, fewer if they are large, and runSamples full ones.
const batchSamples, runSamples = 4096, 128

// CompressionType returns the value of compression.type that makes a broker store a codec.
func CompressionType(codec record.Codec) string {
	if codec == record.None {
		return "uncompressed"
	}
	return codec.String()
}

// ParseCodec reads a codec as a topic's or a producer's compression.type names it.
func ParseCodec(given string) (*record.Codec, error) {
	for codec := range record.Zstd + 1 {
		if name := strings.ToLower(strings.TrimSpace(given)); name == codec.String() || name == CompressionType(codec) {
			return &codec, nil
		}
	}
	return nil, errors.New("it is one of zstd, lz4, snappy, gzip, uncompressed")
}

// SetCompression returns the command that makes the broker store a topic with a codec. It is empty
// for Kafka's own topics, and for a release that cannot.
func SetCompression(r *model.Replica, codec record.Codec) string {
	release := r.Tools.Release
	if config.IsInternal(r.Topic) || !r.Managed() || !release.AtLeast(0, 9) || codec == record.Zstd && !release.AtLeast(2, 1) {
		return ""
	}
	return r.Tools.Alter(r.Topic, kafkacmd.Set("compression.type", CompressionType(codec)))
}

// ratio is a weighted mean of new sizes divided by old ones.
type ratio struct{ sum, weight float64 }

func (r *ratio) add(now, then int, weight float64) {
	r.sum, r.weight = r.sum+weight*float64(then)/float64(now), r.weight+weight
}

func (r ratio) times(bytes int64) int64 {
	if r.weight == 0 {
		return bytes
	}
	return int64(float64(bytes)*r.sum/r.weight + 0.5)
}

// estimate is what a sample has shown, for the batches as they are and for full ones.
type estimate struct {
	same, fuller ratio
	sampled      int64
}

func (e *estimate) merge(other estimate) {
	e.same = ratio{e.same.sum + other.same.sum, e.same.weight + other.same.weight}
	e.fuller = ratio{e.fuller.sum + other.fuller.sum, e.fuller.weight + other.fuller.weight}
	e.sampled += other.sampled
}

func (e *estimate) of(bytes int64) *Recompressed {
	same := e.same.times(bytes)
	return &Recompressed{RecompressedBytes: same, FullerBatchesBytes: min(e.fuller.times(bytes), same), SampledBytes: e.sampled}
}

// batchCursor stands at a batch.
type batchCursor interface {
	Batch() record.Batch
	Records() *record.Reader
}

// sampler compresses some of the batches that it is offered, as a broker would.
type sampler struct {
	estimate
	codec      record.Codec
	topicBytes int64
	random     *rand.Rand
	// eager takes more at first, for when much less than topicBytes may be offered.
	eager   bool
	offered int64
	single  draft
	// full gathers a run of batches, which took runBytes as they are. It also stands for the skipped bytes before it.
	full              draft
	runBytes, skipped int
}

func newSampler(codec record.Codec, topicBytes int64, random *rand.Rand) *sampler {
	return &sampler{codec: codec, topicBytes: topicBytes, random: random}
}

func (s *sampler) offer(c batchCursor) {
	size := c.Batch().Size()
	s.offered += int64(size)
	population := s.topicBytes
	if s.eager {
		population = min(population, s.offered*runSamples/2)
	}
	// A batch is taken with a chance that follows its size, and stands for those that are not.
	if chance := float64(min(size, FullBatchBytes)) * batchSamples / float64(max(population, 1)); s.random.Float64() < chance {
		s.same.add(size, s.storedSize(c), float64(size)/min(chance, 1))
		s.sampled += int64(size)
	}
	if s.fuller.weight > 0 && s.runBytes == 0 && int64(s.skipped+size) < population/runSamples {
		s.skipped += size
		return
	}
	if s.runBytes += size; !c.Batch().Control() && !s.full.append(c) {
		s.full, s.runBytes = draft{}, 0
	} else if len(s.full.records) >= FullBatchBytes {
		s.endRun()
	}
}

// storedSize returns the size in which a broker would store the batch. One that comes in the
// topic's codec is stored as it is, and a marker is never compressed.
func (s *sampler) storedSize(c batchCursor) int {
	b := c.Batch()
	s.single.reset()
	if b.Codec() == s.codec || b.Control() || b.Count() == 0 || !s.single.append(c) {
		return b.Size()
	}
	return record.HeaderSize + compressedSize(s.codec, s.single.records)
}

// endRun ends the full batch that is being gathered, as the end of a partition does.
func (s *sampler) endRun() {
	if s.full.count > 0 {
		s.fuller.add(s.runBytes, record.HeaderSize+compressedSize(s.codec, s.full.records), float64(s.runBytes+s.skipped))
		s.skipped = 0
	}
	s.full.reset()
	s.runBytes = 0
}

// draft is the records of a new batch, as Kafka lays them out before it compresses them.
type draft struct {
	records, one    []byte
	count, baseTime int64
}

func (d *draft) reset() { d.records, d.count = d.records[:0], 0 }

// append adds the records of a batch, and reports whether they all decode.
func (d *draft) append(c batchCursor) bool {
	records := c.Records()
	for r := records.Record(); records.Next(); d.count++ {
		if d.count == 0 {
			d.baseTime = r.Timestamp
		}
		b := binary.AppendVarint(append(d.one[:0], 0), r.Timestamp-d.baseTime)
		b = appendField(appendField(binary.AppendVarint(b, d.count), r.Key), r.Value)
		b = binary.AppendVarint(b, int64(r.HeaderCount()))
		for key, value := range r.Headers() {
			b = appendField(appendField(b, key), value)
		}
		d.one, d.records = b, append(binary.AppendVarint(d.records, int64(len(b))), b...)
	}
	return records.Err() == nil
}

func appendField(b, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(b, -1)
	}
	return append(binary.AppendVarint(b, int64(len(field))), field...)
}
