package logdir

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// scanSegments reads batch headers where a broker would, and where the time index says nothing.
func (j *partitionJob) scanSegments(ctx context.Context) {
	p := j.p
	for i := range p.Segments {
		s := &p.Segments[i]
		untimed := s.TimeIndex != facts.Present || s.IndexTimestamp <= 0
		if i == len(p.Segments)-1 || !j.related && (untimed || retention.Rescans(p, i, retention.Version{})) {
			if err := summarize(ctx, p, s, facts.DepthEnds, j.options.Segment); err != nil {
				s.Unreadable = true
				j.failed(p.File(s.BaseOffset, ".log"), err)
			}
		}
	}
}

// summarize fills in a segment's Scan.
func summarize(ctx context.Context, p *facts.Partition, s *facts.Segment, depth facts.Depth, options segment.Options) error {
	if s.Bytes == 0 {
		s.Scan = &facts.Scan{
			Depth: facts.DepthFull, NextOffset: s.BaseOffset, MaxTimestamp: facts.NoTimestamp,
			MinTimestamp: facts.NoTimestamp,
		}
		return nil
	}
	file, err := partition.OpenSegment(p, s.BaseOffset, options)
	if err != nil {
		return err
	}
	defer vfs.Close(file)
	scan, err := file.Summarize(ctx, depth)
	// A batch that a broker writes into a preallocated file just then looks like bytes behind zeros.
	for try := 1; try < attempts && err == nil && scan.Tail == facts.TailCorrupt && !p.Marker.Clean(); try++ {
		reached := scan.ValidBytes
		if scan, err = file.Summarize(ctx, depth); scan.ValidBytes == reached {
			break
		}
	}
	if err == nil {
		s.Scan, s.Bytes, s.Unreadable = &scan, file.Size(), false // a live broker may have written since the stat
	}
	return err
}

// view lends fn a cursor on one segment.
func (j *partitionJob) view(ctx context.Context, s *facts.Segment, fn func(*segment.Cursor) error) error {
	options := j.options.Segment
	if options.Access == segment.Auto {
		options.Access = segment.Pread // only a few batches are wanted
	}
	return partition.ViewSegment(ctx, j.p, s.BaseOffset, options, fn)
}

// readOldest finds the first batch on disk.
func (j *partitionJob) readOldest(ctx context.Context) {
	i := slices.IndexFunc(j.p.Segments, func(s facts.Segment) bool { return s.Bytes > 0 })
	if i < 0 {
		return
	}
	s := &j.p.Segments[i]
	if s.Scan != nil {
		j.p.Oldest = s.Scan.First
		return
	}
	if noted := vfs.DigestOf(j.fsys, j.p.File(s.BaseOffset, ".log")); noted != nil && noted.Scan.First != nil {
		j.p.Oldest = noted.Scan.First
		return
	}
	err := j.view(ctx, s, func(c *segment.Cursor) error {
		if c.Next() {
			batch := c.Batch()
			j.p.Oldest = &facts.BatchHeader{BaseOffset: batch.BaseOffset(), MaxTimestamp: batch.MaxTimestamp(), Magic: batch.Magic()}
		}
		return nil
	})
	if _, damaged := errors.AsType[*segment.CorruptionError](err); damaged {
		err = summarize(ctx, j.p, s, facts.DepthHeaders, j.options.Segment) // its tail shows the damage
	}
	if err != nil {
		j.failed(j.p.File(s.BaseOffset, ".log"), err)
	}
}

// readProducers summarises the producer snapshot that a broker loads.
func (j *partitionJob) readProducers(files *partition.Listing) {
	snapshot, passed, err := partition.NewestSnapshot(j.p, files.SnapshotOffsets(0, End))
	for _, corrupt := range passed {
		j.report(facts.Finding{
			Code: finding.BadProducerSnapshot, Severity: facts.Info, Path: corrupt.Path, DataLost: new(false),
			Message: corrupt.Error() + "; a broker drops it and replays the log from an older one",
		})
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		j.report(unreadable(failure.Path, err))
	} else if snapshot != nil {
		j.p.Producers = &facts.Producers{Offset: snapshot.Offset, Bytes: snapshot.Bytes, Count: snapshot.Len(), Open: snapshot.Open()}
	}
}

// txnEntriesChecked bounds what a verdict reads of a transaction index. Its entries rise, so a
// sound one that starts at or above the base offset stays there.
const txnEntriesChecked = 128

// hasBadTxnEntry reports whether an entry of the .txnindex ends below the segment.
func (j *partitionJob) hasBadTxnEntry(files *partition.SegmentFiles) (bool, error) {
	file, err := vfs.Open(j.fsys, j.file(files.TxnIndex.Name))
	if err != nil {
		return false, err
	}
	defer vfs.Close(file)
	buffer := make([]byte, txnEntriesChecked*index.TxnEntrySize)
	for {
		n, err := io.ReadFull(file, buffer)
		entries := index.NewTxns(buffer[:n], files.Base)
		for i := range entries.Len() {
			if entries.Entry(i).LastOffset < files.Base {
				return true, nil
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return false, nil
		} else if err != nil || j.detail < facts.DetailDeep {
			return false, err
		}
	}
}
