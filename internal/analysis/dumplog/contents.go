package dumplog

import (
	"errors"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/record"
)

var errNoKey = errors.New("the record has no key, so it does not belong to the decoder's topic")

// contents adds a record's key and payload. The separator goes before the first of them.
func (d Decoder) contents(l line, separator string, r *record.Record) (line, error) {
	switch d {
	case Offsets:
		return coordinatorContents(l.text(separator, "key: "), r, coordinator.Offsets)
	case Transactions:
		return coordinatorContents(l.text(separator, "key: "), r, coordinator.Transactions)
	case ShareGroupState:
		return coordinatorContents(l.text(separator, "key: "), r, coordinator.ShareState)
	case ClusterMetadata:
		out, err := kraft.AppendJSON(l.text(separator, "payload: "), r.Value)
		return skipOnError(out, "Error at ", r, err), nil
	case RemoteLogMetadata:
		out, err := kraft.AppendRemoteText(l.text(separator, "payload: "), r.Value)
		return skipOnError(out, "Error at offset ", r, err), nil
	default:
		return textContents(l, separator, r), nil
	}
}

func skipOnError(l line, label string, r *record.Record, err error) line {
	if err == nil {
		return l
	}
	return l.int(label, r.Offset).text(", skipping. ", err.Error())
}

func textContents(l line, separator string, r *record.Record) line {
	if r.Key != nil {
		l, separator = wire.AppendText(l.text(separator, "key: "), r.Key), " "
	}
	switch {
	case r.Value == nil:
		return l
	case r.Key == nil && kraft.IsSecret(r.Value):
		return l.text(separator, "payload: "+wire.Hidden)
	default:
		return wire.AppendText(l.text(separator, "payload: "), r.Value)
	}
}

func coordinatorContents(l line, r *record.Record, topic *coordinator.Topic) (line, error) {
	if r.Key == nil {
		return nil, errNoKey
	}
	out, err := appendDecoded(l, r, topic)
	if err == nil {
		return out, nil
	}
	if kind, unknown := errors.AsType[coordinator.UnknownTypeError](err); unknown {
		return append(l.int("Unknown record type ", int64(kind)).int(" at offset ", r.Offset), ", skipping."...), nil
	}
	return skipOnError(l, "Error at offset ", r, err), nil
}

func appendDecoded(l line, r *record.Record, topic *coordinator.Topic) (line, error) {
	l, err := topic.AppendKey(l, r.Key)
	switch {
	case err != nil:
		return nil, err
	case r.Value == nil:
		return append(l, " payload: <DELETE>"...), nil
	default:
		return topic.AppendValue(append(l, " payload: "...), r.Key, r.Value)
	}
}
