package forms_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/config/forms"
)

func TestWhatMakesAWholeSourcePartial(t *testing.T) {
	const (
		compose = "services:\n  kafka:\n    image: apache/kafka\n    environment:\n      KAFKA_PROCESS_ROLES: broker\n      KAFKA_NODE_ID: 1\n"
		cluster = "apiVersion: kafka.strimzi.io/v1\nkind: Kafka\nspec:\n  kafka:\n    listeners: []\n"
		topic   = "apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nmetadata: {name: a}\nspec:\n  partitions: 1\n"
		block   = "Dynamic configs for topic a are:\n"
		tool    = "$ kafka-configs.sh --describe "
		server  = "process.roles=broker\n"
	)
	for text, whole := range map[string]bool{
		compose: true,
		compose + "  prod: {extends: kafka, env_file: prod.env}\n":                                       false,
		compose + "  prod: {image: corp/kafka:3}\n":                                                      false,
		compose + "  second: {extends: kafka, environment: {KAFKA_NODE_ID: 2}}\n":                        true,
		compose + "  quorum: {image: corp/kafka, environment: {KAFKA_PROCESS_ROLES: controller}}\n":      true,
		compose + "  init: {image: apache/kafka, command: kafka-topics.sh}\n  ui: {image: a/kafka-ui}\n": true,
		compose + "WRAPPED,BY:MAIL\n    env_file: prod.env\n":                                            false,
		"$ head -6 compose.yaml\n" + compose:                                                             false,
		"ops@a:~$ docker compose config | grep -A5 services\n" + compose:                                 false,

		cluster: true,
		cluster + "    config: {{ .Values.config | toYaml }}\n": false,
		cluster + "    config: ${CONFIG}\n":                     false,
		cluster + "    config: [log.retention.hours: 2160]\n":   false,
		cluster + "  config: {log.retention.hours: 2160}\n":     false,
		cluster + "---\n" + cluster + "    config: ${CONFIG}\n": false,

		topic:                 true,
		topic + "  config:\n": true,
		topic + "  config: {{ .Values.config }}\n":  false,
		topic + "  config: {retention: {ms: 90}}\n": false,
		topic + "config: {retention.ms: 90}\n":      false,

		tool + "\\\n> --entity-type topics | tee out\n" + block: true,
		tool + "\\\n> | grep Dynamic\n" + block:                 false,
		tool + "|\n  awk /Dynamic/\n" + block:                   false,
		block + "Error while executing config command\n":        false,

		"$ grep -v '^#' server.properties | grep -v '^$'\n" + server: true,
		"$ grep -Ev '^#|^$' server.properties\n" + server:            true,
		"$ grep -v '^#' server.properties | head\n" + server:         false,
		"$ grep -v '^#|log' server.properties\n" + server:            false,
	} {
		c, err := forms.Parse("f", []byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, whole, c.Sections[0].Complete, text)
	}
}

func TestTheNewestBlockOfJoinedLogsCounts(t *testing.T) {
	block := func(day, hours string) string {
		return "[2026-" + day + " 09:00:00,000] INFO KafkaConfig values: \n\tlog.retention.hours = " + hours + "\n (kafka.server.KafkaConfig)\n"
	}
	newer, older := block("11-01", "2160"), block("02-01", "168")
	assert.Contains(t, read(newer+older), "log.retention.hours=2160")
	assert.Contains(t, read(older+newer), "log.retention.hours=2160")
}

func TestEveryMergeKeyOfAMappingCounts(t *testing.T) {
	assert.Contains(t, read("x-a: &a {KAFKA_LOG_RETENTION_HOURS: 2160}\nx-b: &b {KAFKA_PROCESS_ROLES: broker}\n"+
		"services:\n  kafka:\n    image: apache/kafka\n    environment:\n      <<: *a\n      <<: *b\n"), "log.retention.hours=2160")
}

func TestJSONWithEscapesThatYAMLLacks(t *testing.T) {
	assert.Equal(t, "environment static: process.roles=broker", read(`[{"Name": "\ud83d\udc33 C:\\ude", "Mounts": [],
		"Config": {"Image": "apache\/kafka", "Env": ["KAFKA_PROCESS_ROLES=broker"]}}]`))
}
