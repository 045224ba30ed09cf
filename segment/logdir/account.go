package logdir

import (
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// accountFor notes the files that are no segments and, in a survey, counts every file's space.
func (j *partitionJob) accountFor(dir *vfs.Dir, files []partition.File) {
	p := j.p
	counts := j.detail >= facts.DetailSurvey && p.Only == nil
	if counts {
		j.tally.addPath(j.fsys, p.Path+string(filepath.Separator)+".", &p.Usage.Bookkeeping) // the directory, also behind a link
	}
	for _, file := range files {
		if !file.IsDir() {
			j.accountForFile(dir, file, counts)
		} else if counts && p.Number >= 0 { // the search goes on below a folder that is no partition
			j.addTree(&j.tally, j.file(file.Name), 1, &p.Usage.Foreign)
		}
	}
}

// countSegment counts the space of a segment's files. A link counts as itself.
func (j *partitionJob) countSegment(dir *vfs.Dir, files *partition.SegmentFiles, stat *segmentStat) {
	count := func(e vfs.Entry, known *vfs.Info, into *facts.Size) {
		if known != nil && !e.IsLink() {
			j.tally.add(*known, into)
		} else if e.Name != "" && j.p.Only == nil {
			if info, err := dir.Stat(e.Name, false); err == nil {
				j.tally.add(info, into)
			}
		}
	}
	if count(files.Log, &stat.log, &j.p.Usage.Logs); j.p.Only == nil {
		count(files.TimeIndex, &stat.timeIndex, &j.p.Usage.Indexes)
		count(files.Index, nil, &j.p.Usage.Indexes)
		count(files.TxnIndex, nil, &j.p.Usage.Indexes)
	}
}

func (j *partitionJob) accountForFile(dir *vfs.Dir, file partition.File, counts bool) {
	p, leftover := j.p, file.IsLeftover()
	raftSnapshot := file.Current() && file.Kind == statefile.RaftSnapshot
	if p.Number >= 0 && isMisnamed(file.FileName) {
		p.Misnamed = append(p.Misnamed, file.Name)
		j.report(facts.Finding{
			Code: finding.ForeignFile, Severity: facts.Error, Path: j.file(file.Name),
			Message: "the broker will not start with this file in a partition. " +
				"It has the suffix of a segment's file, but no offset for a name",
			Remedy: "Move it out of the log directory.",
		})
	}
	if !counts && !leftover && !raftSnapshot {
		return
	}
	stat, err := dir.Stat(file.Name, false)
	switch {
	case err != nil: // it has vanished, as leftovers do
		return
	case leftover:
		p.Leftovers = append(p.Leftovers, facts.Leftover{Name: strings.Clone(file.Name), Bytes: stat.Bytes, ModTime: stat.ModTime})
	case raftSnapshot:
		p.Snapshots = append(p.Snapshots,
			facts.RaftSnapshot{EndOffset: file.Offset, Epoch: file.Epoch, Bytes: stat.Bytes, ModTime: stat.ModTime})
	}
	if counts {
		j.tally.add(stat, partitionFileSize(&p.Usage, file.FileName, leftover))
	}
}
