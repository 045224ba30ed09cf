package kraft_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/wire"
	wt "github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment/facts"
)

var (
	oldID, newID      = wire.UUID{1}, wire.UUID{2}
	begin, end, abort = wt.Framed(23, 0).End(), wt.Framed(24, 0).End(), wt.Framed(25, 0).End()
)

func retention(ms string) []byte { return wt.Config(wt.TopicResource, "orders", "retention.ms", ms) }

func replay(t *testing.T, records ...[]byte) *facts.Metadata {
	t.Helper()
	r := kraft.NewReplay()
	for _, value := range records {
		lent := bytes.Clone(value)
		require.NoError(t, r.Apply(lent))
		clear(lent) // nothing may be kept of the input
	}
	return r.Metadata()
}

func TestReplayFollowsAssignments(t *testing.T) {
	change := func(tags ...wt.Tag) []byte { return wt.Framed(5, 2).Int32(1).UUID(oldID).Tags(tags...).Data() }
	withDirectories := wt.Framed(3, 2).Int32(0).UUID(oldID).Int32s(3).Int32s(3).Int32s().Int32s().Int32(3).Int32(5).Int32(9).
		Len(1).UUID(newID).End()
	m := replay(t, wt.Topic("orders", oldID), wt.Partition(oldID, 1, 1, 2), withDirectories,
		change(wt.Flexible().Int32s(1).AsTag(0)),
		change(wt.Flexible().Int32(1).AsTag(1)), // the same leader, and yet a new epoch
		change(wt.Flexible().Int32(-1).AsTag(1), wt.Flexible().Int32s(1, 4).AsTag(2)),
		wt.Framed(12, 0).Text("metadata.version").Int16(21).End(), wt.Framed(12, 0).Text("group.version").Int16(1).End())

	assert.Equal(t, []facts.Topic{{Name: "orders", ID: "AQAAAAAAAAAAAAAAAAAAAA", Partitions: []facts.Assignment{
		{Number: 0, Replicas: []int32{3}, ISR: []int32{3}, Leader: 3, LeaderEpoch: 5, ELR: []int32{}, Directories: []string{newID.String()}},
		{Number: 1, Replicas: []int32{1, 4}, ISR: []int32{1}, Leader: -1, LeaderEpoch: 2, ELR: []int32{}},
	}}}, m.Topics)
	assert.EqualValues(t, 21, m.Level)
	assert.False(t, m.Incomplete)
}

func TestRecreatedTopicStartsAfresh(t *testing.T) {
	m := replay(t, wt.Topic("orders", oldID), wt.Partition(oldID, 0, 1), retention("1"), wt.RemoveTopic(oldID), wt.Topic("orders", newID))
	assert.Equal(t, []facts.Topic{{
		Name: "orders", ID: newID.String(), Partitions: []facts.Assignment{},
		Revived: map[string]string{"retention.ms": "1"},
	}}, m.Topics)
}

func TestWhatARestartRevives(t *testing.T) {
	created, size := wt.Topic("orders", oldID), wt.Config(wt.TopicResource, "orders", "retention.bytes", "5")
	removed, again := wt.RemoveTopic(oldID), wt.Topic("orders", newID)
	unset := wt.Framed(4, 0).Int8(wt.TopicResource).Text("orders").Text("retention.ms").NullText().End()
	for name, c := range map[string]struct {
		snapshot, log [][]byte
		want          map[string]string
	}{
		"set after the snapshot": {[][]byte{created}, [][]byte{retention("1"), removed, again}, map[string]string{"retention.ms": "1"}},
		"name in the snapshot":   {[][]byte{created, size}, [][]byte{retention("1"), removed, again}, nil},
		"set again":              {nil, [][]byte{created, retention("1"), size, removed, again, retention("2")}, map[string]string{"retention.bytes": "5"}},
		"set and unset":          {nil, [][]byte{created, retention("1"), removed, again, retention("2"), unset}, nil},
	} {
		r := kraft.NewReplay()
		for _, value := range c.snapshot {
			require.NoError(t, r.Apply(value))
		}
		r.EndSnapshot()
		for _, value := range c.log {
			require.NoError(t, r.Apply(value))
		}
		assert.Equal(t, c.want, r.Metadata().Topics[0].Revived, name)
	}
}

