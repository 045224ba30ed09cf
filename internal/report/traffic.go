package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/text"
)

const trafficTopicsShown, trafficTopicsExplained, sparkWidth = 10, 2, 24

// Traffic writes what changed and who did it, a row for each topic, and then the leading topics in full.
func (p *Printer) Traffic(r *traffic.Report) {
	topics := slices.DeleteFunc(slices.Clone(r.Topics), func(t traffic.Topic) bool { return t.Bytes == 0 })
	p.Lead(r.Findings)
	if p.growth(r.Growth); len(r.Growth) > 0 && r.FromScan {
		p.Labelled("", "To see who wrote the new data, run this on the log directory with --from "+text.Instant(r.Growth[0].From)+".")
		p.Caveats(nil, r.Findings)
		return
	}
	if len(topics) == 0 {
		p.Labelled("", "No topic has any batches"+trafficWindow(r)+"."+undatedLeftOut(r))
		p.Caveats(nil, r.Findings)
		return
	}
	leading := leadingTopics(topics, r.Bytes)
	p.Labelled("", trafficHeadline(r, leading[0]))
	p.trafficTable(r, topics)
	p.Caveats(nil, r.Findings)
	explained := p.shown(len(leading), trafficTopicsExplained)
	for _, t := range leading[:explained] {
		p.topicTraffic(r, t)
	}
	p.Blank()
	p.Labelled("", trafficFooter(r, len(leading)-explained))
}

// leadingTopics puts first the topics whose rise has added a hundredth of all bytes or more.
func leadingTopics(topics []traffic.Topic, total int64) []traffic.Topic {
	added := func(t traffic.Topic) int64 {
		if t.Change == nil || t.Change.AddedBytes < total/100 {
			return 0
		}
		return t.Change.AddedBytes
	}
	return slices.SortedStableFunc(slices.Values(topics), func(a, b traffic.Topic) int { return cmp.Compare(added(b), added(a)) })
}

func trafficWindow(r *traffic.Report) (window string) {
	if r.From != nil {
		window += " from " + text.Time(*r.From)
	}
	if r.To != nil {
		return window + " until " + text.Time(*r.To)
	}
	if r.From != nil {
		window += " on"
	}
	return window
}

func undatedLeftOut(r *traffic.Report) string {
	if r.From == nil && r.To == nil || r.FromScan {
		return ""
	}
	return " With --from or --to, batches that have no timestamp are left out, such as all in the formats before Kafka 0.10."
}

func trafficHeadline(r *traffic.Report, t traffic.Topic) string {
	if t.Change != nil && t.Change.Factor > 1 {
		return t.Change.Clause(t.Topic, r.Now) + "."
	}
	headline := fmt.Sprintf("%s has %s of the %s in these logs%s",
		t.Topic, text.Percent(t.Bytes, r.Bytes), text.Bytes(r.Bytes), trafficWindow(r))
	if t.Batches != nil && len(t.Producers) > 0 {
		top := t.Producers[0]
		headline += fmt.Sprintf(", and %s wrote %s of that",
			traffic.Writer(top.ProducerID, top.TransactionalID), text.Percent(top.Bytes, t.Bytes))
	}
	return headline + ". No rise in its rate stands out."
}

func (p *Printer) trafficTable(r *traffic.Report, topics []traffic.Topic) {
	headings := []string{"TOPIC", ">SIZE", ">RECORDS", ">RECORDS A BATCH", "CODEC"}
	if r.FromScan {
		headings = headings[:2]
	}
	if r.Recompress != "" {
		headings = append(headings, ">AS "+strings.ToUpper(r.Recompress))
	}
	table := text.NewTable(append(headings, "BYTES WRITTEN OVER TIME")...)
	shown := p.shown(len(topics), trafficTopicsShown)
	for _, t := range topics[:shown] {
		cells := []string{t.Topic, text.Bytes(t.Bytes)}
		if t.Batches != nil {
			cells = append(cells, text.Number(t.Records), traffic.Times(t.RecordsPerBatch()), t.Codecs[0].Codec)
		}
		if t.Recompressed != nil {
			cells = append(cells, text.Bytes(t.RecompressedBytes))
		}
		table.Row(append(cells, spark(t.Timeline))...)
	}
	if p.Table(table); shown < len(topics) {
		p.Line("Add --all to see %s.", text.Count(len(topics)-shown, "smaller topic"))
	}
}

// spark draws a timeline in one line of blocks.
func spark(t traffic.Timeline) string {
	_, _, columns := t.Columns(sparkWidth)
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	var line []rune
	for _, bytes := range columns {
		peak := slices.Max(columns)
		line = append(line, blocks[(bytes*int64(len(blocks)-1)+peak-1)/peak])
	}
	return string(line)
}

func trafficFooter(r *traffic.Report, unexplained int) (footer string) {
	if r.OtherReplicas > 0 {
		footer = fmt.Sprintf("Each partition counts once, from its most complete replica; that leaves out %s. ",
			text.Count(r.OtherReplicas, "replica"))
	}
	if unexplained > 0 {
		footer += fmt.Sprintf("Add --topic or --all for a description of %s. ", text.Count(unexplained, "more topic"))
	}
	if r.FromScan {
		return footer + "A scan file has only the size and time of each segment. For producers and codecs, run this on the log directory."
	}
	return footer + "Times are the batches' timestamps, and only what is still on disk is counted." + undatedLeftOut(r)
}

func (p *Printer) growth(brokers []traffic.Growth) {
	for _, g := range brokers {
		var grown int64
		changed := slices.DeleteFunc(slices.Clone(g.Topics), func(t traffic.TopicGrowth) bool {
			return t.GrownBytes == 0 && t.NewOffsets == 0
		})
		for _, t := range changed {
			grown += t.GrownBytes
		}
		between := fmt.Sprintf("on broker %s in the %s from %s to %s",
			optional(g.BrokerID), text.Duration(g.To-g.From), text.Time(g.From), text.Time(g.To))
		if len(changed) > 0 && changed[0].GrownBytes > 0 {
			p.Labelled("", fmt.Sprintf("%s grew most, by %s, %s. All logs together changed by %s.",
				changed[0].Topic, text.Bytes(changed[0].GrownBytes), between, signedBytes(grown)))
		} else {
			p.Labelled("", "No topic grew "+between+".")
		}
		table := text.NewTable("TOPIC", ">BEFORE", ">AFTER", ">CHANGE", ">NEW DATA", ">NEW OFFSETS")
		shown := p.shown(len(changed), trafficTopicsShown)
		for _, t := range changed[:shown] {
			table.Row(t.Topic, size(t.BytesBefore), size(t.BytesAfter), signedBytes(t.GrownBytes),
				size(t.NewBytes), text.Number(t.NewOffsets))
		}
		if p.Table(table); shown < len(changed) {
			p.Line("Add --all to see %d more topics that grew less or shrank.", len(changed)-shown)
		}
		p.Blank()
	}
}

func signedBytes(bytes int64) string {
	if bytes < 0 {
		return "-" + text.Bytes(-bytes)
	}
	return "+" + text.Bytes(bytes)
}
