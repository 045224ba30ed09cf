package doctor

import (
	"fmt"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// straddle is a partition's oldest kept segment, which has expired records beside fresh ones.
type straddle struct {
	*model.Replica
	index          int
	oldest, goesAt int64
	expiredBytes   int64 // if its records are spread evenly over its time
}

// slowRoll finds a topic whose segments span so long that its records outlive retention by half.
func (e *diagnosis) slowRoll(replicas []*model.Replica) Cause {
	var found []straddle
	var expired, whole, last int64
	for _, r := range replicas {
		if s, ok := e.straddleOf(r); ok {
			found = append(found, s)
			expired, whole, last = expired+s.expiredBytes, whole+r.Segments[s.index].Bytes, max(last, s.goesAt)
		}
	}
	if expired == 0 {
		return Cause{}
	}
	first := found[0]
	limit, _ := first.TimeLimit()
	rollMs := first.Settings.Int("segment.ms")
	cause := Cause{
		Finding: facts.Finding{
			Code: finding.SlowRoll, Severity: facts.Info, Bytes: expired,
			Path: first.File(first.Segments[first.index].BaseOffset, ".log"), Partition: new(first.Number),
			Message: fmt.Sprintf("the oldest records are %s old, although retention is %s. Kafka deletes a segment "+
				"only when its newest record has expired, and starts a new one only after %s or %s. So a record "+
				"can stay for %s",
				text.Duration(e.Now-first.oldest), text.Duration(limit), text.Duration(rollMs),
				text.Bytes(first.Settings.Int("segment.bytes")), text.Duration(limit+min(rollMs, text.Year))),
		},
		Avoid: "Do not lower retention.bytes, or delete records inside a partition's only segment. Neither frees " +
			"anything, because Kafka deletes only whole segments.",
	}
	roll := []Step{
		{
			Text: "Make the topic roll to a new segment sooner:",
			Command: first.Tools.Alter(first.Topic, kafkacmd.SetInt("segment.ms", min(rollMs, max(limit/4,
				text.Minute)))),
		},
		{Text: "A segment rolls only on a write, so wait for one more record in each partition."},
	}
	cause.Plans = []Plan{{
		Steps: roll, FreesBytes: whole, Loses: "You lose only expired records. " + permanent,
		Check: "Run kseg segments. It should show a new active segment.",
		Takes: "The space comes back when the present segments expire, " + text.Duration(max(last-e.Now, 0)) +
			" after their last write.",
		Undo: undoOf(first.Replica, "segment.ms"),
	}}
	var cuts []kafkacmd.Cut
	for _, s := range found {
		if s.End(s.index) <= s.Offsets.HighWatermark && s.Number >= 0 && s.State == facts.Live &&
			s.Policy.Tiering == nil && !s.Policy.Compact {
			cuts = append(cuts, kafkacmd.Cut{Topic: s.Topic, Partition: s.Number, Offset: s.End(s.index)})
		}
	}
	if cuts = highestCuts(cuts); len(cuts) == len(found) && first.Tools.HasDeleteRecords() {
		cause.Plans = append(cause.Plans, Plan{
			Steps: append(roll[:2:2], Step{
				Text: "Then delete the records of the old segments. If more records arrived before the roll, " +
					"run kseg doctor again for the new offsets:",
				Command: first.Tools.DeleteRecords(cuts...),
			}),
			FreesBytes: whole, Loses: "You lose all records in the old segments, including those that have not " +
				"expired.",
			Takes: retentionDelay(first.Replica), Check: lowWatermarks(cuts),
		})
	}
	return cause
}

func (e *diagnosis) straddleOf(r *model.Replica) (straddle, bool) {
	limit, limited := r.TimeLimit()
	shares := e.Retention.Partitions[e.byPath[r.Path]].Shares
	s := straddle{Replica: r}
	for len(shares) > 0 && shares[0].Verdict == retention.Delete {
		s.index, shares = s.index+shares[0].Segments, shares[1:]
	}
	if !limited || len(shares) == 0 || shares[0].Reason != retention.WithinLimits || r.Only != nil {
		return s, false
	}
	head := &r.Segments[s.index]
	switch {
	case head.Scan != nil && head.Scan.First != nil:
		s.oldest = head.Scan.First.MaxTimestamp
	case s.index == 0 && r.Oldest != nil:
		s.oldest = r.Oldest.MaxTimestamp
	}
	newest, _ := r.Timestamp(s.index)
	if s.oldest <= 0 || timestamp.Of(s.oldest, 0, e.Now) != timestamp.Plausible || newest <= s.oldest || e.Now-s.oldest-limit <= limit/2 {
		return s, false
	}
	s.goesAt = shares[0].NextAt
	s.expiredBytes = int64(float64(head.Bytes) * float64(e.Now-limit-s.oldest) / float64(newest-s.oldest))
	return s, true
}
