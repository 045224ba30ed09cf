package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// whatIf writes what a change does and how to make it.
func (p *Printer) whatIf(r *inspect.RetentionReport) {
	o := r.WhatIf
	p.Line("%s Nothing was changed.", whatIfHeadline(r))
	p.AsOf(r.Basis)
	if len(o.Topics) == 0 {
		return
	}
	table := text.NewTable("TOPIC", "CHANGE", "SIZE HERE", "KEEPS ABOUT")
	var apply, undo, check []string
	var hidden int64
	for _, t := range o.Topics {
		table.Row(t.Topic, describeChange(t, o.Cuts), text.Bytes(t.Before.Bytes)+" -> "+text.Bytes(t.After.Bytes),
			describeHistory(t.Before, r.Now)+" -> "+describeHistory(t.After, r.Now))
		apply, undo, hidden = append(apply, t.Apply...), append(undo, t.Undo...), hidden+t.HiddenRecords
		if t.Check != "" {
			check = append(check, t.Check)
		}
	}
	p.Table(table)
	p.Blank()
	p.Labelled("Loses   ", describeUnread(r.Unread, r.Coverage))
	if hidden > 0 {
		p.Labelled("Hides   ", text.Count(hidden, "record")+" from consumers, in segments that keep all their bytes: a cut is no erasure.")
	}
	p.Labelled("Scope   ", describeScope(o))
	p.Labelled("When    ", fmt.Sprintf("At the next check (within %s), plus %s until the files are unlinked. Wait for that before cutting deeper.",
		text.Duration(o.CheckMs), text.Duration(o.UnlinkMs)))
	if len(check) > 0 {
		p.Labelled("First   ", "Note any override that is in force. None was seen, and Undo must set it again:")
		p.Commands("        ", check...)
	}
	p.Commands("Apply   ", apply...)
	if len(o.Cuts) > 0 {
		p.Labelled("Check   ", "kafka-delete-records exits 0 even when it is refused: each partition must print its low_watermark.")
	}
	if len(undo) > 0 {
		p.Commands("Undo    ", undo...)
		p.Line("        That restores the settings, not the records.")
	}
}

func whatIfHeadline(r *inspect.RetentionReport) string {
	goal := r.WhatIf.Goal
	switch {
	case goal != nil && !goal.Reached:
		return fmt.Sprintf("%s cannot be reached: at most %s can be freed.", text.Bytes(goal.Bytes), text.Bytes(goal.MostBytes))
	case goal != nil && len(r.WhatIf.Topics) == 0:
		return fmt.Sprintf("No change is needed: the broker would delete %s anyway%s.", text.Bytes(r.ReclaimableBytes), proviso(r))
	}
	headline := fmt.Sprintf("This frees %s here instead of %s", text.Bytes(r.ReclaimableBytes), text.Bytes(r.Baseline.ReclaimableBytes))
	if len(r.Disks) == 1 && r.Disks[0].UsedBytes != nil {
		used, capacity := *r.Disks[0].UsedBytes, *r.Disks[0].CapacityBytes
		headline += fmt.Sprintf(": the disk goes from %s to %s", text.Percent(used, capacity), text.Percent(max(0, used-r.ReclaimableBytes), capacity))
	}
	return headline + "."
}

func describeChange(t inspect.TopicChange, cuts []inspect.Cut) string {
	var parts []string
	for _, s := range t.Settings {
		parts = append(parts, s.Key+" "+text.Setting(s.Key, s.Before)+" -> "+text.Setting(s.Key, s.After))
	}
	own := slices.DeleteFunc(slices.Clone(cuts), func(c inspect.Cut) bool { return c.Topic != t.Topic })
	if len(own) == 1 {
		parts = append(parts, fmt.Sprintf("partition %d cut at offset %d", own[0].Partition, own[0].Offset))
	} else if len(own) > 1 {
		parts = append(parts, text.Count(len(own), "partition")+" cut by offset")
	}
	return strings.Join(parts, ", ")
}

func describeHistory(h inspect.History, now int64) string {
	switch {
	case h.Bytes == 0:
		return "nothing"
	case h.Since == 0 || h.Since > now:
		return "?"
	}
	return text.Duration(now - h.Since)
}

