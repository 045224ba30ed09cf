package coordinator

import (
	"fmt"

	"github.com/kseg/kseg/internal/format/wire"
)

// Kind says what a record of __consumer_offsets is about, and so which function parses its value.
type Kind uint8

// The kinds of record. A tombstone of one of the four kinds of group deletes the group.
const (
	KindOther          Kind = iota // assignments, topologies and the like; only Key.Group is given
	KindCommit                     // ParseCommit
	KindClassicGroup               // ParseClassicGroup
	KindConsumerGroup              // ParseGroupEpoch
	KindConsumerMember             // ParseConsumerMember
	KindConsumerRegex              // ParseRegexTopics
	KindShareGroup
	KindShareMember
	KindStreamsGroup
	KindStreamsMember
	KindStreamsTopology // ParseTopologyTopics
)

// kinds is indexed by type id.
var kinds = [...]Kind{
	0: KindCommit, 1: KindCommit, 2: KindClassicGroup, 3: KindConsumerGroup, 5: KindConsumerMember,
	10: KindShareMember, 11: KindShareGroup, 16: KindConsumerRegex, 17: KindStreamsGroup, 19: KindStreamsMember,
	23: KindStreamsTopology,
}

// Key is the key of a record of __consumer_offsets. Its slices are part of the input.
type Key struct {
	Kind  Kind
	Group []byte
	// Topic and Partition are given for a commit.
	Topic     []byte
	Partition int32
	// Member is given for the three kinds of member, and Regex for KindConsumerRegex.
	Member, Regex []byte
}

// ParseKey decodes the key of a record of __consumer_offsets, without allocating. Commits have two
// type ids, so equal commit keys need not have equal bytes.
func ParseKey(key []byte) (Key, error) {
	r := wire.NewReader(key)
	id, _, err := Offsets.readType(&r)
	if err != nil {
		return Key{}, err
	}
	k := Key{Kind: kinds[id], Group: r.Text()}
	switch k.Kind {
	case KindOther:
		return k, r.Err()
	case KindCommit:
		k.Topic, k.Partition = r.Text(), r.Int32()
	case KindConsumerMember, KindShareMember, KindStreamsMember:
		k.Member = r.Text()
	case KindConsumerRegex:
		k.Regex = r.Text()
	default:
	}
	return k, r.Finish()
}

// Commit is a committed offset.
type Commit struct {
	Offset int64
	// LeaderEpoch is -1 if it is not given.
	LeaderEpoch int32
	// Metadata is part of the input.
	Metadata        []byte
	CommitTimestamp int64
	// ExpireTimestamp is -1 unless the commit has an expiry time of its own, as before Kafka 2.1.
	ExpireTimestamp int64
	// TopicID is zero before Kafka 4.1.
	TopicID wire.UUID
}

// ParseCommit decodes the value of a commit in any version, without allocating. A tombstone has
// no value to decode.
func ParseCommit(value []byte) (Commit, error) {
	r := wire.NewReader(value)
	version, err := readVersion(&r, &commitValue)
	if err != nil {
		return Commit{}, err
	}
	c := Commit{Offset: r.Int64(), LeaderEpoch: -1, ExpireTimestamp: -1}
	if version >= 3 {
		c.LeaderEpoch = r.Int32()
	}
	c.Metadata, c.CommitTimestamp = r.Text(), r.Int64()
	if version == 1 {
		c.ExpireTimestamp = r.Int64()
	}
	r.Tags(func(tag int) {
		if tag == 0 {
			c.TopicID = r.UUID()
		}
	})
	return c, r.Finish()
}

// readVersion reads the version that begins a value, and sets the reader to its encoding.
func readVersion(r *wire.Reader, layout *wire.Message) (int16, error) {
	version := r.Int16()
	if version < 0 || version > layout.Newest {
		return 0, fmt.Errorf("%w %d", wire.ErrUnknownVersion, version)
	}
	r.Flexible = version >= layout.FlexibleFrom
	return version, r.Err()
}
