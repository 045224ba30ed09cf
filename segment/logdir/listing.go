package logdir

import (
	"context"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// segmentStat is what the first reading of a segment's files gave.
type segmentStat struct {
	log, timeIndex          vfs.Info
	logErr, timeErr, txnErr error
	// lastIndexed is the offset in the last slot of the time index.
	lastIndexed int64
}

// segmentsPerTask is the share of a large partition that one goroutine takes at a time.
const segmentsPerTask = 256

// statSegments does the work that every segment costs: a stat and one time index slot. It returns
// the lastIndexed of those that it keeps.
func (j *partitionJob) statSegments(ctx context.Context, dir *vfs.Dir, files []partition.SegmentFiles, goroutines int) ([]int64, error) {
	n := len(files)
	segments, stats, lastIndexed := make([]facts.Segment, n), make([]segmentStat, n), make([]int64, 0, n)
	err := inParallel(ctx, (n+segmentsPerTask-1)/segmentsPerTask, goroutines, func(task int) {
		slot := make([]byte, index.TimeEntrySize)
		for i := task * segmentsPerTask; i < min(n, (task+1)*segmentsPerTask); i++ {
			segments[i] = j.statSegment(dir, &files[i], &stats[i], slot)
		}
	})
	if err != nil {
		return nil, err
	}
	j.p.Segments = segments[:0]
	for i := range files {
		f, stat := &files[i], &stats[i]
		if j.detail >= facts.DetailSurvey && j.p.Asked(f.Base) {
			j.countSegment(dir, f, stat)
		}
		if stat.logErr != nil {
			j.p.Incomplete = !j.failed(j.file(f.Log.Name), stat.logErr) || j.p.Incomplete
			continue
		}
		if stat.timeErr != nil {
			j.failed(j.file(f.TimeIndex.Name), stat.timeErr)
		}
		if stat.txnErr != nil {
			j.failed(j.file(f.TxnIndex.Name), stat.txnErr)
		}
		j.p.Segments, lastIndexed = append(j.p.Segments, segments[i]), append(lastIndexed, stat.lastIndexed)
	}
	return lastIndexed, nil
}

func (j *partitionJob) statSegment(dir *vfs.Dir, files *partition.SegmentFiles, stat *segmentStat, slot []byte) facts.Segment {
	if stat.log, stat.logErr = dir.Stat(files.Log.Name, true); stat.logErr == nil && !stat.log.IsRegular() {
		stat.logErr = vfs.ErrNotRegular
	}
	s := facts.Segment{
		BaseOffset: files.Base, Bytes: stat.log.Bytes, ModTime: stat.log.ModTime,
		HasIndex: files.Index.Name != "", HasTxnIndex: files.TxnIndex.Name != "",
	}
	if stat.lastIndexed = s.BaseOffset - 1; files.TimeIndex.Name != "" {
		var whole bool
		lengthOnly := j.detail < facts.DetailSurvey && files.TimeIndex.Type == 0
		switch stat.timeIndex, whole, stat.timeErr = dir.ReadLastSlot(files.TimeIndex.Name, slot, lengthOnly); {
		case stat.timeErr != nil:
			s.TimeIndex = facts.Unreadable
		case whole:
			last := index.NewTimes(slot, s.BaseOffset).Entry(0)
			s.TimeIndex, s.IndexTimestamp, stat.lastIndexed = facts.Present, last.Timestamp, last.Offset
		default:
			s.TimeIndex = facts.Empty
		}
	}
	if s.HasTxnIndex {
		s.BadTxnIndex, stat.txnErr = j.hasBadTxnEntry(files)
	}
	return s
}
