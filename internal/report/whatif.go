package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// whatIf writes what a change does.
func (p *Printer) whatIf(r *inspect.RetentionReport) {
	o := r.WhatIf
	p.Labelled("", whatIfHeadline(r)+" "+onlyPreview)
	p.AsOf(r.Basis)
	table := text.NewTable("TOPIC", "CHANGE", "SIZE WITHOUT -> WITH IT", "HISTORY WITHOUT -> WITH IT")
	for _, t := range o.Topics {
		table.Row(t.Topic, describeChange(t, o.Cuts), text.Bytes(t.Before.Bytes)+" -> "+text.Bytes(t.After.Bytes),
			describeHistory(t.Before, r.Now)+" -> "+describeHistory(t.After, r.Now))
	}
	p.Table(table)
}

const onlyPreview = "This is a preview: nothing was changed."

// howToChange writes what a change costs, and then the commands that make it.
func (p *Printer) howToChange(r *inspect.RetentionReport) {
	o := r.WhatIf
	var apply, undo, check []string
	var hidden int64
	for _, t := range o.Topics {
		apply, undo, hidden = append(apply, t.Apply...), append(undo, t.Undo...), hidden+t.HiddenRecords
		if t.Check != "" {
			check = append(check, t.Check)
		}
	}
	p.Blank()
	p.unreadLosses(r)
	if hidden > 0 {
		p.Labelled("Hides   ", "Consumers can no longer read "+text.Count(hidden, "record")+" whose bytes stay on "+
			"the disk, because Kafka removes only complete segments.")
	}
	p.Labelled("Scope   ", describeScope(o))
	p.Labelled("When    ", fmt.Sprintf("The broker deletes the segments at its next retention check, within %s. The "+
		"space is free %s after that. Wait that long before you delete more.",
		text.Duration(o.CheckMs), text.Duration(o.UnlinkMs)))
	p.explainBootstrap(apply...)
	if len(check) > 0 {
		p.Labelled("First   ", "kseg does not know whether the topic has its own values for these settings. Write "+
			"down any that this shows, since the Undo command would not bring them back:")
		p.Commands(labelIndent, check...)
	}
	if freesNoMore(r) && len(apply) > 0 {
		p.Labelled("Note    ", "The command below frees no space here now, beyond what retention frees without it.")
	}
	p.Commands("Apply   ", apply...)
	if len(o.Cuts) > 0 && len(apply) > 0 {
		p.Labelled("Check   ", "kafka-delete-records exits with 0 even if the broker refuses. It worked only if it "+
			"prints a low_watermark for every partition.")
	}
	if len(undo) > 0 {
		p.Commands("Undo    ", undo...)
		p.Line("%sThat restores the settings. It does not bring back deleted records.", labelIndent)
	}
}

// unreadLosses writes what groups lose by a change, apart from what they lose without it.
func (p *Printer) unreadLosses(r *inspect.RetentionReport) {
	var losses []groups.Loss
	for _, u := range r.WhatIf.UnreadAnyway {
		losses = append(losses, groups.Loss(u))
	}
	var byChange []inspect.Unread
	var anyway []string
	for _, u := range r.Unread {
		n := groups.Loss(u).Within(losses)
		if n > 0 {
			anyway = append(anyway, fmt.Sprintf("%s of %s that group %q has not read", text.Count(n, "record"), u.Topic, u.Group))
		}
		if u.Records -= n; u.Records > 0 {
			byChange = append(byChange, u)
		}
	}
	loses := describeUnread(byChange, r.Coverage)
	if len(anyway) > 0 {
		loses += " That counts only this change. With or without it, retention deletes " + text.List(anyway, 3) + "."
	}
	p.Labelled("Loses   ", loses)
}

func freesNoMore(r *inspect.RetentionReport) bool {
	return r.ReclaimableBytes == r.Baseline.ReclaimableBytes
}

// explainBootstrap says what the variable in Kafka's commands stands for, if they have it.
func (p *Printer) explainBootstrap(commands ...string) {
	if strings.Contains(strings.Join(commands, " "), "$BOOTSTRAP") {
		p.Labelled("Needs   ", "The cluster must be running. Set BOOTSTRAP in your shell to a broker's host:port.")
	}
}

func whatIfHeadline(r *inspect.RetentionReport) string {
	goal := r.WhatIf.Goal
	switch {
	case goal != nil && !goal.Reached:
		return fmt.Sprintf("No change can free %s here. The most that can be freed is %s.",
			text.Bytes(goal.Bytes), text.Bytes(goal.MostBytes))
	case goal != nil && len(r.WhatIf.Topics) == 0:
		return fmt.Sprintf("No change is needed: the broker would delete %s anyway%s.", text.Bytes(r.ReclaimableBytes), proviso(r))
	}
	today := "nothing"
	if r.Baseline.ReclaimableBytes > 0 {
		today = text.Bytes(r.Baseline.ReclaimableBytes)
	}
	deleted := "nothing"
	if r.ReclaimableBytes > 0 {
		deleted = text.Bytes(r.ReclaimableBytes)
	}
	headline := fmt.Sprintf("With this change the broker would delete %s here%s. Without it, it deletes %s.",
		deleted, proviso(r), today)
	if freesNoMore(r) {
		headline = fmt.Sprintf("This change frees no more space here now. With or without it, the broker would delete %s%s.",
			deleted, proviso(r))
	}
	if len(r.Disks) == 1 && r.Disks[0].UsedBytes != nil {
		used, capacity := *r.Disks[0].UsedBytes, *r.Disks[0].CapacityBytes
		headline += fmt.Sprintf(" The disk would go from %s to %s full.",
			text.Percent(used, capacity), text.Percent(max(0, used-r.ReclaimableBytes), capacity))
	}
	return headline
}

