package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

type values = map[string]string

// world is the evidence of a test: brokers 1 to n, of which the first holds the metadata log.
type world struct {
	files    []string
	set      []string
	metadata *facts.Metadata
	brokers  int
	version  retention.Version
	adjust   func(first *facts.Broker)
}

func (w world) resolver(t *testing.T) (*config.Resolver, []facts.Broker) {
	t.Helper()
	snap := &facts.Snapshot{}
	for i := range int32(max(w.brokers, 1)) {
		snap.Brokers = append(snap.Brokers, facts.Broker{ClusterID: "c", ID: new(i + 1),
			Dirs: []facts.Dir{{Partitions: []facts.Partition{{Topic: "orders"}}}}})
	}
	if snap.Brokers[0].Metadata = w.metadata; w.adjust != nil {
		w.adjust(&snap.Brokers[0])
	}
	for i, text := range w.files {
		c, err := config.Parse(fmt.Sprintf("file%d", i+1), []byte(text))
		require.NoError(t, err)
		snap.Configs = append(snap.Configs, c)
	}
	set, err := config.ParseOverrides(w.set)
	require.NoError(t, err)
	return config.NewResolver(snap, set), snap.Brokers
}

func (w world) topic(t *testing.T, name string) *config.Settings {
	t.Helper()
	r, brokers := w.resolver(t)
	return r.Topic(&brokers[0], name, w.version)
}

func (w world) findings(t *testing.T) []facts.Finding {
	t.Helper()
	r, _ := w.resolver(t)
	return r.Findings()
}

// server returns a server.properties with which a broker starts.
func server(settings string) string { return "process.roles=broker\n" + settings }

func files(texts ...string) world { return world{files: texts} }

func overriding(settings values) *facts.Metadata {
	return &facts.Metadata{Path: "metadata", Topics: []facts.Topic{{Name: "orders", Settings: settings}}}
}

// brief returns each finding as "severity code".
func brief(found []facts.Finding) []string {
	var out []string
	for _, f := range found {
		out = append(out, string(f.Severity)+" "+string(f.Code))
	}
	return out
}

func TestStaticRetentionTime(t *testing.T) {
	invalid, outranked := "error "+string(finding.ConfigInvalidValue), "info "+string(finding.ConfigOutranked)
	for name, c := range map[string]struct {
		file, want string
		unresolved bool
		findings   []string
	}{
		"C1 minutes over hours":    {file: "log.retention.minutes=5\nlog.retention.hours=1", want: "300000", findings: []string{outranked}},
		"C1 ms over both":          {file: "log.retention.ms=7\nlog.retention.minutes=5\nlog.retention.hours=1", want: "7", findings: []string{outranked, outranked}},
		"C2 no limit":              {file: "log.retention.hours=-1", want: "-1"},
		"C2 outranked no limit":    {file: "log.retention.hours=-1\nlog.retention.minutes=5", want: "300000", findings: []string{outranked}},
		"any negative":             {file: "log.retention.ms=-7", want: "-1"},
		"C3 zero":                  {file: "log.retention.hours=0", want: "0", unresolved: true, findings: []string{invalid}},
		"outranked zero":           {file: "log.retention.hours=0\nlog.retention.ms=5", want: "5", findings: []string{outranked}},
		"C5 outranked comment":     {file: "log.retention.hours=24 # a day\nlog.retention.ms=86400000", want: "86400000", findings: []string{"error config-trailing-comment"}},
		"comment":                  {file: "log.retention.hours=1# an hour", want: "3600000", findings: []string{"error config-trailing-comment"}},
		"C6 segment past int32":    {file: "log.segment.bytes=2147483648", want: "604800000", findings: []string{invalid}},
		"C6 policy's case":         {file: "log.cleanup.policy=Delete", want: "604800000", unresolved: true, findings: []string{invalid}},
		"C7 topic key":             {file: "retention.ms=1000", want: "604800000", findings: []string{"warning config-wrong-level"}},
		"misspelt":                 {file: "log.retension.hours=1", want: "604800000", findings: []string{"warning config-unknown-key"}},
		"unit":                     {file: "log.retention.hours=24h", want: "24h", unresolved: true, findings: []string{invalid}},
		"provider":                 {file: "log.retention.ms=${file:/a:b}", want: "${...}", unresolved: true, findings: []string{"warning config-placeholder"}},
		"duplicate":                {file: "log.retention.ms=x\nlog.retention.ms=2", want: "2", findings: []string{"info config-duplicate-key"}},
		"the most hours there are": {file: "log.retention.hours=2147483647", want: "7730941129200000"},
	} {
		t.Run(name, func(t *testing.T) {
			w := files(server(c.file))
			s := w.topic(t, "orders")
			assert.Equal(t, c.want, s.Get("retention.ms").Value)
			assert.Equal(t, c.unresolved, s.Policy().Unresolved)
			assert.Equal(t, c.findings, brief(w.findings(t)))
		})
	}
}

