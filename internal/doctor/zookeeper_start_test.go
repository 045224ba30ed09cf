package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func countOf(findings []facts.Finding, code facts.Code) (n int) {
	for _, f := range findings {
		if f.Code == code {
			n++
		}
	}
	return n
}

func TestStartDependsOnZooKeepersNodes(t *testing.T) {
	const refused = `{"version":1,"config":{"retention.ms":"30d"}}`
	for name, c := range map[string]struct {
		change func(z *underZooKeeper)
		starts *bool
		code   facts.Code
	}{
		"a value with a unit": {func(z *underZooKeeper) {
			z.Put("/prod/config/topics/orders", refused)
		}, new(false), finding.ZooKeeperBadNode},
		"the same in another broker's topic": {func(z *underZooKeeper) {
			z.Put("/prod/brokers/topics/other", `{"partitions":{"0":[2]}}`)
			z.Put("/prod/config/topics/other", refused)
		}, nil, finding.ZooKeeperBadNode},
		"the same after a gap": {func(z *underZooKeeper) {
			z.Zxid++
			z.Put("/prod/config/topics/orders", refused)
		}, nil, finding.ZooKeeperBadNode},
		"a mark for deletion": {func(z *underZooKeeper) {
			z.Put("/prod/admin/delete_topics/orders", "")
		}, new(true), finding.TopicDeletedAtStart},
	} {
		t.Run(name, func(t *testing.T) {
			z := newUnderZooKeeper()
			c.change(z)
			verified, err := inspect.Verify(t.Context(), z.load(t), inspect.VerifyOptions{})
			require.NoError(t, err)
			assert.Equal(t, c.starts, verified.BrokerStarts)
			assert.Equal(t, 1, countOf(verified.Findings, c.code))
			assert.Len(t, topicsWith(z.diagnose(t), c.code), 1)
		})
	}
}

func TestZooKeeperAloneShowsOneClusterOrAsks(t *testing.T) {
	for settings, want := range map[string]facts.Code{
		"":                               finding.ZooKeeperSeveralClusters,
		"zookeeper.connect=a:2181/other": finding.ZooKeeperOtherCluster,
		"zookeeper.connect=a:2181/prod":  "",
		"zookeeper.connect=a:2181/test":  finding.TopicDeletedAtStart,
	} {
		z := newUnderZooKeeper()
		z.dir, z.settings = logtest.Dir{}, "broker.id=1\n"+settings
		z.addCluster("/test", "other")
		z.Put("/test/admin/delete_topics/orders", "")
		r := z.diagnose(t)
		for _, code := range []facts.Code{
			finding.ZooKeeperSeveralClusters, finding.ZooKeeperOtherCluster, finding.TopicDeletedAtStart,
			finding.ConfigOtherBroker,
		} {
			assert.Equal(t, code == want, len(topicsWith(r, code)) > 0, "%s with %q", code, settings)
		}
		snap := z.load(t)
		_, err := inspect.Config(snap, inspect.Options{})
		_, groupsErr := inspect.Groups(t.Context(), snap, inspect.GroupsOptions{})
		assert.Equal(t, err, groupsErr)
		if want == finding.ZooKeeperSeveralClusters {
			require.ErrorContains(t, err, "/prod (1 topic) and /test (1 topic)")
		} else {
			assert.Equal(t, want == finding.ZooKeeperOtherCluster, err != nil, settings)
		}
	}
}

func TestZooKeepersLogsAloneAskForTheSnapshots(t *testing.T) {
	z := newUnderZooKeeper()
	z.dir = logtest.Dir{}
	clear(z.Files)
	z.Put("/late", "")
	_, err := inspect.Config(z.load(t), inspect.Options{})
	require.ErrorContains(t, err, "dataLogDir")
}
