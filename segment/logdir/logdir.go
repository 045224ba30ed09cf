// Package logdir finds Kafka log directories and reads them into facts.
//
// It changes nothing and takes no lock, so it may run beside a live broker. A file that cannot be
// read becomes a finding, and the others are still read. Most programs want package inspect,
// which adds settings and verdicts.
package logdir

import (
	"cmp"
	"context"
	"io/fs"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Options say what [Load] reads, and how. The zero value reads what a verdict needs, on all cores.
type Options struct {
	// FS, if set, has the paths in place of the disk. It is also used as Segment.FS.
	FS     fs.FS
	Detail facts.Detail
	// Select, if set, chooses the partitions.
	Select func(topic string, partition int32) bool
	// Segment says how .log files are read. Its Jobs also bounds the partitions read at once.
	Segment segment.Options
	// OnPartition, if set, is told of progress. Calls do not overlap.
	OnPartition func(done, total int)
	// LockHeld says that the caller holds the lock on .lock. Load then leaves that file alone,
	// since closing it would release the lock.
	LockHeld bool
	// OwnTopics lets the metadata of a very large cluster be [facts.Metadata.Abridged], to save memory.
	OwnTopics bool
}

// maxDefaultJobs keeps the open files within a small ulimit. So many partitions are listed at once
// on any machine: a cold disk answers many requests in about the time of one.
const maxDefaultJobs = 32

// Load reads the facts below paths. A path may be a folder with log directories at any depth, a
// log directory, a partition or one of its files, or a tar or zip archive of such. Load fails if a
// path cannot be opened, or with [ErrNoData] if none of them holds Kafka's files.
func Load(ctx context.Context, paths []string, options Options) (*facts.Snapshot, error) {
	listers := options.Segment.Jobs
	if listers <= 0 {
		listers, options.Segment.Jobs = maxDefaultJobs, min(runtime.GOMAXPROCS(0), maxDefaultJobs)
	}
	if options.FS == nil {
		options.FS = options.Segment.FS
	}
	fsys, err := source.Open(ctx, options.FS, paths, source.Options{
		Select: options.Select, Deep: options.Detail >= facts.DetailDeep, Segment: options.Segment,
	})
	if err != nil {
		return nil, err
	}
	options.FS, options.Segment.FS = fsys, fsys
	l := &loader{Options: options, reporter: reporter{fsys: fsys, findings: source.Findings(fsys)}, takenAt: time.Now().UnixMilli()}
	found := newFinder(l)
	if err := found.searchAll(ctx, paths); err != nil {
		return nil, err
	}
	var jobs []*partitionJob
	for _, s := range found.logDirs {
		own := l.readLogDir(s)
		l.allowForLoss(s, own)
		jobs = append(jobs, own...)
	}
	if err := l.readPartitions(ctx, jobs, listers); err != nil {
		return nil, err
	}
	if l.Detail >= facts.DetailDeep {
		if err := l.readDeep(ctx, jobs); err != nil {
			return nil, err
		}
	}
	tallies := []*tally{&found.tally}
	for _, job := range jobs {
		tallies = append(tallies, &job.tally)
		l.findings = append(l.findings, job.findings...)
	}
	countSharedOnce(tallies)

	snap := &facts.Snapshot{Paths: paths, TakenAt: l.takenAt, Detail: l.Detail, Outside: found.outside}
	snap.Brokers = l.brokersOf(ctx, found.logDirs)
	snap.ZooKeepers = l.readZooKeepers(ctx, found.zooKeeperDirs)
	snap.Findings = facts.SortFindings(l.findings)
	return snap, context.Cause(ctx)
}

// loader holds the state of one call of Load.
type loader struct {
	Options
	reporter
	takenAt int64
}

func (l *loader) surveys() bool { return l.Detail >= facts.DetailSurvey }

// surveyedEnds is how many closed segments a survey reads the ends of without a cause, shared among
// the partitions. That takes milliseconds, and shows the torn ones in a small directory or one topic.
const surveyedEnds = 256

func (l *loader) readPartitions(ctx context.Context, jobs []*partitionJob, goroutines int) error {
	var progress sync.Mutex
	done := 0
	return inParallel(ctx, len(jobs), goroutines, func(i int) {
		if jobs[i].detail >= facts.DetailSurvey {
			jobs[i].closedEnds = surveyedEnds / len(jobs)
		}
		jobs[i].read(ctx, max(1, goroutines/len(jobs)))
		if l.OnPartition != nil {
			progress.Lock()
			defer progress.Unlock()
			done++
			l.OnPartition(done, len(jobs))
		}
	})
}

// inParallel calls work for 0 to n-1 on up to the given number of goroutines, until ctx is done.
func inParallel(ctx context.Context, n, goroutines int, work func(i int)) error {
	var group errgroup.Group
	group.SetLimit(goroutines)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		if goroutines == 1 {
			work(i)
			continue
		}
		group.Go(func() error { work(i); return nil })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}
