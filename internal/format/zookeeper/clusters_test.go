package zookeeper

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/zktest"
	"github.com/kseg/kseg/segment/facts"
)

func sampleCluster() *zktest.Server {
	s := zktest.New(start)
	s.Put("/k/brokers/topics", "")
	s.Put("/k/cluster/id", `{"version":"1","id":"abc"}`)
	s.Put("/k/brokers/seqid", "")
	s.PutEphemeral(7, "/k/brokers/ids/1", `{"rack":"a","endpoints":["SSL://hidden:9093"]}`)
	s.PutEphemeral(8, "/k/brokers/ids/2", `{"rack":"b"}`)
	s.Put("/k/config/brokers/1",
		`{"version":1,"config":{"log.retention.ms":"5","listener.name.a.ssl.key.password":"hidden"}}`)
	s.Put("/k/config/users/ann", `{"version":1,"config":{"SCRAM-SHA-256":"hidden"}}`)
	s.Put("/k/config/topics/migration", `{"version":1,"config":{"retention.ms":"9","plugin.token":"hidden"}}`)
	s.Put("/k/config/topics/gone", noSettings)
	s.Put("/k/brokers/topics/migration", `{"topic_id":"id","partitions":{"1":[2,3],"0":[1,2]}}`)
	s.Put("/k/brokers/topics/migration/partitions/0/state", `{"leader":1,"leader_epoch":4,"isr":[1]}`)
	s.Put("/k/admin/reassign_partitions", `{"partitions":[{"topic":"migration","partition":0,"replicas":[1,3]}]}`)
	s.Put("/k/consumers/etl/offsets/migration/0", "20")
	s.Snapshot()
	s.Put("/k/consumers/etl/offsets/migration/0", "4")
	s.Put("/k/config/topics/migration", `{"version":1,"config":{"retention.ms":"1","segment.ms":"2"}}`)
	s.Put("/k/admin/delete_topics/migration", "")
	s.PutEphemeral(9, "/k/consumers/etl/ids/one", "{}")
	s.Close(8)
	s.Put("/hbase/cluster/id", "hidden")
	return s
}

func TestClustersHoldWhatKafkaKeepsAndNoCredentials(t *testing.T) {
	at := func(zxid int64) int64 { return start + (zxid-1)*1000 }
	tree := load(t, sampleCluster())
	assert.Equal(t, []facts.Metadata{{
		EndOffset: 20, LastWrite: at(19),
		Topics: []facts.Topic{{
			Name: "migration", ID: "id", Settings: map[string]string{"retention.ms": "1", "segment.ms": "2"},
			Partitions: []facts.Assignment{
				{Replicas: []int32{1, 2, 3}, ISR: []int32{1}, Leader: 1, LeaderEpoch: 4, Adding: []int32{3},
					Removing: []int32{2}},
				{Number: 1, Replicas: []int32{2, 3}, Leader: -1},
			},
		}},
		BrokerSettings: map[int32]map[string]string{1: {"log.retention.ms": "5"}},
		Brokers: []facts.Registration{{ID: 1, Rack: "a"}, {ID: 2, Rack: "b", Fenced: true},
			{ID: 3, Fenced: true}},
		Chroot: &facts.Chroot{
			Path: "/k", ClusterID: "abc", Created: start, HistoryFrom: start, Landmarks: []string{"/brokers/seqid"},
			Configured: map[string]int64{"": at(6), "gone": at(9), "migration": at(15)},
			Marks:      []facts.Mark{{Topic: "migration", Time: at(16)}}, Orphans: []facts.Topic{{Name: "gone"}},
			Groups: []facts.Group{{Name: "etl", Kind: facts.ZooKeeperGroup, StateTime: -1, Members: 1,
				LastCommit: at(14), Offsets: []facts.Commit{{
					Topic: "migration", Offset: 4, Time: at(14), Expires: -1,
					RewindCount: 1, Rewinds: []facts.Rewind{{From: 20, To: 4, Time: at(14)}},
				}}}},
			Changes: []facts.SettingChange{
				{Broker: new(int32(1)), Key: "log.retention.ms", To: "5", Time: at(6)},
				{Topic: "migration", Key: "retention.ms", From: "9", To: "1", Time: at(15)},
			},
		},
	}}, tree.Clusters())
	nodes := maps.Collect(tree.Nodes())
	assert.NotContains(t, nodes, "/k/config/users/ann")
	assert.NotContains(t, fmt.Sprint(nodes), "password")
}

func TestHistoryStartsFromASnapshot(t *testing.T) {
	s := sampleCluster()
	s.Snapshot()
	s.Delete("/k/consumers/etl/offsets/migration/0")
	s.Put("/k/consumers/etl/offsets/migration/0", "1")
	delete(s.Files, "log.1")
	root := load(t, s).Clusters()[0].Chroot
	require.Len(t, root.Changes, 1)
	assert.Equal(t, "9", root.Changes[0].From)
	assert.Equal(t, []facts.Rewind{
		{From: 20, To: 4, Time: start + 13_000}, {From: 4, To: 1, Time: start + 20_000, AfterRemoval: true},
	}, root.Groups[0].Offsets[0].Rewinds)
}

func TestMigrationLeavesTheTreeIncomplete(t *testing.T) {
	s := sampleCluster()
	s.Put("/k/migration", `{"kraft_controller_id":3000}`)
	cluster := load(t, s).Clusters()[0]
	assert.True(t, cluster.Incomplete && cluster.Chroot.Migrated)
}

func TestSettingsEditedByHand(t *testing.T) {
	const good = `{"version":1,"config":{"log.retention.ms":"1"}}`
	for data, want := range map[string]struct {
		value string
		fault facts.NodeFault
	}{
		good:                                  {"1", ""},
		good + "\r\n":                         {"1", ""},
		"":                                    {"", ""},
		good[:len(good)-1]:                    {"", facts.NodeNotJSON},
		`{'config':{'log.retention.ms':'1'}}`: {"", facts.NodeNotJSON},
		`{"Config":{"log.retention.ms":"1"}}`: {"", facts.NodeNotJSON},
		good + "}":                            {"1", facts.NodeStrayBytes},
		"\ufeff" + good:                       {"1", facts.NodeStrayBytes},
		`{"config":{"log.retention.ms":1}}`:   {"1", facts.NodeNotText},
	} {
		settings, fault := parseSettings(data)
		assert.Equal(t, want.value, settings["log.retention.ms"], data)
		assert.Equal(t, want.fault, fault, data)
		_, fault = parseSettings(withoutSecrets([]byte(data)))
		assert.Equal(t, want.fault, fault, data)
	}
}

func TestPurgeKeepsThreeSnapshotsAndTheirLogs(t *testing.T) {
	contents := map[string][]byte{}
	for _, name := range []string{"snapshot.0", "snapshot.f", "snapshot.10.gz", "snapshot.20", "snapshot.30", "log.1",
		"log.9", "log.11"} {
		contents[name] = nil
	}
	var names []string
	for _, f := range Purgeable(filesOf(contents)) {
		names = append(names, f.Path)
	}
	assert.Equal(t, []string{"snapshot.0", "snapshot.f", "log.1"}, names)
}