func TestC3TopicRetentionOfZeroIsValid(t *testing.T) {
	for _, w := range []world{{set: []string{"retention.ms=0"}}, {metadata: overriding(values{"retention.ms": "0"})}} {
		assert.Equal(t, retention.Policy{Delete: true, Ms: retention.At(0)}, w.topic(t, "orders").Policy())
	}
}

func TestC4Precedence(t *testing.T) {
	w := world{files: []string{"log.retention.ms=1"}, metadata: overriding(values{"retention.ms": "-1"}), brokers: 2}
	w.metadata.ClusterDefaults = values{"log.retention.ms": "2"}
	w.metadata.BrokerSettings = map[int32]values{1: {"log.retention.ms": "3"}}
	assert.Equal(t, retention.Limit{}, w.topic(t, "orders").Policy().Ms)
	assert.Equal(t, retention.At(3), w.topic(t, "events").Policy().Ms)

	r, brokers := w.resolver(t)
	assert.Equal(t, retention.At(2), r.Topic(&brokers[1], "events", w.version).Policy().Ms, "the other broker, by the first one's metadata log")

	w.set = []string{"orders:retention.ms=5", "retention.ms=6"}
	got := w.topic(t, "orders").Get("retention.ms")
	var chain []string
	for _, s := range append([]config.Setting{got}, got.Outranked...) {
		chain = append(chain, s.Value+" "+string(s.Source))
	}
	assert.Equal(t, "5 set, -1 topic-override, 3 dynamic-broker, 2 cluster-default, 1 static, 604800000 default", strings.Join(chain, ", "))
	assert.Equal(t, config.Override{Value: "-1", Set: true, Known: true}, w.topic(t, "orders").Override("retention.ms"))
	assert.Equal(t, config.Override{Known: true}, w.topic(t, "events").Override("retention.ms"))
}

func TestOnlyTheFirstSynonymIsDynamic(t *testing.T) {
	w := world{metadata: &facts.Metadata{ClusterDefaults: values{"log.retention.hours": "1", "log.cleaner.enable": "false", "log.cleaner.threads": "4"}}}
	s := w.topic(t, "orders")
	assert.EqualValues(t, 604800000, s.Int("retention.ms"))
	assert.True(t, s.Bool("log.cleaner.enable"))
	assert.EqualValues(t, 4, s.Int("log.cleaner.threads"))
}

func TestAssumptions(t *testing.T) {
	all := []string{"cleanup.policy=delete", "retention.ms=1d", "retention.bytes=-1"}
	static := []string{server("log.retention.hours=1")}
	incomplete := overriding(values{"retention.ms": "1"})
	incomplete.Incomplete = true
	for name, c := range map[string]struct {
		world
		broker, overrides, confirmed bool
	}{
		"nothing":                     {world{}, true, true, false},
		"static alone":                {world{files: static}, true, true, false},
		"static before dynamic ones":  {world{files: static, version: retention.Version{1, 0}}, false, true, false},
		"metadata alone":              {world{metadata: overriding(nil)}, true, false, false},
		"metadata and static":         {world{metadata: overriding(nil), files: static}, false, false, false},
		"incomplete metadata":         {world{metadata: incomplete, files: static}, true, true, false},
		"compact needs no limits":     {world{metadata: overriding(values{"cleanup.policy": "compact"})}, false, false, false},
		"all three overridden":        {world{metadata: overriding(values{"cleanup.policy": "delete", "retention.ms": "1", "retention.bytes": "1"})}, false, false, false},
		"all three set":               {world{set: all}, false, false, true},
		"two set":                     {world{set: all[:2]}, true, true, false},
		"another broker's static one": {world{metadata: overriding(nil), files: []string{"node.id=7"}}, true, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.topic(t, "orders")
			assert.Equal(t, []bool{c.broker, c.overrides, c.confirmed}, []bool{s.AssumesBroker(), s.AssumesOverrides(), s.Confirmed()})
		})
	}
}

func TestInternalTopics(t *testing.T) {
	w := files("log.retention.bytes=5\noffsets.topic.segment.bytes=2000000")
	offsets := w.topic(t, "__consumer_offsets")
	assert.True(t, offsets.Policy().Compact)
	assert.False(t, offsets.Policy().Delete)
	assert.EqualValues(t, 2000000, offsets.Int("segment.bytes"))
	assert.Equal(t, retention.Policy{Delete: true, Bytes: retention.At(5)}, w.topic(t, "__share_group_state").Policy())
	assert.Equal(t, retention.Policy{}, w.topic(t, "__cluster_metadata").Policy())

	w.metadata = &facts.Metadata{Topics: []facts.Topic{{Name: "__consumer_offsets"}}}
	assert.True(t, w.topic(t, "__transaction_state").Policy().Compact, "the metadata log does not have it")
	assert.True(t, w.topic(t, "__consumer_offsets").Policy().Delete, "someone removed the override")
	assert.True(t, config.IsInternal("__cluster_metadata"))
	assert.False(t, config.IsInternal("__mine"))
}

