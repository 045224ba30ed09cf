package doctor

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/zktest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// underZooKeeper is broker 1 with orders-0, whose ten-day-old segment only its override keeps.
type underZooKeeper struct {
	*zktest.Server
	dir logtest.Dir
	// settings is its server.properties, if that is given.
	settings string
	// arrange may move files about below the root before they are read.
	arrange func(root string)
}

const keepsMonth = `{"version":1,"config":{"retention.ms":"2592000000"}}`

func newUnderZooKeeper() *underZooKeeper {
	z := &underZooKeeper{Server: zktest.New(now - hour),
		settings: "broker.id=1\nzookeeper.connect=a:2181,b:2181/prod\n"}
	z.dir = logtest.Dir{ZooKeeper: true, NodeID: 1, ModTime: now - hour,
		Partitions: []logtest.Partition{aged("orders", 0, 10*day, 2*hour)}}
	z.addCluster("/prod", logtest.ID("cluster"))
	return z
}

func (z *underZooKeeper) addCluster(chroot, id string) {
	for _, node := range []string{
		"/brokers/topics", "/brokers/seqid", "/latest_producer_id_block", "/log_dir_event_notification",
		"/config/brokers", "/config/ips",
	} {
		z.Put(chroot+node, "")
	}
	z.Put(chroot+"/cluster/id", `{"id":"`+id+`"}`)
	z.Put(chroot+"/config/topics/orders", keepsMonth)
	z.Put(chroot+"/brokers/topics/orders", `{"partitions":{"0":[1]}}`)
	z.Snapshot()
}

func (z *underZooKeeper) withoutClusterID() {
	z.dir.Files = map[string]string{logtest.MetaFile: "version=0\nbroker.id=1\n"}
	z.dir.Partitions[0].Omit = []string{logtest.TopicIDFile}
}

func (z *underZooKeeper) load(t *testing.T) *facts.Snapshot {
	t.Helper()
	root, options := t.TempDir(), inspect.LoadOptions{Detail: facts.DetailSurvey}
	require.NoError(t, z.Save(filepath.Join(root, "zk", "data")))
	if len(z.dir.Partitions) > 0 {
		require.NoError(t, z.dir.Write(filepath.Join(root, "kafka")))
	}
	if z.settings != "" {
		options.ConfigFiles = []string{filepath.Join(t.TempDir(), "server.properties")}
		require.NoError(t, os.WriteFile(options.ConfigFiles[0], []byte(z.settings), 0o644))
	}
	if z.arrange != nil {
		z.arrange(root)
	}
	snap, err := inspect.Load(t.Context(), []string{root}, options)
	require.NoError(t, err)
	return snap
}

func (z *underZooKeeper) diagnose(t *testing.T) *Report {
	t.Helper()
	report, err := Diagnose(t.Context(), z.load(t), Options{Options: inspect.Options{Now: time.UnixMilli(now)}})
	require.NoError(t, err)
	return report
}

