package inspect

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Number is a partition's number. It is negative, and null in JSON, for segments in a folder that
// is not named like a partition.
type Number int32

// MarshalJSON encodes the number, or null.
func (n Number) MarshalJSON() ([]byte, error) {
	if n < 0 {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// UnmarshalJSON decodes a number, and null as -1.
func (n *Number) UnmarshalJSON(data []byte) error {
	*n = -1
	return json.Unmarshal(data, (*int32)(n))
}

// Identity says which replica a directory is.
type Identity struct {
	Path      string `json:"path"`
	BrokerID  *int32 `json:"brokerId"`
	Topic     string `json:"topic"`
	TopicID   string `json:"topicId,omitempty"`
	Partition Number `json:"partition"`
	// State is stray also if only the metadata log shows that the directory is one.
	State facts.State `json:"state"`
}

// Name returns the topic and the number as Kafka joins them, such as orders-3.
func (id Identity) Name() string {
	return (&facts.Partition{Topic: id.Topic, Number: int32(id.Partition)}).Name()
}

// identityOf returns the identity of one of a broker's partition directories.
func identityOf(b *facts.Broker, p *facts.Partition) Identity {
	return Identity{Path: p.Path, BrokerID: b.ID, Topic: p.Topic, TopicID: p.TopicID, Partition: Number(p.Number), State: p.State}
}

// Log is a partition's log as the broker loads it.
type Log struct {
	Identity
	LogStartOffset *int64 `json:"logStartOffset"`
	LogEndOffset   *int64 `json:"logEndOffset"`
	HighWatermark  *int64 `json:"highWatermark"`
	// Bytes is the length of the .log files.
	Bytes        int64 `json:"bytes"`
	SegmentCount int   `json:"segmentCount"`
	// Assumes has the codes of the assumptions that the verdicts rest on.
	Assumes []string `json:"assumes"`
}

func logOf(r *model.Replica) Log {
	log := Log{Identity: identityOf(r.Broker, r.Partition), Assumes: r.Assumes}
	for i := range r.Segments {
		if r.Asked(r.Segments[i].BaseOffset) {
			log.Bytes += r.Segments[i].Bytes
			log.SegmentCount++
		}
	}
	if r.LogStart.State != facts.Unreadable && !r.Incomplete {
		log.LogStartOffset = new(r.Offsets.LogStart)
	}
	if r.Offsets.EndKnown {
		log.LogEndOffset = new(r.Offsets.LogEnd)
	}
	checkpointed := r.HighWatermark.State == facts.Present || r.HighWatermark.State == facts.Empty
	stated := !slices.Contains(r.Assumes, model.HighWatermark) &&
		(r.Policy.AtLogEnd && r.Offsets.EndKnown || r.HighWatermark.State == facts.Missing)
	if r.Managed() && (checkpointed || stated) {
		log.HighWatermark = new(r.Offsets.HighWatermark)
	}
	return log
}

// Segment is one segment as the broker sees it.
type Segment struct {
	BaseOffset int64 `json:"baseOffset"`
	// Bytes is the length of the .log.
	Bytes  int64 `json:"bytes"`
	Active bool  `json:"active"`
	// MaxTimestamp is what the broker ages the segment by, and TimestampSource where it has that from.
	MaxTimestamp    *int64           `json:"maxTimestamp"`
	TimestampSource retention.Source `json:"timestampSource,omitempty"`
	ModTime         int64            `json:"mtime"`
	// Counts is nil unless every batch of the segment was read.
	*Counts
}

// Counts is what reading every batch of a segment shows.
type Counts struct {
	Batches int64 `json:"batches"`
	// Records includes control records.
	Records int64 `json:"records"`
	// LastOffset is nil if there is no batch, and ScannedMaxTimestamp if no batch has a timestamp.
	LastOffset          *int64 `json:"lastOffset"`
	ScannedMaxTimestamp *int64 `json:"scannedMaxTimestamp"`
	BadCRCs             int64  `json:"badCrcs"`
}

// segmentOf returns the row of the i-th segment, with its counts if the snapshot is a deep one.
func segmentOf(r *model.Replica, i int, detail facts.Detail) Segment {
	s := &r.Segments[i]
	row := Segment{BaseOffset: s.BaseOffset, Bytes: s.Bytes, Active: i == len(r.Segments)-1, ModTime: s.ModTime}
	if timestamp, source := r.Timestamp(i); source != "" {
		row.MaxTimestamp, row.TimestampSource = &timestamp, source
	}
	if scan := s.Scan; detail >= facts.DetailDeep && scan != nil && scan.Depth == facts.DepthFull {
		row.Counts = &Counts{Batches: scan.Batches, Records: scan.Records, BadCRCs: scan.BadCRCs}
		if scan.Batches > 0 {
			row.LastOffset = new(scan.NextOffset - 1)
		}
		if scan.MaxTimestamp >= 0 {
			row.ScannedMaxTimestamp = new(scan.MaxTimestamp)
		}
	}
	return row
}

// rowsOf returns a row for each of the replica's segments that was asked for.
func rowsOf[Row any](r *model.Replica, row func(i int) Row) []Row {
	rows := make([]Row, 0, len(r.Segments))
	for i := range r.Segments {
		if r.Asked(r.Segments[i].BaseOffset) {
			rows = append(rows, row(i))
		}
	}
	return rows
}
