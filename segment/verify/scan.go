package verify

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// bytesPerJob is the least length of a log for each job that works on it.
const bytesPerJob = 8 << 20

// errDisorder asks for another reading, batch by batch: a run of them is out of order, and some of
// it may be sound.
var errDisorder = errors.New("batches out of order")

// scan reads one segment and holds what it showed.
type scan struct {
	setting
	// explained is set if a finding about the swap file covers its broken end.
	explained bool

	fsys   fs.FS
	totals Totals
	err    error // a failure to read
	raw    *vfs.File

	position int64 // of the entry to come
	next     int64 // follows the last sound batch
	// jump is the last sound batch, if offsets were skipped just before it.
	jump         *jump
	thinned      int64 // counts the signs of compaction: skipped offsets and absent records
	maxTimestamp int64
	// stripped is set once an old message without a timestamp has been seen. A broker with
	// message.format.version 0.9 takes the timestamps off the messages, but still indexes them.
	stripped  bool
	damage    []Damage
	undecoded int64
	epochs    []epochRun

	offsets offsetCheck
	times   timeCheck
	txns    txnCheck
	loaded  loadable
}

// setting is what is known of a segment before it is read.
type setting struct {
	files
	partition *facts.Partition
	// limit is the next segment's base offset, or math.MaxInt64.
	limit int64
	// logEnds are offsets at which other files say that the log ends. Only the last segment has them.
	logEnds []int64
	// active is set for the last segment, and open if the broker has not closed it.
	active, open bool
	// trusted is set if a starting broker takes the log's end from this segment without recovery.
	trusted bool
	// live is set for an open segment whose broker is running.
	live bool
	// following is the path of the segment at limit, if a running broker may remove it.
	following string
	// foreign are the batches that an earlier reading showed to be another log's.
	foreign []sequence
}

// files are the paths of one segment. A path is empty if there is no such file.
type files struct {
	base                            int64
	bytes                           int64
	log, index, timeIndex, txnIndex string
	// swap is set if the log is a .swap file.
	swap bool
}

func (p *partitionCheck) newScan(listed partition.SegmentFiles) *scan {
	f := files{
		base: listed.Base, log: p.pathOf(listed.Log),
		index: p.pathOf(listed.Index), timeIndex: p.pathOf(listed.TimeIndex), txnIndex: p.pathOf(listed.TxnIndex),
	}
	if i, found := partition.Find(p.Segments, f.base); found {
		f.bytes = p.Segments[i].Bytes
	}
	return &scan{setting: setting{files: f, partition: p.Partition, limit: math.MaxInt64}}
}

// run fills s. Only a wish to stop is an error.
func (s *scan) run(ctx context.Context, p *partitionCheck) error {
	options := p.readOptions()
	options.Jobs = int(min(int64(p.jobs), 1+s.bytes/bytesPerJob))
	if err := p.turns.Acquire(ctx, int64(options.Jobs)); err != nil {
		return err
	}
	defer p.turns.Release(int64(options.Jobs))
	for _, singly := range []bool{false, true, true} {
		*s = scan{setting: s.setting, fsys: p.FS, next: s.base, maxTimestamp: facts.NoTimestamp}
		s.err = s.read(ctx, options, reading{deep: p.options.Deep, singly: singly}, p.settings)
		// A broker trims a preallocated segment when it rolls.
		if !errors.Is(s.err, segment.ErrShrunk) && !errors.Is(s.err, errDisorder) && !errors.Is(s.err, errForeign) {
			break
		}
	}
	if _, stop := errors.AsType[stopError](s.err); stop {
		return s.err
	}
	return ctx.Err()
}

func (s *scan) read(ctx context.Context, options segment.Options, how reading, settings Settings) (err error) {
	f, err := segment.Open(s.log, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close(), s.release()) }()
	s.bytes = f.Size()
	s.totals = Totals{Segments: 1, Bytes: s.bytes}
	s.offsets.open(s)
	s.times.open(s)
	s.txns.open(s)
	how.offsets, how.times = s.offsets.entries, s.times.entries
	work := func(c *segment.Cursor) (*chunk, error) { return readChunk(c, &how), nil }
	if err := segment.Walk(ctx, f, 0, work, s.merge); err != nil {
		return err
	}
	if err := s.dropHealed(ctx, f); err != nil {
		return err
	}
	s.finishOrder()
	if err := s.findForeign(ctx, f); err != nil {
		return err
	}
	s.offsets.finish(s)
	s.times.finish(s)
	s.txns.finish(s)
	return s.imitateBroker(ctx, f, settings)
}

