package logdir

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// partitionJob reads one partition directory.
type partitionJob struct {
	reporter
	options *Options
	takenAt int64
	p       *facts.Partition
	detail  facts.Detail
	related bool // the partition is read only as evidence about others
	tally   tally
	// closedEnds is how many of the newest closed segments have their ends read in any case.
	closedEnds int
	// changed is set when a file that was listed is gone or has shrunk, as under a live broker.
	changed bool
}

// attempts bounds how often a directory that keeps changing is listed again.
const attempts = 5

// read fills in the partition. It spreads its system calls over the given number of goroutines.
func (j *partitionJob) read(ctx context.Context, goroutines int) {
	blank := *j.p
	for attempt := range attempts {
		*j.p, j.reporter, j.tally, j.changed = blank, reporter{fsys: blank.FS}, tally{}, false
		if err := j.readOnce(ctx, goroutines); errors.Is(err, fs.ErrNotExist) {
			*j.p, j.findings = facts.Partition{}, nil
			return
		} else if err != nil {
			j.p.Incomplete = true
			j.report(unreadable(j.p.Path, err))
		}
		// A listing can miss the segments that a running broker creates meanwhile.
		if unsure := attempt == 0 && !blank.Marker.Clean() && hasHole(j.p); !j.changed && !unsure || ctx.Err() != nil {
			break
		}
	}
	j.p.Malformed = j.malformed
	for i := range j.findings {
		j.findings[i] = j.findings[i].In(j.p)
	}
}

func hasHole(p *facts.Partition) bool {
	return slices.ContainsFunc(p.Gaps, func(gap facts.Gap) bool { return gap.Kind == facts.GapBetween || gap.Trace != "" })
}

// isGone reports whether a partition was deleted while it was read.
func isGone(p facts.Partition) bool { return p.Path == "" }

func (j *partitionJob) readOnce(ctx context.Context, goroutines int) error {
	dir, err := vfs.OpenDir(j.fsys, j.p.Path)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := dir.Entries()
	if err != nil {
		return err
	}
	files := partition.NewListing(j.p, entries)
	lastIndexed, err := j.statSegments(ctx, dir, files.Segments, goroutines)
	if err != nil {
		return nil // cancelled, which Load reports
	}
	j.accountFor(dir, files.Others)
	j.p.TopicID, j.p.TopicIDFile = parseFile(&j.reporter, j.file(statefile.TopicIDFile),
		limits.CheckpointBytes, finding.BadIdentity, statefile.ParseTopicID)
	if j.p.Topic == facts.MetadataTopic {
		j.p.Quorum, _ = parseFile(&j.reporter, j.file(statefile.QuorumStateFile), limits.CheckpointBytes,
			finding.BadCheckpoint, statefile.ParseQuorum)
	}
	j.scanSegments(ctx)
	gaps := partition.GapFinder{Partition: j.p, Options: j.options.Segment}
	gaps.Find(ctx, files, lastIndexed, j.closedEnds)
	if j.detail >= facts.DetailSurvey {
		j.p.Epochs, _ = parseFile(&j.reporter, j.file(statefile.EpochsFile), limits.CheckpointBytes,
			finding.BadCheckpoint, statefile.ParseEpochs)
		j.readProducers(files)
		j.readOldest(ctx)
	}
	if !j.related && j.detail < facts.DetailDeep {
		j.locateOddities(ctx)
	}
	return nil
}

func (j *partitionJob) file(name string) string { return filepath.Join(j.p.Path, name) }

// failed reports why a listed file could not be read, unless it has only vanished.
func (j *partitionJob) failed(path string, err error) (vanished bool) {
	if errors.Is(err, segment.ErrShrunk) { // a roll trims a preallocated file
		j.changed = true // so this is reported only if the last attempt meets it too
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, lerr := vfs.Lstat(j.fsys, path); lerr != nil { // or else it is a link to nothing
			j.changed = true
			return true
		}
	}
	if !errors.Is(err, context.Canceled) {
		j.report(unreadable(path, err))
	}
	return false
}
