package report

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/segment/inspect"
)

// JSON writes a report as one document on one line. The rows of segments and of committed offsets
// are made and written a few at a time, so that memory does not follow their number.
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
	case *inspect.GroupsReport:
		return groupsJSON(w, r)
	case *repair.Report:
		return repairJSON(w, r)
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
	o := openObject(w, head)
	addList(o, "partitions", func(yield func(Partition) bool) {
		for _, p := range partitions {
			if !yield(p.Expand()) {
				return
			}
		}
	})
	return o.close()
}

func groupsJSON(w io.Writer, r *inspect.GroupsReport) error {
	type hidden *struct{}
	o := openObject(w, struct {
		*inspect.GroupsReport
		Offsets           hidden `json:"offsets,omitempty"`
		Groups            hidden `json:"groups,omitempty"`
		OffsetsPartitions hidden `json:"offsetsPartitions,omitempty"`
	}{GroupsReport: r})
	addList(o, "offsets", r.EachOffset())
	addList(o, "groups", slices.Values(r.Groups))
	addList(o, "offsetsPartitions", slices.Values(r.OffsetsPartitions))
	return o.close()
}

func repairJSON(w io.Writer, r *repair.Report) error {
	o := openObject(w, struct {
		*repair.Report
		Rebuilt *struct{} `json:"rebuilt,omitempty"`
	}{Report: r})
	addList(o, "rebuilt", slices.Values(r.Rebuilt))
	return o.close()
}

// object is a JSON object that is being written. After a failure it writes nothing more.
type object struct {
	w       io.Writer
	buffer  bytes.Buffer
	encoder *json.Encoder
	err     error
}

// openObject starts an object with the fields of head.
func openObject[Head any](w io.Writer, head Head) *object {
	o := &object{w: w}
	o.encoder = newEncoder(&o.buffer)
	if o.err = o.encoder.Encode(head); o.err == nil {
		o.buffer.Truncate(o.buffer.Len() - len("}\n"))
	}
	return o
}

// addList adds a field, and writes each of its items as it comes.
func addList[Item any](o *object, name string, items iter.Seq[Item]) {
	o.buffer.WriteString(`,"` + name + `":[`)
	separator := ""
	for item := range items {
		o.buffer.WriteString(separator)
		if o.err == nil {
			o.err = o.encoder.Encode(item)
		}
		if o.err != nil {
			return
		}
		o.buffer.Truncate(o.buffer.Len() - len("\n"))
		_, o.err = o.buffer.WriteTo(o.w)
		separator = ","
	}
	o.buffer.WriteByte(']')
}

func (o *object) close() error {
	if o.buffer.WriteString("}\n"); o.err == nil {
		_, o.err = o.buffer.WriteTo(o.w)
	}
	return o.err
}
