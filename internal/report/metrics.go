package report

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	// topicSeries is how many topics get a series of their own in each family. The others share
	// otherTopics, a name that Kafka allows no topic.
	topicSeries = 20
	otherTopics = "(other)"
	// diskSeries is how many disks get series, the fullest first.
	diskSeries = 256
)

// Metrics writes a diagnosis as gauges in Prometheus's text format. The number of series has a
// bound that no input moves, and what is not known has no series.
func Metrics(w io.Writer, r *doctor.Report) error {
	var e exposition
	e.gauge("kseg_report_timestamp_seconds", "The time as of which the data was judged.", sample{value: secondsOf(r.Now)})
	if r.LastWrite != nil {
		e.gauge("kseg_last_write_timestamp_seconds",
			"The newest sign on the disk of a broker at work.", sample{value: secondsOf(*r.LastWrite)})
	}
	e.gauge("kseg_partitions", "Partition directories read.", sample{value: float64(r.Partitions)})
	e.gauge("kseg_disks", "Disks read.", sample{value: float64(len(r.Disks))})
	e.disks(r)
	e.topics(r)
	e.findings(r)
	_, err := e.WriteTo(w)
	return err
}

// fullestFirst returns the indexes of the disks, by falling fullness and then by falling size.
func fullestFirst(disks []doctor.Disk) []int {
	order := make([]int, len(disks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(fullness(disks[b]), fullness(disks[a])), cmp.Compare(disks[b].Bytes, disks[a].Bytes))
	})
	return order
}

// diskLabels returns labels that tell the disks apart. Brokers of two clusters can have one id and
// one path, and then the later disks get a number.
func diskLabels(disks []doctor.Disk) []string {
	labels, taken := make([]string, len(disks)), map[string]bool{}
	for i, d := range disks {
		broker := "unknown"
		if d.BrokerID != nil {
			broker = strconv.Itoa(int(*d.BrokerID))
		}
		path := slices.Min(d.Paths)
		for n, name := 2, path; labels[i] == "" || taken[labels[i]]; n++ {
			labels[i], name = label("broker", broker)+","+label("disk", name), path+" #"+strconv.Itoa(n)
		}
		taken[labels[i]] = true
	}
	return labels
}

func (e *exposition) disks(r *doctor.Report) {
	labels, shown := diskLabels(r.Disks), fullestFirst(r.Disks)[:min(len(r.Disks), diskSeries)]
	var capacity, used, logs, written, level, reaches []sample
	for _, i := range shown {
		d := r.Disks[i]
		add := func(samples *[]sample, value *int64) {
			if value != nil {
				*samples = append(*samples, sample{labels[i], float64(*value)})
			}
		}
		add(&capacity, d.CapacityBytes)
		add(&used, d.UsedBytes)
		add(&logs, &d.Bytes)
		if d.BytesPerDay == 0 && d.Unmeasured > 0 {
			d.Reaches = slices.DeleteFunc(slices.Clone(d.Reaches), isNever) // no rate shows, which is not a rate of 0
		} else {
			written = append(written, sample{labels[i], float64(d.BytesPerDay) / secondsOf(text.Day)})
			level = append(level, sample{labels[i], orInfinity(d.LevelBytes)})
		}
		for _, reach := range d.Reaches {
			wait := math.Inf(1)
			if !isNever(reach) {
				wait = secondsOf(reach.At - r.Now)
			}
			reaches = append(reaches, sample{labels[i] + "," + label("percent", strconv.Itoa(reach.Percent)), wait})
		}
	}
	e.gauge("kseg_disk_capacity_bytes", "What the broker can fill: the used and the available space.", capacity...)
	e.gauge("kseg_disk_used_bytes", "The used space.", used...)
	e.gauge("kseg_disk_log_bytes", "The length of the .log files.", logs...)
	e.gauge("kseg_disk_write_bytes_per_second", "The traffic that the segments show.", written...)
	e.gauge("kseg_disk_level_bytes", "The size at which retention levels the logs off; +Inf if it never does.", level...)
	e.gauge("kseg_disk_time_to_fill_seconds",
		"How long until the disk is so many percent full; +Inf if the forecast never gets there.", reaches...)
}

func isNever(reach inspect.Reach) bool { return reach.At == 0 }

