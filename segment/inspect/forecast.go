package inspect

import (
	"cmp"

	"github.com/kseg/kseg/internal/analysis/audit"
	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/errkind"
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
	// RetentionBytes is the limit for each partition if the budget is shared by traffic. It is the
	// same on every disk: that of the topic's tightest one.
	RetentionBytes int64 `json:"retentionBytes,omitempty"`
	// Blocked is set if a timestamp in the future keeps the time limit from working in a partition.
	Blocked bool `json:"blocked,omitempty"`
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
			return nil, errkind.Newf(errkind.ErrOption, "ForecastOptions.Watermarks: %w", err)
		}
		watermarks = append(watermarks, w)
	}
	outlooks, err := forecast.Outlooks(m, watermarks)
	if err != nil {
		return nil, err
	}
	headroom, findings := *cmp.Or(ask.Headroom, new(float64(forecast.DefaultHeadroom))), audit.Snapshot(m)
	forecast.Recommend(outlooks, ask.Reserve, headroom)
	for _, outlook := range outlooks {
		findings = append(findings, outlook.Findings(m.Now)...)
	}
	report := &ForecastReport{Basis: basisOf(m, m.Replicas(), findings), Disks: convertAll(outlooks, diskForecastOf)}
	if ask.Days != 0 {
		report.Need = (*Need)(forecast.NeedOf(m, outlooks, ask.Days, headroom, ask.ReplicationFactor))
	}
	return report, nil
}

func diskForecastOf(o forecast.Outlook) DiskForecast {
	f := DiskForecast{
		Disk: diskOf(o.Disk), Growth: Growth(o.Growth), Recommendation: (*Recommendation)(o.Recommendation),
		Reaches: convertAll(o.Reaches, func(r forecast.Reach) Reach { return Reach(r) }),
		Curve:   convertAll(o.Curve, func(p forecast.Point) Point { return Point(p) }),
		Topics: convertAll(o.Topics, func(t forecast.Topic) TopicForecast {
			return TopicForecast{t.Topic, t.Partitions, Growth(t.Growth), t.Steady, t.HistoryMs, t.RetentionBytes, t.Blocked}
		}),
	}
	for _, e := range o.Effects {
		f.Watermarks = append(f.Watermarks,
			WatermarkEffect{e.Percent, string(e.Action), e.Share, e.EveryMs, e.At, e.FirstBytes, e.Bytes, e.HistoryMs})
	}
	return f
}

// Recommendation is the retention.bytes that makes a disk's partitions fit. Each topic's share by
// traffic is in its [TopicForecast].
type Recommendation struct {
	ReserveBytes    int64   `json:"reserveBytes"`
	HeadroomPercent float64 `json:"headroomPercent"`
	// BudgetBytes is what the reserve and the headroom leave to Partitions, which are those that a
	// size limit suits: neither compacted nor internal.
	BudgetBytes int64 `json:"budgetBytes"`
	Partitions  int   `json:"partitions"`
	// RetentionBytes is an even share of the budget, on the cluster's tightest disk.
	RetentionBytes int64 `json:"retentionBytes"`
	// ExtraBytes is what the reserve and the headroom must hold: all else on the disk, and the
	// segment by which each partition may pass its limit.
	ExtraBytes int64 `json:"extraBytes"`
	// LimitedBy names the disk that RetentionBytes was sized for, if that is another one.
	LimitedBy string `json:"limitedBy,omitempty"`
}

// Need is the disk that keeps some days of the traffic that was seen.
type Need struct {
	Days            float64 `json:"days"`
	HeadroomPercent float64 `json:"headroomPercent"`
	// BytesPerDay is the traffic with each partition counted once.
	BytesPerDay int64 `json:"bytesPerDay"`
	// Bytes is the disk for all replicas of those partitions, with overhead and headroom.
	Bytes int64 `json:"bytes"`
	// ReplicationFactors are those that were applied.
	ReplicationFactors []int `json:"replicationFactors"`
	// Assumed is set if a topic's replication factor was not seen, so that the broker's default stood in.
	Assumed bool `json:"assumed"`
}