// dropHealed forgets damage that is gone at a second look. A running broker writes into
// preallocated space under the reader's eyes.
func (s *scan) dropHealed(ctx context.Context, f *segment.File) error {
	if !s.live || !s.damaged() {
		return nil
	}
	return f.View(ctx, func(c *segment.Cursor) error {
		s.damage = slices.DeleteFunc(s.damage, func(d Damage) bool {
			c.SeekPosition(d.Position)
			return !d.sealed() && c.Next() && c.Batch().ValidCRC()
		})
		c.SeekPosition(0)
		return nil
	})
}

// release drops what only the reading needed, since a partition may have many thousand segments.
func (s *scan) release() error {
	s.offsets.release()
	s.times.release()
	s.txns.release()
	return s.raw.Close()
}

// rawFile gives the bytes that no cursor yields.
func (s *scan) rawFile() (f *vfs.File, err error) {
	if s.raw == nil {
		s.raw, err = vfs.Open(s.fsys, s.log)
	}
	return s.raw, err
}

func (s *scan) merge(ch *chunk) error {
	defer chunks.Put(ch)
	s.undecoded += ch.undecoded
	events, flaws := ch.events, ch.flaws
	for i := range ch.entries {
		e := &ch.entries[i]
		var event *partition.TxnEvent
		switch e.kind {
		case plain:
			if e.batches > 1 && e.first != s.next {
				return errDisorder
			}
		case transactional:
			event, events = &events[0], events[1:]
		case flawed:
			if err := s.addFlaw(flaws[0]); err != nil {
				return err
			}
			flaws = flaws[1:]
			continue
		}
		s.add(e, event)
	}
	return nil
}

// add takes a batch whose CRC holds. The usual batch passes every condition without a call.
func (s *scan) add(e *entry, event *partition.TxnEvent) {
	if s.position >= s.offsets.due {
		s.offsets.reach(s)
	}
	if e.first != s.next || e.last < e.first || s.jump != nil || len(s.damage) > 0 || s.foreign != nil {
		if !s.judgeOffsets(e) {
			return
		}
	}
	s.maxTimestamp = max(s.maxTimestamp, e.maxTimestamp)
	s.stripped = s.stripped || e.maxTimestamp < 0 && e.epoch < 0
	if e.last >= s.times.due {
		s.times.reach(s, e.last)
	}
	if n := len(s.epochs); n == 0 || s.epochs[n-1].epoch != e.epoch {
		s.epochs = append(s.epochs, epochRun{epoch: e.epoch, position: s.position, first: e.first})
	}
	s.epochs[len(s.epochs)-1].last = e.last
	if event != nil {
		s.txns.add(*event, e.count)
	}
	if e.count <= e.last-e.first {
		s.thinned++
	}
	s.totals.Batches += int64(e.batches)
	s.totals.Records += e.count
	s.position += e.size
	s.next = e.last + 1
}

// end follows the last offset that the segment holds or, to judge by its damage, has held.
func (s *scan) end() int64 {
	if n := len(s.damage); n > 0 && s.damage[n-1].Offsets != nil {
		return max(s.next, s.damage[n-1].Offsets.Last+1)
	}
	return s.next
}

func (s *scan) last() bool { return s.limit == math.MaxInt64 }

func (s *scan) overflows() bool { return s.next-1-s.base > math.MaxInt32 }

// unfinished reports whether d is what a broker leaves when it is caught writing.
func (s *scan) unfinished(d *Damage) bool {
	return partition.Unfinished(s.partition, s.active, partition.TailOf(d.Kind))
}

// damaged reports whether the log has more wrong with it than an unfinished write.
func (s *scan) damaged() bool {
	return len(s.damage) > 1 || len(s.damage) == 1 && !s.unfinished(&s.damage[0])
}
