package forms

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

// topicsReader reads the output of kafka-topics --describe.
type topicsReader struct {
	*file
	command *command
	index   map[string]int // in Topics
	// selective is set if a prompt showed that only some topics were asked for.
	selective bool
	// afterHeader is set on the line after a topic's first.
	afterHeader bool
}

// topicRow is the labelled fields of one line.
type topicRow struct {
	topic, id, count, factor, configs, marked string
	partition, leader, replicas, isr          string
	elr, lastKnownELR, adding, removing       string
	hasConfigs, hasELR                        bool
}

// parseRow splits a line at blanks, since tabs seldom survive a paste. A label has a capital
// first, and up to Kafka 2.3 no blank after its colon.
func parseRow(line string) (row topicRow) {
	var field *string
	previous := ""
	for word := range strings.FieldsSeq(line) {
		if word == "Adding" || word == "Removing" { // the first word of a label
			field, previous = nil, word
			continue
		}
		if label, value, ok := strings.Cut(word, ":"); ok && label != "" && label[0] >= 'A' && label[0] <= 'Z' {
			if field, word = row.field(previous+label), value; field != nil && *field != "" {
				field = nil
			}
			row.hasConfigs, row.hasELR, previous = row.hasConfigs || label == "Configs", row.hasELR || label == "Elr", ""
		}
		if field != nil && word != "" {
			*field, field = word, nil
		}
	}
	return row
}

func (row *topicRow) field(label string) *string {
	switch label {
	case "Topic":
		return &row.topic
	case "TopicId":
		return &row.id
	case "PartitionCount":
		return &row.count
	case "ReplicationFactor":
		return &row.factor
	case "Configs":
		return &row.configs
	case "MarkedForDeletion":
		return &row.marked
	case "Partition":
		return &row.partition
	case "Leader":
		return &row.leader
	case "Replicas":
		return &row.replicas
	case "Isr":
		return &row.isr
	case "Elr":
		return &row.elr
	case "LastKnownElr":
		return &row.lastKnownELR
	case "AddingReplicas":
		return &row.adding
	case "RemovingReplicas":
		return &row.removing
	}
	return nil
}

// wrappedConfigs matches what can be the rest of a topic's first line.
var wrappedConfigs = text.Pattern(`^(?:[\w:]* ?Configs: ?\S*|\d+|[\w.,:*=-]*[=,][\w.,:*=-]*)$`)

func (r *topicsReader) take(number int, line string) (bool, error) {
	afterHeader := r.afterHeader
	r.afterHeader = false
	if !strings.HasPrefix(line, "Topic:") {
		if key, _, _ := strings.Cut(line, "="); afterHeader && keys.Broker(key) == nil && wrappedConfigs().MatchString(line) {
			return true, fmt.Errorf("this looks like the rest of the line above, which a terminal wrapped; %s", saveTopics)
		}
		return false, nil
	}
	row := parseRow(line)
	if !keys.LegalTopic(row.topic) || row.count == "" && row.partition == "" {
		return false, nil
	}
	r.selective = r.selective || r.command.selective || r.command.filtered
	t := r.topic(row.topic)
	t.MarkedForDeletion = t.MarkedForDeletion || row.marked == "true"
	if row.count == "" {
		return true, addPartition(t, row)
	}
	r.afterHeader = true
	return true, r.addHeader(number, t, row)
}

// noTopicID is what kafka-topics prints for a topic without an id.
const noTopicID = "AAAAAAAAAAAAAAAAAAAAAA"

const saveTopics = "save the output of kafka-topics to a file, with >"

func (r *topicsReader) topic(name string) *facts.ListedTopic {
	i, ok := r.index[name]
	if !ok {
		if r.index == nil {
			r.index = map[string]int{}
		}
		i, name = len(r.Topics), own(name)
		r.index[name], r.Topics = i, append(r.Topics, facts.ListedTopic{Name: name})
	}
	return &r.Topics[i]
}

func (r *topicsReader) addHeader(number int, t *facts.ListedTopic, row topicRow) error {
	count, countOK := parseID(row.count)
	factor, factorOK := parseID(row.factor)
	if !countOK || !factorOK || !row.hasConfigs {
		return fmt.Errorf("the first line of topic %s lacks its PartitionCount, ReplicationFactor or Configs; %s", t.Name, saveTopics)
	}
	*t = facts.ListedTopic{
		Name: t.Name, ID: clip(strings.TrimPrefix(row.id, noTopicID)),
		PartitionCount: count, ReplicationFactor: factor, MarkedForDeletion: row.marked == "true",
	}
	s := facts.ConfigSection{Form: facts.FormKafkaTopics, Layer: facts.LayerListed, Topic: t.Name, TopicID: t.ID, Complete: true}
	splitPairs(row.configs, func(key, value string) {
		r.putReported(&s, facts.ConfigEntry{Key: key, Value: value, Line: number})
	})
	r.Sections = append(r.Sections, s)
	return nil
}

func addPartition(t *facts.ListedTopic, row topicRow) error {
	number, numberOK := parseID(row.partition)
	replicas, replicasOK := parseIDs(row.replicas)
	isr, isrOK := parseIDs(row.isr)
	if !numberOK || !replicasOK || !isrOK || replicas == nil {
		return fmt.Errorf("a partition of topic %s lacks its number, Replicas or Isr; %s", t.Name, saveTopics)
	}
	leader, ok := parseID(row.leader)
	if !ok {
		leader = -1 // "none"
	}
	a := facts.Assignment{Number: number, Leader: leader, Replicas: replicas, ISR: isr}
	if elr, known := parseIDs(row.elr); known && row.hasELR { // not "N/A"
		a.ELR = append([]int32{}, elr...)
	}
	a.LastKnownELR, _ = parseIDs(row.lastKnownELR)
	a.Adding, _ = parseIDs(row.adding)
	a.Removing, _ = parseIDs(row.removing)
	t.Partitions = append(t.Partitions, a)
	return nil
}

func parseIDs(list string) (ids []int32, ok bool) {
	if list == "" {
		return nil, true
	}
	for piece := range strings.SplitSeq(list, ",") {
		id, ok := parseID(piece)
		if !ok {
			return nil, false
		}
		ids = append(ids, id)
	}
	return ids, true
}

// cutOff reports whether what follows the last line end is a topic's first line, where a number may
// have lost digits. A listing of first lines alone may just lack its last line end.
func (r *topicsReader) cutOff(unended string) bool {
	row := parseRow(unended)
	return row.count != "" && row.marked == "" && slices.ContainsFunc(r.Topics, func(t facts.ListedTopic) bool {
		return t.Partitions != nil
	})
}

// finish orders the partitions, and judges whether all topics are listed. Nobody asks for
// __consumer_offsets by name along with other topics, and a filter drops some partitions.
func (r *topicsReader) finish() {
	_, full := r.index["__consumer_offsets"]
	for i := range r.Topics {
		t := &r.Topics[i]
		slices.Reverse(t.Partitions) // so that the last of a number is kept
		slices.SortStableFunc(t.Partitions, func(a, b facts.Assignment) int { return cmp.Compare(a.Number, b.Number) })
		t.Partitions = slices.CompactFunc(t.Partitions, func(a, b facts.Assignment) bool { return a.Number == b.Number })
		full = full && len(t.Partitions) == int(t.PartitionCount)
	}
	r.FullListing = full && len(r.Topics) > 1 && !r.selective
}
