package compaction

import (
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// recordFilter applies the cleaner's rules to one batch after another.
type recordFilter struct {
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

func (r *run) newRecordFilter(w window) *recordFilter {
	f := &recordFilter{run: r, last: w.last, committedData: map[int64]bool{}, abortedData: map[int64]bool{}}
	f.horizons, f.kafka4 = r.settings.Policy.Version.AtLeast(3, 1), r.settings.Policy.Version.AtLeast(4)
	f.Outcome = Outcome{Checkpoint: w.last + 1, OldestRemoved: facts.NoTimestamp, Remainders: make([]Remainder, len(r.Segments))}
	if clean := r.below(w.first); clean > 0 {
		f.legacyHorizon = r.Segments[clean-1].ModTime - r.settings.DeleteRetentionMs
	}
	return f
}

// visit judges a batch of a segment that the pass rewrites.
func (f *recordFilter) visit(segment int, b *batch, records []entry) error {
	f.noteBatch(segment, b, records)
	young := f.Segments[segment].ModTime > f.legacyHorizon
	spent := f.follow(b)
	f.kept = f.kept[:0]
	switch {
	case b.control && spent && f.due(b, young):
		f.Removed.Markers += int64(len(records))
	case b.control:
		f.kept = append(f.kept, records...)
	case b.aborted:
		f.Removed.Aborted += int64(len(records))
	default:
		f.filter(records, f.due(b, young))
	}
	if len(f.kept) > 0 {
		return f.rewrite(segment, b, records, spent)
	} else if f.keepsHeader(b) {
		return f.keep(segment, b, record.HeaderSize, -1)
	}
	return nil
}

// leave counts a batch of a segment that the pass leaves alone.
func (f *recordFilter) leave(segment int, b *batch, records []entry) error {
	f.noteBatch(segment, b, records)
	f.kept = append(f.kept[:0], records...)
	f.Tombstones.Unreached += f.keptTombstones()
	return f.keep(segment, b, b.size, b.horizonOr(-1))
}

func (b *batch) horizonOr(otherwise int64) int64 {
	if b.hasHorizon {
		return b.horizon
	}
	return otherwise
}

// follow tracks the transactions, and reports whether b is a marker of whose transaction the pass
// has met no batch.
func (f *recordFilter) follow(b *batch) (spent bool) {
	committed, aborted := f.committedData, f.abortedData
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
func (f *recordFilter) due(b *batch, youngSegment bool) bool {
	if b.legacy || !f.horizons {
		return !youngSegment
	}
	return b.hasHorizon && b.horizon <= f.now
}

func (f *recordFilter) filter(records []entry, tombstonesDue bool) {
	for i := range records {
		switch e := &records[i]; {
		case e.offset > f.last:
			f.kept = append(f.kept, *e)
		case !e.keyed:
			f.Removed.Keyless++
		case e.superseded:
			if f.Removed.Superseded++; e.timestamp >= 0 && (f.OldestRemoved < 0 || e.timestamp < f.OldestRemoved) {
				f.OldestRemoved = e.timestamp
			}
		case e.tombstone && tombstonesDue:
			f.Removed.Tombstones++
		default:
			f.kept = append(f.kept, *e)
		}
	}
}

// keepsHeader reports whether a batch without records stays, for the sake of its producer's state
// or of the log's last offset.
func (f *recordFilter) keepsHeader(b *batch) bool {
	if f.kafka4 && b.lastOffset+1 == f.offsets.HighWatermark {
		return true
	}
	if b.producerID < 0 {
		return false
	}
	p, active := f.producers[b.producerID]
	return active && (p.lastOffset == b.lastOffset || p.lastOffset < 0 && b.control && p.epoch == b.epoch)
}

func (f *recordFilter) keptTombstones() (n int64) {
	for i := range f.kept {
		if f.kept[i].tombstone {
			n++
		}
	}
	return n
}

// rewrite keeps a batch that has records left, and stamps it if they wait for a horizon.
func (f *recordFilter) rewrite(segment int, b *batch, records []entry, spent bool) error {
	converts := b.legacy && f.kafka4
	tombstones, horizon := f.keptTombstones(), b.horizonOr(-1)
	setsHorizon := (tombstones > 0 || spent) && !b.hasHorizon && f.horizons && (!b.legacy || converts)
	if setsHorizon {
		horizon = f.now + f.settings.DeleteRetentionMs // an overflow is Kafka's too, and stamps nothing
	}
	f.Tombstones.add(tombstones, horizon, f.horizons)
	size := b.size
	if setsHorizon || converts || len(f.kept) < len(records) {
		size = f.rebuiltSize(b, records, horizon)
	}
	return f.keep(segment, b, size, max(horizon, -1))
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
func (f *recordFilter) rebuiltSize(b *batch, records []entry, horizon int64) int64 {
	baseOffset, baseTimestamp := b.baseOffset, horizon
	if b.legacy {
		baseOffset = f.kept[0].offset
	}
	if horizon < 0 {
		baseTimestamp = f.kept[0].timestamp
	}
	size := sizeOf(f.kept, baseOffset, baseTimestamp)
	if b.compressed {
		f.Estimated = true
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

func (f *recordFilter) keep(segment int, b *batch, size, horizon int64) error {
	n := int64(len(f.kept))
	f.Records, f.Bytes = f.Records+n, f.Bytes+size
	f.Remainders[segment].Records += n
	f.Remainders[segment].Bytes += size
	if f.onKept == nil {
		return nil
	}
	f.keptOffsets = f.keptOffsets[:0]
	for i := range f.kept {
		f.keptOffsets = append(f.keptOffsets, f.kept[i].offset)
	}
	last := b.lastOffset
	if b.legacy && n > 0 { // only magic 2 can cover offsets beyond its records
		last = f.kept[n-1].offset
	}
	return f.onKept(Kept{last, f.keptOffsets, horizon})
}

// noteBatch counts a batch as it is before the pass.
func (f *recordFilter) noteBatch(segment int, b *batch, records []entry) {
	f.recordsBefore, f.bytesBefore = f.recordsBefore+int64(len(records)), f.bytesBefore+b.size
	if b.badCRC {
		if f.badCRCs++; f.firstBadCRC == nil {
			f.firstBadCRC = &Damage{f.File(f.Segments[segment].BaseOffset, ".log"), b.position, record.ErrChecksum.Error()}
		}
	}
}
