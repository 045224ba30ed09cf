package dump

import (
	"context"
	"strconv"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// Decoder names the layout of a topic's keys and values.
type Decoder string

// The decoders. The zero Decoder is Auto.
const (
	Auto         Decoder = "auto" // chosen from the topic
	None         Decoder = "none"
	Offsets      Decoder = "offsets"
	Transactions Decoder = "transactions"
	ShareState   Decoder = "share-state"
	Metadata     Decoder = "metadata"
	RemoteLog    Decoder = "remote-log"
)

// Decoders lists every decoder.
func Decoders() []Decoder {
	return []Decoder{Auto, None, Offsets, Transactions, ShareState, Metadata, RemoteLog}
}

// codec decodes the records of one source. A nil function has nothing to say.
type codec struct {
	key   func(dst []byte, r *record.Record) ([]byte, error)
	value func(dst []byte, r *record.Record, reveal bool) ([]byte, error)
	// id returns the group or transactional id in a key, or nil.
	id     func(key []byte) []byte
	secret func(*record.Record) bool
	// bySchema is set for a topic of the users. With guessesKeys, a key that names no schema may decode too.
	bySchema, guessesKeys bool
}

func decoderOf(s *Source) Decoder {
	switch p := s.Partition; {
	case p.IsMetadataLog() || p.TopicID == identity.MetadataTopicID || s.isRaftSnapshot():
		return Metadata
	case p.Topic == coordinator.Offsets.Name:
		return Offsets
	case p.Topic == coordinator.Transactions.Name:
		return Transactions
	case p.Topic == coordinator.ShareState.Name:
		return ShareState
	case p.Topic == facts.UploadsTopic:
		return RemoteLog
	}
	return None
}

// codecFor returns the codec. Secrets stay hidden whichever decoder was asked for.
func (q *Query) codecFor(ctx context.Context, s *Source) *codec {
	own, d := decoderOf(s), q.Decoder
	auto := d == "" || d == Auto
	if auto {
		d = own
	}
	c := d.codec()
	if auto && own == None && q.Schemas != nil {
		c = q.Schemas.codec(ctx, s.Partition.Topic, q.Undecoded)
	}
	if own == Metadata || d == Metadata {
		c.secret = func(r *record.Record) bool { return kraft.HoldsSecret(r.Value) }
	} else { // a metadata log may have been copied under any name
		c.secret = func(r *record.Record) bool { return r.Key == nil && kraft.IsSecret(r.Value) }
	}
	return c
}

func (d Decoder) codec() *codec {
	switch d {
	case Offsets:
		return coordinatorCodec(coordinator.Offsets, groupOf)
	case Transactions:
		return coordinatorCodec(coordinator.Transactions, transactionalIDOf)
	case ShareState:
		return coordinatorCodec(coordinator.ShareState, nil)
	case Metadata:
		return &codec{value: func(dst []byte, r *record.Record, reveal bool) ([]byte, error) {
			if reveal {
				return kraft.AppendRevealedJSON(dst, r.Value)
			}
			return kraft.AppendJSON(dst, r.Value)
		}}
	case RemoteLog:
		return &codec{value: func(dst []byte, r *record.Record, _ bool) ([]byte, error) {
			return kraft.AppendRemoteJSON(dst, r.Value)
		}}
	default:
		return &codec{}
	}
}

func coordinatorCodec(topic *coordinator.Topic, id func([]byte) []byte) *codec {
	key := func(dst []byte, r *record.Record) ([]byte, error) { return topic.AppendKey(dst, r.Key) }
	return &codec{key: key, id: id, value: func(dst []byte, r *record.Record, _ bool) ([]byte, error) {
		return topic.AppendValue(dst, r.Key, r.Value)
	}}
}

func groupOf(key []byte) []byte {
	if parsed, err := coordinator.ParseKey(key); err == nil {
		return parsed.Group
	}
	return nil
}

func transactionalIDOf(key []byte) []byte {
	if id, err := coordinator.ParseTransactionalID(key); err == nil {
		return id
	}
	return nil
}

// decodeKey puts a key's JSON in room, and reports whether it could.
func (c *codec) decodeKey(room *scratch, r *record.Record) bool {
	if c.key == nil || r.Key == nil {
		return false
	}
	var err error
	room.decoded, err = c.key(room.decoded[:0], r)
	return err == nil
}

// decodeValue is decodeKey for the value.
func (c *codec) decodeValue(room *scratch, r *record.Record, reveal bool) bool {
	if c.value == nil || r.Value == nil {
		return false
	}
	var err error
	room.decoded, err = c.value(room.decoded[:0], r, reveal)
	return err == nil
}

var kraftControls = map[record.ControlType]*kraft.Control{
	record.ControlLeaderChange:   kraft.LeaderChange,
	record.ControlSnapshotHeader: kraft.SnapshotHeader,
	record.ControlSnapshotFooter: kraft.SnapshotFooter,
	record.ControlKRaftVersion:   kraft.Version,
	record.ControlKRaftVoters:    kraft.Voters,
}

// decodeControl returns the type of a control record. If it can, it puts the value's JSON in room.
func decodeControl(room *scratch, r *record.Record) (kind string, decoded bool) {
	t, err := r.ControlType()
	if err != nil {
		return "UNKNOWN", false
	}
	if layout := kraftControls[t]; layout != nil {
		room.decoded, err = layout.AppendJSON(room.decoded[:0], r.Value)
		return t.String(), err == nil
	}
	marker, err := r.Marker()
	room.decoded = append(room.decoded[:0], `{"coordinatorEpoch":`...)
	room.decoded = append(strconv.AppendInt(room.decoded, int64(marker.CoordinatorEpoch), 10), '}')
	return t.String(), err == nil
}
