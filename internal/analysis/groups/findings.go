package groups

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Findings returns the rewinds, the offsets out of range, the dead groups, the groups that fill an
// offsets partition, and the damage that hides commits. Each group has at most one finding of a
// kind for each topic.
func (v *View) Findings(q Query) []facts.Finding {
	found := v.Damage()
	add := func(f *facts.Finding) {
		if f != nil {
			found = append(found, *f)
		}
	}
	for same := range byTopic(v.Offsets(q)) {
		add(rewound(same, q.Now))
		add(belowStart(same, q.Now))
		add(v.beyondEnd(same, q.Now))
	}
	add(dead(v.Summaries(q)))
	for _, u := range v.Usages(q) {
		add(busy(u))
	}
	return facts.SortFindings(found)
}

// Damage returns the damage that hides commits. Whatever speaks of unread records reports it.
func (v *View) Damage() (found []facts.Finding) {
	for _, c := range v.clusters {
		for _, l := range c.logs {
			if l.Damage != nil {
				found = append(found, unreadable(l.OffsetsLog))
			}
		}
	}
	return found
}

// byTopic yields the runs of rows that share their group and topic. Each is valid until the next.
func byTopic(rows iter.Seq[Offset]) iter.Seq[[]Offset] {
	return func(yield func([]Offset) bool) {
		var run []Offset
		for row := range rows {
			if len(run) > 0 && (row.ClusterID != run[0].ClusterID || row.Group != run[0].Group || row.Topic != run[0].Topic) {
				if !yield(run) {
					return
				}
				run = run[:0]
			}
			run = append(run, row)
		}
		if len(run) > 0 {
			yield(run)
		}
	}
}

// worst returns the row with the greatest positive measure, or nil, and how many have one.
func worst(rows []Offset, measure func(*Offset) int64) (row *Offset, count int) {
	var greatest int64
	for i := range rows {
		m := measure(&rows[i])
		if m > 0 {
			count++
		}
		if m > greatest {
			row, greatest = &rows[i], m
		}
	}
	return row, count
}

// finding places a finding at the row. It is a warning if it is certain and the group is alive.
func (o *Offset) finding(code facts.Code, certain bool, now int64) *facts.Finding {
	f := &facts.Finding{Code: code, Severity: facts.Info, Topic: o.Topic, Partition: new(o.Partition), Path: o.Source}
	if certain && !o.Doubtful && !isDead(o.position.group, o.position.log, now) {
		f.Severity = facts.Warning
	}
	return f
}

func (o *Offset) place() string { return fmt.Sprintf("%s-%d", o.Topic, o.Partition) }

func others(count int) string {
	if count <= 1 {
		return ""
	}
	return " The same holds for " + text.Count(count-1, "more partition") + " of the topic."
}

// longestRewind is zero if there is none.
func (o *Offset) longestRewind() facts.Rewind {
	if len(o.Rewinds) == 0 {
		return facts.Rewind{}
	}
	return slices.MaxFunc(o.Rewinds, byLength)
}

func rewound(rows []Offset, now int64) *facts.Finding {
	o, count := worst(rows, func(o *Offset) int64 { r := o.longestRewind(); return r.From - r.To })
	if o == nil {
		return nil
	}
	r := o.longestRewind()
	f := o.finding(finding.GroupRewind, o.Offset < r.From, now)
	f.Offsets = &facts.OffsetRange{First: r.To, Last: r.From - 1}
	f.Message = fmt.Sprintf("Group %q went back by %s in %s at %s, from offset %d to %d", o.Group,
		text.Count(r.From-r.To, "record"), o.place(), text.Time(r.Time), r.From, r.To)
	f.Remedy = "Unless someone reset it, look in its consumers' logs at that time for an offset out of range " +
		"and for a commit that arrived late."
	if r.AfterRemoval {
		f.Message += ", after its offset had expired or been deleted"
		f.Remedy = "It then started where auto.offset.reset says. For a group that rests this long, raise offsets.retention.minutes."
	}
	if o.Offset < r.From {
		f.Message += fmt.Sprintf("; it is now at %d", o.Offset)
	} else {
		f.Message += "; it has passed that point again"
	}
	f.Message += "." + others(count)
	return f
}

func belowStart(rows []Offset, now int64) *facts.Finding {
	o, count := worst(rows, func(o *Offset) int64 {
		if o.OutOfRange != BelowStart {
			return 0
		}
		return *o.LogStartOffset - o.Offset
	})
	if o == nil {
		return nil
	}
	start := *o.LogStartOffset
	f := o.finding(finding.GroupOutOfRange, true, now)
	f.Offsets = &facts.OffsetRange{First: o.Offset, Last: start - 1}
	latest := "the end"
	if o.Resets != nil {
		latest = fmt.Sprintf("%d and skips %s more", o.Resets.Latest, text.Number(o.Resets.Latest-start))
	}
	f.Message = fmt.Sprintf("Group %q is at offset %d of %s, which starts at %d: %s went unread. With auto.offset.reset=earliest "+
		"it resumes at %d, with latest (the default) at %s, and with none it fails.%s",
		o.Group, o.Offset, o.place(), start, text.Count(start-o.Offset, "record"), start, latest, others(count))
	f.Remedy = "Before its consumers start, set auto.offset.reset=earliest. Keep records for longer than the group is away."
	return f
}

