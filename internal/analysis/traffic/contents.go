package traffic

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/axiomhq/hyperloglog"

	"github.com/kseg/kseg/record"
)

const (
	keysListed   = 10
	keyBytesKept = 96
	// distinctError is three standard errors of a HyperLogLog sketch with 2^16 registers.
	distinctError = 3 * 1.04 / (1 << 8)
	// sizeBits is how many leading bits of a size tell its class.
	sizeBits = 4
)

// smallRun is the size of all topics up to which every key is counted. Tests change it.
var smallRun int64 = 32 << 20

// keyStep returns after how many bytes of records one is taken for the heaviest keys, or 0 for all.
// A table costs several times what reading a record does, so much data is sampled.
func keyStep(topicBytes, allBytes int64) int64 {
	const smallTopic, leastSamples, longestStep = 1 << 20, 1 << 10, 32 << 10
	if topicBytes <= smallTopic || allBytes <= smallRun {
		return 0
	}
	return min(topicBytes/leastSamples, longestStep)
}

// keyStart is as much of a key as is shown.
type keyStart struct {
	start  []byte
	length int
}

// sketches sum up records.
type sketches struct {
	bytes, nullKeys, tombstones, largest int64
	sizes                                [256]int64
	keys, records                        *hyperloglog.Sketch
	heavy                                *tally[uint64, keyStart]
	step, untilSample                    int64
	random                               *rand.Rand
}

func newSketches(limit int, step int64, random *rand.Rand) *sketches {
	create := hyperloglog.New16NoSparse
	if step == 0 {
		create = hyperloglog.New16 // slower, and all but exact for a few thousand values
	}
	s := &sketches{keys: create(), records: create(), heavy: newTally[uint64, keyStart](limit), step: step, random: random}
	s.untilSample = random.Int64N(step + 1)
	return s
}

// read adds the records of one batch.
func (s *sketches) read(records *record.Reader) {
	r := records.Record()
	for records.Next() {
		size := int64(len(r.Key) + len(r.Value))
		s.bytes, s.largest = s.bytes+size, max(s.largest, size)
		s.sizes[classOf(size)]++
		var key uint64
		if r.Key == nil {
			s.nullKeys++
		} else {
			key = hashOf(r.Key, 0)
			s.keys.InsertHash(key)
			if s.untilSample -= size; s.untilSample <= 0 {
				s.sample(r.Key, key, size)
			}
		}
		if r.Value == nil {
			s.tombstones++
			key++ // a null value differs from an empty one
		}
		s.records.InsertHash(hashOf(r.Value, key))
	}
}

// sample counts a record for all the bytes that it stands for. The steps vary, so that keys which
// come in turns are hit alike.
func (s *sketches) sample(key []byte, hash uint64, size int64) {
	e := s.heavy.of(hash)
	if e.note.start == nil {
		e.note = keyStart{bytes.Clone(key[:min(len(key), keyBytesKept)]), len(key)}
	}
	if s.step == 0 {
		e.add(Counts{Bytes: size, Records: 1})
		return
	}
	var weight int64
	for ; s.untilSample <= 0; s.untilSample += 1 + s.random.Int64N(2*s.step-1) {
		weight += s.step
	}
	size = max(size, 1)
	e.add(Counts{Bytes: weight, Records: (weight + s.random.Int64N(size)) / size})
}

// classOf returns the class of a size: its length in bits, and the leading ones of them.
func classOf(size int64) uint8 {
	shift := uint(bits.Len32(uint32(size)>>sizeBits)) & 31
	return uint8(shift<<(sizeBits-1) + uint(size)>>shift)
}

func largestIn(class int) int64 {
	shift := max(class>>(sizeBits-1)-1, 0)
	return int64(class-shift<<(sizeBits-1)+1)<<shift - 1
}

func (s *sketches) merge(other *sketches) error {
	s.bytes, s.largest = s.bytes+other.bytes, max(s.largest, other.largest)
	s.nullKeys, s.tombstones = s.nullKeys+other.nullKeys, s.tombstones+other.tombstones
	for class, n := range other.sizes {
		s.sizes[class] += n
	}
	s.heavy.merge(other.heavy)
	return errors.Join(s.keys.Merge(other.keys), s.records.Merge(other.records))
}

func (s *sketches) contents() *Contents {
	c := &Contents{Bytes: s.bytes, NullKeys: s.nullKeys, Tombstones: s.tombstones, HeaviestKeys: []Key{}}
	for _, n := range s.sizes {
		c.Records += n
	}
	c.Sizes = Sizes{s.percentile(c.Records, 50), s.percentile(c.Records, 90), s.percentile(c.Records, 99), s.largest}
	c.DistinctKeys, c.Repeated = distinct(s.keys, c.Records-c.NullKeys), distinct(s.records, c.Records)
	c.Repeated.Count = c.Records - c.Repeated.Count
	heaviest := s.heavy.heaviest(keysListed, cmp.Compare[uint64])
	if c.KeyErrorBytes = s.heavy.maxError(); len(heaviest) > 0 {
		c.KeyErrorBytes += int64(3*math.Sqrt(float64(s.step)*float64(heaviest[0].Bytes))) + 3*s.step
	}
	for _, e := range heaviest {
		if e.Bytes > c.KeyErrorBytes { // or else chance has put it there
			c.HeaviestKeys = append(c.HeaviestKeys, Key{e.note.start, e.note.length, e.Bytes, e.Records})
		}
	}
	return c
}

func distinct(sketch *hyperloglog.Sketch, most int64) Estimate {
	count := min(int64(sketch.Estimate()), most)
	return Estimate{count, int64(math.Round(distinctError * float64(count)))}
}

func (s *sketches) percentile(records, percent int64) int64 {
	var sum int64
	for class, n := range s.sizes {
		if sum += n; 100*sum >= percent*records {
			return min(largestIn(class), s.largest)
		}
	}
	return s.largest
}
