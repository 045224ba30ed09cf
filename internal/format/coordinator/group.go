package coordinator

import "github.com/kseg/kseg/internal/format/wire"

// ConsumerProtocol is the protocol type of a classic group of consumers.
const ConsumerProtocol = "consumer"

// ClassicGroup is the state of a group under the classic protocol. It has no members while it is
// Empty; any other record was written when it became Stable.
type ClassicGroup struct {
	// ProtocolType is empty for a group that only commits offsets.
	ProtocolType string
	Generation   int32
	// Protocol and Leader are empty if there is none.
	Protocol, Leader string
	// StateTimestamp is when the group entered its state, or -1 if that is not recorded.
	StateTimestamp int64
	Members        []Member
}

// Member is a member of a classic group or of a consumer group.
type Member struct {
	// ID is empty in a consumer group, where it is in the key.
	ID                               string
	InstanceID, ClientID, ClientHost string
	// Subscribed is set if Topics is known: the member is a consumer with a readable subscription.
	Subscribed bool
	Topics     []string
	// Regex is a subscription that the broker resolves. A KindConsumerRegex record has its topics.
	Regex string
}

// ParseClassicGroup decodes the value of a KindClassicGroup record.
func ParseClassicGroup(value []byte) (ClassicGroup, error) {
	r := wire.NewReader(value)
	version, err := readVersion(&r, &classicGroup.value)
	if err != nil {
		return ClassicGroup{}, err
	}
	g := ClassicGroup{
		ProtocolType: string(r.Text()), Generation: r.Int32(),
		Protocol: string(r.NullableText()), Leader: string(r.NullableText()), StateTimestamp: -1,
	}
	if version >= 2 {
		g.StateTimestamp = r.Int64()
	}
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		g.Members = append(g.Members, readClassicMember(&r, version, g.ProtocolType))
	}
	r.SkipTags()
	return g, r.Finish()
}

func readClassicMember(r *wire.Reader, version int16, protocolType string) Member {
	m := Member{ID: string(r.Text())}
	if version >= 3 {
		m.InstanceID = string(r.NullableText())
	}
	m.ClientID, m.ClientHost = string(r.Text()), string(r.Text())
	if version >= 1 {
		r.Int32() // rebalance timeout
	}
	r.Int32() // session timeout
	if blob := wire.NewReader(r.Bytes()); protocolType == ConsumerProtocol {
		// As the broker does when it expires offsets, read every version as the first.
		blob.Int16()
		topics := blob.Texts()
		if blob.NullableBytes(); blob.Err() == nil {
			m.Subscribed, m.Topics = true, topics
		}
	}
	r.Bytes() // assignment
	r.SkipTags()
	return m
}

// ParseGroupEpoch decodes the value of a KindConsumerGroup record.
func ParseGroupEpoch(value []byte) (int32, error) {
	r := wire.NewReader(value)
	if _, err := readVersion(&r, &consumerGroup.value); err != nil {
		return 0, err
	}
	epoch := r.Int32()
	r.SkipTags()
	return epoch, r.Finish()
}

// ParseConsumerMember decodes the value of a KindConsumerMember record.
func ParseConsumerMember(value []byte) (Member, error) {
	r := wire.NewReader(value)
	if _, err := readVersion(&r, &consumerMember.value); err != nil {
		return Member{}, err
	}
	m := Member{InstanceID: string(r.NullableText()), Subscribed: true}
	r.NullableText() // rack
	m.ClientID, m.ClientHost = string(r.Text()), string(r.Text())
	m.Topics, m.Regex = r.Texts(), string(r.NullableText())
	r.Int32()        // rebalance timeout
	r.NullableText() // assignor
	r.SkipTags()
	return m, r.Finish()
}

// ParseRegexTopics decodes the value of a KindConsumerRegex record: the topics that matched.
func ParseRegexTopics(value []byte) ([]string, error) {
	r := wire.NewReader(value)
	if _, err := readVersion(&r, &consumerRegex.value); err != nil {
		return nil, err
	}
	topics := r.Texts()
	r.Int64() // metadata version
	r.Int64() // time of resolving
	r.SkipTags()
	return topics, r.Finish()
}

// ParseTopologyTopics decodes the value of a KindStreamsTopology record, and returns the source and
// repartition topics that the group reads.
func ParseTopologyTopics(value []byte) ([]string, error) {
	r := wire.NewReader(value)
	if _, err := readVersion(&r, &streamsTopology.value); err != nil {
		return nil, err
	}
	var topics []string
	r.Int32() // epoch
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		r.Text() // subtopology id
		topics = append(topics, r.Texts()...)
		r.Texts()             // source patterns
		readStreamsTopics(&r) // changelogs
		r.Texts()             // repartition sinks
		topics = append(topics, readStreamsTopics(&r)...)
		skipCopartitionGroups(&r)
		r.SkipTags()
	}
	r.SkipTags()
	return topics, r.Finish()
}

func readStreamsTopics(r *wire.Reader) []string {
	var names []string
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		names = append(names, string(r.Text()))
		r.Int32() // partitions
		r.Int16() // replication factor
		for range r.Len() {
			r.Text() // a setting's key
			r.Text() // and value
			r.SkipTags()
		}
		r.SkipTags()
	}
	return names
}

func skipCopartitionGroups(r *wire.Reader) {
	const lists = 3
	for range r.Len() {
		for range lists {
			for range r.Len() {
				r.Int16()
			}
		}
		r.SkipTags()
	}
}
