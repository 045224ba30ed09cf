package report

import (
	"strconv"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// Segments writes the segments of each partition. Partitions without data fold into one line.
func (p *Printer) Segments(r *inspect.SegmentsReport) {
	var bytes int64
	segments, empty := 0, 0
	for _, partition := range r.Partitions {
		bytes, segments = bytes+partition.Bytes, segments+partition.SegmentCount
	}
	p.Lead(r.Findings)
	p.Line("The logs take %s, in %s of %s.",
		text.Bytes(bytes), text.Count(segments, "segment"), p.countPartitions(len(r.Partitions)))
	for _, partition := range r.Partitions {
		if partition.Bytes == 0 && !p.All && len(r.Partitions) > 1 {
			empty++
			continue
		}
		rows := partition.Expand().Segments
		deep := len(rows) > 0 && rows[0].Counts != nil
		table := text.NewTable(segmentHeadings(deep)...)
		for _, s := range rows {
			table.Row(segmentCells(s, deep)...)
		}
		p.segmentTable(partition.Log, table)
	}
	if empty > 0 {
		p.Blank()
		p.Line("Add --all to see %s without data.", text.Count(empty, "partition"))
	}
	p.Caveats(nil, r.Findings)
}

func (p *Printer) segmentTable(log inspect.Log, table *text.Table) {
	p.Blank()
	p.Line("%s: log start offset %s, high watermark %s, log end offset %s",
		p.onBroker(log.Path, log.Path), optional(log.LogStartOffset), optional(log.HighWatermark), optional(log.LogEndOffset))
	if table.Len() > 0 {
		p.write(table.String())
	}
}

func segmentHeadings(deep bool) []string {
	headings := []string{">BASE OFFSET", "", ">SIZE", "MAX TIMESTAMP", "TAKEN FROM"}
	if deep {
		headings = append(headings, ">BATCHES", ">RECORDS", "MAX TIMESTAMP IN THE BATCHES")
	}
	return headings
}

func segmentCells(s inspect.Segment, deep bool) []string {
	cells := []string{strconv.FormatInt(s.BaseOffset, 10), "", text.Bytes(s.Bytes), instant(s.MaxTimestamp, "?"), string(s.TimestampSource)}
	if s.Active {
		cells[1] = "active"
	}
	switch {
	case deep && s.Counts != nil:
		cells = append(cells, text.Number(s.Batches), text.Number(s.Records), instant(s.ScannedMaxTimestamp, "none"))
	case deep:
		cells = append(cells, "?", "?", "?")
	}
	return cells
}

func instant(ms *int64, otherwise string) string {
	if ms == nil {
		return otherwise
	}
	return text.Instant(*ms)
}
