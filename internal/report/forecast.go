package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// Forecast writes how each disk fills, and the limits that make it fit.
func (p *Printer) Forecast(r *inspect.ForecastReport) {
	for i, d := range r.Disks {
		if i > 0 {
			p.Blank()
		}
		if len(r.Disks) > 1 {
			p.Line("Broker %s, %s", optional(d.BrokerID), strings.Join(d.Paths, " "))
		}
		p.Labelled("", forecastHeadline(d, r.Now))
		p.Labelled("", describeCapacity(d.Disk))
		if i == 0 {
			p.AsOf(r.Basis)
		}
		p.topicForecasts(d)
		p.Blank()
		p.diskOutlook(d, r.Now)
		p.watermarks(d, r.Now)
	}
	if n := r.Need; n != nil {
		p.Blank()
		p.Labelled("Need    ", describeNeed(n))
	}
	p.Assumptions(r.Assumptions)
	p.Findings(r.Findings)
}

func forecastHeadline(d inspect.DiskForecast, now int64) string {
	growth := "The logs take " + text.Bytes(d.BytesPerDay) + " a day"
	switch {
	case d.LevelBytes == nil:
		growth += ", and grow without bound."
	case d.RisePerDay > 0:
		growth += ", and would level off near " + text.Bytes(*d.LevelBytes) + " if traffic stopped rising."
	default:
		growth += ", and level off near " + text.Bytes(*d.LevelBytes) + "."
	}
	if len(d.Reaches) == 0 {
		return growth
	}
	switch full := d.Reaches[len(d.Reaches)-1].At; {
	case full == now:
		return "The disk is full. " + growth
	case full != 0:
		return "The disk is full " + inTime(full, now) + ". " + growth
	case d.RisePerDay > 0 || len(d.Watermarks) > 0:
		return "The disk is not full within a year. " + growth
	case d.LevelBytes == nil:
		return "The disk is not full within a century. " + growth
	}
	return "The disk never fills. " + growth
}

func describeCapacity(d inspect.Disk) string {
	switch {
	case d.CapacityBytes == nil:
		return "This looks like a copy, whose disk is not the broker's: give --capacity to learn when that is full."
	case d.UsedBytes == nil:
		return "Only some partitions were read, so how full the disk is cannot be told."
	}
	source := map[string]string{"flag": "--capacity"}[d.CapacitySource]
	if source == "" {
		source = "the file system"
	}
	return fmt.Sprintf("It is %s full, of %s by %s.", text.Percent(*d.UsedBytes, *d.CapacityBytes), text.Bytes(*d.CapacityBytes), source)
}

func (p *Printer) topicForecasts(d inspect.DiskForecast) {
	table := text.NewTable("TOPIC", ">PARTS", ">SIZE", ">A DAY", ">LEVELS AT", ">WORST CASE", ">BY TRAFFIC", "NOTE")
	shown := p.shown(len(d.Topics), topicsShown)
	for _, t := range d.Topics[:shown] {
		level, worst, limit := "never", "no limit", "-"
		if t.LevelBytes != nil {
			level = text.Bytes(*t.LevelBytes)
		}
		if t.Unlimited == 0 {
			worst = size(t.WorstCaseBytes)
		}
		if t.RetentionBytes > 0 {
			limit = strconv.FormatInt(t.RetentionBytes, 10)
		}
		table.Row(t.Topic, strconv.Itoa(t.Partitions), text.Bytes(t.Bytes), size(t.BytesPerDay), level, worst, limit, growthNote(t))
	}
	if shown < len(d.Topics) {
		table.Row(text.Count(len(d.Topics)-shown, "other topic"), "", "", "", "", "", "", "--all lists them")
	}
	p.Table(table)
}

func growthNote(t inspect.TopicForecast) string {
	var notes []string
	switch {
	case t.Steady:
		notes = append(notes, "taken to stay as it is")
	case t.Unmeasured > 0:
		notes = append(notes, "no rate shows in "+text.Count(t.Unmeasured, "partition"))
	case t.HistoryMs > 0 && t.HistoryMs < text.Day:
		notes = append(notes, "from only "+text.Duration(t.HistoryMs)+" of history")
	}
	if t.RisePerDay > 0 {
		notes = append(notes, "rising by "+text.Bytes(t.RisePerDay)+" a day")
	}
	if t.MeasuredPerDay != nil {
		notes = append(notes, "measured: "+text.Bytes(*t.MeasuredPerDay)+" a day net")
	}
	return strings.Join(notes, "; ")
}

