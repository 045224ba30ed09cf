package logdir

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// largeSegmentBytes is the size from which a segment is worth several goroutines of its own.
const largeSegmentBytes = 16 << 20

// readDeep reads every batch. The segments of all partitions share the goroutines.
func (l *loader) readDeep(ctx context.Context, jobs []*partitionJob) error {
	type task struct {
		job *partitionJob
		s   *facts.Segment
		err error
	}
	var large, small []task
	for _, job := range jobs {
		for i := range job.p.Segments {
			switch s := &job.p.Segments[i]; {
			case job.related || s.Unreadable || !job.p.Asked(s.BaseOffset):
			case s.Bytes >= largeSegmentBytes:
				large = append(large, task{job: job, s: s})
			default:
				small = append(small, task{job: job, s: s})
			}
		}
	}
	run := func(tasks []task, together, each int) error {
		options := l.Segment
		options.Jobs = each
		err := inParallel(ctx, len(tasks), together, func(i int) {
			tasks[i].err = scanFully(ctx, tasks[i].job.p, tasks[i].s, options)
		})
		for _, t := range tasks {
			if t.err != nil {
				t.job.report(notReadDeep(t.job.p.File(t.s.BaseOffset, ".log"), t.err).In(t.job.p))
			}
		}
		return err
	}
	if err := run(large, 1, l.Segment.Jobs); err != nil {
		return err
	}
	if err := run(small, l.Segment.Jobs, 1); err != nil {
		return err
	}
	return inParallel(ctx, len(jobs), l.Segment.Jobs, func(i int) {
		if !jobs[i].related {
			jobs[i].locateOddities(ctx)
		}
	})
}

// errRewritten says that a closed segment is no longer the file whose indexes were read.
var errRewritten = errors.New("the segment was rewritten")

// scanFully reads every batch of a segment, unless a cleaner has replaced it since it was listed.
func scanFully(ctx context.Context, p *facts.Partition, s *facts.Segment, options segment.Options) error {
	read := *s
	if err := summarize(ctx, p, &read, facts.DepthFull, options); err != nil {
		return err
	}
	if active := s == &p.Segments[len(p.Segments)-1]; !active && (read.Bytes != s.Bytes || hasNewTimeIndex(p, &read)) {
		return errRewritten
	}
	*s = read
	return nil
}

// hasNewTimeIndex reports whether a time index that disagrees with the batches has been replaced
// or put back since it was read. Compaction can leave a segment with its old size.
func hasNewTimeIndex(p *facts.Partition, s *facts.Segment) bool {
	if s.TimeIndex == facts.Unreadable || s.Scan.MaxTimestamp < 0 || s.IndexTimestamp == s.Scan.MaxTimestamp {
		return false
	}
	dir, err := vfs.OpenDir(p.FS, p.Path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	slot := make([]byte, index.TimeEntrySize)
	_, whole, err := dir.ReadLastSlot(filepath.Base(p.File(s.BaseOffset, ".timeindex")), slot, false)
	if s.TimeIndex != facts.Present || err != nil {
		return whole || s.TimeIndex == facts.Present && errors.Is(err, fs.ErrNotExist)
	}
	return !whole || index.NewTimes(slot, s.BaseOffset).Entry(0).Timestamp != s.IndexTimestamp
}

func notReadDeep(path string, err error) facts.Finding {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, segment.ErrShrunk) || errors.Is(err, errRewritten) {
		f := notRead(path, "this segment was deleted, truncated or compacted while it was being read, "+
			"as a running broker does", "")
		f.Severity = facts.Info
		return f
	}
	return unreadable(path, err)
}
