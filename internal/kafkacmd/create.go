package kafkacmd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

// CreateTopic creates a topic on Kafka 2.2 or later. The tool takes no override with an empty value,
// so those are left to [Tools.Alter].
func (t Tools) CreateTopic(topic string, partitions, replicas int32, overrides map[string]string) string {
	words := []string{"--create", text.Flag("--topic", topic), fmt.Sprintf("--partitions %d --replication-factor %d", partitions, replicas)}
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		if overrides[key] != "" {
			words = append(words, text.Flag("--config", key+"="+overrides[key]))
		}
	}
	return t.viaBroker("kafka-topics", words...)
}

// Position is the offset of the next record that a group reads from a partition.
type Position struct {
	Topic     string
	Partition int32
	Offset    int64
}

// ResetOffsets commits offsets for a group that has no members, on Kafka 2.5 or later. The tool reads
// its file twice, so a pipe will not do. It also exits with 0 when it fails, so its output is checked.
func (t Tools) ResetOffsets(group string, positions []Position) string {
	rows := make([]string, len(positions))
	for i, p := range positions {
		rows[i] = text.Quote(fmt.Sprintf("%s,%d,%d", p.Topic, p.Partition, p.Offset))
	}
	const file = "kseg-positions.csv"
	const check = `awk '{ print } /NEW-OFFSET/ { moved = 1 } /^Error: / { failed = 1 } END { exit (failed || !moved) }'`
	reset := t.viaBroker("kafka-consumer-groups", text.Flag("--group", group), "--reset-offsets --execute --from-file", file)
	return `printf '%s\n' ` + strings.Join(rows, " ") + " > " + file + " && " + reset + " | " + check
}
