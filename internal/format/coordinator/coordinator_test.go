package coordinator_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/format/wire"
	wt "github.com/kseg/kseg/internal/testutil/wiretest"
)

var (
	commitKey = wt.Classic().Int16(1).Text("billing").Text("orders").Int32(3).Data()
	commitV4  = wt.Flexible().Int16(4).Int64(42).Int32(5).Text("m").Int64(1000).Tags(wt.Flexible().UUID(wire.UUID{9}).AsTag(0)).Data()
	groupKey  = wt.Classic().Int16(2).Text("billing").Data()
	memberKey = wt.Classic().Int16(5).Text("billing").Text("m-1").Data()
	member    = wt.Flexible().Int16(0).Text("i").NullText().Text("c").Text("/h").Texts("a", "b").Text("o.*").Int32(1).NullText().
			Tags(wt.Flexible().Uvarint(0).AsTag(0)).Data()
	topologyKey = wt.Classic().Int16(23).Text("app").Data()
	topology    = wt.Flexible().Int16(0).Int32(1).Len(1).Text("0").Texts("in").Texts().
			Len(1).Text("changelog").Int32(0).Int16(0).Len(1).Text("k").Text("v").Tags().Tags().Texts("sink").
			Len(1).Text("repartition").Int32(0).Int16(0).Len(0).Tags().
			Len(1).Len(1).Int16(0).Len(0).Len(1).Int16(0).Tags().Tags().End()
	transactionKey = wt.Classic().Int16(0).Text("tx").Data()
	transaction    = wt.Flexible().Int16(1).Int64(7).Int16(2).Int32(60000).Int8(1).Len(1).Text("orders").Int32s(0, 3).Tags().
			Int64(2000).Int64(1000).Tags(wt.Flexible().Int64(6).AsTag(0), wt.Flexible().Int16(2).AsTag(2)).Data()
	// A subscription with bytes to spare.
	subscription = wt.Classic().Int16(3).Texts("orders").Len(-1).Len(0).Int32(4).NullText().Int64(0).Data()
)

func classicGroup(version int16, protocolType string, subscription []byte) []byte {
	m := wt.Classic()
	if version == 4 {
		m = wt.Flexible()
	}
	m = m.Int16(version).Text(protocolType).Int32(8).Text("range").NullText()
	if version >= 2 {
		m = m.Int64(1000)
	}
	if m = m.Len(1).Text("m-1"); version >= 3 {
		m = m.NullText()
	}
	if m = m.Text("c").Text("/h"); version >= 1 {
		m = m.Int32(1)
	}
	return m.Int32(2).Bytes(subscription).Bytes(nil).Tags().End()
}

func TestKeys(t *testing.T) {
	group := []byte("billing")
	commit := coordinator.Key{Kind: coordinator.KindCommit, Group: group, Topic: []byte("orders"), Partition: 3}
	for key, want := range map[string]coordinator.Key{
		string(commitKey):                  commit,
		"\x00\x00" + string(commitKey[2:]): commit,
		string(groupKey):                   {Kind: coordinator.KindClassicGroup, Group: group},
		string(memberKey):                  {Kind: coordinator.KindConsumerMember, Group: group, Member: []byte("m-1")},
		"\x00\x10" + string(memberKey[2:]): {Kind: coordinator.KindConsumerRegex, Group: group, Regex: []byte("m-1")},
		"\x00\x08" + string(memberKey[2:]): {Kind: coordinator.KindOther, Group: group},
	} {
		got, err := coordinator.ParseKey([]byte(key))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := coordinator.ParseKey([]byte{0, 18, 0, 0})
	require.ErrorIs(t, err, wire.ErrUnknownType)
	_, err = coordinator.ParseKey(nil)
	require.ErrorIs(t, err, wire.ErrMalformed)
}

func TestCommitsOfEveryVersion(t *testing.T) {
	early := func(version int16) wt.Message { return wt.Classic().Int16(version).Int64(42).Text("m").Int64(1000) }
	for version, c := range []struct {
		value  []byte
		epoch  int32
		expire int64
		id     wire.UUID
	}{
		{early(0).Data(), -1, -1, wire.UUID{}},
		{early(1).Int64(5000).Data(), -1, 5000, wire.UUID{}},
		{early(2).Data(), -1, -1, wire.UUID{}},
		{wt.Classic().Int16(3).Int64(42).Int32(5).Text("m").Int64(1000).Data(), 5, -1, wire.UUID{}},
		{commitV4, 5, -1, wire.UUID{9}},
	} {
		got, err := coordinator.ParseCommit(c.value)
		require.NoError(t, err)
		assert.Equal(t, coordinator.Commit{
			Offset: 42, LeaderEpoch: c.epoch, Metadata: []byte("m"), CommitTimestamp: 1000, ExpireTimestamp: c.expire, TopicID: c.id,
		}, got, version)
	}
	_, err := coordinator.ParseCommit(early(5).Data())
	assert.ErrorIs(t, err, wire.ErrUnknownVersion)
}

func TestCommitsAllocateNothing(t *testing.T) {
	out := make([]byte, 0, 512)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_, _ = coordinator.ParseKey(commitKey)
		_, _ = coordinator.ParseCommit(commitV4)
		_, _ = coordinator.Offsets.AppendKey(out, commitKey)
		_, _ = coordinator.Offsets.AppendValue(out, commitKey, commitV4)
	}))
}

