package compaction

import (
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// sieve applies the cleaner's rules to one batch after another.
type sieve struct {
	*run
	Outcome
	// last is the last offset in the map.
	last int64
	// legacyHorizon is the mtime up to which a segment loses the tombstones that have no stamp.
	legacyHorizon int64
	// horizons says that tombstones and markers go by a time stamped into their batch, and kafka4
	// that old formats are rewritten and the last batch's header stays.
	horizons, kafka4 bool
	// These have the producers of whose current transaction the pass has met a batch.
	committedData, abortedData map[int64]bool
	onKept                     func(Kept) error
	keptOffsets                []int64
	kept                       []entry

	recordsBefore, bytesBefore, badCRCs int64
	firstBadCRC                         *Damage
}

func (r *run) newSieve(w window) *sieve {
	s := &sieve{run: r, last: w.last, committedData: map[int64]bool{}, abortedData: map[int64]bool{}}
	s.horizons, s.kafka4 = r.settings.Policy.Version.AtLeast(3, 1), r.settings.Policy.Version.AtLeast(4)
	s.Outcome = Outcome{Checkpoint: w.last + 1, OldestRemoved: facts.NoTimestamp, Remainders: make([]Remainder, len(r.Segments))}
	if clean := r.below(w.first); clean > 0 {
		s.legacyHorizon = r.Segments[clean-1].ModTime - r.settings.DeleteRetentionMs
	}
	return s
}

// visit judges a batch of a segment that the pass rewrites.
func (s *sieve) visit(segment int, b *batch, records []entry) error {
	s.noteBatch(segment, b, records)
	young := s.Segments[segment].ModTime > s.legacyHorizon
	spent := s.follow(b)
	s.kept = s.kept[:0]
	switch {
	case b.control && spent && s.due(b, young):
		s.Removed.Markers += int64(len(records))
	case b.control:
		s.kept = append(s.kept, records...)
	case b.aborted:
		s.Removed.Aborted += int64(len(records))
	default:
		s.filter(records, s.due(b, young))
	}
	if len(s.kept) > 0 {
		return s.rewrite(segment, b, records, spent)
	} else if s.keepsHeader(b) {
		return s.keep(segment, b, record.HeaderSize, -1)
	}
	return nil
}

// leave counts a batch of a segment that the pass leaves alone.
func (s *sieve) leave(segment int, b *batch, records []entry) error {
	s.noteBatch(segment, b, records)
	s.kept = append(s.kept[:0], records...)
	s.Tombstones.Unreached += s.keptTombstones()
	return s.keep(segment, b, b.size, b.horizonOr(-1))
}

func (b *batch) horizonOr(otherwise int64) int64 {
	if b.stamped {
		return b.horizon
	}
	return otherwise
}

// follow tracks the transactions, and reports whether b is a marker of whose transaction the pass
// has met no batch.
func (s *sieve) follow(b *batch) (spent bool) {
	committed, aborted := s.committedData, s.abortedData
	switch {
	case b.control && b.records == 0:
		return true
	case b.control && b.marker == record.ControlAbort:
		spent = !aborted[b.producerID]
		delete(aborted, b.producerID)
	case b.control && b.marker == record.ControlCommit:
		spent = !committed[b.producerID]
		delete(committed, b.producerID)
	case b.control:
	case b.aborted:
		aborted[b.producerID] = true
	case b.transactional:
		committed[b.producerID] = true
	}
	return spent
}

// due reports whether the time of the batch's tombstones, or of its spent marker, is up.
func (s *sieve) due(b *batch, youngSegment bool) bool {
	if b.legacy || !s.horizons {
		return !youngSegment
	}
	return b.stamped && b.horizon <= s.now
}

func (s *sieve) filter(records []entry, tombstonesDue bool) {
	for i := range records {
		switch e := &records[i]; {
		case e.offset > s.last:
			s.kept = append(s.kept, *e)
		case !e.keyed:
			s.Removed.Keyless++
		case e.superseded:
			if s.Removed.Superseded++; e.timestamp >= 0 && (s.OldestRemoved < 0 || e.timestamp < s.OldestRemoved) {
				s.OldestRemoved = e.timestamp
			}
		case e.tombstone && tombstonesDue:
			s.Removed.Tombstones++
		default:
			s.kept = append(s.kept, *e)
		}
	}
}

// keepsHeader reports whether a batch without records stays, for the sake of its producer's state
// or of the log's last offset.
func (s *sieve) keepsHeader(b *batch) bool {
	if s.kafka4 && b.lastOffset+1 == s.offsets.HighWatermark {
		return true
	}
	if b.producerID < 0 {
		return false
	}
	p, active := s.producers[b.producerID]
	return active && (p.lastOffset == b.lastOffset || p.lastOffset < 0 && b.control && p.epoch == b.epoch)
}

func (s *sieve) keptTombstones() (n int64) {
	for i := range s.kept {
		if s.kept[i].tombstone {
			n++
		}
	}
	return n
}

// rewrite keeps a batch that has records left, and stamps it if they wait for a horizon.
func (s *sieve) rewrite(segment int, b *batch, records []entry, spent bool) error {
	converts := b.legacy && s.kafka4
	tombstones, horizon := s.keptTombstones(), b.horizonOr(-1)
	stamps := (tombstones > 0 || spent) && !b.stamped && s.horizons && (!b.legacy || converts)
	if stamps {
		horizon = s.now + s.settings.DeleteRetentionMs // an overflow is Kafka's too, and stamps nothing
	}
	s.Tombstones.add(tombstones, horizon, s.horizons)
	size := b.size
	if stamps || converts || len(s.kept) < len(records) {
		size = s.rebuiltSize(b, records, horizon)
	}
	return s.keep(segment, b, size, max(horizon, -1))
}

func (t *Tombstones) add(n, horizon int64, byHorizon bool) {
	switch {
	case n == 0:
	case horizon < 0 || !byHorizon:
		t.ByModTime += n
	case t.Stamped == 0:
		t.Stamped, t.FirstHorizon, t.LastHorizon = n, horizon, horizon
	default:
		t.Stamped, t.FirstHorizon, t.LastHorizon = t.Stamped+n, min(t.FirstHorizon, horizon), max(t.LastHorizon, horizon)
	}
}

// rebuiltSize returns the size of a batch that is written anew. A compressed one is taken to
// compress as well as it did before.
func (s *sieve) rebuiltSize(b *batch, records []entry, horizon int64) int64 {
	baseOffset, baseTimestamp := b.baseOffset, horizon
	if b.legacy {
		baseOffset = s.kept[0].offset
	}
	if horizon < 0 {
		baseTimestamp = s.kept[0].timestamp
	}
	size := sizeOf(s.kept, baseOffset, baseTimestamp)
	if b.compressed {
		s.Estimated = true
		before := sizeOf(records, records[0].offset, records[0].timestamp)
		size = int64(float64(size) * float64(max(b.size-record.HeaderSize, 1)) / float64(before))
	}
	return record.HeaderSize + size
}

func sizeOf(records []entry, baseOffset, baseTimestamp int64) (size int64) {
	for i := range records {
		size += records[i].size(baseOffset, baseTimestamp)
	}
	return size
}

func (s *sieve) keep(segment int, b *batch, size, horizon int64) error {
	n := int64(len(s.kept))
	s.Records, s.Bytes = s.Records+n, s.Bytes+size
	s.Remainders[segment].Records += n
	s.Remainders[segment].Bytes += size
	if s.onKept == nil {
		return nil
	}
	s.keptOffsets = s.keptOffsets[:0]
	for i := range s.kept {
		s.keptOffsets = append(s.keptOffsets, s.kept[i].offset)
	}
	last := b.lastOffset
	if b.legacy && n > 0 { // only magic 2 can cover offsets beyond its records
		last = s.kept[n-1].offset
	}
	return s.onKept(Kept{last, s.keptOffsets, horizon})
}

// noteBatch counts a batch as it is before the pass.
func (s *sieve) noteBatch(segment int, b *batch, records []entry) {
	s.recordsBefore, s.bytesBefore = s.recordsBefore+int64(len(records)), s.bytesBefore+b.size
	if b.badCRC {
		if s.badCRCs++; s.firstBadCRC == nil {
			s.firstBadCRC = &Damage{s.File(s.Segments[segment].BaseOffset, ".log"), b.position, record.ErrChecksum.Error()}
		}
	}
}
