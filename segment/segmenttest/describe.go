package segmenttest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/record"
)

const (
	// firstProducerID lies beyond the ids that a broker on the directory gives out.
	firstProducerID = 1 << 40
	// lastStartOffset leaves room for any number of records.
	lastStartOffset = 1 << 62
	idBytes         = 16
)

// files checks the description, and returns it as the writer of the files takes it.
func (p Partition) files() (logtest.Partition, error) {
	out := logtest.Partition{Topic: p.Topic, Number: p.Number, TopicID: p.TopicID}
	switch {
	case !keys.LegalTopic(p.Topic):
		return out, fmt.Errorf("%w: %q is not a topic's name", ErrInvalid, p.Topic)
	case p.Number < 0 || p.StartOffset < 0 || p.StartOffset > lastStartOffset:
		return out, fmt.Errorf("%w: %s: Number or StartOffset is out of range", ErrInvalid, p.Topic)
	case len(p.Segments) == 0:
		p.Segments = []Segment{nil}
	}
	appender := appender{now: time.Now().UnixMilli(), producerID: firstProducerID}
	for i, s := range p.Segments {
		segment, err := appender.segment(s)
		if len(s) == 0 && i < len(p.Segments)-1 {
			err = errors.New("only the last segment may be empty")
		}
		if err != nil {
			return out, fmt.Errorf("%w: %s: segment %d: %w", ErrInvalid, out.Name(), i, err)
		}
		out.Segments = append(out.Segments, segment)
	}
	out.Segments[0].Base = p.StartOffset
	return out, checkID("TopicID", p.TopicID)
}

func checkID(field, id string) error {
	if raw, err := base64.RawURLEncoding.DecodeString(id); id != "" && (err != nil || len(raw) != idBytes) {
		return fmt.Errorf("%w: %s %q is not an id as Kafka prints it, in 22 characters", ErrInvalid, field, id)
	}
	return nil
}

// appender gives records their time, and transactions their producer.
type appender struct{ now, producerID int64 }

func (a *appender) segment(s Segment) (out logtest.Segment, err error) {
	for i, b := range s {
		batch, err := a.batch(b)
		if err != nil {
			return out, fmt.Errorf("batch %d: %w", i, err)
		}
		out.Batches = append(out.Batches, batch)
		out.ModTime = max(out.ModTime, min(batch.MaxTimestamp(), a.now))
		switch b.Transaction {
		case Committed:
			out.Batches = append(out.Batches, logtest.Commit(a.producerID, batch.MaxTimestamp()))
		case Aborted:
			out.Batches = append(out.Batches, logtest.Abort(a.producerID, batch.MaxTimestamp()))
		default:
		}
	}
	return out, nil
}

func (a *appender) batch(b Batch) (logtest.Batch, error) {
	out := logtest.Batch{Codec: logtest.Codec(b.Codec)}
	switch {
	case len(b.Records) == 0:
		return out, errors.New("it has no records")
	case b.Codec > record.Zstd || b.Transaction > Open:
		return out, errors.New("its Codec or Transaction is unknown")
	case b.Transaction != NoTransaction:
		a.producerID++
		out.Producer, out.Transactional = &logtest.Producer{ID: a.producerID}, true
	}
	for i, r := range b.Records {
		timestamp := a.now
		if !r.Time.IsZero() {
			timestamp = r.Time.UnixMilli()
		}
		if timestamp < 0 {
			return out, fmt.Errorf("record %d is from before 1970", i)
		} else if i == 0 {
			out.Timestamp = timestamp
		}
		written := logtest.Record{Key: r.Key, Value: r.Value, TimeDelta: timestamp - out.Timestamp}
		for _, h := range r.Headers {
			written.Headers = append(written.Headers, logtest.Header(h))
		}
		out.Records = append(out.Records, written)
	}
	return out, nil
}
