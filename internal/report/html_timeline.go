package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// These bound the page's size. The partitions share markBudget evenly, within the other two.
const (
	timelinesOnPage        = 20_000
	markBudget             = 100_000
	fewestMarks, mostMarks = 5, 60
)

// markKind is how segments are drawn. It names a class in the style sheet.
type markKind string

const (
	markStays   markKind = "stays"
	markGoes    markKind = "goes"
	markBlocked markKind = "blocked"
	markActive  markKind = "active"
	markUnknown markKind = "unknown"
	markBlocker markKind = "blocker"
)

// markKinds are the kinds of the characters in a terminal's strip.
var markKinds = [...]markKind{'.': markStays, 'x': markGoes, 'b': markBlocked, 'a': markActive, '?': markUnknown, '!': markBlocker}

// timeline is a partition's row. The script draws it, from JSON in which all text is escaped as for
// a terminal.
type timeline struct {
	Name  string `json:"name"`
	Topic string `json:"topic"`
	// Note has the broker, if there are several, and any state but live.
	Note string `json:"note,omitempty"`
	Size string `json:"size"`
	Why  string `json:"why"`
	// From and To name the ends of the axis.
	From string `json:"from"`
	To   string `json:"to"`
	// Cutoff is the place of the time limit, if that is on the axis.
	Cutoff int    `json:"cutoff,omitempty"`
	Marks  []mark `json:"marks"`
}

// mark is one or more segments in a row.
type mark struct {
	left, right int
	// character is that of a terminal's strip.
	character byte
	reason    retention.Reason
	segments  []inspect.SegmentVerdict
}

// MarshalJSON encodes an array, since keys would double the page's size. The offset is a string,
// since JavaScript rounds large numbers.
func (m mark) MarshalJSON() ([]byte, error) {
	var bytes int64
	newest := int64(math.MinInt64)
	for _, s := range m.segments {
		if bytes += s.Bytes; s.MaxTimestamp != nil {
			newest = max(newest, *s.MaxTimestamp)
		}
	}
	date := "not known"
	if newest != math.MinInt64 {
		date = text.Time(newest)
	}
	return fmt.Appendf(nil, `[%d,%d,%q,%q,%d,"%d",%q,%q]`,
		m.left, m.right, markKinds[m.character], m.reason, len(m.segments), m.segments[0].BaseOffset, text.Bytes(bytes), date), nil
}

// timelinesOf returns the rows, those with the most at stake first. A topic's rows share one axis.
func timelinesOf(r *doctor.Report) (rows []timeline, more int) {
	shown := mostAtStake(r.Retention.Partitions, timelinesOnPage)
	most := min(max(markBudget/max(len(shown), 1), fewestMarks), mostMarks)

	expanded, bounds := make([]inspect.PartitionRetention, len(shown)), make([][]int64, len(shown))
	oldest, newest := map[string]int64{}, map[string]int64{}
	for i, at := range shown {
		p := r.Retention.Partitions[at].Expand()
		expanded[i], bounds[i] = p, boundsOf(p.Segments, r.Oldest[at], r.Now)
		oldest[p.Topic] = min(bounds[i][0], cmp.Or(oldest[p.Topic], r.Now))
		newest[p.Topic] = max(bounds[i][len(p.Segments)], newest[p.Topic])
	}
	rows = make([]timeline, len(shown))
	for i, p := range expanded {
		row := timeline{
			Name: text.Safe(p.Name()), Topic: text.Safe(p.Topic), Note: text.Safe(noteOn(p, len(r.Usage.Brokers) > 1)),
			Size: text.Bytes(p.Bytes), Why: text.Safe(storyOf(&p, r.Now)), Marks: marksOf(p, most),
		}
		axis := axisOver(oldest[p.Topic], newest[p.Topic], r.Now)
		row.From, row.To = axis.labels(r.Now)
		axis.place(row.Marks, bounds[i])
		if l := p.Limits; l != nil && l.Ms != nil && strings.Contains(l.CleanupPolicy, "delete") &&
			l.Ms.Value < r.Now-axis.from && l.Ms.Value >= r.Now-axis.to {
			row.Cutoff = axis.at(r.Now - l.Ms.Value)
		}
		rows[i] = row
	}
	return rows, len(r.Retention.Partitions) - len(shown)
}

