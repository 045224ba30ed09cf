package kraft

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/segment/facts"
)

// The types of remote log record.
const (
	typeSegmentAdded = iota
	typeSegmentUpdate
	typePartitionDelete
	typeSegmentSnapshot
)

// The states of a remote segment, in the only order in which it can pass through them.
const (
	copyStarted = iota
	copyFinished
	deleteStarted
	deleteFinished
)

var (
	topicIDPartition = wire.Struct("topicIdPartition", wire.Text("name"), wire.ID("id"), wire.Int32("partition"))
	remoteSegmentID  = wire.Struct("remoteLogSegmentId", topicIDPartition, wire.ID("id"))
)

func remoteSegmentLayout(id wire.Field) wire.Message {
	return wire.Flexible(0, id, wire.Int64("startOffset"), wire.Int64("endOffset"), wire.Int32("brokerId"),
		wire.Int64("maxTimestampMs"), wire.Int64("eventTimestampMs"),
		wire.Struct("segmentLeaderEpochs", wire.Int32("leaderEpoch"), wire.Int64("offset")).List(),
		wire.Int32("segmentSizeInBytes"), wire.Bytes("customMetadata").Nullable(),
		wire.Int8("remoteLogSegmentState"), wire.Bool("txnIndexEmpty").Tag(0, "false"))
}

// remoteTypes are the records of the remote log metadata topic, by type id.
var remoteTypes = []recordType{
	typeSegmentAdded: {"REMOTE_LOG_SEGMENT_METADATA_RECORD", remoteSegmentLayout(remoteSegmentID)},
	typeSegmentUpdate: {"REMOTE_LOG_SEGMENT_METADATA_UPDATE_RECORD", wire.Flexible(0,
		remoteSegmentID, wire.Int32("brokerId"), wire.Int64("eventTimestampMs"),
		wire.Bytes("customMetadata").Nullable(), wire.Int8("remoteLogSegmentState"))},
	typePartitionDelete: {"REMOTE_PARTITION_DELETE_METADATA_RECORD", wire.Flexible(0,
		topicIDPartition, wire.Int32("brokerId"), wire.Int64("eventTimestampMs"),
		wire.Int8("remotePartitionDeleteState"))},
	typeSegmentSnapshot: {"REMOTE_LOG_SEGMENT_METADATA_SNAPSHOT_RECORD", remoteSegmentLayout(wire.ID("segmentId"))},
}

// remoteRecord is any remote log record. Fields that its type lacks are zero.
type remoteRecord struct {
	kind       int
	partition  remotePartition
	segment    wire.UUID
	start, end int64
	broker     int32
	// epochs are ordered by epoch.
	epochs                  []facts.Epoch
	maxTimestamp, eventTime int64
	size                    int32
	// custom is part of the input.
	custom        []byte
	state         int8
	txnIndexEmpty bool
}

type remotePartition struct {
	topic  string
	id     wire.UUID
	number int32
}

func readRemote(value []byte) (remoteRecord, error) {
	f, err := openFrame(value)
	if err == nil {
		_, err = f.lookUp(remoteTypes)
	}
	if err != nil {
		return remoteRecord{}, err
	}
	r, rec := &f.Reader, remoteRecord{kind: f.kind}
	rec.readIdentity(r)
	switch f.kind {
	case typeSegmentAdded, typeSegmentSnapshot:
		rec.readSegment(r)
	case typeSegmentUpdate:
		rec.broker, rec.eventTime, rec.custom = r.Int32(), r.Int64(), r.NullableBytes()
	default:
		rec.broker, rec.eventTime = r.Int32(), r.Int64()
	}
	rec.state = r.Int8()
	r.Tags(func(tag int) {
		if tag == 0 && (f.kind == typeSegmentAdded || f.kind == typeSegmentSnapshot) {
			rec.txnIndexEmpty = r.Bool()
		}
	})
	if err := r.Finish(); err != nil {
		return remoteRecord{}, err
	}
	if rec.state < 0 || int(rec.state) >= len(rec.stateNames()) {
		return remoteRecord{}, fmt.Errorf("%w: unknown state %d", wire.ErrMalformed, rec.state)
	}
	return rec, nil
}

func (rec *remoteRecord) readIdentity(r *wire.Reader) {
	if rec.kind == typeSegmentSnapshot {
		rec.segment = r.UUID()
		return
	}
	rec.partition = remotePartition{string(r.Text()), r.UUID(), r.Int32()}
	r.SkipTags()
	if rec.kind != typePartitionDelete {
		rec.segment = r.UUID()
		r.SkipTags()
	}
}

func (rec *remoteRecord) readSegment(r *wire.Reader) {
	rec.start, rec.end, rec.broker = r.Int64(), r.Int64(), r.Int32()
	rec.maxTimestamp, rec.eventTime = r.Int64(), r.Int64()
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		rec.epochs = append(rec.epochs, facts.Epoch{Epoch: r.Int32(), StartOffset: r.Int64()})
		r.SkipTags()
	}
	slices.SortFunc(rec.epochs, func(a, b facts.Epoch) int { return cmp.Compare(a.Epoch, b.Epoch) })
	rec.size, rec.custom = r.Int32(), r.NullableBytes()
}

var (
	segmentStates = []string{
		"COPY_SEGMENT_STARTED", "COPY_SEGMENT_FINISHED", "DELETE_SEGMENT_STARTED", "DELETE_SEGMENT_FINISHED",
	}
	partitionStates = []string{"DELETE_PARTITION_MARKED", "DELETE_PARTITION_STARTED", "DELETE_PARTITION_FINISHED"}
)

func (rec *remoteRecord) stateNames() []string {
	if rec.kind == typePartitionDelete {
		return partitionStates
	}
	return segmentStates
}
