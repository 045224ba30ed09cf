package report

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/kseg/kseg/segment/inspect"
)

// JSON writes a report as one document on one line. The rows of segments are made and written one
// partition at a time, so that memory does not follow their number.
func JSON[Report any](w io.Writer, report Report) error {
	switch r := any(report).(type) {
	case *inspect.RetentionReport:
		head := *r
		head.Partitions = nil
		return withPartitions(w, head, r.Partitions)
	case *inspect.SegmentsReport:
		head := *r
		head.Partitions = nil
		return withPartitions(w, head, r.Partitions)
	}
	return newEncoder(w).Encode(report)
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// withPartitions writes the fields of head, and then the partitions as one more.
func withPartitions[Head any, Partition interface{ Expand() Partition }](w io.Writer, head Head, partitions []Partition) error {
	var buffer bytes.Buffer
	encoder := newEncoder(&buffer)
	if err := encoder.Encode(head); err != nil {
		return err
	}
	buffer.Truncate(buffer.Len() - len("}\n"))
	buffer.WriteString(`,"partitions":[`)
	for i, partition := range partitions {
		if i > 0 {
			buffer.WriteByte(',')
		}
		if err := encoder.Encode(partition.Expand()); err != nil {
			return err
		}
		buffer.Truncate(buffer.Len() - len("\n"))
		if _, err := buffer.WriteTo(w); err != nil {
			return err
		}
	}
	buffer.WriteString("]}\n")
	_, err := buffer.WriteTo(w)
	return err
}
