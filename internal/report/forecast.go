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
	p.Lead(r.Findings)
	for i, d := range r.Disks {
		if i > 0 {
			p.Blank()
		}
		if len(r.Disks) > 1 {
			p.Line("The disk of broker %s with %s:", optional(d.BrokerID), strings.Join(d.Paths, " "))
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
	p.Caveats(r.Assumptions, r.Findings)
}

func forecastHeadline(d inspect.DiskForecast, now int64) string {
	growth := "Producers add " + text.Bytes(d.BytesPerDay) + " a day"
	switch {
	case d.LevelBytes == nil:
		growth += ", and the logs will keep growing."
	case d.RisePerDay > 0:
		growth += ", and retention would hold the logs near " + text.Bytes(*d.LevelBytes) + " if traffic stopped rising."
	default:
		growth += ", and retention will hold the logs near " + text.Bytes(*d.LevelBytes) + "."
	}
	if len(d.Reaches) == 0 {
		return growth
	}
	switch full := d.Reaches[len(d.Reaches)-1].At; {
	case full == now:
		return "The disk is full. " + growth
	case full != 0:
		return "The disk will be full " + inTime(full, now) + ". " + growth
	case len(d.Watermarks) > 0:
		return "With the actions of --watermark, the disk will not be full within a year. " + growth
	case d.RisePerDay > 0:
		return "The disk will not be full within a year. " + growth
	case d.LevelBytes == nil:
		return "The disk will not be full within a century. " + growth
	}
	return "The disk will not fill up at this rate. " + growth
}

func describeCapacity(d inspect.Disk) string {
	switch {
	case d.CapacityBytes == nil:
		return sizeOfCopyUnknown
	case d.UsedBytes == nil:
		return "Only some partitions were read, so kseg cannot tell how full the disk is."
	}
	source := map[string]string{"flag": "--capacity"}[d.CapacitySource]
	if source == "" {
		source = "the file system"
	}
	return fmt.Sprintf("The disk is %s full now. Its size is %s, according to %s.",
		text.Percent(*d.UsedBytes, *d.CapacityBytes), text.Bytes(*d.CapacityBytes), source)
}

func (p *Printer) topicForecasts(d inspect.DiskForecast) {
	table := text.NewTable("TOPIC", ">PARTITIONS", ">SIZE", ">ADDED A DAY", ">LEVELS OFF AT", ">LIMITS ALLOW",
		">SUGGESTED MAXIMUM retention.bytes", "NOTE")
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
		notes = append(notes, "assumed not to grow")
	case t.Unmeasured > 0:
		notes = append(notes, "too little data to measure "+text.Count(t.Unmeasured, "partition"))
	case t.HistoryMs > 0 && t.HistoryMs < text.Day:
		notes = append(notes, "estimated from only "+text.Duration(t.HistoryMs)+" of data")
	}
	if t.LevelBytes == nil && t.Blocked {
		notes = append(notes, "a timestamp in the future blocks retention (see kseg doctor)")
	} else if t.LevelBytes == nil {
		notes = append(notes, "no time or size limit takes effect")
	}
	if t.RisePerDay > 0 {
		notes = append(notes, "daily traffic rises by "+text.Bytes(t.RisePerDay)+" a day")
	}
	if t.MeasuredPerDay != nil {
		notes = append(notes, "changed by "+text.Bytes(*t.MeasuredPerDay)+" a day between the scans")
	}
	return strings.Join(notes, "; ")
}

func (p *Printer) diskOutlook(d inspect.DiskForecast, now int64) {
	var reaches []string
	for _, reach := range d.Reaches {
		if reach.At != 0 {
			reaches = append(reaches, fmt.Sprintf("%d%% %s", reach.Percent, whenReached(reach.At, now, "")))
		}
	}
	if len(reaches) > 0 {
		p.Labelled("Fills   ", "The disk reaches "+text.List(reaches, len(reaches))+".")
	} else if len(d.Reaches) > 0 {
		p.Labelled("Fills   ", fmt.Sprintf("In this forecast the disk stays below %d%%.", d.Reaches[0].Percent))
	}
	if d.MeasuredPerDay != nil {
		p.Labelled("Scans   ", "Between the two scans, the logs changed by "+text.Bytes(*d.MeasuredPerDay)+" a day.")
	}
	worst := "The partitions that have a size limit can grow to " + text.Bytes(d.WorstCaseBytes) + " in all, since " +
		"each can exceed its retention.bytes by one segment."
	if d.WorstCaseBytes == 0 {
		worst = "No partition has a size limit (retention.bytes), so more traffic can fill the disk."
	} else if d.Unlimited > 0 {
		worst += " There is no size limit on " + text.Count(d.Unlimited, "partition") + "."
	}
	p.Labelled("At most ", worst)
	if r := d.Recommendation; r != nil {
		advice := fmt.Sprintf("With %s reserved and %g%% of the disk kept free, %s can share %s. To share it "+
			"evenly, set retention.bytes=%d (%s). To share it by traffic, use the values in the table. These are "+
			"maximums, so keep any limit that is lower already.",
			text.Bytes(r.ReserveBytes), r.HeadroomPercent, text.Count(r.Partitions, "partition"),
			text.Bytes(r.BudgetBytes), r.RetentionBytes, text.Bytes(r.RetentionBytes))
		if r.LimitedBy != "" {
			advice += " That is less than this disk has room for, because a topic's limit " +
				"applies on every disk, and " + r.LimitedBy + " has less room."
		}
		if r.BudgetBytes+r.ExtraBytes > *d.CapacityBytes {
			advice += " These limits would still overfill the disk. " +
				"Other data, and one segment above each limit, take " + text.Bytes(r.ExtraBytes) + ", so raise --reserve."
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
	table := text.NewTable(">WHEN THIS FULL", "ACTION", "REACHED", "WHAT IS LOST")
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
		return "kseg found no traffic, so it cannot say how large a disk is needed."
	}
	need := fmt.Sprintf("Keeping %g days of these partitions takes %s on all brokers together. That counts %s a "+
		"day, replication factor %s, the indexes, one more segment for each replica, and %g%% kept free.",
		n.Days, text.Bytes(n.Bytes), text.Bytes(n.BytesPerDay), text.List(factors, 5), n.HeadroomPercent)
	if n.Assumed {
		need += " kseg does not know every topic's replication factor, and assumed the broker's default. Give the " +
			"real one with --replication-factor."
	}
	return need
}
