// Package kafkacmd writes the commands of Kafka's own tools that reports offer for pasting. Each is
// one line that fits the release, and every name in it stays one word of text. They take the broker's
// address from $BOOTSTRAP or, where an old tool needs it, ZooKeeper's from $ZOOKEEPER.
package kafkacmd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/retention"
)

// Tools are Kafka's tools as an operator has them. The zero value is the newest release's scripts.
type Tools struct {
	Release retention.Version
	// CommandConfig, if set, is the file of client settings with which the tools reach the broker.
	CommandConfig string
	// NoSuffix leaves .sh off the tools' names, as Confluent's packages do.
	NoSuffix bool
}

func (t Tools) command(tool string, words ...string) string {
	if !t.NoSuffix {
		tool += ".sh"
	}
	return tool + " " + strings.Join(words, " ")
}

// viaBroker puts the flags of the connection first, since kafka-transactions takes none after its subcommand.
func (t Tools) viaBroker(tool string, words ...string) string {
	connection := []string{`--bootstrap-server "$BOOTSTRAP"`}
	if t.CommandConfig != "" {
		connection = append(connection, "--command-config "+text.Path(t.CommandConfig))
	}
	return t.command(tool, slices.Concat(connection, words)...)
}

func (t Tools) viaZooKeeper(tool string, words ...string) string {
	return t.command(tool, slices.Concat([]string{`--zookeeper "$ZOOKEEPER"`}, words)...)
}

// topics runs kafka-topics on exactly one topic. The tool takes a regular expression, in which an
// unescaped dot would match other topics.
func (t Tools) topics(action, topic string, words ...string) string {
	words = slices.Concat([]string{action, text.Flag("--topic", regexp.QuoteMeta(topic))}, words)
	if !t.Release.AtLeast(2, 2) {
		return t.viaZooKeeper("kafka-topics", words...)
	}
	return t.viaBroker("kafka-topics", words...)
}

// DeleteTopic deletes exactly one topic.
func (t Tools) DeleteTopic(topic string) string { return t.topics("--delete", topic) }

// HasTransactions reports whether the release has kafka-transactions.
func (t Tools) HasTransactions() bool { return t.Release.AtLeast(3, 0) }

// AbortTransaction aborts the transaction that begins at exactly firstOffset. It is empty if the
// release has no tool for that.
func (t Tools) AbortTransaction(topic string, partition int32, firstOffset int64) string {
	return t.transactions("abort", text.Flag("--topic", topic),
		fmt.Sprintf("--partition %d --start-offset %d", partition, firstOffset))
}

// FindHanging lists the hanging transactions of a broker or, if that is nil, of a topic. It is empty
// if the release has no tool for that.
func (t Tools) FindHanging(broker *int32, topic string) string {
	if broker == nil {
		return t.transactions("find-hanging", text.Flag("--topic", topic))
	}
	return t.transactions("find-hanging", fmt.Sprintf("--broker-id %d", *broker))
}

func (t Tools) transactions(words ...string) string {
	if !t.HasTransactions() {
		return ""
	}
	return t.viaBroker("kafka-transactions", words...)
}