// mostAtStake returns the indexes of up to n partitions: the blocked ones, then those that lose
// most, then the largest.
func mostAtStake(partitions []inspect.PartitionRetention, n int) []int {
	order := make([]int, len(partitions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &partitions[i], &partitions[j]
		return cmp.Or(cmp.Compare(b.BlockedBytes, a.BlockedBytes),
			cmp.Compare(b.ReclaimableBytes+b.UnknownBytes, a.ReclaimableBytes+a.UnknownBytes), cmp.Compare(b.Bytes, a.Bytes))
	})
	return order[:min(len(order), n)]
}

func noteOn(p inspect.PartitionRetention, fleet bool) string {
	var notes []string
	if fleet && p.BrokerID != nil {
		notes = append(notes, "broker "+strconv.Itoa(int(*p.BrokerID)))
	}
	if p.State != facts.Live {
		notes = append(notes, string(p.State))
	}
	return strings.Join(notes, ", ")
}

// storyOf says what goes, and why most of the rest stays.
func storyOf(p *inspect.PartitionRetention, now int64) string {
	var parts []string
	if p.ReclaimableBytes > 0 {
		parts = append(parts, text.Bytes(p.ReclaimableBytes)+" to be deleted")
	}
	var largest inspect.Share
	for _, share := range p.Shares {
		if share.Verdict != retention.Delete && largest.Reason != retention.Blocked &&
			(share.Bytes > largest.Bytes || share.Reason == retention.Blocked) {
			largest = share
		}
	}
	if largest.Bytes > 0 {
		parts = append(parts, text.Bytes(largest.Bytes)+": "+whyStays(p, largest, now))
	}
	return strings.Join(parts, "; ")
}

// marksOf returns no more than most marks: one for each segment if they fit, and else for runs of
// segments with one fate.
func marksOf(p inspect.PartitionRetention, most int) []mark {
	runs := []mark{}
	for i, s := range p.Segments {
		character := markOf(s, p.Blocker)
		if last := len(runs) - 1; last >= 0 && runs[last].character == character && runs[last].reason == s.Reason {
			runs[last].segments = p.Segments[i-len(runs[last].segments) : i+1]
		} else {
			runs = append(runs, mark{character: character, reason: s.Reason, segments: p.Segments[i : i+1]})
		}
	}
	if len(runs) >= most {
		return mergeRuns(runs, p.Segments, most)
	}
	each := 1
	if len(p.Segments) > most {
		each = (len(p.Segments)-1)/(most-len(runs)) + 1
	}
	pieces := []mark{}
	for _, run := range runs {
		for segments := range slices.Chunk(run.segments, each) {
			pieces = append(pieces, mark{character: run.character, reason: run.reason, segments: segments})
		}
	}
	return pieces
}

// mergeRuns joins neighbouring runs. Each result is drawn as the most telling of its members, so a
// blocker always shows, and only what is due throughout is drawn as due.
func mergeRuns(runs []mark, segments []inspect.SegmentVerdict, most int) []mark {
	const telling = "x.ab?!"
	merged, end := make([]mark, most), 0
	for i, run := range runs {
		m := &merged[i*most/len(runs)]
		if end += len(run.segments); m.segments == nil {
			*m = run
			continue
		}
		m.reason, m.segments = "mixed", segments[end-len(run.segments)-len(m.segments):end]
		if strings.IndexByte(telling, run.character) > strings.IndexByte(telling, m.character) {
			m.character = run.character
		}
	}
	return merged
}
