package config_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func overridden(ms string) string {
	return "Dynamic configs for topic orders are:\n  retention.ms=" + ms + " sensitive=false synonyms={}\n"
}

func loggedMs(ms string) string {
	return "INFO KafkaConfig values: \n\tlog.cleanup.policy = [delete]\n\tlog.retention.bytes = -1\n\tlog.retention.ms = " + ms +
		"\n\tlog.segment.bytes = 1073741824\n"
}

func TestNoOrderOfFilesMakesTheShorterRetentionSure(t *testing.T) {
	const none = "Dynamic configs for topic orders are:\n"
	ofCluster := func(ms string) string {
		return "Default configs for brokers in the cluster are:\n  log.retention.ms=" + ms + " sensitive=false synonyms={}\n"
	}
	for name, pair := range map[string][]string{
		"two overrides":                {overridden("90"), overridden("7")},
		"no limit":                     {overridden("-1"), overridden("7")},
		"an override and none":         {overridden("90") + server("log.retention.ms=7"), none},
		"a listing and an override":    {listedAs(ownID, "retention.ms=90"), overridden("7")},
		"a KafkaTopic and an override": {kafkaTopic + "spec: {config: {retention.ms: 90}}", overridden("7")},
		"two cluster defaults":         {ofCluster("90"), ofCluster("7")},
		"two logs":                     {loggedMs("90"), loggedMs("7")},
		"a file and an older log":      {server("log.retention.ms=90"), loggedMs("7")},
		"a file and another's answer":  {server("log.retention.ms=90"), inherits("7", "STATIC_BROKER_CONFIG")},
		"two answers":                  {inherits("90", "STATIC_BROKER_CONFIG"), inherits("7", "STATIC_BROKER_CONFIG")},
	} {
		disputed := false
		for range 2 {
			s, findings := world{files: pair, metadata: overriding(nil)}.onDisk(t, nil)
			shorter := s.Int("retention.ms") == 7
			assert.Equal(t, shorter, s.Get("retention.ms").Assumed, name)
			assert.Contains(t, findings, "warning config-conflict", name)
			disputed = disputed || shorter
			slices.Reverse(pair)
		}
		assert.True(t, disputed, name)
	}
}

func TestWhatIsNoRival(t *testing.T) {
	long := overriding(values{"retention.ms": "90"})
	for name, w := range map[string]world{
		"a stale metadata log":         {files: []string{overridden("7")}, metadata: long},
		"the same, with --all":         {files: []string{inherits("7", "STATIC_BROKER_CONFIG")}, metadata: long},
		"an earlier part of one paste": {files: []string{overridden("90") + overridden("7")}},
		"a weaker level":               {files: []string{server("log.retention.ms=90"), inherits("7", "DYNAMIC_DEFAULT_BROKER_CONFIG")}},
		"a file's silence":             {files: []string{server(""), loggedMs("7")}, metadata: overriding(nil)},
		"anything against --set":       {files: []string{loggedMs("90"), loggedMs("1")}, set: []string{"retention.ms=7"}},
	} {
		s, _ := w.onDisk(t, nil)
		assert.EqualValues(t, 7, s.Int("retention.ms"), name)
		assert.False(t, s.Get("retention.ms").Assumed, name)
	}
}

func TestAnEmptyBlockMayBeAFailedCommand(t *testing.T) {
	files := []string{compose, "Dynamic configs for topic orders are:\n"}
	for key, value := range map[string]string{"retention.ms": "90", "cleanup.policy": "compact"} {
		s, _ := world{files: files, metadata: overriding(values{key: value})}.onDisk(t, nil)
		assert.True(t, s.AssumesOverrides(), key)
	}
}
