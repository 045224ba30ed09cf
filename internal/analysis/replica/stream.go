package replica

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"math"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// exhausted is the offset of a stream that has no more records.
const exhausted = math.MaxInt64

// entry is what a comparison needs of one record.
type entry struct {
	offset int64
	// content is a hash of all that the cleaner leaves unchanged, and key one of the key alone.
	content, key uint64
	kind         entryKind
	// producer is set within a transaction, and else -1.
	producer int64
}

type entryKind uint8

const (
	kindOther entryKind = iota // a record without a key, or a control record that is no marker
	kindValue
	kindTombstone
	kindAbort
	kindCommit
)

var seed = maphash.MakeSeed()

// stream yields the batches of one copy from an offset on, and their records when asked.
type stream struct {
	pull func() (*partition.Cursor, bool)
	stop func()
	from int64
	// cursor is at a batch that has not been opened yet, or nil.
	cursor *partition.Cursor
	// records is the open batch's reader, and entry its current record.
	records *record.Reader
	batch   record.Batch
	entry   entry
	locate  func(error) error
	hash    maphash.Hash
	err     error
}

func newStream(ctx context.Context, p *facts.Partition, from int64, options segment.Options) *stream {
	// The batches are used outside the view's goroutine, where a mapping's faults would not be caught.
	options.Access = segment.Pread
	s := &stream{from: from}
	s.hash.SetSeed(seed)
	s.pull, s.stop = iter.Pull(func(yield func(*partition.Cursor) bool) {
		read := partition.ReadOptions{Segment: options, OnDamage: unlessGap}
		err := partition.ReadBatches(ctx, p, from, partition.End, read, func(c *partition.Cursor) error {
			if !yield(c) {
				return partition.ErrStop
			}
			return nil
		})
		s.err = cmp.Or(s.err, err)
	})
	s.nextBatch()
	return s
}

// unlessGap ends a stream at damage. Missing offsets are what the comparison itself shows.
func unlessGap(f facts.Finding, cause error) error {
	if f.Code == finding.MissingOffsets || f.Code == finding.LogEndsEarly {
		return nil
	}
	return cause
}

// nextBatch drops the rest of the current batch.
func (s *stream) nextBatch() {
	s.records, s.cursor = nil, nil
	if s.err == nil {
		s.cursor, _ = s.pull()
	}
}

// peek returns the next record, whose offset is exhausted at the end or after an error.
func (s *stream) peek() entry {
	for s.records == nil {
		if s.cursor == nil {
			return entry{offset: exhausted}
		}
		s.batch, s.records, s.locate = s.cursor.Batch(), s.cursor.Records(), s.cursor.Locate
		s.cursor = nil
		s.advance()
	}
	return s.entry
}

// advance moves past the record that peek returned.
func (s *stream) advance() {
	for s.records.Next() {
		if r := s.records.Record(); r.Offset >= s.from {
			s.entry = s.digest(r)
			return
		}
	}
	s.err = s.locate(s.records.Err())
	s.nextBatch()
}

func (s *stream) digest(r *record.Record) entry {
	e := entry{offset: r.Offset, key: maphash.Bytes(seed, r.Key), kind: kindOf(s.batch, r), producer: -1}
	if s.batch.Transactional() {
		e.producer = s.batch.ProducerID()
	}
	s.hash.Reset()
	s.hashNumber(int64(s.batch.LeaderEpoch()))
	s.hashNumber(r.Timestamp)
	s.hashBytes(r.Key)
	s.hashBytes(r.Value)
	for key, value := range r.Headers() {
		s.hashBytes(key)
		s.hashBytes(value)
	}
	e.content = s.hash.Sum64()
	return e
}

func (s *stream) hashNumber(n int64) {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], uint64(n))
	_, _ = s.hash.Write(b[:]) // it never fails
}

func (s *stream) hashBytes(b []byte) {
	if b == nil {
		s.hashNumber(-1)
		return
	}
	s.hashNumber(int64(len(b)))
	_, _ = s.hash.Write(b)
}

func kindOf(b record.Batch, r *record.Record) entryKind {
	if b.Control() {
		switch marker, err := r.Marker(); {
		case err != nil:
			return kindOther
		case marker.Type == record.ControlAbort:
			return kindAbort
		default:
			return kindCommit
		}
	}
	switch {
	case r.Key == nil:
		return kindOther
	case r.Value == nil:
		return kindTombstone
	default:
		return kindValue
	}
}
