package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// configTopicsShown is how many topics have their settings listed by default.
const configTopicsShown = 20

// alwaysShown are the keys that are listed even at Kafka's default.
var alwaysShown = []string{keys.CleanupPolicy, keys.RetentionMs, keys.RetentionBytes, keys.SegmentMs, keys.SegmentBytes}

// Config writes each broker's settings, and then the topics that depart from them, largest first.
func (p *Printer) Config(r *inspect.ConfigReport) {
	own, plain := p.settingsBlocks(r)
	p.Lead(r.Findings)
	p.configHeadline(r, own)
	var brokers settingsBlocks
	for _, b := range r.Brokers {
		brokers.add("", b.BrokerID, 0, p.settingRows(b.Settings, func(key string, s inspect.Setting) bool {
			return slices.Contains(alwaysShown, key) ||
				s.Source != string(config.SourceDefault) && key != keys.NodeID && key != keys.BrokerID
		}))
	}
	p.Table(settingsTable("BROKER", brokers.list, func(b *settingsBlock) string { return text.List(b.brokers, 6) }))

	shown := p.shown(len(own), configTopicsShown)
	p.Table(settingsTable("TOPIC", own[:shown], func(b *settingsBlock) string {
		if len(r.Brokers) > 1 {
			return b.topic + " on broker " + text.List(b.brokers, 3)
		}
		return b.topic
	}))
	if shown < len(own) || len(plain) > 0 {
		p.Blank()
	}
	if shown < len(own) {
		p.Line("Add --topic or --all to see %s.", text.Count(len(own)-shown, "smaller topic"))
	}
	if len(plain) > 0 {
		p.Labelled("", "kseg found no overrides for "+text.List(plain, p.shown(len(plain), 12))+".")
	}
	if hasAssumedRow(slices.Concat(brokers.list, own[:shown])) {
		p.Blank()
		p.Line("A value marked ? is assumed: settings that kseg was not given could override it.")
	}
	p.Caveats(r.Assumptions, r.Findings)
}

func (p *Printer) configHeadline(r *inspect.ConfigReport, own []*settingsBlock) {
	all, overriding, unseen := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, t := range r.Topics {
		if all[t.Topic] = true; slices.Contains(t.Assumes, model.TopicOverrides) {
			unseen[t.Topic] = true
		}
	}
	for _, b := range own {
		if b.overrides {
			overriding[b.topic] = true
		}
	}
	brokers, topics := text.Count(len(r.Brokers), "broker"), text.Count(len(all), "topic")
	switch {
	case len(all) == 0:
		p.Line("These are the settings of %s. kseg knows of no topics.", brokers)
	case len(unseen) > 0:
		p.Line("These are the settings of %s on %s. kseg does not know the overrides of %s.",
			topics, brokers, text.Count(len(unseen), "topic"))
	default:
		p.Line("These are the settings of %s on %s. kseg found overrides for %s.",
			topics, brokers, text.Count(len(overriding), "topic"))
	}
	p.Line("The defaults are those of Kafka %s.", text.List(r.KafkaVersions, 4))
}

// settingsBlock is the rows of one topic, or of none, on the brokers where they are the same.
type settingsBlock struct {
	topic   string
	brokers []string
	bytes   int64
	rows    []settingRow
	// overrides is set if a value is the topic's own.
	overrides bool
}

type settingRow struct{ key, value, from, outranks string }

type settingsBlocks struct {
	list  []*settingsBlock
	index map[string]*settingsBlock
}

func (bs *settingsBlocks) add(topic string, broker *int32, bytes int64, rows []settingRow) *settingsBlock {
	signature := fmt.Sprint(topic, rows)
	b := bs.index[signature]
	if b == nil {
		if bs.index == nil {
			bs.index = map[string]*settingsBlock{}
		}
		b = &settingsBlock{topic: topic, rows: rows}
		bs.index[signature], bs.list = b, append(bs.list, b)
	}
	b.brokers, b.bytes = append(b.brokers, optional(broker)), b.bytes+bytes
	return b
}

// settingsBlocks returns the topics that get rows, largest first, and the names of the others.
func (p *Printer) settingsBlocks(r *inspect.ConfigReport) (own []*settingsBlock, plain []string) {
	var blocks settingsBlocks
	alone := !slices.ContainsFunc(r.Topics, func(t inspect.TopicConfig) bool { return t.Topic != r.Topics[0].Topic })
	for _, t := range r.Topics {
		differs := func(key string, s inspect.Setting) bool {
			inherited := r.Brokers[t.Broker].Settings[key]
			return s.Value != inherited.Value || config.Source(s.Source).OfTopic()
		}
		departs, overrides := false, false
		for key, s := range t.Settings {
			departs = departs || differs(key, s)
			overrides = overrides || config.Source(s.Source).OfTopic()
		}
		if !departs && !alone && !p.All {
			plain = append(plain, t.Topic)
			continue
		}
		blocks.add(t.Topic, t.BrokerID, t.Bytes, p.settingRows(t.Settings, func(key string, s inspect.Setting) bool {
			switch key {
			case keys.CleanupPolicy:
				return true
			case keys.RetentionMs, keys.RetentionBytes:
				return differs(key, s) || t.Settings[keys.CleanupPolicy].Value != "compact"
			}
			return differs(key, s) || alone && slices.Contains(alwaysShown, key)
		})).overrides = overrides
	}
	slices.SortStableFunc(blocks.list, func(a, b *settingsBlock) int { return cmp.Compare(b.bytes, a.bytes) })
	slices.Sort(plain)
	return blocks.list, slices.Compact(plain)
}

func hasAssumedRow(blocks []*settingsBlock) bool {
	return slices.ContainsFunc(blocks, func(b *settingsBlock) bool {
		return slices.ContainsFunc(b.rows, func(row settingRow) bool { return strings.HasSuffix(row.from, " ?") })
	})
}

func settingsTable(heading string, blocks []*settingsBlock, name func(*settingsBlock) string) *text.Table {
	table := text.NewTable(heading, "KEY", "VALUE", "SET BY", "TAKES PRECEDENCE OVER")
	for _, b := range blocks {
		label := name(b)
		for _, row := range b.rows {
			table.Row(label, row.key, row.value, row.from, row.outranks)
			label = ""
		}
	}
	return table
}
