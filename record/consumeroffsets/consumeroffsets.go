// Package consumeroffsets decodes the records of __consumer_offsets, as Kafka 0.8.2 to 4.4 write them.
//
// Read the topic in the committed view, which leaves out transaction markers and the commits of
// aborted transactions. The last record of a key counts.
package consumeroffsets

import (
	"errors"
	"fmt"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/format/wire"
)

var (
	// ErrUnknown means that a key's type or a value's version is not known, as from a newer Kafka.
	ErrUnknown = errors.New("unknown record of __consumer_offsets")
	// ErrMalformed means that the bytes do not fit the layout that they name.
	ErrMalformed = errors.New("not a record of __consumer_offsets")
)

// Kind says what a record is about. Later releases may give a kind to records that are KindOther now.
type Kind string

// The kinds of record.
const (
	KindCommit         Kind = "commit"          // a committed offset
	KindClassicGroup   Kind = "classic-group"   // a group under the classic protocol, with its members
	KindConsumerGroup  Kind = "consumer-group"  // a group under the consumer protocol of Kafka 4
	KindConsumerMember Kind = "consumer-member" // one member of such a group
	KindOther          Kind = "other"           // assignments, share groups and streams groups
)

// Entry is a decoded record. It owns its bytes.
type Entry struct {
	Kind  Kind
	Group string
	// Topic and Partition are given for a commit, and MemberID for a record about one member.
	Topic     string
	Partition int32
	MemberID  string
	// Tombstone is set if the record deletes what its key names. The fields below are then empty.
	Tombstone bool

	// Each kind but KindOther sets one of these.
	Commit         *Commit
	ClassicGroup   *ClassicGroup
	ConsumerGroup  *ConsumerGroup
	ConsumerMember *Member
}

// Commit is a committed offset. Times are epoch milliseconds.
type Commit struct {
	// Offset is that of the next record to consume.
	Offset int64
	// LeaderEpoch is -1 if it is not given.
	LeaderEpoch     int32
	Metadata        string
	CommitTimestamp int64
	// ExpireTimestamp is -1 unless the commit has an expiry time of its own, as before Kafka 2.1.
	ExpireTimestamp int64
	// TopicID is empty if it is not given, as before Kafka 4.1.
	TopicID string
}

// ClassicGroup is the state of a group under the classic protocol. It has no members while it is Empty.
type ClassicGroup struct {
	// ProtocolType is "consumer" for consumers, and empty for a group that only commits offsets.
	ProtocolType string
	Generation   int32
	// Protocol and Leader are empty if there is none.
	Protocol, Leader string
	// StateTimestamp is when the group entered its state, or -1 if that is not recorded.
	StateTimestamp int64
	Members        []Member
}

// ConsumerGroup is the state of a group under the consumer protocol.
type ConsumerGroup struct{ Epoch int32 }

// Member is a member of a group.
type Member struct {
	ID, InstanceID, ClientID, ClientHost string
	// Subscribed is set if Topics is known: the member is a consumer with a readable subscription.
	Subscribed bool
	Topics     []string
	// Regex is a subscription that the broker resolves.
	Regex string
}

// Decode decodes a record's key and value. A nil value is a tombstone. An error wraps [ErrUnknown]
// or [ErrMalformed].
func Decode(key, value []byte) (Entry, error) {
	k, err := coordinator.ParseKey(key)
	if err != nil {
		return Entry{}, failure("key", err)
	}
	e := Entry{
		Kind: KindOther, Group: string(k.Group), Topic: string(k.Topic), Partition: k.Partition,
		MemberID: string(k.Member), Tombstone: value == nil,
	}
	if kind, ok := kinds[k.Kind]; ok {
		e.Kind = kind
	}
	if e.Tombstone {
		return e, nil
	}
	if err := e.decodeValue(value); err != nil {
		return Entry{}, failure("value", err)
	}
	return e, nil
}

var kinds = map[coordinator.Kind]Kind{
	coordinator.KindCommit: KindCommit, coordinator.KindClassicGroup: KindClassicGroup,
	coordinator.KindConsumerGroup: KindConsumerGroup, coordinator.KindConsumerMember: KindConsumerMember,
}

func (e *Entry) decodeValue(value []byte) error {
	switch e.Kind {
	case KindCommit:
		c, err := coordinator.ParseCommit(value)
		e.Commit = &Commit{c.Offset, c.LeaderEpoch, string(c.Metadata), c.CommitTimestamp, c.ExpireTimestamp, ""}
		if c.TopicID != (wire.UUID{}) {
			e.Commit.TopicID = c.TopicID.String()
		}
		return err
	case KindClassicGroup:
		g, err := coordinator.ParseClassicGroup(value)
		e.ClassicGroup = &ClassicGroup{g.ProtocolType, g.Generation, g.Protocol, g.Leader, g.StateTimestamp, nil}
		for _, m := range g.Members {
			e.ClassicGroup.Members = append(e.ClassicGroup.Members, Member(m))
		}
		return err
	case KindConsumerGroup:
		epoch, err := coordinator.ParseGroupEpoch(value)
		e.ConsumerGroup = &ConsumerGroup{epoch}
		return err
	case KindConsumerMember:
		m, err := coordinator.ParseConsumerMember(value)
		m.ID = e.MemberID
		e.ConsumerMember = new(Member(m))
		return err
	default:
		return nil
	}
}

func failure(part string, cause error) error {
	kind := ErrMalformed
	if errors.Is(cause, wire.ErrUnknownType) || errors.Is(cause, wire.ErrUnknownVersion) {
		kind = ErrUnknown
	}
	return fmt.Errorf("%w: its %s: %w", kind, part, cause)
}
