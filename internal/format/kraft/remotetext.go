package kraft

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/format/wire"
)

// AppendRemoteText appends a remote log record as kafka-dump-log prints it, which is the text form
// of a Java object. On failure it returns dst as it was.
func AppendRemoteText(dst, value []byte) ([]byte, error) {
	rec, err := readRemote(value)
	if err != nil {
		return dst, err
	}
	p, state := rec.partition, rec.stateNames()[rec.state]
	partition := fmt.Sprintf("%s:%s-%d", p.id, wire.AppendText(nil, []byte(p.topic)), p.number)
	id := fmt.Sprintf("remoteLogSegmentId=RemoteLogSegmentId{topicIdPartition=%s, id=%s}", partition, rec.segment)
	event := fmt.Sprintf("state=%s, eventTimestampMs=%d, brokerId=%d", state, rec.eventTime, rec.broker)
	contents := fmt.Sprintf("segmentLeaderEpochs={%s}, segmentSizeInBytes=%d, customMetadata=%s, state=%s, txnIdxEmpty=%t",
		rec.epochsText(), rec.size, rec.customText(), state, rec.txnIndexEmpty)

	switch rec.kind {
	case typeSegmentAdded:
		return fmt.Appendf(dst,
			"RemoteLogSegmentMetadata{%s, startOffset=%d, endOffset=%d, brokerId=%d, maxTimestampMs=%d, eventTimestampMs=%d, %s}",
			id, rec.start, rec.end, rec.broker, rec.maxTimestamp, rec.eventTime, contents), nil
	case typeSegmentUpdate:
		return fmt.Appendf(dst, "RemoteLogSegmentMetadataUpdate{%s, customMetadata=%s, %s}", id, rec.customText(), event), nil
	case typePartitionDelete:
		return fmt.Appendf(dst, "RemotePartitionDeleteMetadata{topicPartition=%s, %s}", partition, event), nil
	default:
		return fmt.Appendf(dst,
			"RemoteLogSegmentMetadataSnapshot{segmentId=%s, startOffset=%d, endOffset=%d, maxTimestampMs=%d, %s}",
			rec.segment, rec.start, rec.end, rec.maxTimestamp, contents), nil
	}
}

func (rec *remoteRecord) epochsText() string {
	pairs := make([]string, len(rec.epochs))
	for i, e := range rec.epochs {
		pairs[i] = fmt.Sprintf("%d=%d", e.Epoch, e.StartOffset)
	}
	return strings.Join(pairs, ", ")
}

func (rec *remoteRecord) customText() string {
	if rec.custom == nil {
		return "Optional.empty"
	}
	return fmt.Sprintf("Optional[CustomMetadata{%d bytes}]", len(rec.custom))
}