func (p *Printer) diskOutlook(d inspect.DiskForecast, now int64) {
	never := "never"
	if d.RisePerDay > 0 || len(d.Watermarks) > 0 {
		never = "not within a year"
	}
	var reaches []string
	for _, reach := range d.Reaches {
		reaches = append(reaches, fmt.Sprintf("%d%% %s", reach.Percent, whenReached(reach.At, now, never)))
	}
	if len(reaches) > 0 {
		p.Labelled("Reaches ", strings.Join(reaches, ", ")+".")
	}
	if d.MeasuredPerDay != nil {
		p.Labelled("Scans   ", "Between the two scans, the logs changed by "+text.Bytes(*d.MeasuredPerDay)+" a day.")
	}
	worst := "The size limits allow " + text.Bytes(d.WorstCaseBytes) + ": each partition's limit and one segment."
	if d.WorstCaseBytes == 0 {
		worst = "No size limit bounds the disk."
	} else if d.Unlimited > 0 {
		worst += " There is no size limit on " + text.Count(d.Unlimited, "partition") + "."
	}
	p.Labelled("Worst   ", worst)
	if r := d.Recommendation; r != nil {
		advice := fmt.Sprintf("With %s reserved and %g%% headroom, %s share %s: evenly, retention.bytes=%d (%s) each, or by traffic as in the table.",
			text.Bytes(r.ReserveBytes), r.HeadroomPercent, text.Count(r.Partitions, "partition"), text.Bytes(r.BudgetBytes), r.RetentionBytes, text.Bytes(r.RetentionBytes))
		if r.LimitedBy != "" {
			advice += " That is less than this disk has room for: a limit applies on every disk, and " + r.LimitedBy + " is tighter."
		}
		if r.BudgetBytes+r.ExtraBytes > *d.CapacityBytes {
			advice += " That does not fit: other data and a segment above each limit take " + text.Bytes(r.ExtraBytes) + ", so raise --reserve."
		}
		p.Labelled("Limits  ", advice)
	}
}

func whenReached(at, now int64, otherwise string) string {
	switch at {
	case 0:
		return otherwise
	case now:
		return "already"
	}
	return inTime(at, now)
}

func (p *Printer) watermarks(d inspect.DiskForecast, now int64) {
	table := text.NewTable(">FROM", "ACTION", "REACHED", "LOSES")
	for _, w := range d.Watermarks {
		action := w.Action
		if w.SharePercent > 0 {
			action += fmt.Sprintf(" %g%%", w.SharePercent)
		}
		if w.EveryMs > 0 {
			action += " every " + text.Duration(w.EveryMs)
		}
		table.Row(fmt.Sprintf("%g%%", w.Percent), action, whenReached(w.At, now, "not within a year"), describeEffect(w, d.BytesPerDay))
	}
	p.Table(table)
}

func describeEffect(w inspect.WatermarkEffect, bytesPerDay int64) string {
	amounts := fmt.Sprintf("%s at first, %s within a year", text.Bytes(w.FirstBytes), text.Bytes(w.Bytes))
	switch action := forecast.Action(w.Action); {
	case w.At == 0:
		return "-"
	case action == forecast.Refuse:
		return "all new writes, " + text.Bytes(bytesPerDay) + " a day"
	case w.Bytes == 0:
		return "nothing, and frees nothing"
	case action == forecast.Expire:
		return "only expired data: " + amounts
	case action == forecast.Oldest:
		return "data that has not expired: " + amounts + "; history shrinks to " + text.Duration(w.HistoryMs)
	}
	return "data that has not expired: " + amounts
}

func describeNeed(n *inspect.Need) string {
	factors := make([]string, len(n.ReplicationFactors))
	for i, factor := range n.ReplicationFactors {
		factors[i] = strconv.Itoa(factor)
	}
	if len(factors) == 0 {
		return "No traffic shows, so no disk can be sized."
	}
	need := fmt.Sprintf("%g days of the partitions seen take %s on all brokers together: %s a day, replication factor %s, indexes, a segment each, and %g%% headroom.",
		n.Days, text.Bytes(n.Bytes), text.Bytes(n.BytesPerDay), text.List(factors, 5), n.HeadroomPercent)
	if n.Assumed {
		need += " A replication factor was not seen, so the broker's default stands in; --replication-factor settles it."
	}
	return need
}
