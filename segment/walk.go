package segment

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/kseg/kseg/index"
)

const defaultChunkBytes = 4 << 20

func (f *File) chunkBytes() int64 {
	if f.options.ChunkBytes <= 0 {
		return defaultChunkBytes
	}
	return int64(f.options.ChunkBytes)
}

// Walk reads the log from the batch at position from, in chunks of about [Options.ChunkBytes], on
// up to [Options.Jobs] goroutines. It calls work with a cursor on each chunk, and passes the results
// to merge in the order of the file, on the caller's goroutine. Together the merged chunks are the
// batches that one cursor would yield, whatever the number of jobs and the state of the index.
//
// Work should call Next until it returns false, and may call Resync. It runs ahead on index entries
// that may prove wrong, and then its result is dropped: so it must have no effect but its result,
// which must hold no bytes of the cursor. If work or its cursor fails, or work stops before the end
// of its chunk, that result is still merged, and the walk ends with the error, if any. An error
// from merge ends it too.
func Walk[T any](ctx context.Context, f *File, from int64, work func(*Cursor) (T, error), merge func(T) error) error {
	jobs := f.options.Jobs
	if jobs <= 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	from = max(from, 0)
	f.noteUncached()
	var starts []index.OffsetEntry
	if jobs > 1 && f.size-from > f.chunkBytes() {
		var err error
		if starts, err = f.splits(ctx, from); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	w := walker[T]{ctx: ctx, file: f, work: work, starts: starts, turns: make(chan struct{}, jobs)}
	defer w.running.Wait()
	defer cancel()
	for pos := from; pos < f.size; {
		ch := w.chunkAt(pos)
		if ch.worked {
			if err := merge(ch.result); err != nil {
				return err
			}
		}
		if ch.err != nil || ch.reached < ch.end {
			return ch.err
		}
		pos = ch.reached
		f.uncached.Load().DropBefore(pos)
	}
	return nil
}

// chunk is the batches that start from start to before end.
type chunk[T any] struct {
	start, end int64
	// entry points at start, unless the chunk is known to start with a batch.
	entry   *index.OffsetEntry
	refuted bool // the log does not confirm entry, so nothing was done
	done    chan struct{}
	worked  bool // work returned, so result is set
	result  T
	reached int64 // where the following batch starts
	err     error
}

type walker[T any] struct {
	ctx     context.Context
	file    *File
	work    func(*Cursor) (T, error)
	starts  []index.OffsetEntry // of the chunks not yet begun
	begun   []*chunk[T]         // in the order of the file
	turns   chan struct{}
	running sync.WaitGroup
}

// chunkAt returns the finished chunk that starts at pos, and keeps the other jobs busy.
func (w *walker[T]) chunkAt(pos int64) *chunk[T] {
	for len(w.begun) > 0 && w.begun[0].start < pos {
		w.begun = w.begun[1:]
	}
	for len(w.starts) > 0 && w.starts[0].Position < pos {
		w.starts = w.starts[1:]
	}
	for len(w.starts) > 0 && len(w.begun) < 2*cap(w.turns) {
		w.beginNext(pos)
	}
	if len(w.begun) > 0 && w.begun[0].start == pos {
		if <-w.begun[0].done; !w.begun[0].refuted {
			return w.begun[0]
		}
		w.begun = w.begun[1:]
	}
	// No sound index entry points here.
	ch := &chunk[T]{start: pos, end: min(pos+w.file.chunkBytes(), w.file.size)}
	if len(w.begun) > 0 {
		ch.end = min(ch.end, w.begun[0].start)
	}
	w.run(ch)
	return ch
}

func (w *walker[T]) beginNext(reached int64) {
	start := w.starts[0].Position
	ch := &chunk[T]{start: start, end: min(start+2*w.file.chunkBytes(), w.file.size), done: make(chan struct{})}
	if start > reached {
		ch.entry = &w.starts[0]
	}
	if w.starts = w.starts[1:]; len(w.starts) > 0 {
		ch.end = min(ch.end, w.starts[0].Position)
	}
	w.begun = append(w.begun, ch)
	w.running.Go(func() {
		defer close(ch.done)
		w.run(ch)
	})
}

func (w *walker[T]) run(ch *chunk[T]) {
	w.turns <- struct{}{}
	defer func() { <-w.turns }()
	ch.err = w.file.View(w.ctx, func(c *Cursor) (err error) {
		c.end, c.stop, c.inChunk = ch.end, ch.end, true
		if ch.entry != nil {
			if _, ok := c.confirmOffset(*ch.entry); !ok && c.err == nil {
				ch.refuted = true
				return nil
			}
		}
		c.SeekPosition(ch.start)
		ch.result, err = w.work(c)
		ch.worked, ch.reached = true, c.pos
		return err
	})
}

// splits returns from, and after it about one entry of the offset index for each chunk. It reads
// nothing of the log: on a cold disk, each of those reads would be waited for alone.
func (f *File) splits(ctx context.Context, from int64) ([]index.OffsetEntry, error) {
	starts := []index.OffsetEntry{{Position: from}}
	err := f.view(ctx, Pread, func(c *Cursor) error {
		h := c.indexes()
		for target := from + f.chunkBytes(); target < f.size; target += f.chunkBytes() {
			i := h.lastOffsetSlot(func(e index.OffsetEntry) bool { return e.Position <= target })
			if i < 0 {
				continue
			}
			if e := h.offsetEntry(i); e.Position > starts[len(starts)-1].Position {
				starts = append(starts, e)
			}
		}
		return cmp.Or(h.err, c.err)
	})
	return starts, err
}
