package config_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// kafkaSays returns each topic's values from the output of kafka-configs --describe --all,
// without the help of the parser under test.
func kafkaSays(output string) map[string]values {
	topics, topic := map[string]values{}, ""
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		if strings.HasPrefix(line, "All configs for topic") {
			topic = words[4]
			topics[topic] = values{}
		} else if key, value, ok := strings.Cut(line, "="); ok {
			topics[topic][strings.TrimSpace(key)], _, _ = strings.Cut(value, " sensitive")
		}
	}
	return topics
}

func inForce(s *config.Settings) values {
	got := values{}
	for _, key := range s.Keys() {
		got[key] = s.Get(key).Value
	}
	return got
}

// From its parts, every key of every topic must come out as the broker itself put it together.
func TestAgreesWithRealBrokers(t *testing.T) {
	for _, release := range []string{"3.9.1", "4.4.0"} {
		dir := fixture.Shared(t, "kafka", "outputs")
		version, err := retention.ParseVersion(release)
		require.NoError(t, err)
		want := kafkaSays(readFile(t, dir, release+"-configs-topic-all.txt"))["events"]
		for _, names := range [][]string{
			{"configs-topic-all"},
			{"configs-broker-all", "configs-topics"},
			{"configs-broker-all", "topics"},
			{"broker-log", "configs-broker", "configs-broker-default", "configs-topics"},
			{"broker-log", "configs-broker-all", "configs-topics", "configs-topic-all", "topics"},
		} {
			w := world{version: version}
			for _, name := range names {
				w.files = append(w.files, readFile(t, dir, release+"-"+name+".txt"))
			}
			s := w.topic(t, "events")
			assert.Equal(t, want, inForce(s), "%s %s", release, names)
			assert.False(t, s.AssumesBroker() || s.AssumesOverrides(), "%s %s", release, names)
			assert.True(t, s.Confirmed())
			assert.Empty(t, w.findings(t))
			assert.Equal(t, want, inForce(world{version: version, files: []string{strings.Join(w.files, "")}}.topic(t, "events")), "in one file")
		}
	}
}

const (
	noOverrides = "Dynamic configs for topic orders are:\n"
	listing     = "Topic: orders PartitionCount: 1 ReplicationFactor: 1 Configs: "
)

func inherits(ms, source string) string {
	return "All configs for topic orders are:\n" +
		"  cleanup.policy=delete sensitive=false synonyms={}\n  retention.bytes=-1 sensitive=false synonyms={}\n" +
		"  retention.ms=" + ms + " sensitive=false synonyms={" + source + ":log.retention.ms=" + ms + "}\n"
}

func TestDescribeOutputOutranksAStaleMetadataLog(t *testing.T) {
	for _, c := range []struct {
		file     string
		want     int64
		override config.Override
	}{
		{noOverrides, 604800000, config.Override{Known: true}},
		{listing, 604800000, config.Override{Known: true}},
		{listing + "retention.ms=9", 9, config.Override{Value: "9", Set: true, Known: true}},
		{inherits("8", "STATIC_BROKER_CONFIG"), 8, config.Override{Known: true}},
	} {
		w := world{metadata: overriding(values{"retention.ms": "1"}), files: []string{c.file}}
		s := w.topic(t, "orders")
		assert.Equal(t, c.want, s.Int("retention.ms"), c.file)
		assert.Equal(t, c.override, s.Override("retention.ms"), c.file)
		assert.Equal(t, c.file != noOverrides, s.Confirmed(), "an inherited limit still comes from the stale log")
		assert.False(t, w.topic(t, "events").Confirmed())
		assert.Equal(t, []string{"warning config-conflict"}, brief(w.findings(t)), c.file)
	}
}

func TestAListingDoesNotTellOverridesFromInheritedValues(t *testing.T) {
	w := files(listing + "retention.bytes=5")
	s := w.topic(t, "orders")
	assert.Equal(t, config.SourceListed, s.Get("retention.bytes").Source)
	assert.Equal(t, config.Override{Value: "5", Set: true}, s.Override("retention.bytes"))
	assert.False(t, s.AssumesOverrides())
	assert.True(t, s.AssumesBroker(), "a retention time in hours is not listed")

	w.metadata = &facts.Metadata{ClusterDefaults: values{"log.retention.bytes": "5"}}
	assert.Equal(t, config.SourceClusterDefault, w.topic(t, "orders").Get("retention.bytes").Source)
	assert.Equal(t, config.Override{Known: true}, w.topic(t, "orders").Override("retention.bytes"))
}

func TestOneBrokersAnswerIsNotAnothers(t *testing.T) {
	w := world{brokers: 2, metadata: overriding(nil), files: []string{inherits("8", "DYNAMIC_BROKER_CONFIG"), "log.retention.ms=3"}}
	w.metadata.BrokerSettings = map[int32]values{1: {"log.retention.ms": "8"}}
	r, brokers := w.resolver(t)
	assert.EqualValues(t, 8, r.Topic(&brokers[0], "orders", w.version).Int("retention.ms"))
	assert.EqualValues(t, 3, r.Topic(&brokers[1], "orders", w.version).Int("retention.ms"))
}