func TestClassicGroupsOfEveryVersion(t *testing.T) {
	for version, stateTime := range []int64{-1, -1, 1000, 1000, 1000} {
		got, err := coordinator.ParseClassicGroup(classicGroup(int16(version), "consumer", subscription))
		require.NoError(t, err)
		assert.Equal(t, coordinator.ClassicGroup{
			ProtocolType: "consumer", Generation: 8, Protocol: "range", StateTimestamp: stateTime,
			Members: []coordinator.Member{{ID: "m-1", ClientID: "c", ClientHost: "/h", Subscribed: true, Topics: []string{"orders"}}},
		}, got, version)
	}
}

func TestOnlyAConsumersSoundSubscriptionIsRead(t *testing.T) {
	for _, c := range []struct {
		value []byte
		want  string
		known bool
	}{
		{classicGroup(4, "consumer", subscription), `{"topics":["orders"],"userData":null,"ownedPartitions":[],"generationId":4,"rackId":null}`, true},
		{classicGroup(3, "consumer", subscription[:6]), `"AAMAAAAB"`, false},
		{classicGroup(3, "consumer", append([]byte{0, 9}, subscription[2:]...)), `"AAkAAAAB`, true},
		{classicGroup(3, "connect", subscription), `"AAMAAAABAAZvcmRlcn`, false},
	} {
		group, err := coordinator.ParseClassicGroup(c.value)
		require.NoError(t, err)
		assert.Equal(t, c.known, group.Members[0].Subscribed)
		out, err := coordinator.Offsets.AppendValue(nil, groupKey, c.value)
		require.NoError(t, err)
		assert.Contains(t, string(out), `"subscription":`+c.want)
	}
}

func TestNewerGroups(t *testing.T) {
	m, err := coordinator.ParseConsumerMember(member)
	require.NoError(t, err)
	assert.Equal(t, coordinator.Member{
		InstanceID: "i", ClientID: "c", ClientHost: "/h", Subscribed: true, Topics: []string{"a", "b"}, Regex: "o.*",
	}, m)

	epoch, err := coordinator.ParseGroupEpoch(wt.Flexible().Int16(0).Int32(6).Tags(wt.Flexible().Int64(1).AsTag(0)).Data())
	require.NoError(t, err)
	assert.EqualValues(t, 6, epoch)

	topics, err := coordinator.ParseRegexTopics(wt.Flexible().Int16(0).Texts("orders").Int64(1).Int64(2).End())
	require.NoError(t, err)
	assert.Equal(t, []string{"orders"}, topics)

	topics, err = coordinator.ParseTopologyTopics(topology)
	require.NoError(t, err)
	assert.Equal(t, []string{"in", "repartition"}, topics)
}

func TestTransaction(t *testing.T) {
	id, err := coordinator.ParseTransactionalID(transactionKey)
	require.NoError(t, err)
	assert.Equal(t, "tx", string(id))

	got, err := coordinator.ParseTransaction(transaction)
	require.NoError(t, err)
	assert.Equal(t, coordinator.Transaction{
		ProducerID: 7, ProducerEpoch: 2, TimeoutMs: 60000, Status: coordinator.Ongoing, LastUpdate: 2000, Start: 1000,
		Topics: []coordinator.TopicPartitions{{Topic: "orders", Partitions: []int32{0, 3}}},
	}, got)
}

func TestTombstoneAndFailure(t *testing.T) {
	offsets := coordinator.Offsets
	out, err := offsets.AppendValue(nil, commitKey, nil)
	require.NoError(t, err)
	assert.Equal(t, "null", string(out))

	out, err = offsets.AppendValue([]byte("kept"), memberKey, append(member[:len(member):len(member)], 0))
	require.ErrorContains(t, err, "bytes are left over")
	assert.Equal(t, "kept", string(out))
}

// The expected partitions were computed on a JVM.
func TestPartitionFor(t *testing.T) {
	for id, want := range map[string]int32{"test": 48, "my-group": 12, "jd-group": 42, "polygenelubricants": 0, "消费组": 35, "g😀": 32} {
		assert.Equal(t, want, coordinator.PartitionFor(id, 50), id)
	}
}

// FuzzRecords also checks that whatever can be rendered can be parsed, as the layouts are written twice.
func FuzzRecords(f *testing.F) {
	f.Add(commitKey, commitV4)
	f.Add(groupKey, classicGroup(3, "consumer", subscription))
	f.Add(memberKey, member)
	f.Add(topologyKey, topology)
	f.Add(transactionKey, transaction)
	f.Fuzz(func(t *testing.T, key, value []byte) {
		parsed := map[*coordinator.Topic]error{coordinator.Offsets: parseGroupRecord(key, value), coordinator.ShareState: nil}
		_, parsed[coordinator.Transactions] = coordinator.ParseTransaction(value)
		for topic, parseErr := range parsed {
			k, keyErr := topic.AppendKey(nil, key)
			v, valueErr := topic.AppendValue(nil, key, value)
			require.Equal(t, keyErr == nil, json.Valid(k))
			require.Equal(t, valueErr == nil, json.Valid(v))
			if keyErr == nil && valueErr == nil && value != nil {
				require.NoError(t, parseErr)
			}
		}
	})
}

func parseGroupRecord(key, value []byte) error {
	k, err := coordinator.ParseKey(key)
	switch k.Kind {
	case coordinator.KindCommit:
		_, err = coordinator.ParseCommit(value)
	case coordinator.KindClassicGroup:
		_, err = coordinator.ParseClassicGroup(value)
	case coordinator.KindConsumerGroup:
		_, err = coordinator.ParseGroupEpoch(value)
	case coordinator.KindConsumerMember:
		_, err = coordinator.ParseConsumerMember(value)
	case coordinator.KindConsumerRegex:
		_, err = coordinator.ParseRegexTopics(value)
	case coordinator.KindStreamsTopology:
		_, err = coordinator.ParseTopologyTopics(value)
	default:
	}
	return err
}
