package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/text"
)

const producersShown, keysShown = 5, 5

// topicTraffic describes one topic in sentences.
func (p *Printer) topicTraffic(r *traffic.Report, t traffic.Topic) {
	p.Blank()
	p.Line("%s", t.Topic)
	p.Labelled("  ", describeRate(t, r.Now))
	if t.Batches != nil {
		p.Labelled("  ", describeBatches(t))
	}
	if len(t.Partitions) > 1 {
		largest := slices.MaxFunc(t.Partitions, func(a, b traffic.Partition) int { return cmp.Compare(a.Bytes, b.Bytes) })
		p.Labelled("  ", fmt.Sprintf("Partition %d is the largest of the %d that were read. "+
			"It has %s of the bytes, which is %.1f times the average.",
			largest.Partition, len(t.Partitions), text.Percent(largest.Bytes, t.Bytes), t.Skew))
	}
	if t.Recompressed != nil {
		p.recompressed(r.Recompress, t)
	}
	if t.Batches != nil {
		p.producers(t)
	}
	if t.Contents != nil && t.Contents.Records > 0 {
		p.contents(t.Contents)
	}
}

func describeRate(t traffic.Topic, now int64) string {
	from, to := t.Timeline.Span()
	if from == to {
		return "None of its " + text.Bytes(t.Bytes) + " has a usable timestamp, so its rate is not known."
	}
	about := fmt.Sprintf("Its %s were written over %s, from %s on.", text.Bytes(t.Bytes), text.Duration(to-from), text.Time(from))
	if t.Batches != nil && t.UndatedBytes > 0 {
		about += " Of that, " + text.Bytes(t.UndatedBytes) + " has no timestamp or an impossible one, and is left out of the rates."
	}
	c := t.Change
	if c == nil {
		return about
	}
	about += fmt.Sprintf(" On %s the rate went %s.", traffic.Moment(c.At, now), c.Rates())
	var shares []string
	for _, p := range c.Producers {
		added, all := max(p.AddedBytes, -p.AddedBytes), max(c.AddedBytes, -c.AddedBytes)
		shares = append(shares, traffic.Writer(p.ProducerID, p.TransactionalID)+" ("+text.Percent(min(added, all), all)+" of it)")
	}
	if len(shares) > 0 {
		about += " That change came from " + text.List(shares, len(shares)) + "."
	}
	return about
}

func describeBatches(t traffic.Topic) string {
	var codecs []string
	for _, c := range t.Codecs {
		codecs = append(codecs, text.Percent(c.Bytes, t.Bytes)+" "+strings.Replace(c.Codec, "none", "uncompressed", 1))
	}
	if len(codecs) == 1 {
		codecs[0] = "all " + strings.Replace(t.Codecs[0].Codec, "none", "uncompressed", 1)
	}
	perBatch := traffic.Times(t.RecordsPerBatch()) + " records"
	if perBatch == "1 records" {
		perBatch = "1 record"
	}
	return fmt.Sprintf("A batch holds %s on average, and batch headers take %s of the bytes. The data is %s.",
		perBatch, text.Percent(t.OverheadBytes, t.Bytes), text.List(codecs, len(codecs)))
}

func (p *Printer) recompressed(codec string, t traffic.Topic) {
	effect := func(bytes int64) string {
		if bytes > t.Bytes {
			return fmt.Sprintf("%s (%s more)", text.Bytes(bytes), text.Bytes(bytes-t.Bytes))
		}
		return fmt.Sprintf("%s (%s less)", text.Bytes(bytes), text.Percent(t.Bytes-bytes, t.Bytes))
	}
	p.Labelled("  ", fmt.Sprintf("With compression.type=%s a broker would store it in about %s. "+
		"If the producers also filled batches of %s "+
		"(linger.ms and batch.size), it would take about %s. "+
		"That is estimated from a sample of %s, at the codec's default level.",
		codec, effect(t.RecompressedBytes), text.Bytes(traffic.FullBatchBytes), effect(t.FullerBatchesBytes), text.Bytes(t.SampledBytes)))
	if t.Command != "" {
		p.Labelled("  ", "This sets it for what is written from now on:")
		p.Commands("    ", t.Command)
	}
}

