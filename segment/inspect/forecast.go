package inspect

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// ForecastOptions are the questions that [Forecast] answers beside how the disks fill.
type ForecastOptions struct {
	Options
	// Reserve is the bytes of each disk that the recommended limits leave to other uses.
	Reserve int64
	// Headroom is the percentage that the recommendations keep free. Nil means 20.
	Headroom *float64
	// Days, unless zero, asks what disk would keep so many days of traffic.
	Days float64
	// ReplicationFactor, unless zero, takes the place of each topic's own in that answer.
	ReplicationFactor int
	// Watermarks are what a hosted service does as the disk fills, each as PERCENT:ACTION. The
	// actions are expired, oldest, drop-N% and refuse; the first three may end in /INTERVAL.
	Watermarks []string
}

// ForecastReport says how each disk fills if the traffic that its segments show goes on.
type ForecastReport struct {
	Basis
	Disks []DiskForecast `json:"disks"`
	// Need is nil unless days were given.
	Need *Need `json:"need,omitempty"`
}

// DiskForecast is the future of one disk.
type DiskForecast struct {
	Disk
	Growth
	// Reaches says when the disk is 85%, 90% and 100% full. It is empty without a capacity.
	Reaches []Reach `json:"reaches"`
	// Curve is the use of the disk for a year ahead, whatever its capacity.
	Curve []Point `json:"curve"`
	// Topics are ordered by their traffic, and then by their size.
	Topics []TopicForecast `json:"topics"`
	// Recommendation is nil without a capacity, or without a partition that takes a size limit.
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	// Watermarks are ordered by their percentage.
	Watermarks []WatermarkEffect `json:"watermarks,omitempty"`
}

// Growth is how some partitions grow.
type Growth struct {
	// Bytes is the present length of their .log files.
	Bytes int64 `json:"bytes"`
	// BytesPerDay is what is written to them, and RisePerDay by how much that grows each day.
	BytesPerDay int64 `json:"bytesPerDay"`
	RisePerDay  int64 `json:"risePerDay"`
	// MeasuredPerDay is the net change between two scans. It is nil with only one.
	MeasuredPerDay *int64 `json:"measuredPerDay,omitempty"`
	// LevelBytes is the size at which retention levels them off under the present traffic. It is
	// nil if they grow without bound.
	LevelBytes *int64 `json:"levelBytes,omitempty"`
	// WorstCaseBytes is the sum of each size limit and one segment. Unlimited counts the partitions
	// that have no size limit, and so no worst case.
	WorstCaseBytes int64 `json:"worstCaseBytes"`
	Unlimited      int   `json:"unlimitedPartitions"`
	// Unmeasured counts the partitions whose data shows no rate. They are taken to stay as they are.
	Unmeasured int `json:"unmeasuredPartitions"`
}

// TopicForecast is the future of one topic's partitions on one disk.
type TopicForecast struct {
	Topic      string `json:"topic"`
	Partitions int    `json:"partitions"`
	Growth
	// Steady is set for a topic whose size is taken to stay, since its segments do not show its
	// growth: the cleaner compacts it, or the broker does not apply topic settings to it.
	Steady bool `json:"steady"`
	// HistoryMs is the longest history from which a partition's rate was taken.
	HistoryMs int64 `json:"historyMs"`
	// RetentionBytes is the limit for each partition if the budget is shared by traffic.
	RetentionBytes int64 `json:"retentionBytes,omitempty"`
}

// Reach is when a disk is some percentage full.
type Reach struct {
	Percent int `json:"percent"`
	// At is the report's time if it already is, and absent if it never is.
	At int64 `json:"at,omitempty"`
}

// Point is the use of a disk at one time.
type Point struct {
	Time  int64 `json:"time"`
	Bytes int64 `json:"bytes"`
}