func TestSettingsAreKeptByLayerAndWithoutSecrets(t *testing.T) {
	m := replay(t, wt.Topic("orders", oldID), retention("1"), wt.Config(wt.TopicResource, "orders", "cleanup.policy", ""),
		wt.Framed(4, 0).Int8(wt.TopicResource).Text("orders").Text("retention.ms").NullText().End(),
		wt.Config(wt.BrokerResource, "", "log.retention.ms", "2"), wt.Config(wt.BrokerResource, "7", "log.retention.bytes", "3"),
		wt.Config(wt.BrokerResource, "07", "log.retention.bytes", "4"), wt.Config(32, "orders", "retention.ms", "5"),
		wt.Config(wt.BrokerResource, "7", "listener.name.x.ssl.key.password", "hunter2"))

	assert.Equal(t, map[string]string{"cleanup.policy": ""}, m.Topics[0].Settings)
	assert.Equal(t, map[string]string{"log.retention.ms": "2"}, m.ClusterDefaults)
	assert.Equal(t, map[int32]map[string]string{7: {"log.retention.bytes": "3"}}, m.BrokerSettings)
}

func TestTransactionsTakeEffectAtTheirEnd(t *testing.T) {
	for name, c := range map[string]struct {
		records [][]byte
		want    string
	}{
		"ended":            {[][]byte{begin, retention("2"), end}, "2"},
		"aborted":          {[][]byte{begin, retention("2"), abort}, "1"},
		"open":             {[][]byte{begin, retention("2")}, "1"},
		"after an abort":   {[][]byte{begin, retention("2"), abort, retention("3")}, "3"},
		"aborted and next": {[][]byte{begin, retention("2"), abort, begin, end}, "1"},
	} {
		m := replay(t, append([][]byte{wt.Topic("orders", oldID), retention("1")}, c.records...)...)
		assert.Equal(t, c.want, m.Topics[0].Settings["retention.ms"], name)
	}
}

func TestUnknownRecordsAreSkippedAndCounted(t *testing.T) {
	m := replay(t, wt.Framed(99, 0).End(), wt.Framed(0, 9).End(), wt.Framed(6, 0).End(), wt.NoOp())
	assert.Equal(t, 3, m.Skipped)
	assert.False(t, m.Incomplete)
}

func TestUnreadableChangeMakesTheStateIncomplete(t *testing.T) {
	for want, value := range map[string][]byte{
		"unknown record version 1 of CONFIG_RECORD": wt.Framed(4, 1).End(),
		"frame version 0":                   {0, 2, 0},
		"CONFIG_RECORD: malformed record":   retention("1")[:9],
		"bytes are left over":               append(wt.Topic("x", newID), 0),
		"a varint is cut short or too long": nil,
	} {
		r := kraft.NewReplay()
		require.ErrorContains(t, r.Apply(value), want)
		assert.True(t, r.Metadata().Incomplete)
		assert.Empty(t, r.Metadata().Topics)
	}
}

func TestReplayGoesOnAfterAGap(t *testing.T) {
	r := kraft.NewReplay()
	for _, value := range [][]byte{wt.Topic("orders", oldID), retention("1"), begin, retention("2")} {
		require.NoError(t, r.Apply(value))
	}
	r.Gap()
	require.NoError(t, r.Apply(wt.Topic("orders", newID)))
	require.NoError(t, r.Apply(wt.Config(wt.TopicResource, "lost", "retention.ms", "3")))

	m := r.Metadata()
	assert.True(t, m.Incomplete)
	assert.Equal(t, []facts.Topic{
		{Name: "lost", Settings: map[string]string{"retention.ms": "3"}},
		{Name: "orders", ID: newID.String(), Revived: map[string]string{"retention.ms": "1"}, Partitions: []facts.Assignment{}},
	}, m.Topics)
}