func TestWhenZooKeeperSettlesTheOverrides(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(z *underZooKeeper)
		code          facts.Code
		assumed, goes bool
	}{
		"by chroot":     {change: func(z *underZooKeeper) { z.withoutClusterID(); z.addCluster("/test", "other") }},
		"by cluster id": {change: func(z *underZooKeeper) { z.settings = ""; z.addCluster("/test", "other") }},
		"by neither": {
			func(z *underZooKeeper) { z.withoutClusterID(); z.settings = ""; z.addCluster("/test", "other") },
			finding.ZooKeeperSeveralClusters, true, true,
		},
		"another chroot": {
			func(z *underZooKeeper) {
				z.settings = "broker.id=1\nzookeeper.connect=a:2181"
			}, finding.ZooKeeperOtherCluster, true, true,
		},
		"another cluster id": {func(z *underZooKeeper) {
			z.dir.ClusterID = "other"
		}, finding.ZooKeeperOtherCluster, true, true},
		"other topics": {
			func(z *underZooKeeper) {
				z.withoutClusterID()
				z.dir.Partitions[0].Topic = "unheard"
			}, finding.ZooKeeperOtherCluster, true, true,
		},
		"a gap": {func(z *underZooKeeper) { z.Zxid++; z.Put("/late", "") }, finding.ZooKeeperIncomplete, true, false},
		"a gap, with all three keys set": {func(z *underZooKeeper) {
			z.Zxid++
			z.Put("/prod/config/topics/orders",
				`{"config":{"retention.ms":"1","retention.bytes":"-1","cleanup.policy":"delete"}}`)
		}, finding.ZooKeeperIncomplete, true, true},
		"migrating": {func(z *underZooKeeper) {
			z.Put("/prod/migration", "{}")
		}, finding.ZooKeeperMigrated, true, false},
		"migrated": {func(z *underZooKeeper) {
			z.dir.ZooKeeper, z.settings = false, ""
		}, finding.ZooKeeperMigrated, true, true},
		"broken JSON": {func(z *underZooKeeper) {
			z.Put("/prod/config/topics/orders", keepsMonth[1:])
		}, finding.ZooKeeperBadNode, false, true},
		"stray bytes": {func(z *underZooKeeper) {
			z.Put("/prod/config/topics/orders", keepsMonth+"}")
		}, finding.ZooKeeperBadNode, true, false},
		"not assigned": {func(z *underZooKeeper) {
			z.Delete("/prod/config/topics/orders")
			z.Put("/prod/brokers/topics/orders", `{"partitions":{"0":[2]}}`)
		}, finding.NotAssigned, false, false},
		"younger than the tree": {change: func(z *underZooKeeper) {
			z.Delete("/prod/brokers/topics/orders")
			z.dir.Partitions[0].Segments[1].ModTime = now
		}, assumed: true, goes: true},
	} {
		t.Run(name, func(t *testing.T) {
			z := newUnderZooKeeper()
			c.change(z)
			r := z.diagnose(t)
			if c.code != "" {
				causeOf(t, r, c.code)
			}
			assert.Equal(t, c.assumed, strings.Contains(fmt.Sprint(r.Assumptions), "{topic-overrides "), r.Assumptions)
			assert.Equal(t, c.goes, r.ReclaimableBytes > 0)
		})
	}
}

func TestZooKeepersFoldersArePutTogether(t *testing.T) {
	move := func(root, pattern, to string) {
		paths, err := filepath.Glob(filepath.Join(root, "zk", "data", "version-2", pattern))
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Join(root, to), 0o755))
		for _, path := range paths {
			require.NoError(t, os.Rename(path, filepath.Join(root, to, filepath.Base(path))))
		}
	}
	for name, arrange := range map[string]func(root string){
		"dataLogDir":           func(root string) { move(root, "log.*", "fast/zk/version-2") },
		"dataLogDir set later": func(root string) { move(root, "log.a", "fast/version-2") },
		"renamed":              func(root string) { move(root, "*", "backup") },
		"inside log.dirs":      func(root string) { move(root, "*", "kafka/version-2") },
		"beside a follower that lags": func(root string) {
			require.NoError(t, newUnderZooKeeper().Save(filepath.Join(root, "a-follower")))
		},
		"beside another ZooKeeper's logs": func(root string) {
			move(root, "log.*", "fast/version-2")
			other := zktest.New(now)
			for range 20 {
				other.Put("/hbase", "")
			}
			require.NoError(t, other.Save(filepath.Join(root, "zk", "hbase")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			z := newUnderZooKeeper()
			z.Delete("/prod/config/topics/orders")
			z.arrange = arrange
			r := z.diagnose(t)
			assert.Empty(t, topicsWith(r, finding.ZooKeeperIncomplete))
			assert.Positive(t, r.ReclaimableBytes)
			assert.Empty(t, r.Retention.Partitions[0].Assumes)
		})
	}
}

func TestZooKeeperInAnArchiveThatIsCutOffSettlesNothing(t *testing.T) {
	z, dir := newUnderZooKeeper(), t.TempDir()
	require.NoError(t, z.Save(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "zookeeper.out"), make([]byte, 8192), 0o644))
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	require.NoError(t, w.AddFS(os.DirFS(dir)))
	require.NoError(t, w.Close())
	for cut, incomplete := range map[int]bool{0: false, 4096: true} {
		path := filepath.Join(t.TempDir(), "zookeeper.tar")
		require.NoError(t, os.WriteFile(path, packed.Bytes()[:packed.Len()-cut], 0o644))
		snap, err := inspect.Load(t.Context(), []string{path}, inspect.LoadOptions{})
		require.NoError(t, err)
		assert.Equal(t, incomplete, snap.ZooKeepers[0].Clusters[0].Incomplete)
	}
}

