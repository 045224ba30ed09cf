package dumplog

import (
	"fmt"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
)

func (o *Options) deep() bool { return o.DeepIteration || o.Decoder != NoData }

// printer writes the lines of batches and records into blocks. It keeps only whole lines.
type printer struct {
	*Options
	block *line
	send  func(*line) error
	order order
}

func newPrinter(options *Options, send func(*line) error) *printer {
	return &printer{Options: options, block: emptyBlock(), send: send}
}

func emptyBlock() *line {
	block, _ := blockPool.Get().(*line)
	*block = (*block)[:0]
	return block
}

// keep ends the line that l has added to the block.
func (p *printer) keep(l line) error {
	l = append(l, '\n')
	if *p.block = l; len(l) < blockBytes {
		return nil
	}
	full := p.block
	p.block = emptyBlock()
	return p.send(full)
}

func (p *printer) close() error { return p.send(p.block) }

func (p *printer) batches(c *segment.Cursor, from, to int64) error {
	c.SeekPosition(from)
	for pos := from; pos < to && c.Next(); pos += int64(c.Batch().Size()) {
		batch := c.Batch()
		if batch.Codec() > record.Zstd {
			return c.Locate(fmt.Errorf("%w: unknown codec %d", record.ErrCompression, batch.Codec()))
		}
		if err := p.keep(batchLine(*p.block, batch, pos)); err != nil {
			return err
		}
		if p.deep() {
			if err := p.records(c); err != nil {
				return err
			}
		}
	}
	return nil
}

var timestampLabels = [...]string{
	record.NoTimestampType: " NoTimestampType: ",
	record.CreateTime:      " CreateTime: ",
	record.LogAppendTime:   " LogAppendTime: ",
}

func batchLine(l line, b record.Batch, position int64) line {
	if b.Magic() < 2 {
		l = l.int("offset: ", b.LastOffset())
	} else {
		horizon, hasHorizon := b.DeleteHorizon()
		l = l.int("baseOffset: ", b.BaseOffset()).int(" lastOffset: ", b.LastOffset()).int(" count: ", int64(b.Count())).
			int(" baseSequence: ", int64(b.BaseSequence())).int(" lastSequence: ", int64(b.LastSequence())).
			int(" producerId: ", b.ProducerID()).int(" producerEpoch: ", int64(b.ProducerEpoch())).
			int(" partitionLeaderEpoch: ", int64(b.LeaderEpoch())).
			bool(" isTransactional: ", b.Transactional()).bool(" isControl: ", b.Control()).
			optional(" deleteHorizonMs: ", horizon, hasHorizon)
	}
	return l.int(" position: ", position).int(timestampLabels[b.TimestampType()], b.MaxTimestamp()).
		int(" size: ", int64(b.Size())).int(" magic: ", int64(b.Magic())).text(" compresscodec: ", b.Codec().String()).
		int(" crc: ", int64(b.CRC())).bool(" isvalid: ", b.ValidCRC())
}

func (p *printer) records(c *segment.Cursor) error {
	batch, records := c.Batch(), c.Records()
	for records.Next() {
		p.order.add(records.Record().Offset)
		l, err := p.recordLine(*p.block, batch, records)
		if err != nil {
			return c.Locate(fmt.Errorf("offset %d: %w", records.Record().Offset, err))
		}
		if p.Terminal {
			start := len(*p.block)
			l = append(l[:start], text.Safe(string(l[start:]))...)
		}
		if err := p.keep(l); err != nil {
			return err
		}
	}
	return c.Locate(records.Err())
}

func (p *printer) recordLine(l line, batch record.Batch, records *record.Reader) (line, error) {
	r, separator := records.Record(), "| "
	if !p.SkipRecordMetadata {
		l, separator = recordMetadata(l, batch, records), " "
		if batch.Control() {
			return controlRecord(l, r)
		}
	}
	if p.Decoder == NoData || batch.Control() {
		return l, nil
	}
	return p.Decoder.contents(l, separator, r)
}

func recordMetadata(l line, batch record.Batch, records *record.Reader) line {
	r := records.Record()
	l = l.int("| offset: ", r.Offset).int(timestampLabels[batch.TimestampType()], r.Timestamp).
		int(" keySize: ", size(r.Key)).int(" valueSize: ", size(r.Value))
	if message, legacy := records.Message(); legacy {
		return l.bool(" isValid: ", message.ValidCRC()).int(" crc: ", int64(message.CRC()))
	}
	l = append(l.int(" sequence: ", int64(batch.Sequence(r.Offset))), " headerKeys: ["...)
	if r.HeaderCount() > 0 {
		for key := range r.Headers() {
			l = append(wire.AppendText(l, key), ',')
		}
		l = l[:len(l)-1]
	}
	return append(l, ']')
}

func size(b []byte) int64 {
	if b == nil {
		return -1
	}
	return int64(len(b))
}

var raftControls = map[record.ControlType]struct {
	label  string
	layout *kraft.Control
}{
	record.ControlLeaderChange:   {" LeaderChange: ", kraft.LeaderChange},
	record.ControlSnapshotHeader: {" SnapshotHeader ", kraft.SnapshotHeader},
	record.ControlSnapshotFooter: {" SnapshotFooter ", kraft.SnapshotFooter},
	record.ControlKRaftVersion:   {" KRaftVersion ", kraft.Version},
	record.ControlKRaftVoters:    {" KRaftVoters ", kraft.Voters},
}

func controlRecord(l line, r *record.Record) (line, error) {
	kind, err := r.ControlType()
	if err != nil {
		return nil, err
	}
	if kind == record.ControlAbort || kind == record.ControlCommit {
		marker, err := r.Marker()
		return l.text(" endTxnMarker: ", kind.String()).int(" coordinatorEpoch: ", int64(marker.CoordinatorEpoch)), err
	}
	if control, known := raftControls[kind]; known {
		return control.layout.AppendJSON(append(l, control.label...), r.Value)
	}
	return append(l.int(" controlType: UNKNOWN(", int64(kind)), ')'), nil
}
