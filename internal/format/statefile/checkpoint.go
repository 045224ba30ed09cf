package statefile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// TopicPartition is the key of an offset checkpoint's entry.
type TopicPartition struct {
	Topic  string
	Number int32
}

// ParseOffsets parses any of the four offset checkpoints. Of two entries for a partition, the
// later counts.
func ParseOffsets(data []byte) (map[TopicPartition]int64, error) {
	offsets := map[TopicPartition]int64{}
	err := parseCheckpoint(data, []string{"topic", "partition", "offset"}, func(fields []string) error {
		number, numberErr := parseInt("partition", fields[1], 32)
		offset, offsetErr := parseInt("offset", fields[2], 64)
		offsets[TopicPartition{fields[0], int32(number)}] = offset
		return cmp.Or(numberErr, offsetErr)
	})
	if err != nil {
		return nil, err
	}
	return offsets, nil
}

// ParseEpochs parses a leader-epoch-checkpoint. Like Kafka's parser, it does not judge the values
// or their order.
func ParseEpochs(data []byte) ([]facts.Epoch, error) {
	var epochs []facts.Epoch
	err := parseCheckpoint(data, []string{"epoch", "offset"}, func(fields []string) error {
		epoch, epochErr := parseInt("epoch", fields[0], 32)
		offset, offsetErr := parseInt("offset", fields[1], 64)
		epochs = append(epochs, facts.Epoch{Epoch: int32(epoch), StartOffset: offset})
		return cmp.Or(epochErr, offsetErr)
	})
	if err != nil {
		return nil, err
	}
	return epochs, nil
}

// EncodeEpochs returns the content of a leader-epoch-checkpoint.
func EncodeEpochs(epochs []facts.Epoch) []byte {
	out := fmt.Appendf(nil, "0\n%d\n", len(epochs))
	for _, e := range epochs {
		out = fmt.Appendf(out, "%d %d\n", e.Epoch, e.StartOffset)
	}
	return out
}

// parseCheckpoint reads the version and the count, and gives entry the fields of each later line.
func parseCheckpoint(data []byte, columns []string, entry func(fields []string) error) error {
	in := lines{rest: string(data)}
	count, err := parseCheckpointHead(&in)
	if err != nil {
		return in.wrap(err)
	}
	fields := make([]string, len(columns))
	var found int64
	for line, ok := in.next(); ok; line, ok = in.next() {
		if !split(line, fields) {
			return in.wrap(fmt.Errorf("%s is not %q%s", quote(line), strings.Join(columns, " "), hint(line)))
		}
		if err := entry(fields); err != nil {
			return in.wrap(err)
		}
		found++
	}
	if found != count {
		return fmt.Errorf("line 2: the count is %d, but the entries number %d", count, found)
	}
	return nil
}

func parseCheckpointHead(in *lines) (count int64, err error) {
	line, ok := in.next()
	if !ok {
		return 0, nil
	}
	version, err := parseInt("version", line, 32)
	if err != nil {
		return 0, err
	}
	if version != 0 {
		return 0, fmt.Errorf("version %d is unknown", version)
	}
	if line, ok = in.next(); !ok {
		return 0, nil
	}
	return parseInt("count", line, 32)
}
