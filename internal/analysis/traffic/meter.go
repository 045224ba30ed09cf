package traffic

import (
	"cmp"
	"math"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/kseg/kseg/record"
)

const (
	producersListed = 20
	// recentBits sizes the table of the producers that a meter has met last.
	recentBits = 8
	// The bytes of a legacy message before its key, without and with a timestamp.
	magic0Header, magic1Header = 18, 26
)

// write is one producer in one interval of time.
type write struct{ producer, time int64 }

// totals is what batch headers add up to.
type totals struct {
	Counts
	markers, oneRecord, overhead, undated int64
	transactional                         bool
	codecs                                [8]Counts
	series                                *series
	producers                             *tally[int64, struct{}]
	producerIDs                           *hyperloglog.Sketch
	writes                                *tally[write, struct{}]
	// writesInterval is the longest interval that the times of writes were rounded to.
	writesInterval int64
}

func newTotals(limit int, allProducers bool) *totals {
	t := &totals{
		series: newSeries(), producers: newTally[int64, struct{}](limit), producerIDs: hyperloglog.New(),
		writes: newTally[write, struct{}](limit),
	}
	if allProducers {
		t.producers.limit = math.MaxInt
	}
	return t
}

func (t *totals) addWrite(w write, c Counts) {
	if t.writesInterval != t.series.interval {
		old := t.writes
		t.writes, t.writesInterval = newTally[write, struct{}](old.limit), t.series.interval
		t.writes.inherited = old.maxError()
		for _, e := range old.entries {
			t.addWrite(e.key, e.Counts)
		}
	}
	t.writes.of(write{w.producer, t.series.startOf(w.time)}).add(c)
}

func (t *totals) merge(other *totals) error {
	t.add(other.Counts)
	t.markers, t.oneRecord = t.markers+other.markers, t.oneRecord+other.oneRecord
	t.overhead, t.undated = t.overhead+other.overhead, t.undated+other.undated
	t.transactional = t.transactional || other.transactional
	for i, c := range other.codecs {
		t.codecs[i].add(c)
	}
	t.series.merge(other.series)
	t.producers.merge(other.producers)
	t.writes.inherited += other.writes.maxError()
	for _, e := range other.writes.entries {
		t.addWrite(e.key, e.Counts)
	}
	return t.producerIDs.Merge(other.producerIDs)
}

func (t *totals) batches(allProducers bool) *Batches {
	b := &Batches{
		Count: t.Batches, Records: t.Records, Markers: t.markers, OneRecord: t.oneRecord, OverheadBytes: t.overhead,
		UndatedBytes: t.undated, Codecs: []Codec{}, transactional: t.transactional,
		ProducerCount: int64(len(t.producers.entries)), ProducerErrorBytes: t.producers.maxError(),
	}
	for i, c := range t.codecs {
		if c.Batches > 0 {
			b.Codecs = append(b.Codecs, Codec{record.Codec(i).String(), c})
		}
	}
	slices.SortStableFunc(b.Codecs, func(a, b Codec) int { return cmp.Compare(b.Bytes, a.Bytes) })
	if b.ProducerErrorBytes > 0 {
		b.ProducerCount = int64(t.producerIDs.Estimate())
	}
	listed := producersListed
	if allProducers {
		listed = math.MaxInt
	}
	heaviest := t.producers.heaviest(listed, cmp.Compare[int64])
	b.Producers = make([]Producer, len(heaviest))
	for i, e := range heaviest {
		b.Producers[i] = Producer{ProducerID: e.key, Counts: e.Counts}
	}
	return b
}

// meter adds batches to totals. Most batches are like a recent one, and cost no more than a few additions.
type meter struct {
	*totals
	latest int64
	recent [1 << recentBits]run
}

// run is the batches of one producer, interval and kind that are not yet in the totals.
type run struct {
	write
	length uint64 // of the interval
	kind   kind
	Counts
	oneRecord int64
}

// kind is the magic of a batch, and its bits for the codec and for control batches.
type kind uint16

const (
	codecBits  kind = 0x07
	controlBit kind = 0x20
)

func kindOf(b record.Batch) kind {
	k := kind(b.Magic())<<8 | kind(b.Codec())
	if b.Control() {
		k |= controlBit
	}
	return k
}

func (m *meter) count(b record.Batch, ms, records int64) {
	id, k := b.ProducerID(), kindOf(b)
	r := &m.recent[(uint64(id)*2+uint64(k/controlBit&1))*golden>>(64-recentBits)]
	if r.producer != id || uint64(ms-r.time) >= r.length || r.kind != k {
		m.settle(r)
		m.transactional = m.transactional || b.Transactional()
		*r = run{write: write{id, m.series.startOf(max(ms, 0))}, length: uint64(m.series.interval), kind: k}
		if ms < 0 {
			r.time, r.length = ms, 1
		}
	}
	r.Bytes += int64(len(b.Bytes()))
	r.Batches++
	r.Records += records
	if records == 1 {
		r.oneRecord++
	}
}

func (m *meter) settle(r *run) {
	if r.Batches == 0 {
		return
	}
	m.add(r.Counts)
	m.codecs[r.kind&codecBits].add(r.Counts)
	m.overhead += r.Batches * [...]int64{magic0Header, magic1Header, record.HeaderSize}[r.kind>>8]
	if r.kind&controlBit != 0 {
		m.markers += r.Batches
	} else {
		m.oneRecord += r.oneRecord
	}
	r.producer = max(r.producer, NoProducerID)
	p := m.producers.of(r.producer)
	if p.Batches == 0 {
		m.producerIDs.InsertHash(hashOf(nil, uint64(r.producer)))
	}
	p.add(r.Counts)
	if believable(r.time, m.latest) {
		m.series.add(r.time, r.Counts)
		m.addWrite(r.write, r.Counts)
	} else {
		m.undated += r.Bytes
	}
}

// finish returns the totals of all that was counted.
func (m *meter) finish() *totals {
	for i := range m.recent {
		m.settle(&m.recent[i])
	}
	return m.totals
}
