package partition

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// leadBytes is how much of a read stays on one core, so that a short one reads nothing ahead.
// Tests lower it.
var leadBytes int64 = 256 << 10

// strideBytes is how much one core reads between two results.
const strideBytes = 4 << 20

// reading is one pass over a range of a log's offsets.
type reading struct {
	selection
	ctx   context.Context
	log   *Log
	sink  consumer
	bases []int64 // of the segments that are believed to exist; shared with the log
	// reached is the offset behind the last batch that was read.
	reached int64
	lead    int64
	gaps    GapFinder
	// everyFile includes the segments that were not asked for.
	everyFile bool
	// onTrouble decides whether the read goes on.
	onTrouble func(trouble) error
}

func (l *Log) newReading(ctx context.Context, from, to int64, sink consumer) *reading {
	r := &reading{ctx: ctx, log: l, sink: sink, lead: leadBytes, onTrouble: l.onTrouble}
	r.from, r.to, r.dataOnly = from, to, l.options.View != Disk
	r.bases, r.gaps = l.bases, GapFinder{Partition: l.p, Options: l.options.Segment}
	return r
}

func (r *reading) run() error {
	i, exact := slices.BinarySearch(r.bases, r.from)
	if !exact {
		i = max(0, i-1)
	}
	for ; i < len(r.bases) && max(r.from, r.bases[i]) < r.to; i++ {
		if !r.everyFile && !r.log.p.Asked(r.bases[i]) {
			continue
		}
		file, err := r.open(r.bases[i])
		switch {
		case err == nil:
			err = r.readFile(file, i)
		case r.vanished(r.bases[i]):
			i, err = r.replace(i)
		default:
			err = r.onTrouble(r.unreadableFile(i, err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) vanished(base int64) bool {
	missing := func(suffix string) bool {
		_, err := vfs.Lstat(r.log.p.FS, r.log.path(base)+suffix)
		return errors.Is(err, fs.ErrNotExist)
	}
	return missing(".swap") && missing("") // in the order of the cleaner's renaming
}

// dropVanished forgets the segments from the i-th on that are gone, up to the first that is not.
func (r *reading) dropVanished(i int) (dropped bool) {
	end := i
	for end < len(r.bases) && r.vanished(r.bases[end]) {
		end++
	}
	r.drop(i, end)
	return end > i
}

func (r *reading) drop(i, end int) {
	if end > i {
		r.bases = slices.Concat(r.bases[:i], r.bases[end:])
	}
}

// replace deals with a segment that a live broker has removed, and returns the index of the one
// before it. The cleaner merges segments into the first of them, so the records may be there now.
func (r *reading) replace(i int) (int, error) {
	base := r.bases[i]
	r.drop(i, i+1)
	r.dropVanished(i)
	r.from = max(r.from, base)
	heir := i - 1
	for heir >= 0 && r.vanished(r.bases[heir]) {
		heir--
	}
	if heir >= 0 {
		if file, err := r.open(r.bases[heir]); err == nil {
			r.drop(heir+1, i)
			i = heir + 1
			if err := r.readFile(file, heir); err != nil || r.reached > base {
				return heir, err
			}
		}
	}
	return i - 1, r.onTrouble(r.vanishedFile(base, i))
}

// limitOf returns the offset below which the i-th segment's records lie.
func (r *reading) limitOf(i int) int64 {
	if i+1 < len(r.bases) {
		return r.bases[i+1]
	}
	if _, numbered := segment.ParseName(r.log.path(r.bases[i])); !numbered || r.bases[i] >= End-math.MaxInt32 {
		return End
	}
	return r.bases[i] + math.MaxInt32 + 1
}

// fileReading is the part of a reading that lies in one file.
type fileReading struct {
	*reading
	file   *segment.File
	index  int // in bases
	cursor Cursor
	// alone is set once the rest of the file is to be read on one core.
	alone bool
	// wasted counts the bytes of the batches that proved damaged.
	wasted int64
	// refusal is the error of the consumer or of onTrouble, as opposed to one of the file.
	refusal error
}

func (r *reading) readFile(file *segment.File, i int) error {
	defer file.Close()
	r.path, r.high, r.disordered = file.Path(), r.limitOf(i), false
	f := &fileReading{reading: r, file: file, index: i}
	err := file.View(r.ctx, f.read)
	r.reached = f.cursor.next
	if err == nil && r.log.wantsListedBytes && f.cursor.halt != haltBeyond && !r.preallocated(r.bases[i]) {
		err = r.cutSinceListing(file, i)
	}
	switch {
	case f.refusal != nil:
		return f.refusal
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case errors.Is(err, segment.ErrShrunk) && r.preallocated(r.bases[i]):
		return r.resume(i)
	case err != nil:
		return r.onTrouble(r.unreadableFile(i, err))
	case f.cursor.halt == haltEnd && !r.disordered:
		return r.checkGap(i)
	}
	return nil
}

// open opens a segment. One that a roll may trim is not mapped, since a fault would throw away
// what the caller has made of the records before it.
func (r *reading) open(base int64) (*segment.File, error) {
	options := r.log.options.Segment
	if r.preallocated(base) {
		options.Access = segment.Pread
	}
	path := r.log.path(base)
	file, err := segment.Open(path, options)
	if !errors.Is(err, fs.ErrNotExist) || r.log.file != "" {
		return file, err
	}
	if file, err = segment.Open(path+".swap", options); errors.Is(err, fs.ErrNotExist) {
		return segment.Open(path, options) // the cleaner may have renamed it just now
	}
	return file, err
}

// preallocated reports whether a segment was found empty or ending in zeros, which a roll cuts off.
func (r *reading) preallocated(base int64) bool {
	all := r.log.p.Segments
	i, found := Find(all, base)
	return found && all[i].Scan != nil && (all[i].Scan.Tail == facts.TailZeros || all[i].Bytes == 0)
}

// resume opens the i-th segment again, and reads on from the offset that was reached.
func (r *reading) resume(i int) error {
	r.from = max(r.from, r.reached)
	file, err := r.open(r.bases[i])
	if err != nil {
		return r.onTrouble(r.unreadableFile(i, err))
	}
	return r.readFile(file, i)
}

func (f *fileReading) read(batches *segment.Cursor) error {
	c := &f.cursor
	*c = Cursor{selection: &f.selection, segment: batches, first: End}
	c.moveTo(progress{pos: f.seek(batches), next: f.bases[f.index]})
	c.until = c.pos + f.lead
	for more := true; more && f.refusal == nil; {
		if f.refusal = f.sink.drain(c); f.refusal != nil {
			break
		}
		var err error
		if more, err = f.resume(); err != nil {
			return err
		}
	}
	batches.SeekPosition(0) // clears damage, which has been dealt with

	return nil //nolint:nilerr // a refusal is no error of the file
}

// seek returns the position from which to read. If there is damage on the way, that is its position.
func (f *fileReading) seek(batches *segment.Cursor) (pos int64) {
	if f.from > f.bases[f.index] {
		found := batches.SeekOffset(f.from)
		if pos = batches.Position(); !found {
			return pos
		}
	}
	if f.since != nil {
		batches.SeekTime(*f.since)
		pos = max(pos, batches.Position())
	}
	return pos
}

// resume deals with what has stopped the cursor, and reports whether the file has more.
func (f *fileReading) resume() (more bool, err error) {
	c := &f.cursor
	switch c.halt {
	case haltPaused:
		if f.lead = 0; !f.alone {
			f.alone = true
			err = f.sink.runAhead(f)
		}
		if c.until = c.pos + strideBytes; c.halt == haltPaused {
			c.halt = running
		}
	case haltBeyond:
		return f.checkBeyond(), nil
	case haltMisplaced:
		return f.checkMisplaced(), nil
	case haltDamaged:
		f.alone = true
		return f.passDamage()
	default:
		return false, nil
	}
	return true, err
}

// checkBeyond reports whether the batch that seems to end the range has a wrong offset. No CRC
// covers it, so only the following batch can tell.
func (f *fileReading) checkBeyond() (more bool) {
	c := &f.cursor
	last := c.next - 1
	if c.next < f.to {
		last = c.Batch().LastOffset()
	}
	if !c.segment.Next() || c.Batch().BaseOffset() > last || !c.Batch().ValidCRC() {
		return false
	}
	f.disorder(c.segment.Position(), c.Batch().BaseOffset(), last+1)
	return true
}

func (f *fileReading) checkMisplaced() (more bool) {
	c := &f.cursor
	switch base, last := c.Batch().BaseOffset(), c.Batch().LastOffset(); {
	case base >= c.next && f.dropVanished(f.index+1):
		f.high = f.limitOf(f.index) // the cleaner has merged the following segments into this one
		c.moveTo(c.progress)
	case base >= f.high && f.copiedTwice(last):
		return false
	default:
		f.disorder(c.pos, base, c.next)
	}
	return true
}

// copiedTwice reports whether the following segments hold the rest of this one, from the batch that
// ends at last. A copy that was made while the cleaner merged them has both.
func (f *fileReading) copiedTwice(last int64) bool {
	p, batches := f.log.p, f.cursor.segment
	if !Swapping(p) && !f.log.compaction().Mixed(p) || last >= f.bases[len(f.bases)-1] {
		return false
	}
	return !batches.Next() || batches.Batch().BaseOffset() > last // or else its own offset is wrong
}

func (f *fileReading) disorder(pos, offset, due int64) {
	f.refusal = f.onTrouble(f.misplacedBatch(pos, offset, due))
	f.disordered = true
	f.cursor.moveTo(f.cursor.progress)
}
