package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Choose returns one copy of each partition, by topic and number, to read its records from: the most
// complete, unless damage makes another yield more under the given options. Directories that a broker
// has set aside count only for want of others. The findings say what that leaves out. The snapshot
// must be of [facts.DetailSurvey].
func Choose(ctx context.Context, m *model.Model, read partition.ReadOptions) ([]*model.Replica, []facts.Finding, error) {
	all := slices.SortedStableFunc(slices.Values(m.Replicas()), func(a, b *model.Replica) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	})
	window := max(limits.ReplicaBytes/int64(len(all)+1), limits.ReplicaLeastBytes)
	c := &chooser{reader: recordReader{options: read.Segment, window: window}, skipDamaged: read.SkipDamaged}
	// A folder that is not named like a partition is no copy of another.
	samePartition := func(a, b *model.Replica) bool { return a.Number == b.Number && a.Number >= 0 }
	var chosen []*model.Replica
	for _, topic := range runs(all, func(a, b *model.Replica) bool { return a.Topic == b.Topic }) {
		for _, copies := range runs(c.newestTopic(topic), samePartition) {
			best, err := c.choose(ctx, copies)
			if err != nil {
				return nil, nil, err
			}
			chosen = append(chosen, best)
		}
	}
	return chosen, c.findings, nil
}

// runs splits a list where two neighbours do not belong together.
func runs(all []*model.Replica, together func(a, b *model.Replica) bool) (split [][]*model.Replica) {
	for from, i := 0, 1; i <= len(all); i++ {
		if i == len(all) || !together(all[i-1], all[i]) {
			split, from = append(split, all[from:i]), i
		}
	}
	return split
}

type chooser struct {
	reader      recordReader
	skipDamaged bool
	findings    []facts.Finding
}

func (c *chooser) note(code facts.Code, r *model.Replica, format string, args ...any) *facts.Finding {
	c.findings = append(c.findings, finding.New(code, r.Path, fmt.Sprintf(format, args...)).In(r.Partition))
	return &c.findings[len(c.findings)-1]
}

// standing ranks a directory by its name: higher is nearer to being served.
func standing(r *model.Replica) int {
	if r.Disowned != "" {
		return len(setAside)
	}
	if i := slices.Index(setAside, r.State); i >= 0 {
		return i
	}
	return len(setAside)
}

var setAside = []facts.State{facts.Delete, facts.Future, facts.Stray}

// newestTopic leaves out the copies of other topics of the same name: deleted ones, and those of other clusters.
func (c *chooser) newestTopic(copies []*model.Replica) (kept []*model.Replica) {
	newest := slices.MaxFunc(copies, func(a, b *model.Replica) int {
		return cmp.Or(cmp.Compare(standing(a), standing(b)), model.Prefer(a.Disowned == "", b.Disowned == ""),
			model.Prefer(a.TopicID != "", b.TopicID != ""), cmp.Compare(lastModified(a), lastModified(b)))
	})
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	for _, r := range copies {
		switch {
		case differ(r.Broker.ClusterID, newest.Broker.ClusterID):
			c.note(finding.CopyLeftOut, r, "is left out, since it belongs to the cluster %s, and %s is read from the cluster %s",
				r.Broker.ClusterID, r.Topic, newest.Broker.ClusterID)
		case differ(r.TopicID, newest.TopicID):
			c.note(finding.CopyLeftOut, r, "is left out, since it has the topic id %s, and %s was created again with the id %s",
				r.TopicID, r.Topic, newest.TopicID)
		default:
			kept = append(kept, r)
		}
	}
	return kept
}

// lastModified returns the newest timestamp of a copy's segments.
func lastModified(r *model.Replica) (newest int64) {
	for i := range r.Segments {
		at, _ := r.Timestamp(i)
		newest = max(newest, at)
	}
	return newest
}

// choose returns the best of one partition's copies.
func (c *chooser) choose(ctx context.Context, copies []*model.Replica) (*model.Replica, error) {
	if len(copies) > limits.ReplicaCopies {
		return nil, fmt.Errorf("%d copies of %s, and the limit is %d: name fewer paths",
			len(copies), copies[0].Name(), limits.ReplicaCopies)
	}
	top := standing(slices.MaxFunc(copies, func(a, b *model.Replica) int { return cmp.Compare(standing(a), standing(b)) }))
	rivals := slices.DeleteFunc(slices.Clone(copies), func(r *model.Replica) bool { return standing(r) < top })
	chosen := &Copy{replica: rivals[0]}
	if len(rivals) > 1 {
		ranked, both, err := c.rank(ctx, rivals)
		if err != nil {
			return nil, err
		}
		if chosen, err = c.fullest(ctx, ranked); err != nil {
			return nil, err
		}
		if both != nil {
			c.note(finding.CopiesDiffer, chosen.replica, "is read, but the copies on %s and on %s differ from offset %d on",
				both.a.Label(), both.b.Label(), both.difference())
		}
	}
	best := chosen.replica
	if top < len(setAside) {
		c.note(finding.SetAsideCopy, best, "is read for %s, of which no live copy was given; it may be out of date", best.Name())
	}
	for _, other := range copies {
		c.noteUnread(chosen, other)
	}
	return best, nil
}

