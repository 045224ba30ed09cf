package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Outlook is the future of one disk. Package inspect explains the fields, here and in their types.
type Outlook struct {
	model.Disk
	Growth
	Forecast
	Reaches        []Reach
	Topics         []Topic
	Recommendation *Recommendation

	projections []projection
}

// Growth is how some partitions grow.
type Growth struct {
	Bytes, BytesPerDay, RisePerDay int64
	MeasuredPerDay, LevelBytes     *int64
	WorstCaseBytes                 int64
	Unlimited, Unmeasured          int
}

// Topic is the future of one topic's partitions on one disk.
type Topic struct {
	Growth
	Topic                     string
	Partitions                int
	Steady, Blocked           bool
	HistoryMs, RetentionBytes int64
}

// Reach is when a disk is some percentage full.
type Reach struct {
	Percent int
	At      int64
}

// Outlooks returns the future of each of the model's disks.
func Outlooks(m *model.Model, watermarks []Watermark) ([]Outlook, error) {
	var all []Outlook
	for _, disk := range m.Disks() {
		if len(watermarks) > 0 && disk.Capacity == 0 {
			return nil, errkind.Newf(errkind.ErrOption,
				"watermarks need the disk's capacity, which a copy does not show: give Options.Capacity")
		}
		all = append(all, outlookOf(m, disk, watermarks))
	}
	return all, nil
}

func outlookOf(m *model.Model, disk model.Disk, watermarks []Watermark) Outlook {
	f := Outlook{Disk: disk, Growth: Growth{LevelBytes: new(int64)}, projections: project(m, disk)}
	input, topics := Disk{Capacity: disk.Capacity, Watermarks: watermarks}, map[string]int{}
	for _, p := range f.projections {
		if _, seen := topics[p.Topic]; !seen {
			topics[p.Topic] = len(f.Topics)
			f.Topics = append(f.Topics, Topic{Topic: p.Topic, Steady: true, Growth: Growth{LevelBytes: new(int64)}})
		}
		t := &f.Topics[topics[p.Topic]]
		t.Partitions, t.Steady, t.HistoryMs = t.Partitions+1, t.Steady && p.steady, max(t.HistoryMs, p.input.Traffic.SpanMs)
		_, timed := p.input.Ms.Value()
		t.Blocked = t.Blocked || timed && p.input.blocked(m.Now)
		t.add(p, m.Now)
		f.add(p, m.Now)
		input.Partitions = append(input.Partitions, p.input)
	}
	slices.SortStableFunc(f.Topics, func(a, b Topic) int {
		return cmp.Or(cmp.Compare(b.BytesPerDay, a.BytesPerDay), cmp.Compare(b.Bytes, a.Bytes))
	})
	input.Other = max(0, max(disk.UsedBytes, disk.KafkaBytes)-f.Bytes)
	f.Forecast = Simulate(input, m.Now)
	for _, percent := range []int64{85, 90, 100} {
		if at, _ := f.Forecast.Reaches(disk.Capacity/100*percent + disk.Capacity%100*percent/100); disk.Measured() {
			f.Reaches = append(f.Reaches, Reach{int(percent), at})
		}
	}
	return f
}

func (g *Growth) add(p projection, now int64) {
	g.Bytes += p.Bytes()
	g.BytesPerDay += int64(p.input.Traffic.PerDay)
	g.RisePerDay += int64(p.input.Traffic.Rise)
	if level, levels := p.input.Level(now); levels && g.LevelBytes != nil {
		*g.LevelBytes += level
	} else {
		g.LevelBytes = nil
	}
	if worst, limited := p.input.WorstCase(); limited {
		g.WorstCaseBytes += worst
	} else if p.Managed() {
		g.Unlimited++
	}
	if !p.steady && p.input.Traffic.SpanMs == 0 && p.Bytes() > 0 {
		g.Unmeasured++
	}
	if earlier := p.Broker.Earlier; earlier != nil {
		g.MeasuredPerDay = cmp.Or(g.MeasuredPerDay, new(int64))
		*g.MeasuredPerDay += int64(float64(p.Bytes()-p.earlierBytes) * float64(text.Day) / float64(p.Broker.TakenAt-earlier.TakenAt))
	}
}

// leastHistory is the shortest history on which a forecast raises an alarm. The first minutes of a
// topic, or a load test, say little about the next day.
const leastHistory = text.Hour

// Findings warns of a disk that fills, and of limits that cannot prevent it.
func (f *Outlook) Findings(now int64) []facts.Finding {
	if len(f.Reaches) == 0 {
		return nil
	}
	var findings []facts.Finding
	high, full := f.Reaches[0].At, f.Reaches[len(f.Reaches)-1].At
	believed := len(f.Topics) > 0 && f.Topics[0].HistoryMs >= leastHistory
	soon := func(at, ms int64) bool { return at == now || at != 0 && believed && at-now < ms }
	if high != 0 {
		filling := facts.Finding{
			Code: finding.DiskFilling, Severity: facts.Info, Path: f.Dirs[0].Path, Message: f.describeFilling(now),
			Remedy: "Give each topic a retention.bytes no higher than kseg forecast suggests for this disk, or grow " +
				"the disk.",
		}
		if excess := Excess(f.Disk); excess != "" {
			filling.Remedy = "Run kseg retention with --free " + excess + " to preview the smallest change of " +
				"retention that makes room. kseg forecast recommends limits that keep the disk from filling again."
		}
		if soon(full, 7*text.Day) || f.Full() {
			filling.Severity = facts.Error
		} else if soon(high, 30*text.Day) {
			filling.Severity = facts.Warning
		}
		findings = append(findings, filling)
	}
	for _, t := range f.Topics {
		if t.WorstCaseBytes <= f.Capacity {
			continue
		}
		unfit := facts.Finding{
			Code: finding.LimitCannotFit, Severity: facts.Info, Topic: t.Topic, Bytes: t.Bytes,
			Message: fmt.Sprintf("the topic's size limit lets it grow to %s on a disk of %s. retention.bytes "+
				"applies to each partition (this disk has %d), and each can exceed it by one segment",
				text.Bytes(t.WorstCaseBytes), text.Bytes(f.Capacity), t.Partitions),
			Remedy: "Set retention.bytes to the space that the topic may take, divided by its partitions on this disk.",
		}
		// A generous limit on a small topic is harmless.
		if 4*t.Bytes >= f.Capacity || soon(high, 30*text.Day) && 4*t.BytesPerDay >= f.BytesPerDay {
			unfit.Severity = facts.Warning
		}
		findings = append(findings, unfit)
	}
	return findings
}

// Excess returns what a disk holds beyond the default headroom, as a value for --free, or nothing.
func Excess(d model.Disk) string {
	excess := d.UsedBytes - Budget(d.Capacity, 0, DefaultHeadroom)
	if excess <= 0 {
		return ""
	}
	return strings.ReplaceAll(text.Bytes(excess), " ", "")
}

func (f *Outlook) describeFilling(now int64) string {
	message := "the disk is " + text.Percent(f.UsedBytes, f.Capacity) + " full"
	for _, reach := range slices.Backward(f.Reaches) {
		if reach.At > now && !f.Full() {
			return fmt.Sprintf("%s, and will reach %d%% in about %s", message, reach.Percent,
				text.Duration(reach.At-now))
		}
	}
	return message
}