func TestDefaultsFollowTheVersion(t *testing.T) {
	old, current := world{version: retention.Version{0, 9, 0, 0}}.topic(t, ""), world{}.topic(t, "")
	assert.True(t, old.Policy().CleanerOff)
	assert.False(t, current.Policy().CleanerOff)
	assert.EqualValues(t, 1440, old.Int("offsets.retention.minutes"))
	assert.EqualValues(t, 10080, current.Int("offsets.retention.minutes"))
	assert.InDelta(t, 0.9, current.Float("log.cleaner.io.buffer.load.factor"), 0)
	assert.NotContains(t, old.Keys(), "max.compaction.lag.ms")
}

func TestTiering(t *testing.T) {
	w := world{metadata: overriding(values{"remote.storage.enable": "true", "local.retention.bytes": "9", "retention.ms": "100"})}
	assert.Equal(t, &retention.Tiering{LocalMs: retention.At(100), LocalBytes: retention.At(9)}, w.topic(t, "orders").Policy().Tiering)
	w.files = []string{"remote.log.storage.system.enable=false"}
	assert.Nil(t, w.topic(t, "orders").Policy().Tiering)
	w.files, w.set = nil, []string{"cleanup.policy=compact,delete"}
	assert.Nil(t, w.topic(t, "orders").Policy().Tiering)
}

func TestFilesFindTheirBroker(t *testing.T) {
	w := world{brokers: 3, files: []string{
		server("node.id=1\nlog.retention.ms=1"), server("broker.id=2\nlog.retention.ms=2"), server("node.id=9\nlog.retention.ms=9"),
	}}
	r, brokers := w.resolver(t)
	for i, want := range []int64{1, 2, 604800000} {
		assert.Equal(t, want, r.Topic(&brokers[i], "", w.version).Int("retention.ms"))
	}
	assert.Equal(t, []string{"info config-other-broker"}, brief(r.Findings()))

	w = files(server("node.id=9\nlog.retention.ms=9"))
	assert.EqualValues(t, 9, w.topic(t, "orders").Int("retention.ms"), "an only broker borrows")
	assert.Equal(t, []string{"warning config-other-broker"}, brief(w.findings(t)))

	w = files("log.retention.ms=1\nlog.retention.bytes=3", "log.retention.ms=2")
	assert.Equal(t, retention.Policy{Delete: true, Ms: retention.At(2), Bytes: retention.At(3)}, w.topic(t, "orders").Policy())
	assert.Equal(t, "log.retention.ms is 2 in file2 (line 1), but 1 in file1 (line 1). kseg uses the first", w.findings(t)[0].Message)
}

func TestNewestMetadataOfTheCluster(t *testing.T) {
	older, newest, foreign := &facts.Metadata{EndOffset: 1}, &facts.Metadata{EndOffset: 2}, &facts.Metadata{EndOffset: 3}
	snap := &facts.Snapshot{Brokers: []facts.Broker{
		{ClusterID: "a", Metadata: older}, {ClusterID: "a", Metadata: newest}, {ClusterID: "a"},
		{ClusterID: "b", Metadata: foreign}, {Metadata: older}, {},
	}}
	r := config.NewResolver(snap, config.Overrides{})
	for i, want := range []*facts.Metadata{newest, newest, newest, foreign, older, nil} {
		assert.Same(t, want, r.Metadata(&snap.Brokers[i]))
	}
}

func TestParseOverrides(t *testing.T) {
	for arg, want := range (values{
		"retention.ms=3d":                               "259200000",
		"retention.ms=-1":                               "-1",
		"retention.bytes = 50GiB":                       "53687091200",
		"cleanup.policy=[compact, delete]":              "compact,delete",
		"cleanup.policy=":                               "",
		"min.cleanable.dirty.ratio=1":                   "1.0",
		"preallocate=TRUE":                              "true",
		"leader.replication.throttled.replicas=0:1,1:2": "0:1,1:2",
	}) {
		key, _, _ := strings.Cut(arg, "=")
		assert.Equal(t, want, world{set: []string{arg}}.topic(t, "orders").Get(strings.TrimSpace(key)).Value, arg)
	}
	for arg, cause := range (values{
		"retention.ms":             "KEY=VALUE",
		"log.retention.hours=1":    "the topic's key is retention.ms",
		"log.cleaner.enable=false": "LoadOptions.ConfigFiles",
		"retention.hours=1":        "did you mean retention.ms",
		"retension.bytes=1":        "did you mean retention.bytes",
		"colour=red":               `no key "colour"`,
		"retention.ms=-2":          "at least -1",
		"retention.ms=soon":        "soon",
		"segment.bytes=2GiB":       "32 bits",
		"cleanup.policy=Delete":    "lower case",
		"order*:retention.ms=1":    "LoadOptions.Topics",
	}) {
		_, err := config.ParseOverrides([]string{arg})
		assert.ErrorContains(t, err, cause, arg)
	}
	assert.Equal(t, []string{"warning set-unknown-topic"}, brief(world{set: []string{"ordres:retention.ms=1", "orders:retention.ms=1"}}.findings(t)))
}
