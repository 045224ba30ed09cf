package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

const (
	compose    = "services:\n  kafka:\n    image: apache/kafka\n    environment: {KAFKA_PROCESS_ROLES: broker, KAFKA_LOG_RETENTION_MS: 7}\n"
	kafkaTopic = "apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nmetadata: {name: orders}\n"
	ownID      = "LQwE3psZS52LmXr6DYr_2w"
	otherID    = "3zegIoVJQyaclYP_JfWOAQ"
)

func listedAs(id, configs string) string {
	return "Topic: orders TopicId: " + id + " PartitionCount: 1 ReplicationFactor: 1 Configs: " + configs + "\n"
}

// onDisk returns the settings of orders and the findings, on a KRaft disk that change may alter.
func (w world) onDisk(t *testing.T, change func(*facts.Broker)) (*config.Settings, []string) {
	t.Helper()
	w.adjust = func(b *facts.Broker) {
		b.ClusterID, b.Dirs[0].Meta = ownID, &facts.Meta{Version: 1}
		b.Dirs[0].Partitions = []facts.Partition{{Topic: "orders", TopicID: ownID, State: facts.Live}}
		if change != nil {
			change(b)
		}
	}
	return w.topic(t, "orders"), brief(w.findings(t))
}

func TestOnlyAWholeSourceSettlesTheBroker(t *testing.T) {
	for name, c := range map[string]struct {
		files   []string
		ms      int64
		finding string
	}{
		"a known image":           {[]string{compose}, 7, ""},
		"server.properties":       {[]string{server("")}, 604800000, ""},
		"a fragment":              {[]string{"log.retention.ms=7"}, 7, "config-partial"},
		"loose variables":         {[]string{"KAFKA_PROCESS_ROLES=broker\nKAFKA_LOG_RETENTION_MS=7"}, 7, "config-partial"},
		"an override":             {[]string{compose, "services:\n  kafka:\n    environment: {KAFKA_LOG_RETENTION_MS: 9}\n"}, 9, "config-partial"},
		"an override that mounts": {[]string{compose, "services:\n  kafka:\n    volumes: [./c:/mnt/shared/config]\n"}, 7, "config-partial"},
		"two that disagree":       {[]string{server("log.retention.ms=9"), compose}, 7, "config-partial"},
		"another cluster's":       {[]string{server("cluster.id=" + otherID)}, 604800000, "config-other-cluster"},
		"another kind":            {[]string{"zookeeper.connect=zk\nbroker.id=1"}, 604800000, "config-other-cluster"},
		"a controller's":          {[]string{"process.roles=controller"}, 604800000, "config-other-cluster"},
	} {
		s, findings := world{files: c.files, metadata: overriding(nil)}.onDisk(t, nil)
		assert.Equal(t, c.ms, s.Int("retention.ms"), name)
		if assert.Equal(t, c.finding != "", s.AssumesBroker(), name); c.finding != "" {
			assert.Regexp(t, c.finding, findings, name)
		}
	}
}

func TestWhatSettlesATopic(t *testing.T) {
	long := values{"retention.ms": "400"}
	for name, c := range map[string]struct {
		metadata *facts.Metadata
		file     string
		ms       int64
		assumed  bool
	}{
		"a KafkaTopic":                      {nil, kafkaTopic, 7, false},
		"its silence against the log":       {overriding(long), kafkaTopic, 400, false},
		"its value against the log":         {overriding(long), kafkaTopic + "spec: {config: {retention.ms: 5}}", 5, true},
		"spec.configs":                      {nil, kafkaTopic + "spec: {configs: {retention.ms: 5}}", 5, true},
		"a log that has not heard of it":    {&facts.Metadata{}, compose, 7, true},
		"a log that knows its namesake":     {&facts.Metadata{Topics: []facts.Topic{{Name: "orders", ID: otherID}}}, compose, 7, true},
		"describe output":                   {nil, listedAs(ownID, "retention.ms=5"), 5, false},
		"another cluster's describe output": {nil, listedAs(otherID, "retention.ms=5"), 7, true},
		"the same, against the log":         {overriding(long), listedAs(otherID, "") + "Dynamic configs for topic orders are:\n", 400, false},
	} {
		s, _ := world{files: []string{compose, c.file}, metadata: c.metadata}.onDisk(t, nil)
		assert.Equal(t, c.ms, s.Int("retention.ms"), name)
		assert.Equal(t, c.assumed, s.AssumesOverrides(), name)
	}
}

