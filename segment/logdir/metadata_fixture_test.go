package logdir

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// answerLines returns the first group of each match in the output of one of Kafka's tools.
func answerLines(t *testing.T, name, file, pattern string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile(fixture.AnswerPath(name, file))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func TestReplayedMetadataIsWhatTheBrokerDescribes(t *testing.T) {
	settingLines := func(layers ...map[string]string) (lines []string) {
		for _, settings := range layers {
			for key, value := range settings {
				lines = append(lines, key+"="+value)
			}
		}
		return lines
	}
	for _, name := range fixture.Names() {
		p := partition.Relist(&facts.Partition{Path: fixture.Path(name, "data", "__cluster_metadata-0"), Marker: facts.MarkerJSON})
		m, findings := readMetadata(t.Context(), p, segment.Options{}, nil)
		assert.Empty(t, findings, name)

		var topics, partitions, overrides []string
		for _, topic := range m.Topics {
			topics = append(topics, fmt.Sprintf("%s\tTopicId: %s", topic.Name, topic.ID))
			overrides = append(overrides, settingLines(topic.Settings)...)
			for _, a := range topic.Partitions {
				partitions = append(partitions, fmt.Sprintf("%s\tPartition: %d\tReplicas: %d", topic.Name, a.Number, a.Replicas[0]))
			}
		}
		described := answerLines(t, name, "topics.txt", `Topic: (\S+\tPartition: \d+\tLeader: \d+\tReplicas: \d+)`)
		for i := range described { // the broker gave up leading when it stopped
			described[i] = regexp.MustCompile(`\tLeader: \d+`).ReplaceAllString(described[i], "")
		}
		const setting = `(?m)^  (\S+) sensitive=false`
		assert.ElementsMatch(t, described, partitions, name)
		assert.ElementsMatch(t, answerLines(t, name, "topics.txt", `Topic: (\S+\tTopicId: \S+)`), topics, name)
		assert.ElementsMatch(t, answerLines(t, name, "configs-topics.txt", setting), overrides, name)
		assert.ElementsMatch(t, answerLines(t, name, "configs-brokers.txt", setting),
			settingLines(append(slices.Collect(maps.Values(m.BrokerSettings)), m.ClusterDefaults)...), name)
		assert.NotContains(t, fmt.Sprint(*m), fixture.Secret)
	}
}

// A copy that broke off may have lost the record that raised a topic's retention.
func TestAStoppedBrokersMetadataIsIncompleteWhereverItIsCut(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(fixture.Path("metadata", "data", "__cluster_metadata-0"))))
	p := partition.Relist(&facts.Partition{Path: dir}) // without the marker, which cp may leave out too
	logs, err := filepath.Glob(filepath.Join(dir, "*.log"))
	require.NoError(t, err)
	newest := slices.Max(logs)
	info, err := os.Stat(newest)
	require.NoError(t, err)
	for size := info.Size(); size >= 0; size-- {
		require.NoError(t, os.Truncate(newest, size))
		m, _ := readMetadata(t.Context(), p, segment.Options{}, nil)
		require.Equal(t, size < info.Size(), m.Incomplete, "%d of %d bytes", size, info.Size())
	}
}
