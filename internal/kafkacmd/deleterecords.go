package kafkacmd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kseg/kseg/internal/text"
)

// Cut asks to delete a partition's records below an offset. Offset -1 is the high watermark.
type Cut struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// CutsJSON returns the one-line document that kafka-delete-records takes.
func CutsJSON(cuts []Cut) string {
	document, _ := json.Marshal(struct { //nolint:errchkjson // strings and integers always encode
		Version    int   `json:"version"`
		Partitions []Cut `json:"partitions"`
	}{1, append([]Cut{}, cuts...)})
	return string(document)
}

// HasDeleteRecords reports whether the release can delete records by offset.
func (t Tools) HasDeleteRecords() bool { return t.Release.AtLeast(0, 11) }

// DeleteRecords carries out the cuts. It is empty if the release cannot.
func (t Tools) DeleteRecords(cuts ...Cut) string {
	if !t.HasDeleteRecords() {
		return ""
	}
	return t.fed(CutsJSON(cuts), func(file string) string {
		return t.viaBroker("kafka-delete-records", "--offset-json-file "+file)
	})
}

// fed gives a document to a command that takes a file. It goes through a pipe, which needs no free
// space, except before Kafka 2.5, whose tools map the file.
func (t Tools) fed(document string, command func(file string) string) string {
	echo := "echo " + text.Quote(document)
	if t.Release.AtLeast(2, 5) {
		return echo + " | " + command("/dev/stdin")
	}
	return `json=$(mktemp) && ` + echo + ` > "$json" && ` + command(`"$json"`) + ` && rm "$json"`
}

// ParseCuts reads a document for kafka-delete-records, and refuses what that tool refuses.
func ParseCuts(data []byte) ([]Cut, error) {
	var document struct {
		Version    *int
		Partitions *[]struct {
			Topic     *string
			Partition *int32
			Offset    *int64
		}
	}
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, jsonError(data, err)
	}
	if document.Version != nil && *document.Version != 1 {
		return nil, fmt.Errorf("version %d is not 1, the only one that kafka-delete-records takes", *document.Version)
	}
	if document.Partitions == nil {
		return nil, errors.New(`there is no "partitions" list`)
	}
	cuts := make([]Cut, 0, len(*document.Partitions))
	seen := map[Cut]bool{}
	for i, p := range *document.Partitions {
		if p.Topic == nil || p.Partition == nil || p.Offset == nil {
			return nil, fmt.Errorf(`entry %d needs all of "topic", "partition" and "offset"`, i+1)
		}
		partition := Cut{Topic: *p.Topic, Partition: *p.Partition}
		if seen[partition] {
			return nil, fmt.Errorf("entry %d names partition %d of %q a second time", i+1, *p.Partition, *p.Topic)
		}
		seen[partition] = true
		cuts = append(cuts, Cut{*p.Topic, *p.Partition, *p.Offset})
	}
	return cuts, nil
}

func jsonError(data []byte, err error) error {
	line := func(position int64) int { return 1 + bytes.Count(data[:min(position, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not JSON: %w", line(syntax.Offset), err)
	}
	if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: a JSON %s does not belong there (%s)", line(kind.Offset), kind.Value, kind.Field)
	}
	return err
}
