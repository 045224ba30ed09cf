// Package traffic says who wrote what to each topic and when, and what would shrink it. It counts
// each partition once, and its memory follows neither the number of keys nor that of producers.
package traffic

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// Options say what [Analyze] reads.
type Options struct {
	// From and To, if set, select the batches whose largest timestamp is at least From and below To.
	From, To *int64
	// Deep also reads the records.
	Deep bool
	// Recompress, if set, asks what a broker would store with this codec.
	Recompress *record.Codec
	// AllProducers lists every producer exactly, at a cost in memory for each.
	AllProducers bool
	Segment      segment.Options
}

// window returns the times that are selected.
func (o Options) window() (from, to int64) {
	return *cmp.Or(o.From, new(int64(math.MinInt64))), *cmp.Or(o.To, new(int64(math.MaxInt64)))
}

func (o Options) selectsTime() bool { return o.From != nil || o.To != nil }

// Analyze reads the batches of a snapshot of [facts.DetailSurvey]. For a scan file it goes by the segments.
func Analyze(ctx context.Context, m *model.Model, options Options) (*Report, error) {
	snap := m.Snapshot
	r := &Report{Now: m.Now, From: options.From, To: options.To, FromScan: snap.Saved, Topics: []Topic{}, Growth: growthOf(snap)}
	topics := topicsOf(m)
	if snap.Saved && (options.Deep || options.Recompress != nil) {
		return nil, errors.New("a scan file holds no records, which --deep and --recompress need; give the log directory")
	}
	if err := source.NeedRecords(source.OfSnapshot(snap)...); err != nil {
		return nil, err
	}
	if options.Recompress != nil {
		r.Recompress = CompressionType(*options.Recompress)
	}
	r.Findings = append([]facts.Finding{}, snap.Findings...)
	if snap.Saved {
		for _, t := range topics {
			r.Topics = append(r.Topics, t.fromSegments(options, nil))
		}
	} else if err := r.read(ctx, m, topics, options); err != nil {
		return nil, err
	}
	for i, t := range topics {
		r.Bytes, r.OtherReplicas = r.Bytes+r.Topics[i].Bytes, r.OtherReplicas+len(t.copies)-len(t.replicas)
	}
	endQuietChanges(r.Topics)
	slices.SortStableFunc(r.Topics, func(a, b Topic) int { return cmp.Compare(b.Bytes, a.Bytes) })
	r.Findings = facts.SortFindings(finding.Distinct(r.Findings, keyOf))
	return r, nil
}

// findingKey tells findings apart that loading and reading, or two parts of a reading, have both made.
type findingKey struct {
	code          facts.Code
	path, message string
	position      int64
}

func keyOf(f facts.Finding) findingKey {
	if f.Position != nil {
		return findingKey{code: f.Code, path: f.Path, position: *f.Position}
	}
	return findingKey{code: f.Code, path: f.Path, message: f.Message}
}

// topic is the logs of one topic in one cluster.
type topic struct {
	name, cluster string
	// replicas has the most complete copy of each partition, and copies has them all.
	replicas, copies []*model.Replica
	bytes            int64
	// latest is the last time at which a batch can have been written.
	latest int64
}

// topicsOf leaves out the metadata log and the directories that no broker serves, unless there is nothing else.
func topicsOf(m *model.Model) (topics []*topic) {
	partitions := m.Partitions()
	if len(partitions) == 0 {
		for _, r := range m.Replicas() {
			partitions = append(partitions, &model.Partition{Topic: r.Topic, Replicas: []*model.Replica{r}})
		}
	}
	var t *topic
	for _, p := range partitions {
		if t == nil || t.name != p.Topic || t.cluster != p.ClusterID {
			t = &topic{name: p.Topic, cluster: p.ClusterID, latest: max(m.Now, m.Snapshot.TakenAt)}
			topics = append(topics, t)
		}
		best := model.Longest(p.Replicas)
		t.replicas, t.copies, t.bytes = append(t.replicas, best), append(t.copies, p.Replicas...), t.bytes+best.Bytes()
	}
	return topics
}

// describe returns what can be said of a topic from its bytes by partition and by time.
func (t *topic) describe(byPartition []int64, s *series) Topic {
	described := Topic{Topic: t.name, ClusterID: t.cluster, Change: findChange(s.timeline(), t.completeSince())}
	for i, r := range t.replicas {
		described.Partitions = append(described.Partitions, Partition{r.Number, byPartition[i]})
		described.Bytes += byPartition[i]
	}
	described.Skew = float64(slices.Max(byPartition)) * float64(len(byPartition)) / float64(max(described.Bytes, 1))
	s.shrinkTo(pointsReported)
	described.Timeline = s.timeline()
	return described
}

// completeSince returns the time from which the logs hold all that was written. Before it, retention
// or compaction has taken from some partition, and the topic would seem to have been slower.
func (t *topic) completeSince() (since int64) {
	for _, r := range t.replicas {
		if r.Oldest != nil && r.Segments[0].BaseOffset > 0 && believable(r.Oldest.MaxTimestamp, t.latest) {
			since = max(since, r.Oldest.MaxTimestamp)
		}
		for i := range r.Segments {
			if r.CleanerOffset.State != facts.Present || r.End(i) > r.CleanerOffset.Offset {
				break
			}
			if ms, _ := r.Timestamp(i); believable(ms, t.latest) {
				since = max(since, ms)
			}
		}
	}
	return since
}
