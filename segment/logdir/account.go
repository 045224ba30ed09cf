package logdir

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// accountFor notes the files that are no segments and, in a survey, counts every file's space.
func (j *partitionJob) accountFor(dir *vfs.Dir, files *listing) {
	p := j.p
	counts := j.detail >= facts.DetailSurvey
	for i := range files.segments {
		if s := &files.segments[i]; counts && p.Asked(s.base) {
			j.countSegment(s)
		}
	}
	counts = counts && p.Only == nil
	if counts {
		j.tally.addPath(j.fsys, p.Path+string(filepath.Separator)+".", &p.Usage.Bookkeeping) // the directory, also behind a link
	}
	slices.SortFunc(files.others, func(a, b listedFile) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.name, b.name))
	})
	for _, file := range files.others {
		if !file.mode.IsDir() {
			j.accountForFile(dir, file, files.isLeftover(file), counts)
		} else if counts && p.Number >= 0 { // the search goes on below a folder that is no partition
			j.addTree(&j.tally, j.file(file.name), 1, &p.Usage.Foreign)
		}
	}
}

func (j *partitionJob) countSegment(s *segmentFiles) {
	for _, file := range []struct {
		name string
		stat vfs.Info
		into *facts.Size
	}{{s.log, s.logStat, &j.p.Usage.Logs}, {s.timeIndex, s.timeStat, &j.p.Usage.Indexes}} {
		if s.linked && file.name != "" && isLink(j.fsys, j.file(file.name)) {
			continue // counted with the other files, as a link
		}
		if file.name == s.log || j.p.Only == nil {
			j.tally.add(file.stat, file.into)
		}
	}
}

func isLink(fsys fs.FS, path string) bool {
	info, err := vfs.Lstat(fsys, path)
	return err == nil && info.Type == fs.ModeSymlink
}

func (l *listing) isLeftover(file listedFile) bool {
	if file.Kind == statefile.Foreign || file.Suffix != statefile.NoSuffix {
		return file.Kind != statefile.Foreign
	}
	_, hasLog := slices.BinarySearchFunc(l.segments, file.Offset, func(s segmentFiles, base int64) int { return cmp.Compare(s.base, base) })
	return file.Canonical && isSegmentFile(file.Kind) && !hasLog
}

func (j *partitionJob) accountForFile(dir *vfs.Dir, file listedFile, leftover, counts bool) {
	p := j.p
	raftSnapshot := file.current() && file.Kind == statefile.RaftSnapshot
	if p.Number >= 0 && isMisnamed(file.FileName) {
		p.Misnamed = append(p.Misnamed, file.name)
		j.report(facts.Finding{
			Code: finding.ForeignFile, Severity: facts.Error, Path: j.file(file.name),
			Message: "has the suffix of a segment's file but no number; a broker does not start with it in a partition",
			Remedy:  "Move it out of the log directory.",
		})
	}
	if !counts && !leftover && !raftSnapshot {
		return
	}
	stat, err := dir.Stat(file.name, false)
	switch {
	case err != nil: // it has vanished, as leftovers do
		return
	case leftover:
		p.Leftovers = append(p.Leftovers, facts.Leftover{Name: strings.Clone(file.name), Bytes: stat.Bytes, ModTime: stat.ModTime})
	case raftSnapshot:
		p.Snapshots = append(p.Snapshots, facts.RaftSnapshot{EndOffset: file.Offset, Epoch: file.Epoch, Bytes: stat.Bytes, ModTime: stat.ModTime})
	}
	if counts {
		j.tally.add(stat, partitionFileSize(&p.Usage, file.FileName, leftover))
	}
}