func TestLeftOverMetadataLogIsNotUsed(t *testing.T) {
	for file, version := range map[string]int{"zookeeper.connect=zk\nbroker.id=1": 0, server("log.dirs=/a\nmetadata.log.dir=/b"): 1} {
		s, findings := world{files: []string{file}, metadata: overriding(nil)}.onDisk(t, func(b *facts.Broker) {
			dir := &b.Dirs[0]
			dir.Path, dir.Meta.Version = ".", version
			dir.Partitions = append(dir.Partitions, facts.Partition{Topic: facts.MetadataTopic, State: facts.Live})
		})
		assert.True(t, s.AssumesOverrides(), file)
		assert.Contains(t, findings, "warning metadata-left-over", file)
	}
}

func TestDescribeOutputConfirmsOnlyTheLevelsThatItShows(t *testing.T) {
	const none = "Dynamic configs for topic orders are:\n"
	metadata := overriding(nil)
	metadata.ClusterDefaults = values{"log.retention.ms": "5"}
	for file, confirmed := range map[string]bool{
		none:                              false,
		listedAs(ownID, "retention.ms=5"): true,
		none + "Dynamic configs for broker 1 are:\nDefault configs for brokers in the cluster are:\n": true,
	} {
		s, _ := world{files: []string{compose, file}, metadata: metadata}.onDisk(t, nil)
		assert.Equal(t, confirmed, s.Confirmed(), file)
	}
}

func TestComposeOverrideThatWasNotGiven(t *testing.T) {
	for beside, whole := range map[string]bool{"compose.override.yml": false, "docker-compose.override.yaml": false, "other.yml": true} {
		c, err := config.Parse("compose.yaml", []byte(compose))
		assert.NoError(t, err)
		config.NoteComposeOverrides([]facts.Config{c}, func(path string) bool { return path == beside })
		assert.Equal(t, whole, c.Sections[0].Complete, beside)
	}
}

func TestDynamicSettingDropsStaticHours(t *testing.T) {
	const week, month = 604800000, 2592000000
	dynamic := overriding(nil)
	dynamic.ClusterDefaults = values{"message.max.bytes": "2000000"}
	for name, c := range map[string]struct {
		static   string
		metadata *facts.Metadata
		version  retention.Version
		want     int64
	}{
		"hours":              {"log.retention.hours=720", dynamic, retention.Version{3, 8}, week},
		"minutes":            {"log.retention.minutes=43200", dynamic, retention.Version{2, 6}, week},
		"milliseconds":       {"log.retention.ms=2592000000", dynamic, retention.Version{3, 8}, month},
		"no dynamic setting": {"log.retention.hours=720", overriding(nil), retention.Version{3, 8}, month},
		"before the fault":   {"log.retention.hours=720", dynamic, retention.Version{2, 5, 1}, month},
		"after it":           {"log.retention.hours=720", dynamic, retention.Version{3, 8, 1}, month},
	} {
		r, brokers := world{files: []string{server(c.static)}, metadata: c.metadata}.resolver(t)
		s := r.Topic(&brokers[0], "orders", c.version)
		assert.Equal(t, c.want, s.Int("retention.ms"), name)
		assert.Equal(t, c.want == week, s.AssumesBroker(), name)
		assert.Equal(t, c.want == week, len(r.DroppedTimes(&brokers[0], c.version)) == 1, name)
	}
}