func describeChange(t inspect.TopicChange, cuts []inspect.Cut) string {
	var parts []string
	for _, s := range t.Settings {
		parts = append(parts, s.Key+" "+text.Setting(s.Key, s.Before)+" -> "+text.Setting(s.Key, s.After))
	}
	own := slices.DeleteFunc(slices.Clone(cuts), func(c inspect.Cut) bool { return c.Topic != t.Topic })
	if len(own) == 1 {
		parts = append(parts, fmt.Sprintf("delete partition %d's records before offset %d",
			own[0].Partition, own[0].Offset))
	} else if len(own) > 1 {
		parts = append(parts, "delete the oldest records of "+text.Count(len(own), "partition"))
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

// describeUnread says what consumer groups lose, and why there may be more of them.
func describeUnread(unread []inspect.Unread, coverage inspect.OffsetsCoverage) string {
	const most = 5
	var sentences []string
	for _, u := range unread[:min(most, len(unread))] {
		sentences = append(sentences, fmt.Sprintf("Consumer group %q loses %s of %s that it has not read yet.",
			u.Group, text.Count(u.Records, "record"), u.Topic))
	}
	switch {
	case len(unread) > most:
		sentences = append(sentences, fmt.Sprintf("There are %d such losses in all.", len(unread)))
	case len(unread) == 0 && coverage.Complete():
		return "No consumer group loses records that it has not read yet."
	case len(unread) == 0:
		sentences = []string{"No consumer group that kseg knows of loses unread records."}
	}
	return strings.Join(append(sentences, groups.Coverage(coverage).Caveat()), " ")
}

func describeScope(o *inspect.Outcome) string {
	var sentences, unseen []string
	for _, t := range o.Topics {
		switch {
		case len(t.Settings) == 0:
			continue
		case t.UnseenPartitions == nil:
			unseen = append(unseen, "any other partitions of "+t.Topic)
		case *t.UnseenPartitions > 0:
			unseen = append(unseen, text.Count(*t.UnseenPartitions, "more partition")+" of "+t.Topic)
		}
		sentences = []string{"A topic's setting applies to all of its partitions, on every broker."}
	}
	if len(unseen) > 0 {
		sentences = append(sentences, "This preview leaves out "+text.List(unseen, 5)+", which kseg did not read.")
	}
	if len(o.Cuts) > 0 {
		sentences = append(sentences, "The records are deleted from every replica of their partition, "+
			"and that cannot be undone.")
	}
	return strings.Join(sentences, " ")
}

// topicDeletion writes what deleting a topic does.
func (p *Printer) topicDeletion(r *inspect.RetentionReport) {
	d := r.WhatIf.DeleteTopic
	p.Line("Deleting the topic %s would free %s here. %s", d.Topic, text.Bytes(d.Bytes), onlyPreview)
	table := text.NewTable("BROKER", ">PARTITIONS", ">SIZE")
	for _, b := range d.Brokers {
		table.Row(optional(b.BrokerID), strconv.Itoa(b.Partitions), text.Bytes(b.Bytes))
	}
	p.Table(table)
	p.Caveats(r.Assumptions, r.Findings)
	p.Blank()
	var affected []string
	for _, g := range d.Groups {
		affected = append(affected, fmt.Sprintf("%q (%s unread)", g.Group, text.Count(g.Records, "record")))
	}
	readers := "kseg knows of no consumer group that reads this topic. "
	if len(affected) > 0 {
		readers = "The topic is read by " + text.List(affected, 10) + ". "
	}
	p.Labelled("Groups  ", readers+groups.Coverage(r.Coverage).Caveat())
	scope := "This deletes every replica on every broker, the topic's settings, " +
		"and the groups' offsets in it. It cannot be undone."
	if d.UnseenPartitions == nil {
		scope += " The topic may have more partitions than kseg read."
	} else if *d.UnseenPartitions > 0 {
		scope += " The topic has " + text.Count(*d.UnseenPartitions, "more partition") + " that kseg did not read."
	}
	p.Labelled("Scope   ", scope)
	if d.Allowed {
		p.Labelled("Allowed ", "Yes: delete.topic.enable is true ("+d.AllowedOrigin+"). Under KRaft, it is the "+
			"controllers' value that counts.")
	} else {
		p.Labelled("Allowed ", "No: delete.topic.enable is false ("+d.AllowedOrigin+"). Set it to true and restart "+
			"before you delete the topic.")
	}
	if d.Internal {
		p.Labelled("Avoid   ", "Kafka keeps its own state in this topic, so do not delete it. Run kseg compaction "+
			"to learn why it is large.")
		return
	}
	p.explainBootstrap(d.Command)
	p.Labelled("First   ", "Stop the topic's clients. If auto.create.topics.enable is true, they would create it again.")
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
			p.Line("This JSON leaves out a change of settings for %s, which kafka-delete-records cannot make: %s.",
				t.Topic, describeChange(t, nil))
		}
	}
	p.Caveats(r.Assumptions, slices.DeleteFunc(slices.Clone(r.Findings), func(f facts.Finding) bool {
		return f.Severity == facts.Info && f.Code != finding.CutUnseen
	}))
}
