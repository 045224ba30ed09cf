package balance

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/text/plaintext"
)

// LogDirs is what kafka-log-dirs --describe says of one broker.
type LogDirs struct {
	Broker  *int32
	LogDirs []struct {
		LogDir     string
		Error      *string
		Partitions []listedReplica
	}
}

type listedReplica struct {
	Partition       partitionName
	Size, OffsetLag int64
	IsFuture        bool
}

type partitionName struct {
	topic  string
	number int32
}

func (n *partitionName) UnmarshalText(text []byte) error {
	name, ok := statefile.ParseDirName(string(text))
	if !ok {
		return fmt.Errorf("%q is not the name of a partition", text)
	}
	*n = partitionName{name.Topic, name.Number}
	return nil
}

// mostReplicaBytes is far above any disk, and low enough that no sum of sizes overflows.
const mostReplicaBytes = 1 << 44

// ParseLogDirs reads the output of kafka-log-dirs --describe, with or without the lines before its
// JSON. The outputs of several runs may follow each other.
func ParseLogDirs(data []byte) ([]LogDirs, error) {
	text, err := plaintext.Decode(data)
	if err != nil {
		return nil, err
	}
	var brokers []LogDirs
	for rest := text; rest != ""; {
		if !strings.HasPrefix(strings.TrimLeft(rest, " \t"), "{") {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		var document struct{ Brokers []LogDirs }
		decoder := json.NewDecoder(strings.NewReader(rest))
		if err := errors.Join(decoder.Decode(&document), check(document.Brokers)); err != nil {
			line := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
			return nil, fmt.Errorf("line %d: the JSON of kafka-log-dirs is cut off or changed: %w", line, err)
		}
		brokers, rest = append(brokers, document.Brokers...), rest[decoder.InputOffset():]
	}
	if len(brokers) == 0 {
		return nil, errors.New("it is neither a log directory, a scan file nor the output of kafka-log-dirs --describe")
	}
	return brokers, nil
}

func check(brokers []LogDirs) error {
	for _, b := range brokers {
		if b.Broker == nil || *b.Broker < 0 {
			return errors.New("a broker has no id")
		}
		for _, dir := range b.LogDirs {
			for _, r := range dir.Partitions {
				if r.Partition.topic == "" || r.Size < 0 || r.Size > mostReplicaBytes {
					return fmt.Errorf("a replica on broker %d has no name, or a size of %d", *b.Broker, r.Size)
				}
			}
		}
	}
	return nil
}
