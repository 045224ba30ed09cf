// Package replica compares the copies of a partition that several brokers hold.
//
// Leader epochs say where two copies part and what a follower truncates; they are facts, so scan
// files suffice. The records confirm it, and show the differences that epochs cannot. Segment
// boundaries, the progress of retention and compaction are no differences.
package replica

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Report is the comparison of all partitions. Its lists are never nil.
type Report struct {
	// Partitions are ordered by cluster, topic and number, and include those with one copy.
	Partitions []Partition
	// Topics is the durability checklist, for the topics whose replicas are listed somewhere.
	Topics   []Durability
	Findings []facts.Finding
}

// Verdict says how the copies of a partition relate.
type Verdict string

// The verdicts.
const (
	Single Verdict = "single"  // only one copy was seen
	InStep Verdict = "in-step" // they agree, and end at the same offset
	Behind Verdict = "behind"  // they agree, as far as the shorter ones go
	// StartsLate copies agree, but one lacks old records that retention keeps.
	StartsLate Verdict = "starts-late"
	Diverged   Verdict = "diverged" // they hold different records
	Unknown    Verdict = "unknown"  // a copy cannot be read, or there is nothing to compare them by
)

// Evidence is how two copies are known to differ.
type Evidence string

// The kinds of evidence. A follower repairs only the first by itself.
const (
	ByEpochs  Evidence = "epochs"  // different leaders wrote the offset
	ByRecords Evidence = "records" // the records at the offset differ
	ByGap     Evidence = "gap"     // one copy lacks the offset, and the topic is not compacted
	ByKey     Evidence = "key"     // one compacted copy has missed a tombstone or a marker
)

// Partition is the copies of one partition side by side.
type Partition struct {
	ClusterID string
	Topic     string
	TopicID   string
	Partition int32
	Verdict   Verdict
	// FirstDifference is the lowest offset at which any two copies differ.
	FirstDifference *int64
	Evidence        Evidence
	// RecordsFrom is the offset from which records were compared, if they were. RecordsSkipped is
	// set if the copies also share older ones.
	RecordsFrom    *int64
	RecordsSkipped bool
	// KeysSkipped is set if compaction left too many differences to follow each key.
	KeysSkipped bool
	Copies      []Copy

	// compacted is set if the cleaner may have been at work on any copy.
	compacted bool
	// changed is set if a broker replaced segments while the records were being compared.
	changed bool
	pairs   []pair
}

// Name returns the topic and the number as Kafka joins them.
func (p *Partition) Name() string { return p.Copies[0].facts.Name() }

// Copy is one replica of a partition. A nil field is not known, or does not apply to a single copy.
type Copy struct {
	BrokerID       *int32
	Path           string
	Bytes          int64
	LogStartOffset int64
	HighWatermark  *int64
	LogEndOffset   *int64
	CleanerOffset  *int64
	Epochs         []facts.Epoch
	// InSync says whether the cluster's metadata has the replica in the ISR.
	InSync *bool
	// Leads is set on the copy with the latest leader epoch, which the others would follow.
	Leads bool
	// MostComplete is set on the copy whose election would lose the fewest records.
	MostComplete bool
	// TruncatesTo is where the copy's log would end on following the one that leads, before it
	// fetches anything. A copy without leader epochs goes back to its high watermark.
	TruncatesTo *int64
	// DropsAll is set if it ends below that copy's log start. It then begins anew at TruncatesTo.
	DropsAll  bool
	IfElected *Election

	facts   *facts.Partition
	replica *model.Replica
	cache   epochCache
	damage  *facts.Finding
	// lostEarly are the records before its start that retention keeps on other copies.
	lostEarly *facts.OffsetRange
}

// Label names the copy in a sentence.
func (c *Copy) Label() string {
	if c.BrokerID == nil {
		return c.Path
	}
	return fmt.Sprintf("broker %d", *c.BrokerID)
}

// Election is what follows if one copy becomes leader. Records are counted as offsets.
type Election struct {
	// LostRecords are those that only other copies have, each counted once. LostCommitted are
	// those of them below a high watermark, which producers and consumers took as safe.
	LostRecords   int64
	LostCommitted int64
	// MovesStartTo is the log start offset that the others take, if it is above one of theirs.
	MovesStartTo *int64
	// Truncations lists the followers whose logs get shorter.
	Truncations []Truncation
}

// Truncation is where one follower cuts its log.
type Truncation struct {
	BrokerID *int32
	Path     string
	To       int64
}

// Options tune [Compare].
type Options struct {
	// Deep compares all records that the copies share, and not only the newest.
	Deep bool
	// Topic, if set, chooses the topics of the durability checklist.
	Topic func(name string) bool
	// Segment says how .log files are read. Its Jobs bounds the partitions compared at once.
	Segment segment.Options
}

// Compare compares the live copies in a snapshot of [facts.DetailSurvey]. It reads their
// records unless the facts are saved ones.
func Compare(ctx context.Context, m *model.Model, options Options) (*Report, error) {
	partitions, replicated := gather(m), int64(0)
	for i := range partitions {
		p := &partitions[i]
		if len(p.Copies) > limits.ReplicaCopies {
			return nil, errkind.Newf(errkind.ErrLimit,
				"%d copies of %s, and the limit is %d: name fewer paths", len(p.Copies), p.Name(), limits.ReplicaCopies)
		}
		p.compareEpochs()
		replicated += 2 * int64(len(p.pairs))
	}
	if !m.Snapshot.Saved && replicated > 0 {
		reader := recordReader{options.Segment, max(limits.ReplicaBytes/replicated, limits.ReplicaLeastBytes), options.Deep}
		var group errgroup.Group
		group.SetLimit(partition.Jobs(options.Segment))
		for i := range partitions {
			group.Go(func() error { return reader.compare(ctx, &partitions[i]) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	wanted := func(topic *config.Layout) bool { return options.Topic == nil || options.Topic(topic.Name) }
	return newReport(partitions, checklist(m, wanted)), nil
}

// Findings returns the warnings and errors that the facts alone show. It touches no file.
func Findings(m *model.Model) []facts.Finding {
	partitions := slices.DeleteFunc(gather(m), func(p Partition) bool { return len(p.Copies) > limits.ReplicaCopies })
	for i := range partitions {
		partitions[i].compareEpochs()
	}
	seen := map[string]bool{}
	for i := range partitions {
		seen[partitions[i].Topic] = true
	}
	topics := checklist(m, func(topic *config.Layout) bool { // only a missing replica is worth a warning
		return (m.Snapshot.Topics == nil || seen[topic.Name]) && slices.ContainsFunc(topic.Partitions, underReplicated)
	})
	return slices.DeleteFunc(newReport(partitions, topics).Findings, func(f facts.Finding) bool { return f.Severity == facts.Info })
}

func newReport(partitions []Partition, topics []Durability) *Report {
	for i := range partitions {
		partitions[i].conclude()
	}
	found := slices.Concat(partitionFindings(partitions), durabilityFindings(topics))
	return &Report{Partitions: partitions, Topics: topics, Findings: facts.SortFindings(found)}
}