func orInfinity(value *int64) float64 {
	if value == nil {
		return math.Inf(1)
	}
	return float64(*value)
}

// stallsCleaner reports whether a cause keeps a compacted partition from being cleaned. Below an
// error, these codes mean that the cleaner has nothing to do, or that the evidence is unconfirmed.
func stallsCleaner(c doctor.Cause) bool {
	codes := []facts.Code{finding.CleanerOff, finding.CleanerDead, finding.Uncleanable, finding.OpenTransaction}
	return c.Severity == facts.Error && slices.Contains(codes, c.Code)
}

func (e *exposition) topics(r *doctor.Report) {
	logs, due, blocked, unknown, stalled := topicSums{}, topicSums{}, topicSums{}, topicSums{}, topicSums{}
	for i := range r.Retention.Partitions {
		p := &r.Retention.Partitions[i]
		logs.add(p.Topic, p.Bytes)
		due.add(p.Topic, p.ReclaimableBytes)
		blocked.add(p.Topic, p.BlockedBytes)
		unknown.add(p.Topic, p.UnknownBytes)
	}
	for _, c := range r.Causes {
		if stallsCleaner(c) {
			stalled.add(c.Topic, c.Bytes)
		}
	}
	e.gauge("kseg_topic_log_bytes", "The length of the .log files.", logs.samples()...)
	e.gauge("kseg_topic_reclaimable_bytes", "What the broker would delete at its next check.", due.samples()...)
	e.gauge("kseg_topic_blocked_bytes", "What has expired, and stays behind an older segment.", blocked.samples()...)
	e.gauge("kseg_topic_no_verdict_bytes", "What has no verdict, for want of evidence.", unknown.samples()...)
	e.gauge("kseg_topic_cleaner_stalled_bytes",
		"What waits for a cleaner that is off, dead, failing or held by a hanging transaction.", stalled.samples()...)
}

// topicSums is bytes by topic. Two names that are escaped alike count as one.
type topicSums map[string]int64

func (t topicSums) add(topic string, bytes int64) {
	if bytes > 0 {
		t[text.Safe(cmp.Or(topic, otherTopics))] += bytes
	}
}

// samples returns the largest sums, and always one for the rest, so that all add up to the total.
func (t topicSums) samples() []sample {
	var samples []sample
	var rest int64
	largestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b)) }
	for _, topic := range slices.SortedFunc(maps.Keys(t), largestFirst) {
		if len(samples) < topicSeries && topic != otherTopics {
			samples = append(samples, sample{label("topic", topic), float64(t[topic])})
		} else {
			rest += t[topic]
		}
	}
	return append(samples, sample{label("topic", otherTopics), float64(rest)})
}

// codeSeries bounds the kinds of finding, to which a scan file from another release could add.
const codeSeries = 128

func (e *exposition) findings(r *doctor.Report) {
	severities := []facts.Severity{facts.Error, facts.Warning, facts.Info}
	totals := make([]sample, len(severities))
	for i, severity := range severities {
		totals[i].labels = label("severity", string(severity))
	}
	var counts, sizes, assumptions []sample
	for _, c := range r.Causes {
		n := float64(1 + len(c.More))
		if i := slices.Index(severities, c.Severity); i >= 0 {
			totals[i].value += n
		}
		labels := label("code", string(c.Code)) + "," + label("severity", string(c.Severity))
		if i := slices.IndexFunc(counts, func(s sample) bool { return s.labels == labels }); i >= 0 {
			counts[i].value, sizes[i].value = counts[i].value+n, sizes[i].value+float64(c.Bytes)
		} else if len(counts) < codeSeries {
			counts, sizes = append(counts, sample{labels, n}), append(sizes, sample{labels, float64(c.Bytes)})
		}
	}
	for _, a := range r.Assumptions {
		assumptions = append(assumptions, sample{label("code", a.Code), float64(a.Partitions)})
	}
	e.gauge("kseg_findings", "Findings of one severity.", totals...)
	e.gauge("kseg_finding_occurrences", "Findings of one code and severity.", counts...)
	e.gauge("kseg_finding_bytes", "The space at stake in the findings of one code and severity.", sizes...)
	e.gauge("kseg_assumption_partitions", "Partitions whose verdicts rest on an assumption.", assumptions...)
}
