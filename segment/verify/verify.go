// Package verify finds damage in Kafka's files, and predicts what a starting broker would do.
//
// [Broker] and [Partition] read every batch once. They check its CRC and what no CRC covers: the
// framing, the order of offsets, the leader epochs, and the indexes, which a broker trusts without
// looking. [Predict] reads nothing, and tells as much about the start as the facts show.
//
// What a healthy broker leaves behind when it is killed, or copied while it runs, is at most a
// finding of severity [facts.Info].
package verify

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Options tune a check. The zero value suits most uses.
type Options struct {
	// Deep also decompresses and decodes every record.
	Deep bool
	// Read says how logs are read. Its Jobs bounds the whole check.
	Read segment.Options
	// Settings returns what the cluster says of a partition. If it is nil, Kafka's defaults apply.
	Settings func(*facts.Partition) Settings
	// OwnDisks says that the directories are the broker's own and no copy, so that a full disk
	// stops it.
	OwnDisks bool
	// Running tells [Partition] that a broker is using the directory, so that a file which vanishes
	// is no damage. [Broker] sees that for itself.
	Running bool
	// CleanerOff is set if log.cleaner.enable is false, so that the cleaner's checkpoint is not read.
	CleanerOff bool
	// MaxMapCount is vm.max_map_count on the broker's machine. Zero means 65,530.
	MaxMapCount int64
	// Layout is what the broker's settings make of its directories. If it is nil, their files tell.
	Layout *Layout
}

// Layout says what a broker's directories are for, by their [facts.Dir.Path].
type Layout struct {
	// LogDirs are those from which it loads partitions.
	LogDirs []string
	// MetadataDir is the one for the metadata log, or empty.
	MetadataDir string
}

// Settings are those that bear on a check. The zero value is Kafka's defaults.
type Settings struct {
	// Compacted is set if cleanup.policy has compact in it.
	Compacted bool
	// NeverExpires is set if no segment is deleted for its age.
	NeverExpires bool
	// IndexInterval is index.interval.bytes, or nil for the default.
	IndexInterval *int
	// IndexBytes is segment.index.bytes. If it is zero, any index is taken to fit.
	IndexBytes int64
	// Disowned, unless empty, is a clause that says why the cluster's metadata does not place this
	// replica on this broker.
	Disowned string
	// Unwanted is set if the topic is known to be deleted, or the replica to be moved away.
	Unwanted bool
}

func (o Options) settingsOf(p *facts.Partition) Settings {
	if o.Settings == nil {
		return Settings{}
	}
	return o.Settings(p)
}

func (s Settings) interval() int { return *cmp.Or(s.IndexInterval, new(index.DefaultInterval)) }

// Totals count what was read. Batches and Records leave out the damaged ones.
type Totals struct {
	Segments int64 `json:"segments"`
	Bytes    int64 `json:"bytes"`
	Batches  int64 `json:"batches"`
	Records  int64 `json:"records"`
}

// Add returns the sum of two totals.
func (t Totals) Add(other Totals) Totals {
	return Totals{t.Segments + other.Segments, t.Bytes + other.Bytes, t.Batches + other.Batches, t.Records + other.Records}
}

// BrokerResult is the outcome of checking one broker's directories.
type BrokerResult struct {
	// Partitions are in the order of [facts.Broker.Partitions].
	Partitions []*Result
	Prediction
}

// Result is the outcome of checking one partition.
type Result struct {
	Partition *facts.Partition
	Totals    Totals
	// Segments are those with damage or with an index that is not sound, by base offset.
	Segments []Segment
	// Epochs is the leader epoch checkpoint that the sound batches imply.
	Epochs []facts.Epoch
	// EpochsMalformed is set if leader-epoch-checkpoint does not parse, or is out of order.
	EpochsMalformed bool
	Findings        []facts.Finding

	log *loadableLog // nil if the partition was not seen whole
}

// Segment is what is wrong with one segment.
type Segment struct {
	BaseOffset int64
	// Path is the .log, or the .log.swap that will replace it.
	Path string
	// Unreadable is set if the log could not be read to its end, so that nothing else is known.
	Unreadable bool
	// Damage is ordered by position. All bytes outside it are sound batches with rising offsets.
	Damage                     []Damage
	Index, TimeIndex, TxnIndex IndexState
}

// IndexState is how an index compares with its log.
type IndexState uint8

// The states of an index.
const (
	// IndexSound agrees with the log. A .txnindex that is not needed counts as sound.
	IndexSound IndexState = iota
	// IndexMissing is needed and absent.
	IndexMissing
	// IndexUnfinished belongs to the active segment of a broker that was not stopped. It may be
	// padded, behind its log or ahead of it; the next start rebuilds it.
	IndexUnfinished
	// IndexWrong contradicts the log.
	IndexWrong
	// IndexUnchecked could not be read, or its log is damaged.
	IndexUnchecked
)

// Broker checks every partition of b and predicts its next start. Damage and unreadable files are
// findings; the error is the context's, or that of Options.Read.OnRead.
func Broker(ctx context.Context, b *facts.Broker, options Options) (*BrokerResult, error) {
	c := newChecker(options)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.jobs)
	result := new(BrokerResult)
	for dir, p := range b.Partitions() {
		r := &Result{Partition: p}
		result.Partitions = append(result.Partitions, r)
		check := c.newPartition(r)
		check.running = dir.Locked
		group.Go(func() error { return check.run(ctx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	logs := map[*facts.Partition]*loadableLog{}
	for _, r := range result.Partitions {
		logs[r.Partition], r.log = r.log, nil
	}
	result.Prediction = predict(b, options, func(p *facts.Partition) *loadableLog { return logs[p] })
	return result, nil
}

// Partition checks one partition, or only those of its segments that were asked for. The error is
// as for [Broker].
func Partition(ctx context.Context, p *facts.Partition, options Options) (*Result, error) {
	r := &Result{Partition: p}
	if err := newChecker(options).newPartition(r).run(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// checker shares the jobs among the segments of all partitions.
type checker struct {
	options Options
	jobs    int
	turns   *semaphore.Weighted
}

func newChecker(options Options) *checker {
	jobs := partition.Jobs(options.Read)
	if hook := options.Read.OnRead; hook != nil {
		options.Read.OnRead = func(ctx context.Context, n int) error {
			if err := hook(ctx, n); err != nil {
				return stopError{err}
			}
			return nil
		}
	}
	return &checker{options: options, jobs: jobs, turns: semaphore.NewWeighted(int64(jobs))}
}

// stopError is the caller's wish to stop, as opposed to a failure to read.
type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }
