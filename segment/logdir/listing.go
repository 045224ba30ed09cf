package logdir

import (
	"context"
	"io/fs"
	"slices"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// listing is the entries of a partition directory, sorted into segments and the rest.
type listing struct {
	segments []segmentFiles // by base offset
	others   []listedFile
}

type listedFile struct {
	statefile.FileName
	name string
	mode fs.FileMode
}

// segmentFiles is a .log with its companions, and what their first reading gave.
type segmentFiles struct {
	base                     int64
	log, timeIndex, txnIndex string
	linked                   bool // the .log or the .timeindex is a symbolic link
	irregular                bool // one of them is no plain file
	hasIndex                 bool

	logStat, timeStat       vfs.Info
	logErr, timeErr, txnErr error
}

func (j *partitionJob) listFiles(dir *vfs.Dir) (*listing, error) {
	entries, err := dir.Entries()
	if err != nil {
		return nil, err
	}
	files, all := &listing{}, make([]listedFile, len(entries))
	bases := make([]int64, 0, len(all)/3)
	for i, entry := range entries {
		if all[i].name, all[i].mode = entry.Name, entry.Type; !entry.IsDir() {
			all[i].FileName = statefile.ParseFileName(all[i].name)
		}
		if all[i].current() && all[i].Kind == statefile.Log {
			bases = append(bases, all[i].Offset)
		}
	}
	slices.Sort(bases)
	files.segments = make([]segmentFiles, len(bases))
	files.others = all[:0]
	for _, file := range all {
		i, found := slices.BinarySearch(bases, file.Offset)
		switch {
		case !found || !file.current():
			files.others = append(files.others, file)
		case !files.segments[i].take(file) || file.mode&fs.ModeSymlink != 0:
			if j.detail >= facts.DetailSurvey { // only its size is still wanted
				files.others = append(files.others, file)
			}
		}
	}
	return files, nil
}

// current reports whether the file has the name under which a broker uses it.
func (f listedFile) current() bool { return f.Canonical && f.Suffix == statefile.NoSuffix }

// take notes one of the segment's files, and reports whether reading it will give its size.
func (s *segmentFiles) take(file listedFile) bool {
	s.base = file.Offset
	switch file.Kind {
	case statefile.Log:
		s.log = file.name
	case statefile.TimeIndex:
		s.timeIndex = file.name
	case statefile.TxnIndex:
		s.txnIndex = file.name
		return false
	default:
		s.hasIndex = s.hasIndex || file.Kind == statefile.Index
		return false
	}
	s.linked, s.irregular = s.linked || file.mode&fs.ModeSymlink != 0, s.irregular || file.mode != 0
	return true
}

// segmentsPerTask is the share of a large partition that one goroutine takes at a time.
const segmentsPerTask = 256

// statSegments does the work that every segment costs: a stat and one time index slot.
func (j *partitionJob) statSegments(ctx context.Context, dir *vfs.Dir, files *listing, goroutines int) error {
	n := len(files.segments)
	segments := make([]facts.Segment, n)
	err := inParallel(ctx, (n+segmentsPerTask-1)/segmentsPerTask, goroutines, func(task int) {
		slot := make([]byte, index.TimeEntrySize)
		for i := task * segmentsPerTask; i < min(n, (task+1)*segmentsPerTask); i++ {
			segments[i] = j.statSegment(dir, &files.segments[i], slot)
		}
	})
	if err != nil {
		return err
	}
	j.p.Segments = segments[:0]
	for i := range files.segments {
		s := &files.segments[i]
		if s.logErr != nil {
			j.p.Incomplete = !j.failed(j.file(s.log), s.logErr) || j.p.Incomplete
			continue
		}
		if s.timeErr != nil {
			j.failed(j.file(s.timeIndex), s.timeErr)
		}
		if s.txnErr != nil {
			j.failed(j.file(s.txnIndex), s.txnErr)
		}
		j.p.Segments = append(j.p.Segments, segments[i])
	}
	return nil
}

func (j *partitionJob) statSegment(dir *vfs.Dir, files *segmentFiles, slot []byte) facts.Segment {
	if files.logStat, files.logErr = dir.Stat(files.log, true); files.logErr == nil && !files.logStat.IsRegular() {
		files.logErr = vfs.ErrNotRegular
	}
	s := facts.Segment{
		BaseOffset: files.base, Bytes: files.logStat.Bytes, ModTime: files.logStat.ModTime,
		HasIndex: files.hasIndex, HasTxnIndex: files.txnIndex != "",
	}
	if files.timeIndex != "" {
		var whole bool
		files.timeStat, whole, files.timeErr = dir.ReadLastSlot(files.timeIndex, slot, j.detail < facts.DetailSurvey && !files.irregular)
		switch {
		case files.timeErr != nil:
			s.TimeIndex = facts.Unreadable
		case whole:
			s.TimeIndex, s.IndexTimestamp = facts.Present, index.NewTimes(slot, s.BaseOffset).Entry(0).Timestamp
		default:
			s.TimeIndex = facts.Empty
		}
	}
	if s.HasTxnIndex {
		s.BadTxnIndex, files.txnErr = j.hasBadTxnEntry(files)
	}
	return s
}
