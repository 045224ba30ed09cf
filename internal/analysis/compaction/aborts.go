package compaction

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/txn"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// abort is an aborted transaction, from its first offset to that of its marker.
type abort struct{ producerID, first, last int64 }

// aborts are ordered by producer and marker.
type aborts []abort

func (a aborts) sorted() aborts {
	slices.SortFunc(a, func(x, y abort) int {
		return cmp.Or(cmp.Compare(x.producerID, y.producerID), cmp.Compare(x.last, y.last))
	})
	return a
}

// cover reports whether the producer's batch at offset belongs to one of the transactions.
func (a aborts) cover(producerID, offset int64) bool {
	i := sort.Search(len(a), func(i int) bool {
		return a[i].producerID > producerID || a[i].producerID == producerID && a[i].last >= offset
	})
	return i < len(a) && a[i].producerID == producerID && a[i].first <= offset
}

// readAborts returns the aborts that the cleaner knows of. It goes by the transaction indexes and
// not by the markers, except where the broker rebuilds an index as it starts. It overlooks those
// that end below the log start offset.
func (v view) readAborts(ctx context.Context, options segment.Options) (all aborts, err error) {
	var tracker *txn.Tracker
	for i := 0; i < len(v.Segments) && err == nil; i++ {
		s := &v.Segments[i]
		if !v.recovers(i) {
			if tracker = nil; s.HasTxnIndex {
				all, err = appendAborts(all, v.Partition, s.BaseOffset)
			}
			continue
		}
		if tracker == nil {
			tracker, err = v.trackerAt(ctx, i, options)
		}
		if err == nil {
			err = v.track(ctx, i, tracker, options, func(a abort) { all = append(all, a) })
		}
	}
	all = slices.DeleteFunc(all, func(a abort) bool { return a.last < v.offsets.LogStart })
	return all.sorted(), err
}

// trackerAt returns the transactions that are open where segment i starts.
func (v view) trackerAt(ctx context.Context, i int, options segment.Options) (*txn.Tracker, error) {
	tracker, from := new(txn.Tracker), i
	for ; from > 0; from-- {
		if snapshot, ok, err := v.snapshot(v.Segments[from].BaseOffset); err != nil {
			return nil, err
		} else if ok {
			tracker = txn.NewTracker(snapshot.Open())
			break
		}
	}
	for ; from < i; from++ {
		if err := v.track(ctx, from, tracker, options, func(abort) {}); err != nil {
			return nil, err
		}
	}
	return tracker, nil
}

// track follows the transactions of one segment up to its end or its first damage.
func (v view) track(ctx context.Context, i int, tracker *txn.Tracker, options segment.Options, onAbort func(abort)) error {
	var markers record.Reader
	err := v.read(ctx, i, options, func(c *segment.Cursor) error {
		for c.Next() {
			event, err := txn.Read(c.Batch(), &markers)
			if err != nil {
				return c.Locate(err)
			}
			if span, ended := tracker.Apply(event); ended && event.Kind == txn.Abort {
				onAbort(abort{span.ProducerID, span.FirstOffset, span.LastOffset})
			}
		}
		return nil
	})
	if _, damaged := errors.AsType[*segment.CorruptionError](err); damaged {
		return nil // the scan that follows meets it too
	}
	return err
}

func appendAborts(all aborts, p *facts.Partition, baseOffset int64) (aborts, error) {
	path := p.File(baseOffset, ".txnindex")
	file, err := vfs.Open(p.FS, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in, slot := bufio.NewReader(file), make([]byte, index.TxnEntrySize)
	for previous := int64(-1); ; {
		if _, err := io.ReadFull(in, slot); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		e := index.NewTxns(slot, baseOffset).Entry(0)
		if e.LastOffset <= previous {
			return all, nil // markers rise, so the rest is no index
		}
		all, previous = append(all, abort{e.ProducerID, e.FirstOffset, e.LastOffset}), e.LastOffset
	}
}
