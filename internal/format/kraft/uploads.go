package kraft

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/segment/facts"
)

// Uploads replays one partition of the remote log metadata topic. The zero value is ready.
type Uploads struct {
	partitions map[remotePartition]map[wire.UUID]remoteCopy
}

// remoteCopy is a segment that is in remote storage, or on its way there.
type remoteCopy struct {
	finished bool
	spans    []facts.Copied
}

// Apply replays the value of the next record. One that is not yet committed may still be taken
// back, so it can withdraw a copy but not finish one. After an error the state cannot be trusted.
func (u *Uploads) Apply(value []byte, committed bool) error {
	rec, err := readRemote(value)
	if err != nil || rec.kind == typeSegmentSnapshot { // names no partition, and is not written to the topic
		return err
	}
	copies := u.copiesOf(rec.partition)
	existing, known := copies[rec.segment]
	switch {
	case rec.kind == typePartitionDelete:
		clear(copies)
	case rec.state >= deleteStarted:
		delete(copies, rec.segment)
	case rec.kind == typeSegmentAdded && rec.state == copyStarted && !known:
		copies[rec.segment] = remoteCopy{spans: rec.spans()}
	case rec.kind == typeSegmentUpdate && rec.state == copyFinished && known && committed:
		existing.finished = true
		copies[rec.segment] = existing
	}
	return nil
}

func (u *Uploads) copiesOf(p remotePartition) map[wire.UUID]remoteCopy {
	if u.partitions == nil {
		u.partitions = map[remotePartition]map[wire.UUID]remoteCopy{}
	}
	if u.partitions[p] == nil {
		u.partitions[p] = map[wire.UUID]remoteCopy{}
	}
	return u.partitions[p]
}

// spans divides a segment's offsets among its leader epochs.
func (rec *remoteRecord) spans() []facts.Copied {
	var spans []facts.Copied
	for i, e := range rec.epochs {
		span := facts.Copied{Epoch: e.Epoch, First: max(e.StartOffset, rec.start, 0), Last: rec.end}
		if i+1 < len(rec.epochs) {
			span.Last = min(span.Last, max(rec.epochs[i+1].StartOffset, 0)-1)
		}
		if span.First <= span.Last {
			spans = append(spans, span)
		}
	}
	return spans
}

// List returns what has been copied of each partition that the records name, by topic and number.
func (u *Uploads) List() []facts.Upload {
	var uploads []facts.Upload
	for p, copies := range u.partitions {
		var spans []facts.Copied
		for _, c := range copies {
			if c.finished {
				spans = append(spans, c.spans...)
			}
		}
		uploads = append(uploads,
			facts.Upload{Topic: p.topic, TopicID: p.id.String(), Partition: p.number, Copied: newestHistory(merge(spans))})
	}
	slices.SortFunc(uploads, func(a, b facts.Upload) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.TopicID, b.TopicID))
	})
	return uploads
}

// merge orders spans by epoch and offset, and joins those of one epoch that touch.
func merge(spans []facts.Copied) []facts.Copied {
	slices.SortFunc(spans, func(a, b facts.Copied) int {
		return cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.First, b.First))
	})
	var merged []facts.Copied
	for _, s := range spans {
		if n := len(merged) - 1; n >= 0 && merged[n].Epoch == s.Epoch && s.First-1 <= merged[n].Last {
			merged[n].Last = max(merged[n].Last, s.Last)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// newestHistory cuts each span where a later epoch begins. After an unclean election the new leader
// writes other records at the same offsets, and the old leader's copies do not hold them.
func newestHistory(spans []facts.Copied) []facts.Copied {
	last := int64(math.MaxInt64)
	for i := range slices.Backward(spans) {
		spans[i].Last = min(spans[i].Last, last)
		last = min(last, spans[i].First-1)
	}
	return slices.DeleteFunc(spans, func(s facts.Copied) bool { return s.Last < s.First })
}