func (p *Printer) producers(t traffic.Topic) {
	table := text.NewTable("PRODUCER ID", ">SIZE", ">SHARE", ">RECORDS", ">RECORDS A BATCH", "TRANSACTIONAL ID")
	shown := p.shown(len(t.Producers), producersShown)
	for _, producer := range t.Producers[:shown] {
		id := fmt.Sprint(producer.ProducerID)
		if producer.ProducerID == traffic.NoProducerID {
			id = "none (not idempotent)"
		}
		table.Row(id, text.Bytes(producer.Bytes), text.Percent(producer.Bytes, t.Bytes), text.Number(producer.Records),
			traffic.Times(float64(producer.Records)/float64(producer.Batches)), cmp.Or(producer.TransactionalID, "-"))
	}
	p.indented(table)
	if t.ProducerErrorBytes > 0 {
		p.Labelled("  ", fmt.Sprintf("It has about %s producer ids, so each size may be up to %s too low; --all counts them exactly.",
			text.Number(t.ProducerCount), text.Bytes(t.ProducerErrorBytes)))
	} else if rest := t.ProducerCount - int64(shown); rest > 0 {
		p.Line("  Add --all to see %s more producers that wrote less.", text.Number(rest))
	}
}

func (p *Printer) indented(table *text.Table) {
	if table.Len() > 0 {
		p.Blank()
		for line := range strings.Lines(table.String()) {
			p.write("  " + line)
		}
	}
}

func (p *Printer) contents(c *traffic.Contents) {
	p.Blank()
	p.Labelled("  ", fmt.Sprintf("Half of the records have at most %s of key and value, and 99%% at most %s. "+
		"The largest has %s.", text.Bytes(c.Sizes.Median), text.Bytes(c.Sizes.P99), text.Bytes(c.Sizes.Max)))
	keys := text.Count(c.DistinctKeys.Count, "distinct key")
	if c.DistinctKeys.Error > 0 {
		keys += " (give or take " + text.Number(c.DistinctKeys.Error) + ")"
	}
	p.Labelled("  ", fmt.Sprintf("Among %s there are about %s, %s and %s without a key. %s",
		text.Count(c.Records, "record"), keys,
		text.Count(c.Tombstones, "tombstone"), text.Count(c.NullKeys, "record"), describeRepeats(c)))
	table := text.NewTable("KEY WITH THE MOST BYTES", ">SIZE", ">SHARE", ">RECORDS")
	for _, k := range c.HeaviestKeys[:p.shown(len(c.HeaviestKeys), keysShown)] {
		name := cmp.Or(string(k.Key), `""`)
		if k.Length > len(k.Key) {
			name += "..."
		}
		table.Row(name, text.Bytes(k.Bytes), text.Percent(min(k.Bytes, c.Bytes), c.Bytes), text.Number(k.Records))
	}
	switch p.indented(table); {
	case c.KeyErrorBytes > 0 && table.Len() > 0:
		p.Labelled("  ", "These sizes are before compression, and may be off by "+text.Bytes(c.KeyErrorBytes)+".")
	case c.KeyErrorBytes > 0:
		p.Labelled("  ", "No key stands out: none has more than "+text.Bytes(2*c.KeyErrorBytes)+".")
	}
}

func describeRepeats(c *traffic.Contents) string {
	switch repeated := c.Repeated; {
	case repeated.Count > repeated.Error:
		return fmt.Sprintf("About %s of them (%s, give or take %s) repeat the key and value of an earlier record.",
			text.Number(repeated.Count), text.Percent(repeated.Count, c.Records), text.Count(repeated.Error, "record"))
	case repeated.Error > 0:
		return fmt.Sprintf("At most %s of them repeat the key and value of an earlier record.", text.Number(repeated.Count+repeated.Error))
	}
	return "None repeats the key and value of an earlier record."
}
