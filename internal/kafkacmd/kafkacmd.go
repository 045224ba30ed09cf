// Package kafkacmd writes the commands of Kafka's own tools that reports offer for pasting. They
// take the broker's address from $BOOTSTRAP, and every name in them stays one word of text.
package kafkacmd

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

func tool(name string, words ...string) string {
	return name + `.sh --bootstrap-server "$BOOTSTRAP" ` + strings.Join(words, " ")
}

// SetConfig sets one override of a topic. The value is as Kafka prints it.
func SetConfig(topic, key, value string) string {
	if strings.Contains(value, ",") {
		value = "[" + value + "]"
	}
	return tool("kafka-configs", "--alter", text.Flag("--topic", topic), text.Flag("--add-config", key+"="+value))
}

// UnsetConfig removes one override of a topic, so that the broker's value applies at once.
func UnsetConfig(topic, key string) string {
	return tool("kafka-configs", "--alter", text.Flag("--topic", topic), text.Flag("--delete-config", key))
}

// DescribeConfig prints the settings in force for a topic, in a form that --config reads.
func DescribeConfig(topic string) string {
	return tool("kafka-configs", "--describe", "--all", text.Flag("--topic", topic))
}

// DeleteTopic deletes exactly one topic. The tool takes a regular expression, in which an
// unescaped dot would match other topics.
func DeleteTopic(topic string) string {
	return tool("kafka-topics", "--delete", text.Flag("--topic", regexp.QuoteMeta(topic)))
}

// AbortTransaction aborts the transaction that begins at exactly firstOffset.
func AbortTransaction(topic string, partition int32, firstOffset int64) string {
	return tool("kafka-transactions", "abort", text.Flag("--topic", topic),
		"--partition", strconv.Itoa(int(partition)), "--start-offset", strconv.FormatInt(firstOffset, 10))
}

// FindHanging lists the hanging transactions of one broker.
func FindHanging(broker int32) string {
	return tool("kafka-transactions", "find-hanging", fmt.Sprintf("--broker-id %d", broker))
}
