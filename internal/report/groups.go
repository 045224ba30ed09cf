package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// How many rows of each table of groups are listed by default.
const (
	offsetsShown = 50
	statesShown  = 25
	rewindsShown = 10
	sharesShown  = 3
)

// Groups writes the committed offsets, the groups, their rewinds and what fills the offsets topic.
func (p *Printer) Groups(r *inspect.GroupsReport) {
	offsets := p.tallyOffsets(r)
	p.Lead(r.Findings)
	p.Labelled("", offsets.answer())
	if !r.Coverage.Complete() {
		p.Labelled("", offsetsCoverage(r.Coverage))
	}
	p.groupOffsets(offsets)
	p.groupStates(r)
	p.groupRewinds(offsets.rewound)
	p.offsetsPartitions(r.OffsetsPartitions)
	p.Caveats(nil, r.Findings)
}

// offsetsTally is what the screen needs of the committed offsets, of which there may be millions.
type offsetsTally struct {
	count, unknown  int
	lags            map[string]int64 // by group
	furthest        string
	severalClusters bool
	// shown are those for the table, and rewound those that have gone back.
	shown, rewound []inspect.GroupOffset
}

func (p *Printer) tallyOffsets(r *inspect.GroupsReport) *offsetsTally {
	const shortlist = 20 * offsetsShown
	t := &offsetsTally{lags: map[string]int64{}}
	for o := range r.EachOffset() {
		if t.count++; t.count == 1 {
			t.furthest = o.Group
		} else if o.ClusterID != t.shown[0].ClusterID {
			t.severalClusters = true
		}
		if o.Lag == nil {
			t.unknown++
		}
		if t.lags[o.Group] += lagOf(o); t.lags[o.Group] > t.lags[t.furthest] {
			t.furthest = o.Group
		}
		if len(o.Rewinds) > 0 {
			t.rewound = append(t.rewound, o)
		}
		if t.shown = append(t.shown, o); len(t.shown) >= shortlist && !p.All {
			t.shown = append(t.shown[:0], largest(t.shown, offsetsShown, urgencyOf)...)
		}
	}
	t.shown = largest(t.shown, min(len(t.shown), p.shown(t.count, offsetsShown)), urgencyOf)
	return t
}

func urgencyOf(o inspect.GroupOffset) int64 {
	if o.OutOfRange != "" {
		return 1 << 62
	}
	return lagOf(o)
}

func (t *offsetsTally) answer() string {
	if t.count == 0 {
		return "kseg found no committed offsets."
	}
	answer := "kseg found " + text.Count(t.count, "committed offset") + " of " +
		text.Count(len(t.lags), "consumer group") + "."
	if lag := t.lags[t.furthest]; lag > 0 {
		answer += fmt.Sprintf(" The furthest behind is %q, by %s.", t.furthest, text.Count(lag, "record"))
	} else if t.unknown == 0 {
		answer += " No group is behind."
	}
	if t.unknown > 0 {
		answer += fmt.Sprintf(" The lag of %d of the offsets is unknown, "+
			"because kseg does not know where their partitions end.", t.unknown)
	}
	return answer
}

func lagOf(o inspect.GroupOffset) int64 {
	if o.Lag == nil {
		return 0
	}
	return max(0, *o.Lag)
}

func offsetsCoverage(c inspect.OffsetsCoverage) string {
	s := groups.Coverage(c).Caveat()
	if c.PartitionsAssumed && c.Seen > 0 {
		s += fmt.Sprintf(" kseg assumed that the topic has %d partitions.", c.Partitions)
	}
	if c.Seen < c.Partitions && c.Files == 0 {
		s += " For groups on other brokers, add those brokers' log directories, or add --groups with the output of " +
			"kafka-consumer-groups --describe."
	}
	return s
}

// largest returns the n items that weigh most, in their own order.
func largest[T any](items []T, n int, weight func(T) int64) []T {
	order, weights := make([]int, len(items)), make([]int64, len(items))
	for i := range order {
		order[i], weights[i] = i, weight(items[i])
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), a-b) })
	kept := make([]T, 0, n)
	for _, i := range slices.Sorted(slices.Values(order[:n])) {
		kept = append(kept, items[i])
	}
	return kept
}

func (p *Printer) groupOffsets(offsets *offsetsTally) {
	table := text.NewTable("GROUP", "TOPIC", ">PARTITION", ">COMMITTED", ">LOG END", ">LAG", ">LAG IN BYTES",
		">LAG IN TIME", "NOTE")
	for _, o := range offsets.shown {
		table.Row(o.Group, o.Topic, strconv.Itoa(int(o.Partition)), strconv.FormatInt(o.Offset, 10), optional(o.LogEndOffset),
			optional(o.Lag), amount(o.LagBytes, text.Bytes), amount(o.LagMs, text.Duration), offsetNote(o, offsets.severalClusters))
	}
	p.Table(table)
	if rest := offsets.count - len(offsets.shown); rest > 0 {
		p.Line("Add --all to see %s more with less lag.", text.Number(int64(rest)))
	}
}

// amount returns a measure for a table: a question mark if it is not known, and a dash for none.
func amount(n *int64, format func(int64) string) string {
	switch {
	case n == nil:
		return "?"
	case *n == 0:
		return "-"
	default:
		return format(*n)
	}
}