func TestBrokerLog(t *testing.T) {
	const log = "KafkaConfig values: \n\tlog.cleanup.policy = [delete]\n\tlog.retention.bytes = -1\n\tlog.retention.hours = 2\n"
	const rest = "\tlog.retention.minutes = null\n\tlog.retention.ms = null\n\tlog.segment.bytes = 1073741824\n"
	w := world{metadata: overriding(nil), files: []string{log + rest, "log.retention.hours=1"}}
	assert.EqualValues(t, 7200000, w.topic(t, "orders").Int("retention.ms"), "the file was edited without a restart")
	assert.Equal(t, []string{"warning config-conflict"}, brief(w.findings(t)))

	w.files = w.files[:1]
	assert.False(t, w.topic(t, "orders").AssumesBroker())
	assert.True(t, files(log+rest).topic(t, "orders").AssumesBroker(), "a dynamic change may be in a later file")
	w.files = []string{log}
	assert.True(t, w.topic(t, "orders").AssumesBroker(), "the block ends before log.retention.ms")
}

func TestAKafkaTopicSettlesOverridesButConfirmsNothing(t *testing.T) {
	s := files("apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nmetadata: {name: orders}\nspec: {config: {retention.ms: 5}}").topic(t, "orders")
	assert.Equal(t, retention.At(5), s.Policy().Ms)
	assert.False(t, s.AssumesOverrides())
	assert.False(t, s.Confirmed())
}

func TestListing(t *testing.T) {
	w := world{files: []string{listing}, metadata: &facts.Metadata{Topics: []facts.Topic{
		{Name: "events", Partitions: []facts.Assignment{{Number: 0, Replicas: []int32{1, 2}}, {Number: 1}}}, {Name: "orders"},
	}}}
	r, brokers := w.resolver(t)
	l := r.Listing(&brokers[0])
	assert.True(t, l.Full)
	assert.Equal(t, []int32{2, 2}, []int32{l.Find("events").PartitionCount, l.Find("events").ReplicationFactor})
	assert.True(t, l.Find("orders").Described)
	assert.Nil(t, l.Find("absent"))
}

func TestMistakes(t *testing.T) {
	for name, c := range map[string]struct {
		world
		topic, about string
		want         []string
	}{
		"defaults":            {world: world{}},
		"inherited limit":     {world: world{metadata: overriding(values{"cleanup.policy": "compact"}), files: []string{"log.retention.ms=1"}}},
		"compact, no limit":   {world: world{metadata: overriding(values{"cleanup.policy": "compact", "retention.ms": "-1"})}},
		"compact with limit":  {world{metadata: overriding(values{"cleanup.policy": "compact", "retention.ms": "1"})}, "", "orders", []string{"warning retention-ignored"}},
		"local, not tiered":   {world{metadata: overriding(values{"local.retention.ms": "1"})}, "", "orders", []string{"warning retention-ignored"}},
		"roll of the topic":   {world{metadata: overriding(values{"retention.ms": "3600000"})}, "", "orders", []string{"info roll-outlasts-retention"}},
		"roll of the broker":  {files("log.retention.hours=1"), "", "", []string{"info roll-outlasts-retention"}},
		"large segments":      {files("log.retention.bytes=1000"), "", "", []string{"info segment-exceeds-retention"}},
		"offsets that expire": {world{set: []string{"cleanup.policy=delete"}}, "__consumer_offsets", "__consumer_offsets", []string{"warning internal-topic-policy"}},
		"tiny segments, 3.9":  {world: world{files: []string{"log.segment.bytes=1000"}, version: retention.Version{3, 9}}},
		"tiny segments, 4.0":  {world{files: []string{"log.segment.bytes=1000"}, version: retention.Version{4, 0}}, "", "", []string{"error config-invalid-value"}},
	} {
		found := c.world.topic(t, cmp.Or(c.topic, "orders")).Findings()
		assert.Equal(t, c.want, brief(found), name)
		for _, f := range found {
			assert.Equal(t, c.about, f.Topic, name)
		}
	}
}

func TestConcurrentCallersShareOneAnswer(t *testing.T) {
	w := world{metadata: overriding(values{"retention.ms": "1"}), files: []string{listing + "retention.ms=2"}}
	r, brokers := w.resolver(t)
	answers := make([]*config.Settings, 8)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { r.Findings(); answers[i] = r.Topic(&brokers[0], "orders", w.version) })
	}
	group.Wait()
	for _, s := range answers {
		assert.Same(t, answers[0], s)
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("log.retention.hours=1 # x", "orders:retention.ms=3d")
	f.Add(inherits("8", "STATIC_BROKER_CONFIG")+listing+"retention.ms=1", "cleanup.policy=[compact]")
	f.Add("KafkaConfig values: \n\tnode.id = 2\n\tlog.retention.ms = 0\n", "retention.bytes=1.5GiB")
	f.Fuzz(func(t *testing.T, text, arg string) {
		c, _ := config.Parse("f", []byte(text))
		set, _ := config.ParseOverrides([]string{arg})
		snap := &facts.Snapshot{Brokers: []facts.Broker{{ID: new(int32(1))}}, Configs: []facts.Config{c}}
		r := config.NewResolver(snap, set)
		r.Findings()
		s := r.Topic(&snap.Brokers[0], "orders", retention.Version{})
		s.Findings()
		problem := slices.ContainsFunc(s.Deciding(), func(key string) bool { return s.Get(key).Problem != "" })
		require.Equal(t, problem, s.Policy().Unresolved)
	})
}
