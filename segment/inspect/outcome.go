package inspect

import (
	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
)

// Outcome is what a change does, and how to make it.
type Outcome struct {
	// Goal is nil unless space was asked for.
	Goal *Goal `json:"goal,omitempty"`
	// Topics are those that the change touches, by the bytes that it frees.
	Topics []TopicChange `json:"topics"`
	// Cuts are the requests for kafka-delete-records, without those that Kafka would refuse.
	Cuts []Cut `json:"cuts"`
	// CheckMs is the longest wait for the broker's next retention check, and UnlinkMs the wait
	// from then until the space is back.
	CheckMs  int64 `json:"checkMs"`
	UnlinkMs int64 `json:"unlinkMs"`
	// DeleteTopic is nil unless that was asked for.
	DeleteTopic *TopicDeletion `json:"deleteTopic,omitempty"`
	// UnreadAnyway is what groups lose to retention without the change. It is absent if they lose
	// nothing with it.
	UnreadAnyway []Unread `json:"unreadAnyway,omitzero"`
}

// Goal is an amount of space to free.
type Goal struct {
	Bytes int64 `json:"bytes"`
	// Reached is false if not even MostBytes is enough. Nothing is proposed then.
	Reached bool `json:"reached"`
	// MostBytes is what emptying every topic that may be cut would free.
	MostBytes int64 `json:"mostBytes"`
}

// Cut deletes a partition's records below an offset.
type Cut struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// TopicChange is what a change does to one topic.
type TopicChange struct {
	Topic    string          `json:"topic"`
	Settings []SettingChange `json:"settings"`
	// Before and After are what stays once retention has run, without and with the change.
	Before History `json:"before"`
	After  History `json:"after"`
	// HiddenRecords counts the offsets that a cut takes from consumers and leaves on the disk.
	HiddenRecords int64 `json:"hiddenRecords"`
	// UnseenPartitions counts the topic's partitions that were not read, and that a setting acts on
	// too. It is nil if the topic's size is not known.
	UnseenPartitions *int `json:"unseenPartitions"`
	// Check shows the settings in force. It is given if they were not seen, so that Undo is a guess.
	Check string `json:"check,omitempty"`
	// Apply and Undo are shell commands that take the broker's address from $BOOTSTRAP, or for an old
	// release ZooKeeper's from $ZOOKEEPER. Undo restores settings, not records. What Kafka would
	// refuse has no command, and a finding says why.
	Apply []string `json:"apply"`
	Undo  []string `json:"undo"`
}

// SettingChange is a topic setting with a new value. Values are as Kafka prints them.
type SettingChange struct {
	Key    string `json:"key"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// History is the data that a topic keeps in the directories that were read.
type History struct {
	Bytes int64 `json:"bytes"`
	// Since is about when its oldest record was written. It is absent if no record stays.
	Since int64 `json:"since,omitempty"`
}

// report completes the outcome of a proposal, beside the same replicas without it.
func (o *Outcome) report(proposal *whatif.Proposal, baseline []*model.Replica) *RetentionReport {
	outcome := proposal.Outcome(baseline)
	o.CheckMs, o.UnlinkMs = outcome.CheckMs, outcome.UnlinkMs
	o.Cuts = convertAll(proposal.Cuts, func(c kafkacmd.Cut) Cut { return Cut(c) })
	o.Topics = convertAll(outcome.Topics, func(c whatif.TopicChange) TopicChange {
		settings := convertAll(c.Settings, func(s whatif.SettingChange) SettingChange { return SettingChange(s) })
		return TopicChange{c.Topic, settings, History(c.Before), History(c.After), c.HiddenRecords,
			c.UnseenPartitions, c.Check, c.Apply, c.Undo}
	})
	return retentionOf(proposal.Model, proposal.Replicas, baseline, o, outcome.Findings)
}

// TopicDeletion is what deleting a topic does.
type TopicDeletion struct {
	Topic string `json:"topic"`
	// Bytes is the length of its .log files on the brokers that were read, without strays.
	Bytes   int64         `json:"bytes"`
	Brokers []BrokerShare `json:"brokers"`
	// UnseenPartitions is as in [TopicChange].
	UnseenPartitions *int `json:"unseenPartitions"`
	// Groups are all that have offsets in it, which they lose, with the records they have not read.
	Groups []Unread `json:"groups"`
	// Allowed is delete.topic.enable, and AllowedOrigin says where that is set.
	Allowed       bool   `json:"allowed"`
	AllowedOrigin string `json:"allowedOrigin"`
	// Internal is set if Kafka keeps its own state in the topic.
	Internal bool `json:"internal"`
	// Command deletes the topic. There is none for an internal topic.
	Command string `json:"command,omitempty"`
}

// BrokerShare is one broker's partitions, and the length of their .log files.
type BrokerShare struct {
	BrokerID   *int32 `json:"brokerId"`
	Partitions int    `json:"partitions"`
	Bytes      int64  `json:"bytes"`
}

func topicDeletionOf(d *whatif.Deletion) *TopicDeletion {
	brokers := convertAll(d.Brokers, func(s whatif.BrokerShare) BrokerShare { return BrokerShare(s) })
	return &TopicDeletion{d.Topic, d.Bytes, brokers, d.UnseenPartitions, convertAll(d.Groups, unreadOf),
		d.Allowed, d.AllowedOrigin, d.Internal, d.Command}
}
