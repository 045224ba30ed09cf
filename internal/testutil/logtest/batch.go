// Package logtest writes Kafka's files from plain structs, for tests and benchmarks.
//
// It shares no code with the packages that read those files, so a test that uses both compares two
// implementations. Zero values give what a current broker leaves at an orderly stop:
//
//	err := logtest.Dir{Partitions: []logtest.Partition{{
//		Topic:    "orders",
//		Segments: logtest.Segments(5, 10, 10, 1_700_000_000_000),
//	}}}.Write(path)
//
// A description that no file could match, such as an unknown codec, is a bug in the test and panics.
package logtest

import (
	"encoding/binary"
	"hash/crc32"
	"strconv"
)

// Format is a record format. The zero value is the current one.
type Format uint8

// The record formats.
const (
	Magic2 Format = iota
	Magic1
	Magic0
)

// Header is a record header. A nil Value is null.
type Header struct {
	Key   string
	Value []byte
}

// Record is one record. A nil Key or Value is null, which differs from empty.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// Gap is the number of offsets skipped before this record, as compaction leaves them.
	Gap int32
	// TimeDelta is added to the batch's Timestamp.
	TimeDelta int64
}

// KV returns a record with the given key and value.
func KV(key, value string) Record { return Record{Key: []byte(key), Value: []byte(value)} }

// Tombstone returns a record with a null value.
func Tombstone(key string) Record { return Record{Key: []byte(key)} }

// Records returns n records with the keys k0, k1 and so on, and values of valueBytes letters.
func Records(n, valueBytes int) []Record {
	records := make([]Record, n)
	for i := range records {
		value := make([]byte, valueBytes)
		for j := range value {
			value[j] = 'a' + byte((i+j)%26)
		}
		records[i] = Record{Key: []byte("k" + strconv.Itoa(i)), Value: value}
	}
	return records
}

// Producer identifies an idempotent or transactional producer, and a batch's first sequence number.
type Producer struct {
	ID       int64
	Epoch    int16
	Sequence int32
}

// Batch is one batch. In magic 0 and 1 it is a wrapper if it has a codec, and else one message for
// each record. Without records it is the empty batch that the cleaner leaves.
type Batch struct {
	// Offset is the base offset. In a Segment, zero means the next one.
	Offset int64
	// Timestamp is the base of the records' timestamps.
	Timestamp int64
	Records   []Record
	// TrailingGap is the number of offsets that the batch covers after its last record.
	TrailingGap int32
	Format      Format
	Codec       Codec
	// LogAppendTime, unless zero, is the broker's time, which then stands for every record's.
	LogAppendTime int64

	// The rest applies to magic 2.

	LeaderEpoch int32
	// DeleteHorizon, unless zero, takes the place of the base timestamp.
	DeleteHorizon          int64
	Producer               *Producer
	Transactional, Control bool
}

// Txn returns a transactional batch of the given producer.
func Txn(producerID, timestamp int64, records ...Record) Batch {
	return Batch{Timestamp: timestamp, Records: records, Producer: &Producer{ID: producerID}, Transactional: true}
}

// Abort returns the marker that aborts a producer's transaction.
func Abort(producerID, timestamp int64) Batch { return marker(producerID, timestamp, 0) }

// Commit returns the marker that commits a producer's transaction.
func Commit(producerID, timestamp int64) Batch { return marker(producerID, timestamp, 1) }

func marker(producerID, timestamp int64, kind int16) Batch {
	b := Control(kind, timestamp, make([]byte, 6))
	b.Producer, b.Transactional = &Producer{ID: producerID, Sequence: -1}, true
	return b
}

// Control returns a control batch with one record of the given type.
func Control(kind int16, timestamp int64, value []byte) Batch {
	key := be.AppendUint32(nil, uint32(uint16(kind)))
	return Batch{Timestamp: timestamp, Control: true, Records: []Record{{Key: key, Value: value}}}
}

// LastOffset returns the last offset that the batch covers.
func (b Batch) LastOffset() int64 {
	span := int64(len(b.Records))
	for i := range b.Records {
		span += int64(b.Records[i].Gap)
	}
	return b.Offset + max(span, 1) - 1 + int64(b.TrailingGap)
}