func TestWhatAMarkForDeletionWaitsFor(t *testing.T) {
	for want, change := range map[string]func(z *underZooKeeper){
		"At its next start the broker deletes all of it": func(*underZooKeeper) {},
		"delete.topic.enable is false": func(z *underZooKeeper) {
			z.settings += "delete.topic.enable=false"
		},
		"waits for the replicas on broker 3,": func(z *underZooKeeper) {
			z.Put("/prod/brokers/topics/orders", `{"partitions":{"0":[1,2,3]}}`)
			z.PutEphemeral(7, "/prod/brokers/ids/2", "{}")
		},
		"waits for the reassignment of 1 partition": func(z *underZooKeeper) {
			z.Put("/prod/admin/reassign_partitions", `{"partitions":[{"topic":"orders","partition":0,"replicas":[2]}]}`)
		},
	} {
		z := newUnderZooKeeper()
		change(z)
		z.Put("/prod/admin/delete_topics/orders", "")
		r, code := z.diagnose(t), finding.TopicMarkedForDeletion
		if strings.Contains(want, "next start") {
			code = finding.TopicDeletedAtStart
		}
		cause := causeOf(t, r, code)
		assert.Contains(t, cause.Message, want)
		assert.Contains(t, cause.Commands, "delete /admin/delete_topics/orders")
		assert.Equal(t, r.LogBytes, cause.Bytes)
		assert.Equal(t, strings.Contains(want, "false"), r.UnknownBytes == 0, want)
	}
}

func TestZooKeeperAlone(t *testing.T) {
	z := newUnderZooKeeper()
	z.dir, z.settings = logtest.Dir{}, ""
	for i := range 4 {
		z.Put("/prod/consumers/etl/offsets/orders/0", fmt.Sprint(9-i))
		z.Snapshot()
	}
	z.Put("/prod/config/topics/orders", `{"config":{"retention.ms":"3600000"}}`)
	r := z.diagnose(t)
	assert.Contains(t, causeOf(t, r, finding.ZooKeeperOldFiles).Message, "2 old snapshots and 2 old transaction logs")
	assert.Contains(t, causeOf(t, r, finding.RetentionChanged).Message, "retention.ms was changed from 30 d to 1 h at ")
	causeOf(t, r, finding.GroupRewind)
}

func TestKafka08IsNeverAdvisedNoLimit(t *testing.T) {
	z := newUnderZooKeeper()
	z.dir.Partitions = append(z.dir.Partitions, aged("_schemas", 0, day))
	z.Put("/prod/brokers/topics/_schemas", `{"partitions":{"0":[1]}}`)
	z.Put("/prod/config/topics/orders", `{"config":{"retention.ms":"-1"}}`)
	options := inspect.Options{Now: time.UnixMilli(now), KafkaVersion: retention.Version{0, 8, 2, 2}}
	r, err := Diagnose(t.Context(), z.load(t), Options{Options: options})
	require.NoError(t, err)
	assert.Equal(t, causeOf(t, r, finding.NoLimitDeletesAll).Bytes, r.ReclaimableBytes)
	assert.Contains(t, causeOf(t, r, finding.StateTopicExpires).Commands, "retention.ms=9223372036854775807")
	for _, cause := range r.Causes {
		assert.NotContains(t, cause.Remedy, "retention.ms=-1")
	}
}

func TestGroupInBothStoresLosesOnlyByItsLaterOffset(t *testing.T) {
	z := newUnderZooKeeper()
	z.Delete("/prod/config/topics/orders")
	z.Put("/prod/brokers/topics/"+facts.OffsetsTopic, `{"partitions":{"0":[1]}}`)
	z.Put("/prod/consumers/moved/offsets/orders/0", "0")
	z.Put("/prod/consumers/old/offsets/orders/0", "0")
	z.dir.Partitions = append(z.dir.Partitions, offsetsLog(segmentOf(now-hour, commitOf("moved", "orders", 15, now))))
	r := z.diagnose(t)
	require.Len(t, r.Retention.Unread, 1)
	assert.Equal(t, "old", r.Retention.Unread[0].Group)
	groups, err := inspect.Groups(t.Context(), z.load(t), inspect.GroupsOptions{})
	require.NoError(t, err)
	var rows []string
	for _, o := range groups.Offsets {
		rows = append(rows, o.Group+" in "+o.Store)
	}
	assert.Equal(t, []string{"moved in kafka", "moved in zookeeper", "old in zookeeper"}, rows)
}
