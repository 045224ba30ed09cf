package inspect

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const defaultHeadroom = 20

// Recommendation is the retention.bytes that makes a disk's partitions fit. Each topic's share by
// traffic is in its [TopicForecast].
type Recommendation struct {
	ReserveBytes    int64   `json:"reserveBytes"`
	HeadroomPercent float64 `json:"headroomPercent"`
	// BudgetBytes is what the reserve and the headroom leave to Partitions, which are those that a
	// size limit suits: neither compacted nor internal.
	BudgetBytes int64 `json:"budgetBytes"`
	Partitions  int   `json:"partitions"`
	// RetentionBytes is an even share of the budget.
	RetentionBytes int64 `json:"retentionBytes"`
	// ExtraBytes is what the reserve and the headroom must hold: all else on the disk, and the
	// segment by which each partition may pass its limit.
	ExtraBytes int64 `json:"extraBytes"`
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

func (o ForecastOptions) headroom() float64 {
	if o.Headroom == nil {
		return defaultHeadroom
	}
	return *o.Headroom
}

// takesLimit reports whether retention.bytes is a safe way to bound the replica.
func (p projection) takesLimit() bool { return !p.input.Protected && p.Policy.Delete }

func (f *DiskForecast) recommend(models []projection, ask ForecastOptions) {
	if f.UsedBytes == nil {
		return
	}
	r := &Recommendation{ReserveBytes: ask.Reserve, HeadroomPercent: ask.headroom(), ExtraBytes: *f.UsedBytes}
	r.BudgetBytes = forecast.Budget(*f.CapacityBytes, ask.Reserve, r.HeadroomPercent)
	traffic, total := map[string]float64{}, 0.0
	for _, p := range models {
		if p.takesLimit() {
			r.Partitions, r.ExtraBytes = r.Partitions+1, r.ExtraBytes-p.Bytes()+p.input.TypicalSegment()
			traffic[p.Topic], total = traffic[p.Topic]+p.input.Traffic.PerDay, total+p.input.Traffic.PerDay
		}
	}
	if r.Partitions == 0 {
		return
	}
	r.RetentionBytes, f.Recommendation = r.BudgetBytes/int64(r.Partitions), r
	for i := range f.Topics {
		if t := &f.Topics[i]; traffic[t.Topic] > 0 {
			t.RetentionBytes = int64(float64(r.BudgetBytes) * traffic[t.Topic] / total / float64(t.Partitions))
		}
	}
}

// needSum adds up the Need of partitions, each once.
type needSum struct {
	Need
	given int
	seen  map[string]bool
}

func newNeedSum(ask ForecastOptions) *needSum {
	return &needSum{Need: Need{Days: ask.Days, HeadroomPercent: ask.headroom(), ReplicationFactors: []int{}}, given: ask.ReplicationFactor, seen: map[string]bool{}}
}

func (n *needSum) add(m *model.Model, models []projection) {
	for _, p := range models {
		key := p.Broker.ClusterID + "/" + p.Name()
		if n.Days == 0 || p.input.Traffic.PerDay == 0 || n.seen[key] {
			continue
		}
		n.seen[key] = true
		replicas := n.given
		if layout := m.Listing(p.Broker).Find(p.Topic); replicas == 0 && layout != nil {
			replicas = int(layout.ReplicationFactor)
		}
		if replicas == 0 {
			replicas, n.Assumed = int(p.Settings.Int("default.replication.factor")), true
		}
		n.BytesPerDay += int64(p.input.Traffic.PerDay)
		n.Bytes += forecast.Need(p.input, n.Days, replicas, n.HeadroomPercent)
		if i, found := slices.BinarySearch(n.ReplicationFactors, replicas); !found {
			n.ReplicationFactors = slices.Insert(n.ReplicationFactors, i, replicas)
		}
	}
}

func (n *needSum) result() *Need {
	if n.Days == 0 {
		return nil
	}
	return &n.Need
}

// leastHistory is the shortest history on which a forecast raises an alarm. The first minutes of a
// topic, or a load test, say little about the next day.
const leastHistory = text.Hour

// findings warns of a disk that fills, and of limits that cannot prevent it.
func (f *DiskForecast) findings(now int64) []facts.Finding {
	if len(f.Reaches) == 0 {
		return nil
	}
	var findings []facts.Finding
	high, full := f.Reaches[0].At, f.Reaches[len(f.Reaches)-1].At
	believed := len(f.Topics) > 0 && f.Topics[0].HistoryMs >= leastHistory
	soon := func(at, ms int64) bool { return at == now || at != 0 && believed && at-now < ms }
	if high != 0 {
		filling := facts.Finding{
			Code: finding.DiskFilling, Severity: facts.Info, Path: f.Paths[0], Message: f.describeFilling(now),
			Remedy: "kseg retention --free SIZE finds the gentlest change; kseg forecast recommends limits that fit.",
		}
		if soon(full, 7*text.Day) {
			filling.Severity = facts.Error
		} else if soon(high, 30*text.Day) {
			filling.Severity = facts.Warning
		}
		findings = append(findings, filling)
	}
	for _, t := range f.Topics {
		if t.WorstCaseBytes <= *f.CapacityBytes {
			continue
		}
		unfit := facts.Finding{
			Code: finding.LimitCannotFit, Severity: facts.Info, Topic: t.Topic, Bytes: t.Bytes,
			Message: fmt.Sprintf("retention.bytes is a limit for each partition: with a segment more in each, its %s may hold %s, on a disk of %s",
				text.Count(t.Partitions, "partition"), text.Bytes(t.WorstCaseBytes), text.Bytes(*f.CapacityBytes)),
			Remedy: "Set retention.bytes to the topic's budget divided by its partitions.",
		}
		// A generous limit on a small topic is harmless.
		if 4*t.Bytes >= *f.CapacityBytes || soon(high, 30*text.Day) && 4*t.BytesPerDay >= f.BytesPerDay {
			unfit.Severity = facts.Warning
		}
		findings = append(findings, unfit)
	}
	return findings
}

func (f *DiskForecast) describeFilling(now int64) string {
	message := "the disk is " + text.Percent(*f.UsedBytes, *f.CapacityBytes) + " full"
	for _, reach := range slices.Backward(f.Reaches) {
		if reach.At > now {
			return fmt.Sprintf("%s, and reaches %d%% in about %s", message, reach.Percent, text.Duration(reach.At-now))
		}
	}
	return message
}