// MaxTimestamp returns the timestamp in the batch's header, which is -1 in magic 0.
func (b Batch) MaxTimestamp() int64 {
	switch {
	case b.Format == Magic0:
		return -1
	case b.LogAppendTime != 0:
		return b.LogAppendTime
	case len(b.Records) == 0:
		return b.Timestamp
	}
	delta := b.Records[0].TimeDelta
	for i := range b.Records {
		delta = max(delta, b.Records[i].TimeDelta)
	}
	return b.Timestamp + delta
}

// Bytes returns the batch as it is stored.
func (b Batch) Bytes() []byte { return b.Append(nil) }

// Append appends the batch, as it is stored, to dst.
func (b Batch) Append(dst []byte) []byte {
	if b.Format != Magic2 {
		return b.appendLegacy(dst)
	}
	start := len(dst)
	producer := Producer{-1, -1, -1}
	if b.Producer != nil {
		producer = *b.Producer
	}
	dst = be.AppendUint64(dst, uint64(b.Offset))
	dst = be.AppendUint32(dst, 0)
	dst = be.AppendUint32(dst, uint32(b.LeaderEpoch))
	dst = append(dst, 2, 0, 0, 0, 0, 0, b.attributes())
	dst = be.AppendUint32(dst, uint32(b.LastOffset()-b.Offset))
	dst = be.AppendUint64(dst, uint64(b.baseTimestamp()))
	dst = be.AppendUint64(dst, uint64(b.MaxTimestamp()))
	dst = be.AppendUint64(dst, uint64(producer.ID))
	dst = be.AppendUint16(dst, uint16(producer.Epoch))
	dst = be.AppendUint32(dst, uint32(producer.Sequence))
	dst = be.AppendUint32(dst, uint32(len(b.Records)))
	if b.Codec == None {
		dst = b.appendRecords(dst)
	} else {
		dst = b.Codec.compress(dst, b.appendRecords(nil), b.Format)
	}
	Seal(dst[start:])
	return dst
}

// Seal sets the length and the CRC of one batch or legacy message to match its bytes, so that a
// test can make damage that no checksum shows.
func Seal(entry []byte) {
	be.PutUint32(entry[8:], uint32(len(entry)-12))
	if entry[16] < 2 {
		be.PutUint32(entry[12:], crc32.ChecksumIEEE(entry[16:]))
		return
	}
	be.PutUint32(entry[17:], crc32.Checksum(entry[21:], castagnoli))
}

var (
	be         = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func (b Batch) attributes() byte {
	bits := b.Codec.id()
	for i, set := range []bool{b.LogAppendTime != 0, b.Transactional, b.Control, b.DeleteHorizon != 0} {
		if set {
			bits |= 0x08 << i
		}
	}
	return bits
}

func (b Batch) baseTimestamp() int64 {
	switch {
	case b.DeleteHorizon != 0:
		return b.DeleteHorizon
	case len(b.Records) == 0:
		return -1
	}
	return b.Timestamp
}

func (b Batch) appendRecords(dst []byte) []byte {
	var body []byte
	delta, shift := int64(-1), b.Timestamp-b.baseTimestamp()
	for i := range b.Records {
		r := &b.Records[i]
		delta += 1 + int64(r.Gap)
		body = binary.AppendVarint(append(body[:0], 0), shift+r.TimeDelta)
		body = binary.AppendVarint(body, delta)
		body = appendVarBytes(appendVarBytes(body, r.Key), r.Value)
		body = binary.AppendVarint(body, int64(len(r.Headers)))
		for _, h := range r.Headers {
			body = append(binary.AppendVarint(body, int64(len(h.Key))), h.Key...)
			body = appendVarBytes(body, h.Value)
		}
		dst = appendVarBytes(dst, body)
	}
	return dst
}

func appendVarBytes(dst, b []byte) []byte {
	return append(binary.AppendVarint(dst, nullableLen(b)), b...)
}

func nullableLen(b []byte) int64 {
	if b == nil {
		return -1
	}
	return int64(len(b))
}