func describeUnread(unread []inspect.Unread, seen inspect.OffsetsCoverage) string {
	var losses []string
	for _, u := range unread {
		losses = append(losses, fmt.Sprintf("%s of %s that group %q has not read", text.Count(u.Records, "record"), u.Topic, u.Group))
	}
	if len(losses) == 0 {
		return "No record that a group seen here has yet to read (" + seen.String() + ")."
	}
	return text.List(losses, 5) + " (" + seen.String() + ")."
}

func describeScope(o *inspect.Outcome) string {
	var sentences, unseen []string
	for _, t := range o.Topics {
		switch {
		case len(t.Settings) == 0:
			continue
		case t.UnseenPartitions == nil:
			unseen = append(unseen, "an unknown number of "+t.Topic)
		case *t.UnseenPartitions > 0:
			unseen = append(unseen, fmt.Sprintf("%d of %s", *t.UnseenPartitions, t.Topic))
		}
		sentences = []string{"A setting acts on the whole topic: every replica, and the partitions that were not seen."}
	}
	if len(unseen) > 0 {
		sentences = append(sentences, "Not seen: "+text.List(unseen, 5)+".")
	}
	if len(o.Cuts) > 0 {
		sentences = append(sentences, "A cut acts on every replica of its partition, and cannot be undone.")
	}
	return strings.Join(sentences, " ")
}

// topicDeletion writes what deleting a topic does.
func (p *Printer) topicDeletion(r *inspect.RetentionReport) {
	d := r.WhatIf.DeleteTopic
	p.Line("Deleting %s frees %s here. Nothing was changed.", d.Topic, text.Bytes(d.Bytes))
	table := text.NewTable("BROKER", ">PARTITIONS", ">SIZE")
	for _, b := range d.Brokers {
		table.Row(optional(b.BrokerID), strconv.Itoa(b.Partitions), text.Bytes(b.Bytes))
	}
	p.Table(table)
	p.Blank()
	var affected []string
	for _, g := range d.Groups {
		affected = append(affected, fmt.Sprintf("%q (%s unread)", g.Group, text.Count(g.Records, "record")))
	}
	if len(affected) == 0 {
		affected = []string{"None seen here"}
	}
	p.Labelled("Groups  ", text.List(affected, 10)+"; "+r.Coverage.String()+".")
	scope := "The whole topic, with every replica, its settings and the groups' offsets in it. It cannot be undone."
	if d.UnseenPartitions == nil {
		scope += " It may have partitions that were not seen."
	} else if *d.UnseenPartitions > 0 {
		scope += " Not seen: " + text.Count(*d.UnseenPartitions, "partition") + "."
	}
	p.Labelled("Scope   ", scope)
	if d.Allowed {
		p.Labelled("Allowed ", "Yes: delete.topic.enable is true ("+d.AllowedOrigin+"). Under KRaft, the controllers' setting counts.")
	} else {
		p.Labelled("Allowed ", "No: delete.topic.enable is false ("+d.AllowedOrigin+"). Set it to true and restart first.")
	}
	if d.Internal {
		p.Labelled("Avoid   ", "Kafka keeps its own state in this topic, so no command is given. See kseg compaction.")
		return
	}
	p.Labelled("First   ", "Stop its clients: with auto.create.topics.enable, they create it again.")
	p.Commands("Apply   ", d.Command)
}

// DeleteRecords writes the cuts as the JSON that kafka-delete-records takes: one document, or one
// on each line for every batch of the given number of partitions.
func DeleteRecords(w io.Writer, cuts []inspect.Cut, batch int) error {
	all := make([]kafkacmd.Cut, len(cuts))
	for i, cut := range cuts {
		all[i] = kafkacmd.Cut(cut)
	}
	batches := [][]kafkacmd.Cut{all}
	if batch > 0 && len(all) > 0 {
		batches = slices.Collect(slices.Chunk(all, batch))
	}
	for _, some := range batches {
		if _, err := fmt.Fprintln(w, kafkacmd.CutsJSON(some)); err != nil {
			return err
		}
	}
	return nil
}

// LeftOut writes what the JSON of [DeleteRecords] does not show.
func (p *Printer) LeftOut(r *inspect.RetentionReport) {
	for _, t := range r.WhatIf.Topics {
		if len(t.Settings) > 0 {
			p.Line("Not a cut, so left out: %s, %s.", t.Topic, describeChange(t, nil))
		}
	}
	p.Assumptions(r.Assumptions)
	p.Findings(slices.DeleteFunc(slices.Clone(r.Findings), func(f facts.Finding) bool { return f.Severity == facts.Info && f.Code != finding.CutUnseen }))
}
