package compaction

import (
	"math/bits"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

// entry is what the cleaner needs to know of one record.
type entry struct {
	hash              uint64 // with class, the key's digest
	offset, timestamp int64
	class             uint32
	// payload is the size of the key, the value and the headers in magic 2, with their lengths.
	payload                      uint32
	keyed, tombstone, superseded bool
}

func (e *entry) digest() digest { return digest{e.hash, e.class} }

// size returns the bytes of the record in a batch with the given bases.
func (e *entry) size(baseOffset, baseTimestamp int64) int64 {
	body := 1 + varintSize(e.timestamp-baseTimestamp) + varintSize(e.offset-baseOffset) + int64(e.payload)
	return varintSize(body) + body
}

func varintSize(n int64) int64 { return int64(bits.Len64(uint64(n<<1^n>>63)|1)+6) / 7 }

func fieldSize(b []byte) int64 { return varintSize(int64(len(b))) + int64(len(b)) }

// batch is what the cleaner needs to know of one batch.
type batch struct {
	position, size         int64
	baseOffset, lastOffset int64
	producerID             int64
	// horizon is the delete horizon, if hasHorizon.
	horizon int64
	records int32
	epoch   int16
	// marker is the type of a control batch's first record.
	marker                                                 record.ControlType
	legacy, compressed, control, transactional, hasHorizon bool
	aborted, badCRC                                        bool
}

// maps reports whether the batch's keys go into the cleaner's map.
func (b *batch) maps() bool { return !b.control && !b.aborted }

// piece is a run of batches, with their records one after the other.
type piece struct {
	batches []batch
	records []entry
	// The batches from position rest up to restEnd belong to the piece and did not fit.
	rest, restEnd int64
	// touched keeps the loads of a prefetch from being optimised away.
	touched uint32
}

// pieceBytes is the size at which a piece takes no further batch.
const pieceBytes = 2 << 20

func (p *piece) full() bool {
	const batchBytes, entryBytes = 64, 40
	return len(p.batches)*batchBytes+len(p.records)*entryBytes >= pieceBytes
}

// add decodes the cursor's batch. If that fails, the piece stays as it was.
func (p *piece) add(c *segment.Cursor, aborted aborts, s *scan) error {
	raw := c.Batch()
	b := batch{
		position: c.Position(), size: int64(raw.Size()), baseOffset: raw.BaseOffset(), lastOffset: raw.LastOffset(),
		producerID: raw.ProducerID(), epoch: raw.ProducerEpoch(), legacy: raw.Magic() < 2, compressed: raw.Codec() != record.None,
		control: raw.Control(), transactional: raw.Transactional(), badCRC: s.checkCRC && !raw.ValidCRC(),
	}
	b.horizon, b.hasHorizon = raw.DeleteHorizon()
	b.aborted = b.transactional && aborted.cover(b.producerID, b.lastOffset)

	before, records := len(p.records), c.Records()
	var err error
	if s.only != nil && !b.control {
		p.addKeys(records, *s.only)
	} else {
		err = p.addRecords(records, &b, s.fills || s.lookUp)
	}
	if err == nil {
		err = records.Err()
	}
	if err != nil {
		p.records = p.records[:before]
		return c.Locate(err)
	}
	b.records = int32(len(p.records) - before)
	p.batches = append(p.batches, b)
	return nil
}

// addKeys takes the digests and offsets of the records whose keys lie in a share.
func (p *piece) addKeys(records *record.Reader, keys share) {
	for records.Next() {
		r := records.Record()
		if class := classOf(r.Key); keys.has(class) && r.Key != nil {
			p.records = append(p.records, entry{})
			e := &p.records[len(p.records)-1]
			e.hash, e.class, e.offset, e.keyed = hashOf(r.Key), class, r.Offset, true
		}
	}
}

func (p *piece) addRecords(records *record.Reader, b *batch, digests bool) (err error) {
	for first := true; err == nil && records.Next(); first = false {
		r := records.Record()
		if b.control && first {
			b.marker, err = r.ControlType()
		}
		payload := fieldSize(r.Key) + fieldSize(r.Value) + varintSize(int64(r.HeaderCount()))
		if r.HeaderCount() > 0 {
			for key, value := range r.Headers() {
				payload += fieldSize(key) + fieldSize(value)
			}
		}
		// Filled in place: a copy would load the flags as one word, just after they were stored as bytes.
		p.records = append(p.records, entry{})
		e := &p.records[len(p.records)-1]
		e.offset, e.timestamp = r.Offset, r.Timestamp
		e.payload, e.keyed, e.tombstone = uint32(payload), r.Key != nil, r.Value == nil
		if digests {
			e.hash, e.class = hashOf(r.Key), classOf(r.Key)
		}
	}
	return err
}