// rank orders copies by completeness. If any have diverged, it also returns the first two.
func (c *chooser) rank(ctx context.Context, copies []*model.Replica) ([]Copy, *pair, error) {
	// Among equals the higher watermark comes first, since a consumer's view ends there.
	slices.SortStableFunc(copies, func(a, b *model.Replica) int { return cmp.Compare(b.Offsets.HighWatermark, a.Offsets.HighWatermark) })
	var p, endless Partition
	for _, r := range copies {
		if r.Offsets.EndKnown {
			p.add(r)
		} else {
			endless.add(r)
		}
	}
	if len(p.Copies) > 1 {
		p.compareEpochs()
		if err := c.reader.compare(ctx, &p); err != nil {
			return nil, nil, err
		}
		p.conclude()
	}
	ranked := slices.SortedStableFunc(slices.Values(p.Copies), func(a, b Copy) int { return compareCompleteness(&b, &a) })
	return append(ranked, endless.Copies...), p.firstDifference(), nil
}

// yield is what reading a copy gives.
type yield struct {
	*Copy
	// worth is the offset that the read reaches, less the offsets that are lost before it.
	worth int64
	// loss is the first thing that the read leaves out, or nil.
	loss *facts.Finding
}

// fullest reads the copies in turn until one has no damage, and returns the one that yields most.
func (c *chooser) fullest(ctx context.Context, ranked []Copy) (*Copy, error) {
	var tried []yield
	for i := 0; i < len(ranked) && (i == 0 || tried[i-1].loss != nil); i++ {
		y, err := c.read(ctx, &ranked[i])
		if err != nil {
			return nil, err
		}
		tried = append(tried, y)
	}
	best := slices.MaxFunc(tried, func(a, b yield) int {
		return cmp.Or(cmp.Compare(a.worth, b.worth), model.Prefer(a.loss == nil, b.loss == nil))
	})
	for _, y := range tried {
		if y.loss != nil && y.Copy != best.Copy {
			passed := c.note(finding.CopyLeftOut, y.replica, "%s, so %s is read instead",
				strings.TrimSuffix(y.loss.Message, "."), text.Path(best.Path))
			passed.Path, passed.Position = cmp.Or(y.loss.Path, y.Path), y.loss.Position
			passed.Remedy = "kseg verify says what is wrong with this copy."
		}
	}
	return best.Copy, nil
}

// read checks the CRCs of a copy's batches, as far as an export would come.
func (c *chooser) read(ctx context.Context, one *Copy) (yield, error) {
	r, y := one.replica, yield{Copy: one}
	if r.Incomplete {
		y.loss = &facts.Finding{Message: "not all of its files can be examined"}
	}
	reached, lost := r.Offsets.LogStart, []*facts.OffsetRange{one.lostEarly}
	options := partition.ReadOptions{Segment: c.reader.options, SkipDamaged: c.skipDamaged, Compacted: r.Policy.Compact}
	options.OnFinding = func(f facts.Finding) {
		if partition.Omits(f) {
			y.loss, lost = cmp.Or(y.loss, &f), append(lost, f.Offsets)
		}
	}
	err := partition.ReadBatches(ctx, r.Partition, reached, partition.End, options, func(at *partition.Cursor) error {
		reached = at.Batch().LastOffset() + 1
		return nil
	})
	if err != nil && !errors.Is(err, partition.ErrIncomplete) {
		return y, err
	}
	if r.Offsets.EndKnown {
		reached = min(reached, r.Offsets.LogEnd) // no CRC covers a batch's offset
	}
	y.worth = reached
	for _, offsets := range lost {
		if offsets != nil {
			y.worth -= max(0, min(offsets.Last+1, reached)-offsets.First)
		}
	}
	return y, nil
}

// noteUnread says which offsets at either end only a copy that was not chosen has.
func (c *chooser) noteUnread(chosen *Copy, other *model.Replica) {
	best := chosen.replica
	read, unread := best.Offsets, other.Offsets
	lacks := func(from, to int64, severity facts.Severity) {
		if from < to {
			f := c.note(finding.CopyLeftOut, other, "these records are left out, since %s is read, which lacks them", text.Path(best.Path))
			f.Offsets, f.Severity = &facts.OffsetRange{First: from, Last: to - 1}, severity
		}
	}
	if unread.EndKnown {
		early := facts.Info // the cluster has deleted them, and not every broker had got that far
		if chosen.lostEarly != nil {
			early = facts.Warning
		}
		lacks(unread.LogStart, min(unread.LogEnd, read.LogStart), early)
		if read.EndKnown {
			lacks(max(unread.LogStart, read.LogEnd), unread.LogEnd, facts.Warning)
		}
	}
}