func TestNoOpAllocatesNothing(t *testing.T) {
	r, value := kraft.NewReplay(), wt.NoOp()
	assert.Zero(t, testing.AllocsPerRun(100, func() { _ = r.Apply(value) }))
}

func TestJSONHidesSecrets(t *testing.T) {
	scram := wt.Framed(11, 0).Text("ann").Int8(1).Bytes([]byte("s")).Bytes([]byte("k")).Bytes([]byte("v")).Int32(4096).End()
	for _, c := range []struct {
		value  []byte
		want   string
		secret bool
	}{
		{retention("1"), `"name":"retention.ms","value":"1"}}`, false},
		{wt.Config(wt.BrokerResource, "1", "my.plugin.token", "hunter2"), `"name":"my.plugin.token","value":"(hidden)"}}`, true},
		{wt.Framed(4, 0).Int8(4).Text("1").Text("ssl.key.password").NullText().End(), `"value":null}}`, false},
		{scram, `"salt":"(hidden)","storedKey":"(hidden)","serverKey":"(hidden)","iterations":4096}}`, true},
	} {
		out, err := kraft.AppendJSON(nil, c.value)
		require.NoError(t, err)
		assert.Contains(t, string(out), c.want)
		assert.Equal(t, c.secret, kraft.HoldsSecret(c.value), c.want)
		assert.Equal(t, c.secret, kraft.IsSecret(c.value), c.want)
		revealed, err := kraft.AppendRevealedJSON(nil, c.value)
		require.NoError(t, err)
		assert.NotContains(t, string(revealed), wire.Hidden)
	}
	assert.True(t, kraft.HoldsSecret(wt.Framed(4, 1).Text("a later layout").End()))
	assert.False(t, kraft.IsSecret([]byte("\x01\x04 is how some other payload begins")))
	assert.True(t, kraft.HoldsSecret([]byte{0, 4, 0, 1}))
}

func FuzzRecords(f *testing.F) {
	for _, seed := range [][]byte{
		wt.Topic("orders", oldID), wt.Partition(oldID, 0, 1), retention("1"), wt.RemoveTopic(oldID), begin, end, wt.NoOp(),
		copyOf(1).Added(0, 9), copyOf(1).Updated(wt.CopyFinished),
	} {
		f.Add(wt.Topic("orders", oldID), seed)
		f.Add(copyOf(1).Added(0, 9), seed)
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		r, uploads := kraft.NewReplay(), kraft.Uploads{}
		for _, value := range [][]byte{first, second} {
			replayErr, uploadErr := r.Apply(value), uploads.Apply(value, true)
			if out, err := kraft.AppendJSON(nil, value); err == nil {
				require.True(t, json.Valid(out), "%q", out)
				require.NotErrorIs(t, replayErr, wire.ErrMalformed)
			}
			if out, err := kraft.AppendRemoteJSON(nil, value); err == nil {
				require.True(t, json.Valid(out), "%q", out)
			}
			_, err := kraft.AppendRemoteText(nil, value)
			require.Equal(t, uploadErr, err)
			for _, c := range []*kraft.Control{kraft.LeaderChange, kraft.Voters} {
				out, err := c.AppendJSON(nil, value)
				require.Equal(t, err == nil, json.Valid(out))
			}
		}
		r.Metadata()
		uploads.List()
	})
}

// BenchmarkReplay replays 100,000 partitions in 1,000 topics, and a million no-op records.
func BenchmarkReplay(b *testing.B) {
	var records [][]byte
	noOp := wt.NoOp()
	for topic := range 1000 {
		id := wire.UUID{byte(topic), byte(topic >> 8)}
		records = append(records, wt.Topic(fmt.Sprint("t", topic), id))
		for number := range int32(100) {
			records = append(records, wt.Partition(id, number, 1, 2, 3))
		}
		for range 1000 {
			records = append(records, noOp)
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		r := kraft.NewReplay()
		for _, value := range records {
			_ = r.Apply(value)
		}
		require.Len(b, r.Metadata().Topics, 1000)
	}
}
