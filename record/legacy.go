package record

import (
	"errors"
	"fmt"
)

// Message returns the legacy message that holds the current record, and false for magic 2. Each
// message inside a wrapper has a CRC of its own. Its offset and timestamp are as stored, and may
// differ from the record's.
func (r *Reader) Message() (Batch, bool) { return r.message, r.legacy }

func (r *Reader) resetLegacy(b Batch) error {
	r.data, r.baseOffset = b.b, 0
	r.baseTimestamp, r.deltaMask = b.MaxTimestamp(), -1
	if b.TimestampType() == LogAppendTime {
		r.deltaMask = 0
	}
	if !b.Wrapper() {
		return nil
	}
	_, payload, ok := legacyFields(b)
	if !ok || payload == nil {
		return fmt.Errorf("%w: the wrapper has no whole value", ErrRecord)
	}
	r.data = payload
	if r.inflate(b.Codec(), b.Magic()); r.err != nil {
		return r.err
	}
	last, err := r.checkMessages()
	// In magic 1 the inner offsets are relative, unless the wrapper has none.
	if err != nil || b.Magic() == 0 || b.LastOffset() == 0 {
		return err
	}
	if b.LastOffset() < last {
		return fmt.Errorf("%w: the wrapper's offset %d is below its last message's, %d", ErrRecord, b.LastOffset(), last)
	}
	r.baseOffset = b.LastOffset() - last
	return nil
}

// checkMessages checks the framing of a wrapper's messages and returns the last one's offset.
func (r *Reader) checkMessages() (last int64, err error) {
	for at := 0; at < len(r.data); {
		m, err := ParseBatch(r.data[at:])
		switch {
		case errors.Is(err, ErrTruncated):
			r.data, r.warning = r.data[:at], ErrPartialMessage
		case err != nil || !m.legacy() || m.Wrapper():
			return 0, fmt.Errorf("%w at byte %d of the records: not an uncompressed legacy message", ErrRecord, at)
		default:
			last, at = m.LastOffset(), at+m.Size()
		}
	}
	if len(r.data) == 0 {
		return 0, fmt.Errorf("%w: the wrapper holds no message", ErrRecord)
	}
	return last, nil
}

func (r *Reader) nextLegacy() bool {
	m, err := ParseBatch(r.data[r.at:])
	if err != nil {
		return r.malformed(err.Error())
	}
	key, value, ok := legacyFields(m)
	if !ok {
		return r.malformed("its fields do not fit its length")
	}
	r.record = Record{Offset: r.baseOffset + m.LastOffset(), Timestamp: m.MaxTimestamp(), Key: key, Value: value}
	if r.deltaMask == 0 && m.Magic() > 0 {
		r.record.Timestamp = r.baseTimestamp
	}
	r.message = m
	r.at += m.Size()
	return true
}

func legacyFields(m Batch) (key, value []byte, ok bool) {
	at := atLegacyTimestamp
	if m.Magic() > 0 {
		at += 8
	}
	key, at = legacyField(m.b, at)
	value, at = legacyField(m.b, at)
	return key, value, at != bad
}
