package forms

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

// image is what the start scripts of a container image do with variables and files.
type image struct {
	// names matches the image's repository, without tag or digest.
	names func() *regexp.Regexp
	// rank says how strongly a variable sets its key. The image ignores one of rank 0.
	rank func(variable string) int
	// start are the words of its own entry point and command.
	start []string
	// reads are the folders from which its settings, or the scripts that write them, come.
	reads []string
	// volumes hold its data, although a folder of reads lies in them.
	volumes []string
	// logDir is its log.dirs, if that is not Kafka's default.
	logDir string
}

const hub = `^(?:(?:index\.|registry-1\.|registry\.hub\.)?docker\.(?:io|com)/|public\.ecr\.aws/|mirror\.gcr\.io/)?`

var knownImages = []*image{
	{
		names: text.Pattern(hub + `apache/kafka(?:-native)?$`), rank: plainRank,
		start: []string{"/__cacert_entrypoint.sh", "/etc/kafka/docker/run"},
		reads: []string{"/mnt/shared/config", "/etc/kafka/docker", "/opt/kafka/config", "/opt/kafka/bin", "/opt/kafka/libs"},
	},
	{
		names: text.Pattern(hub + `confluentinc/cp-(?:kafka|server|enterprise-kafka)$`), rank: plainRank,
		start:  []string{"/etc/confluent/docker/run"},
		reads:  []string{"/etc/confluent/docker", "/etc/kafka", "/usr/bin", "/usr/local/bin"},
		logDir: "/var/lib/kafka/data",
	},
	{
		names: text.Pattern(hub + `bitnami(?:legacy|secure)?/kafka$`), rank: bitnamiRank,
		start: []string{"/opt/bitnami/scripts/kafka/entrypoint.sh", "/opt/bitnami/scripts/kafka/run.sh", "/entrypoint.sh", "/run.sh"},
		reads: []string{
			"/bitnami/kafka/config", "/opt/bitnami/kafka/config", "/opt/bitnami/kafka/conf", "/opt/bitnami/kafka/bin",
			"/opt/bitnami/scripts", "/docker-entrypoint-initdb.d",
		},
		volumes: []string{"/bitnami", "/bitnami/kafka"},
		logDir:  "/bitnami/kafka/data",
	},
}

// unknownImage takes variables of either style. Only Bitnami's reads both, so its order holds.
var unknownImage = &image{rank: func(variable string) int { return bitnamiRank(variable) + 1 }}

// imageNamed returns the image that a reference such as docker.io/apache/kafka:4.1.0 stands for.
func imageNamed(reference string) *image {
	name, _, _ := strings.Cut(reference, "@")
	folder, base := path.Split(name)
	base, _, _ = strings.Cut(base, ":")
	for _, known := range knownImages {
		if known.names().MatchString(folder + base) {
			return known
		}
	}
	return unknownImage
}

const (
	variablePrefix = "KAFKA_"
	bitnamiPrefix  = "KAFKA_CFG_"
)

func plainRank(variable string) int {
	if strings.HasPrefix(variable, bitnamiPrefix) {
		return 0
	}
	return 1
}

// bitnamiAliases are the plain names that Bitnami's image copies over its KAFKA_CFG_* variables, as
// far as they bear on storage. It copies bitnamiRenames first.
var (
	bitnamiAliases = strings.Fields(`BROKER_ID NODE_ID PROCESS_ROLES CONTROLLER_QUORUM_VOTERS ZOOKEEPER_CONNECT
		LISTENERS ADVERTISED_LISTENERS LOG_DIRS LOG_RETENTION_HOURS LOG_RETENTION_BYTES LOG_SEGMENT_BYTES
		LOG_FLUSH_INTERVAL_MESSAGES LOG_FLUSH_INTERVAL_MS LOG_MESSAGE_FORMAT_VERSION MESSAGE_MAX_BYTES NUM_PARTITIONS
		DEFAULT_REPLICATION_FACTOR DELETE_TOPIC_ENABLE AUTO_CREATE_TOPICS_ENABLE OFFSETS_TOPIC_REPLICATION_FACTOR
		TRANSACTION_STATE_LOG_MIN_ISR`)
	bitnamiRenames = map[string]string{
		"KAFKA_LOGS_DIRS": "log.dirs", "KAFKA_SEGMENT_BYTES": "log.segment.bytes", "KAFKA_MAX_MESSAGE_BYTES": "message.max.bytes",
	}
)

func bitnamiRank(variable string) int {
	switch {
	case slices.Contains(bitnamiAliases, strings.TrimPrefix(variable, variablePrefix)):
		return 3
	case bitnamiRenames[variable] != "":
		return 2
	case strings.HasPrefix(variable, bitnamiPrefix):
		return 1
	}
	return 0
}

// mount is a file or folder that is put into a container.
type mount struct {
	target string
	// storage is set for a volume that the container engine keeps, as opposed to files of someone's choice.
	storage bool
}

// notSettings matches the keys, certificates and logging files that are mounted beside the settings.
var notSettings = text.Pattern(`/(?:secrets|certs|ssl|tls|jaas)(?:/|$)|log4j[^/]*$|jaas[^/]*$|\.(?:jks|p12|pem|crt|key|keytab)$`)

// mayHoldSettings reports whether a mount can change the settings that the image writes.
func (i *image) mayHoldSettings(m mount) bool {
	target := path.Clean(m.target)
	if !path.IsAbs(target) || strings.ContainsAny(target, "${}") {
		return true
	}
	if notSettings().MatchString(target) || m.storage && slices.Contains(i.volumes, target) {
		return false
	}
	within := func(inner, outer string) bool {
		return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
	}
	return slices.Contains(i.start, target) ||
		slices.ContainsFunc(i.reads, func(folder string) bool { return within(target, folder) || within(folder, target) })
}
