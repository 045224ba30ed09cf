package dumplog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

// A log is printed in parts, several at a time. Each part hands its output over in blocks and waits
// when the writer falls behind, so memory does not depend on how far the batches inflate.
const (
	partBytes   = 4 << 20
	partRecords = 8192
	blockBytes  = 256 << 10
	partBlocks  = 16
	// maxJobs is as many as one writer can serve.
	maxJobs = 8
)

// shortTail is the most bytes that Kafka takes for the end of the data, whatever they hold.
const shortTail = 17

var blockPool = sync.Pool{New: func() any { return new(make(line, 0, blockBytes+blockBytes/4)) }}

func (d *dumper) dumpLog(ctx context.Context, path string) error {
	base, _, err := baseOffset(path)
	if err != nil {
		return err
	}
	d.println(fmt.Sprint("Log starting offset: ", base))
	return d.dumpBatches(ctx, path)
}

func (d *dumper) dumpRaftSnapshot(ctx context.Context, path string) error {
	name := filepath.Base(path)
	switch id := statefile.ParseFileName(name); {
	case name == statefile.BootstrapFile:
		d.println("KRaft bootstrap snapshot")
	case id.Kind == statefile.RaftSnapshot && id.Numbered:
		d.println(fmt.Sprintf("Snapshot end offset: %d, epoch: %d", id.Offset, id.Epoch))
	default:
		return fmt.Errorf("%s: the name does not give a snapshot's end offset and epoch", path)
	}
	return d.dumpBatches(ctx, path)
}

// part is the batches that lie between two positions.
type part struct {
	from, to int64
	blocks   chan *line
	// The rest may be read once blocks is closed.
	order order
	err   error
}

// logDump is the dump of one file of batches.
type logDump struct {
	*dumper
	file  *segment.File
	limit int64
	parts chan *part
	// turns has an element for each part that is being printed. Parts take their turns in order, so
	// one that waits for the writer never keeps out an earlier one.
	turns chan struct{}
	// end is where the whole batches end. It may be read once parts is closed.
	end     int64
	stopped error
	running sync.WaitGroup
}

func (d *dumper) dumpBatches(ctx context.Context, path string) (err error) {
	options := d.Segment
	options.SparePageCache = vfs.IsLocked(options.FS, filepath.Join(path, "..", "..", statefile.LockFile))
	file, err := segment.Open(path, options)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	if d.MaxBytes < 0 {
		return fmt.Errorf("--max-bytes is negative: %d", d.MaxBytes)
	}
	jobs := min(partition.Jobs(d.Segment), maxJobs)
	l := logDump{dumper: d, file: file, limit: file.Size(), parts: make(chan *part, jobs), turns: make(chan struct{}, jobs)}
	if d.MaxBytes != unlimited {
		l.limit = min(l.limit, int64(d.MaxBytes))
	}

	ctx, cancel := context.WithCancel(ctx)
	defer l.running.Wait()
	defer cancel()
	l.running.Go(func() {
		defer close(l.parts)
		l.stopped = file.View(ctx, func(c *segment.Cursor) error { return l.split(ctx, c) })
	})
	if err := l.writeParts(); err != nil {
		return err
	}
	return l.finish()
}

// split walks the headers and starts a part for each run of batches.
func (l *logDump) split(ctx context.Context, c *segment.Cursor) error {
	var from, records int64
	for c.Next() && c.Position()+int64(c.Batch().Size()) <= l.limit {
		l.end = c.Position() + int64(c.Batch().Size())
		if records++; l.deep() {
			records += int64(max(c.Batch().Count(), 0))
		}
		if l.end-from >= partBytes || records >= partRecords {
			if err := l.start(ctx, from); err != nil {
				return err
			}
			from, records = l.end, 0
		}
	}
	return l.start(ctx, from)
}

func (l *logDump) start(ctx context.Context, from int64) error {
	p := &part{from: from, to: l.end, blocks: make(chan *line, partBlocks)}
	if err := send(ctx, l.turns, struct{}{}); err != nil {
		return err
	}
	if err := send(ctx, l.parts, p); err != nil {
		return err
	}
	l.running.Go(func() {
		defer func() { <-l.turns }()
		defer close(p.blocks)
		printer := newPrinter(&l.Options, func(block *line) error { return send(ctx, p.blocks, block) })
		err := l.file.View(ctx, func(c *segment.Cursor) error { return printer.batches(c, p.from, p.to) })
		p.order, p.err = printer.order, cmp.Or(err, printer.close())
	})
	return nil
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *logDump) writeParts() error {
	if err := l.out.Flush(); err != nil {
		return err
	}
	var whole order
	for p := range l.parts {
		for block := range p.blocks {
			if _, err := l.out.Write(*block); err != nil {
				return err
			}
			blockPool.Put(block)
		}
		if p.err != nil {
			return p.err
		}
		whole.join(p.order)
	}
	for _, step := range whole.stepsBack {
		l.alarms.add(offsetDisorder, l.file.Path(), step)
	}
	return nil
}

// finish judges what follows the last whole batch. Kafka counts a torn write and dies of the rest.
func (l *logDump) finish() error {
	left := l.limit - l.end
	if _, damaged := errors.AsType[*segment.CorruptionError](l.stopped); damaged {
		if left > shortTail && !errors.Is(l.stopped, record.ErrTruncated) {
			return l.stopped
		}
	} else if l.stopped != nil {
		return l.stopped
	}
	if left > 0 && l.MaxBytes == unlimited {
		l.println(fmt.Sprintf("Found %d invalid bytes at the end of %s", left, filepath.Base(l.file.Path())))
	}
	return nil
}

// order notes where the offsets of records fail to rise. Holes are normal after compaction.
type order struct {
	seen        bool
	first, last int64
	stepsBack   []pair
}

func (o *order) add(offset int64) {
	if !o.seen {
		o.seen, o.first = true, offset
	} else if offset <= o.last {
		o.stepsBack = append(o.stepsBack, pair{o.last, offset})
	}
	o.last = offset
}

func (o *order) join(later order) {
	if later.seen {
		o.add(later.first)
		o.last, o.stepsBack = later.last, append(o.stepsBack, later.stepsBack...)
	}
}
