package inspect_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// kafkaSetting is a value as kafka-configs --describe --all gives it, with its first synonym's source.
type kafkaSetting struct{ value, source string }

func kafkaSettings(t *testing.T, path string) map[string]map[string]kafkaSetting {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	topics, topic := map[string]map[string]kafkaSetting{}, ""
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); strings.HasPrefix(line, "All configs") {
			topic = words[4]
			topics[topic] = map[string]kafkaSetting{}
		} else {
			key, value, _ := strings.Cut(words[0], "=")
			source, _, _ := strings.Cut(strings.TrimPrefix(words[2], "synonyms={"), ":")
			topics[topic][key] = kafkaSetting{value, source}
		}
	}
	return topics
}

func TestConfigAgreesWithKafkaConfigs(t *testing.T) {
	sources := map[string]string{
		"DYNAMIC_TOPIC_CONFIG": "topic-override", "DYNAMIC_BROKER_CONFIG": "dynamic-broker",
		"DYNAMIC_DEFAULT_BROKER_CONFIG": "cluster-default", "STATIC_BROKER_CONFIG": "static", "DEFAULT_CONFIG": "default",
	}
	for _, name := range fixture.Names() {
		answer := func(file string) string { return filepath.Join(fixture.Root(), "fixtures", "answers", name, file) }
		want, static := kafkaSettings(t, answer("configs-topics-all.txt")), fixture.Path(name, "server.properties")
		for how, c := range map[string]struct {
			files    []string
			metadata bool
		}{
			"metadata log":     {[]string{static}, true},
			"describe":         {[]string{static, answer("configs-topics.txt"), answer("configs-brokers.txt")}, false},
			"describe --all":   {[]string{answer("configs-topics-all.txt")}, false},
			"listing":          {[]string{static, answer("topics.txt")}, true},
			"all that we have": {[]string{static, answer("topics.txt"), answer("configs-topics-all.txt"), answer("configs-brokers.txt")}, true},
		} {
			t.Run(name+"/"+how, func(t *testing.T) {
				snap, err := inspect.Load(t.Context(), []string{fixture.Path(name, "data")}, inspect.LoadOptions{ConfigFiles: c.files})
				require.NoError(t, err)
				if !c.metadata {
					snap.Brokers[0].Metadata = nil
				}
				report, err := inspect.Config(snap, inspect.Options{})
				require.NoError(t, err)
				assert.Empty(t, report.Assumptions)
				for _, f := range report.Findings {
					assert.NotEqual(t, facts.Code("config-conflict"), f.Code, f.Message)
				}
				require.Len(t, report.Topics, len(want))
				for _, topic := range report.Topics {
					assert.Len(t, topic.Settings, len(want[topic.Topic]))
					for key, kafka := range want[topic.Topic] {
						assert.Equal(t, kafka.value, topic.Settings[key].Value, "%s %s", topic.Topic, key)
						if source, told := sources[kafka.source]; told {
							assert.Equal(t, source, topic.Settings[key].Source, "%s %s", topic.Topic, key)
						}
					}
				}
			})
		}
	}
}

func ExampleConfig() {
	demo := filepath.Join("..", "..", "fixtures", "demo")
	snap, err := inspect.Load(context.Background(), []string{demo}, inspect.LoadOptions{
		ConfigFiles: []string{filepath.Join(demo, "server.properties")},
		Topics:      []string{"gps-pings"},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := inspect.Config(snap, inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ms := report.Topics[0].Settings["retention.ms"]
	fmt.Println(ms.Value, ms.Source, "over", ms.Outranked[0].Key)
	// Output: 259200000 topic-override over log.retention.hours
}