// WatermarkEffect is what one watermark does within a year.
type WatermarkEffect struct {
	Percent float64 `json:"percent"`
	// Action is expired, oldest, drop or refuse.
	Action string `json:"action"`
	// SharePercent is what drop takes of each partition, and EveryMs the least time between runs.
	SharePercent float64 `json:"sharePercent,omitempty"`
	EveryMs      int64   `json:"everyMs,omitempty"`
	// At is when it is first reached, if it is.
	At int64 `json:"at,omitempty"`
	// FirstBytes is what it deletes then, and Bytes what it deletes in all.
	FirstBytes int64 `json:"firstBytes"`
	Bytes      int64 `json:"bytes"`
	// HistoryMs is the least history that oldest leaves.
	HistoryMs int64 `json:"historyMs,omitempty"`
}

// Forecast says how fast each topic grows, where retention levels it off and when the disks are
// full. It needs a snapshot of [facts.DetailSurvey].
func Forecast(snap *facts.Snapshot, ask ForecastOptions) (*ForecastReport, error) {
	m, err := ask.model(snap, facts.DetailSurvey)
	if err != nil {
		return nil, err
	}
	var watermarks []forecast.Watermark
	for _, given := range ask.Watermarks {
		w, err := forecast.ParseWatermark(given)
		if err != nil {
			return nil, err
		}
		watermarks = append(watermarks, w)
	}
	report := &ForecastReport{}
	findings := audit.Snapshot(m)
	need := newNeedSum(ask)
	for _, disk := range m.Disks() {
		if len(watermarks) > 0 && disk.Capacity == 0 {
			return nil, errors.New("watermarks need the disk's capacity, which a copy does not show: give --capacity")
		}
		models := modelsOf(m, disk.Broker, disk.Replicas)
		ahead := diskForecastOf(m, disk, models, watermarks)
		ahead.recommend(models, ask)
		need.add(m, models)
		report.Disks, findings = append(report.Disks, ahead), append(findings, ahead.findings(m.Now)...)
	}
	report.Need, report.Basis = need.result(), basisOf(m, m.Replicas(), findings)
	return report, nil
}

func diskForecastOf(m *model.Model, disk model.Disk, models []projection, watermarks []forecast.Watermark) DiskForecast {
	f := DiskForecast{Disk: diskOf(disk), Reaches: []Reach{}, Topics: []TopicForecast{}, Growth: Growth{LevelBytes: new(int64)}}
	input := forecast.Disk{Capacity: disk.Capacity, Watermarks: watermarks}
	topics := map[string]int{}
	for _, p := range models {
		if _, seen := topics[p.Topic]; !seen {
			topics[p.Topic] = len(f.Topics)
			f.Topics = append(f.Topics, TopicForecast{Topic: p.Topic, Steady: true, Growth: Growth{LevelBytes: new(int64)}})
		}
		topic := &f.Topics[topics[p.Topic]]
		topic.Partitions, topic.Steady, topic.HistoryMs = topic.Partitions+1, topic.Steady && p.steady, max(topic.HistoryMs, p.input.Traffic.SpanMs)
		topic.add(p, m.Now)
		f.add(p, m.Now)
		input.Partitions = append(input.Partitions, p.input)
	}
	slices.SortStableFunc(f.Topics, func(a, b TopicForecast) int {
		return cmp.Or(cmp.Compare(b.BytesPerDay, a.BytesPerDay), cmp.Compare(b.Bytes, a.Bytes))
	})
	input.Other = max(0, max(disk.UsedBytes, disk.KafkaBytes)-f.Bytes)

	simulated := forecast.Simulate(input, m.Now)
	for _, point := range simulated.Curve {
		f.Curve = append(f.Curve, Point(point))
	}
	for _, percent := range []int{85, 90, 100} {
		if at, _ := simulated.Reaches(disk.Capacity/100*int64(percent) + disk.Capacity%100*int64(percent)/100); f.UsedBytes != nil {
			f.Reaches = append(f.Reaches, Reach{Percent: percent, At: at})
		}
	}
	for _, e := range simulated.Effects {
		f.Watermarks = append(f.Watermarks, WatermarkEffect{
			Percent: e.Percent, Action: string(e.Action), SharePercent: e.Share, EveryMs: e.EveryMs,
			At: e.At, FirstBytes: e.FirstBytes, Bytes: e.Bytes, HistoryMs: e.HistoryMs,
		})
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