func (v *View) beyondEnd(rows []Offset, now int64) *facts.Finding {
	o, count := worst(rows, func(o *Offset) int64 {
		if o.OutOfRange != BeyondEnd || o.overtook() {
			return 0
		}
		return -*o.Lag
	})
	if o == nil {
		return nil
	}
	certain := v.endIsFinal(o)
	f := o.finding(finding.GroupOutOfRange, certain, now)
	earliest := "the start"
	if o.Resets != nil {
		earliest = fmt.Sprintf("%d and reads %s again", o.Resets.Earliest, text.Count(o.Resets.Latest-o.Resets.Earliest, "record"))
	}
	f.Message = fmt.Sprintf("Group %q is at offset %d of %s, which ends at %d. With auto.offset.reset=earliest it resumes at %s, "+
		"with latest (the default) at %d, and with none it fails.%s",
		o.Group, o.Offset, o.place(), *o.LogEndOffset, earliest, *o.LogEndOffset, others(count))
	if !certain {
		f.Message += " This copy of the partition may just be behind."
	}
	f.Remedy = fmt.Sprintf("Stop the group's consumers, and run kafka-consumer-groups --reset-offsets: with --to-offset %d "+
		"to read only new records, or with --to-earliest to read all of them again. ", *o.LogEndOffset) +
		"Do it before the log grows past the group's offset, or the records up to there are skipped unnoticed. " +
		"The usual causes are an unclean election and a restore."
	return f
}

// overtook reports whether the commit may have been made while the disk was being read.
func (o *Offset) overtook() bool {
	return o.replica != nil && !o.replica.Marker.Clean() && o.CommittedAt != nil && o.position.listedEnd == nil &&
		*o.CommittedAt >= o.replica.Broker.TakenAt
}

// endIsFinal reports whether the partition had no more records than the row says when the commit
// was seen. A copy of a running broker, or one replica of several, may be behind.
func (v *View) endIsFinal(o *Offset) bool {
	p, r := o.position, o.replica
	if p.listedEnd != nil {
		return true
	}
	if r == nil || !r.Marker.Clean() || p.log == nil {
		return false
	}
	at := topicPartition{o.Topic, o.Partition}
	if a := r.Assignment; a != nil && len(a.Replicas) > len(v.clusterOf(r.Broker).replicas[at]) {
		return false
	}
	return p.log.broker.Dirs[0].Marker.Clean()
}

func dead(groups []Summary) *facts.Finding {
	groups = slices.DeleteFunc(groups, func(s Summary) bool { return !s.Dead || s.ExpiresAt == nil })
	if len(groups) == 0 {
		return nil
	}
	slices.SortStableFunc(groups, func(a, b Summary) int { return cmp.Compare(*a.ExpiresAt, *b.ExpiresAt) })
	names := make([]string, len(groups))
	for i, s := range groups {
		names[i] = fmt.Sprintf("%q", s.Group)
	}
	when := "at " + text.Time(*groups[0].ExpiresAt)
	if groups[0].Expired {
		when = "at a running broker's next check"
	}
	return &facts.Finding{
		Code: finding.GroupDead, Severity: facts.Info,
		Message: fmt.Sprintf("There have been no members and no commits for over a day in %s: %s. The first offsets expire %s.",
			text.Count(len(groups), "group"), text.List(names, 3), when),
		Remedy: "A group that returns after that starts where auto.offset.reset says. If one must not, raise offsets.retention.minutes.",
	}
}

func busy(u Usage) *facts.Finding {
	const (
		largeBytes = 1 << 30 // ten segments of the default size
		fastRate   = 100
		fastCount  = 1000
	)
	top := u.Groups[0]
	fast := top.CommitsPerSecond != nil && *top.CommitsPerSecond >= fastRate && top.Commits >= fastCount
	if 2*top.Bytes < u.ReadBytes || !fast && u.Bytes < largeBytes {
		return nil
	}
	f := &facts.Finding{
		Code: finding.GroupFillsOffsets, Severity: facts.Info, Topic: facts.OffsetsTopic, Partition: new(u.Partition), Path: u.Path,
		Bytes: u.Bytes, Message: u.String() + ".",
		Remedy: "Have the group commit every few seconds, not after every record. " +
			"Run kseg compaction to learn why old commits are still there.",
	}
	if u.Bytes >= largeBytes {
		f.Severity = facts.Warning
	}
	return f
}

// String names the group that wrote most, as a sentence without its full stop.
func (u Usage) String() string {
	if len(u.Groups) == 0 {
		return "No group's records were read"
	}
	top, part := u.Groups[0], "the "+text.Bytes(u.Bytes)
	if u.ReadBytes < u.Bytes {
		part = "the newest " + text.Bytes(u.ReadBytes)
	}
	s := fmt.Sprintf("Group %q wrote %s of %s in %s-%d",
		top.Group, text.Percent(top.Bytes, u.ReadBytes), part, facts.OffsetsTopic, u.Partition)
	if top.CommitsPerSecond != nil && *top.CommitsPerSecond >= 1 {
		s += fmt.Sprintf(", at %s a second", text.Count(int64(*top.CommitsPerSecond+0.5), "commit"))
	}
	return s
}

func unreadable(l *facts.OffsetsLog) facts.Finding {
	return facts.Finding{
		Code: finding.OffsetsUnreadable, Severity: facts.Error, Topic: facts.OffsetsTopic, Partition: new(l.Number),
		Path: l.Damage.Path, Position: new(l.Damage.Position),
		Message: "Commits cannot be read here (" + l.Damage.Cause + "), so the offsets written earlier may not be the latest.",
		Remedy: "Add another replica of this partition, or add --groups with the output of kafka-consumer-groups " +
			"--describe. kseg verify shows the damage.",
	}
}