func offsetNote(o inspect.GroupOffset, withCluster bool) string {
	var notes []string
	if withCluster {
		notes = append(notes, "cluster "+cmp.Or(o.ClusterID, "unknown"))
	}
	if o.OutOfRange != "" {
		notes = append(notes, strings.Replace(o.OutOfRange, "-", " the ", 1)+" of the log")
	}
	if o.Store == "zookeeper" {
		notes = append(notes, "in ZooKeeper")
	}
	if o.RewindCount > 0 {
		notes = append(notes, "was rewound")
	}
	if o.Doubtful {
		notes = append(notes, "may be stale")
	}
	if o.CommittedAt == nil {
		notes = append(notes, "from "+o.Source)
	}
	return strings.Join(notes, ", ")
}

func (p *Printer) groupStates(r *inspect.GroupsReport) {
	table := text.NewTable("GROUP", "TYPE", "STATE", "LAST ACTIVE", "OFFSETS EXPIRE", "OFFSETS STORED IN")
	shown := largest(r.Groups, p.shown(len(r.Groups), statesShown), func(g inspect.Group) int64 {
		return *cmp.Or(g.LastActive, new(int64))
	})
	expires := false
	for _, g := range shown {
		active := "?"
		if g.LastActive != nil {
			active = text.Time(*g.LastActive)
		}
		table.Row(g.Group, cmp.Or(string(g.Kind), "-"), groupState(g), active, groupExpiry(g), groupHome(g))
		expires = expires || g.ExpiresAt != nil
	}
	p.Table(table)
	if rest := len(r.Groups) - len(shown); rest > 0 {
		p.Line("Add --all to see %s more that were last active earlier.", text.Number(int64(rest)))
	}
	if slices.ContainsFunc(shown, func(g inspect.Group) bool { return g.State == "standalone" }) {
		p.Line("A standalone group commits offsets without having members, as consumers that call assign() do.")
	}
	if expires && r.ExpiryAssumed {
		p.Line("The expiry times assume the default offsets.retention.minutes. Add --config to be sure.")
	}
}

func groupState(g inspect.Group) string {
	switch {
	case g.Dead:
		return g.State + ", idle for over a day"
	case g.Members != nil && *g.Members > 0:
		return text.Count(*g.Members, "member")
	default:
		return g.State
	}
}

func groupExpiry(g inspect.Group) string {
	switch {
	case g.Expired:
		return "expired at " + text.Time(*g.ExpiresAt)
	case g.ExpiresAt != nil:
		return text.Time(*g.ExpiresAt)
	case g.State == "unknown":
		return "?"
	default:
		return "-"
	}
}

func groupHome(g inspect.Group) string {
	if g.Kind == facts.ZooKeeperGroup {
		return "ZooKeeper"
	}
	if g.OffsetsPartition == nil {
		return "-"
	}
	home := fmt.Sprintf("%s-%d", facts.OffsetsTopic, *g.OffsetsPartition)
	if g.State == "unknown" && len(g.OffsetsBrokers) > 0 {
		home += " on broker " + strings.Trim(strings.ReplaceAll(fmt.Sprint(g.OffsetsBrokers), " ", ", "), "[]")
	}
	return home
}

func (p *Printer) groupRewinds(offsets []inspect.GroupOffset) {
	type row struct {
		*inspect.GroupOffset
		facts.Rewind
	}
	var rows []row
	for i := range offsets {
		for _, r := range offsets[i].Rewinds {
			rows = append(rows, row{&offsets[i], r})
		}
	}
	table := text.NewTable("REWOUND AT", "GROUP", "TOPIC", ">PARTITION", ">FROM OFFSET", ">TO OFFSET", ">RECORDS", "")
	shown := largest(rows, p.shown(len(rows), rewindsShown), func(r row) int64 { return r.From - r.To })
	for _, r := range shown {
		note := ""
		if r.AfterRemoval {
			note = "after its offset was removed"
		}
		table.Row(text.Instant(r.Time), r.Group, r.Topic, strconv.Itoa(int(r.Partition)),
			strconv.FormatInt(r.From, 10), strconv.FormatInt(r.To, 10), strconv.FormatInt(r.From-r.To, 10), note)
	}
	p.Table(table)
	if rest := len(rows) - len(shown); rest > 0 {
		p.Line("Add --all to see %s shorter rewinds.", text.Number(int64(rest)))
	}
}

func (p *Printer) offsetsPartitions(partitions []inspect.OffsetsPartition) {
	table := text.NewTable("PARTITION", ">SIZE", "WRITTEN BY GROUP", ">SHARE", ">COMMITS", ">COMMITS A SECOND")
	shown := p.shown(len(partitions), sharesShown)
	for _, part := range partitions[:shown] {
		name, bytes := fmt.Sprintf("%s-%d", facts.OffsetsTopic, part.Partition), text.Bytes(part.Bytes)
		listed := p.shown(len(part.Groups), sharesShown)
		for _, s := range part.Groups[:listed] {
			rate := "-"
			if s.CommitsPerSecond != nil {
				rate = strconv.FormatFloat(*s.CommitsPerSecond, 'f', 1, 64)
			}
			table.Row(name, bytes, s.Group, text.Percent(s.Bytes, part.ReadBytes), text.Number(s.Commits), rate)
			name, bytes = "", ""
		}
		if rest := len(part.Groups) - listed; rest > 0 {
			table.Row("", "", text.Count(rest, "other group"))
		}
	}
	p.Table(table)
	if rest := len(partitions) - shown; rest > 0 {
		p.Line("Add --all to see %s.", text.Count(rest, "smaller partition"))
	}
}
