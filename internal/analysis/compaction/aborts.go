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
	"github.com/kseg/kseg/internal/partition"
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
	for i := 0; i < len(v.Segments) && err == nil; {
		end := i + 1
		if v.recovers(i) {
			for end < len(v.Segments) && v.recovers(end) {
				end++
			}
			var rebuilt aborts
			rebuilt, err = v.rebuildAborts(ctx, i, end, options)
			all = append(all, rebuilt...)
		} else if v.Segments[i].HasTxnIndex {
			all, err = appendAborts(all, v.Partition, v.Segments[i].BaseOffset)
		}
		i = end
	}
	all = slices.DeleteFunc(all, func(a abort) bool { return a.last < v.offsets.LogStart })
	return all.sorted(), err
}

// rebuildAborts returns the aborts that recovery finds in the segments from i to before end. It
// learns what is open there from the newest producer snapshot before them.
func (v view) rebuildAborts(ctx context.Context, i, end int, options segment.Options) (found aborts, err error) {
	snapshot, _, err := partition.NewestSnapshot(v.Partition, partition.Bases(v.Segments[1:i+1]))
	if err != nil {
		return nil, err
	}
	snapshot, to := cmp.Or(snapshot, new(partition.Snapshot)), partition.End
	if end < len(v.Segments) {
		to = v.Segments[end].BaseOffset
	}
	open, markers := partition.NewTransactions(snapshot.Open()), new(record.Reader)
	read := v.pastDamage(options, func(facts.Finding) {}) // the scan that follows meets it too
	err = partition.ReadBatches(ctx, v.Partition, snapshot.Offset, to, read, func(c *partition.Cursor) error {
		if e, aborted, _ := open.Follow(c.Batch(), markers); aborted && e.LastOffset >= v.Segments[i].BaseOffset {
			found = append(found, abort{e.ProducerID, e.FirstOffset, e.LastOffset})
		}
		return nil
	})
	return found, err
}

func appendAborts(all aborts, p *facts.Partition, baseOffset int64) (aborts, error) {
	path := p.File(baseOffset, ".txnindex")
	file, err := vfs.Open(p.FS, path)
	if err != nil {
		return nil, err
	}
	defer vfs.Close(file)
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
