package keys

import (
	"cmp"
	"slices"
	"strings"
)

// neighbours are real broker keys outside the catalogue that would pass for misspellings.
var neighbours = []string{
	"log.cleanup.interval.mins", "log.cleaner.hash.algorithm", "log.cleanup.policy.empty.validation",
	"log.retention.bytes.per.topic", "log.retention.hours.per.topic", "log.roll.hours.per.topic",
	"log.segment.bytes.per.topic", "offsets.topic.retention.minutes", "node.ip", "broker.ip",
}

// families are the beginnings of broker keys of which the catalogue has every one, each with
// the key that is most likely meant by another.
var families = []struct{ prefix, meant string }{
	{"log.retention.size", "log.retention.bytes"},
	{"log.retention.check", "log.retention.check.interval.ms"},
	{"log.retention.", "log.retention.ms"},
	{"log.roll.", "log.roll.ms"},
	{"log.segment.", "log.segment.bytes"},
	{"log.cleanup.", "log.cleanup.policy"},
}

var separators = strings.NewReplacer("_", ".", "-", ".")

// longestName bounds the names that are worth comparing.
const longestName = 64

// MeantBrokerKey returns the broker key that name, which is not in the catalogue, looks like an
// attempt at, or "".
func MeantBrokerKey(name string) string {
	if len(name) > longestName || slices.Contains(neighbours, name) {
		return ""
	}
	name = separators.Replace(strings.ToLower(name))
	if k := Topic(strings.TrimPrefix(name, "log.")); k != nil && k.Synonyms != nil {
		return k.Synonyms[0].Name
	}
	if strings.Contains(name, ".") && Broker("log."+name) != nil {
		return "log." + name
	}
	if meant := nearest(name, brokerNames); meant != "" {
		return meant
	}
	for _, f := range families {
		if strings.HasPrefix(name, f.prefix) {
			return f.meant
		}
	}
	return ""
}

// MeantTopicKey returns the topic key that name, which is not one, looks like an attempt at, or "".
func MeantTopicKey(name string) string {
	if len(name) > longestName {
		return ""
	}
	name = separators.Replace(strings.ToLower(name))
	if meant := nearest(name, topicNames); meant != "" {
		return meant
	}
	if k := Broker(MeantBrokerKey("log." + strings.TrimPrefix(name, "log."))); k != nil && k.Topic {
		return k.Name
	}
	return ""
}

var topicNames, brokerNames = names()

func names() (topic, broker []string) {
	for _, k := range slices.Concat(TopicKeys, BrokerKeys) {
		if k.Topic {
			topic = append(topic, k.Name)
		}
		for _, s := range k.Synonyms {
			broker = append(broker, s.Name)
		}
	}
	return topic, broker
}

// nearest returns the candidate within the fewest edits of name: at most two, or one if it is short.
func nearest(name string, candidates []string) string {
	for edits := range 3 {
		for _, c := range candidates {
			if (edits < 2 || len(c) > 10) && within(name, c, edits) {
				return c
			}
		}
	}
	return ""
}

// within reports whether at most n insertions, deletions and replacements turn a into b.
func within(a, b string, n int) bool {
	if len(a) > len(b)+n || len(b) > len(a)+n {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return true
	}
	return n > 0 && (within(a[1:], b[1:], n-1) || within(a[1:], b, n-1) || within(a, b[1:], n-1))
}

var unseparated = strings.NewReplacer("_", "", "-", "", ".", "")

var bySpelling = func() map[string]string {
	names := map[string]string{}
	for name := range bySynonym {
		if strings.HasPrefix(name, "log.") && !strings.HasPrefix(name, "log.dir") {
			names[unseparated.Replace(name)] = name
		}
	}
	return names
}()

// Spelt returns the log setting that a chart or a playbook means by a name such as logRetentionHours
// or kafka_log_retention_hours. Any other name is returned as it is.
func Spelt(name string) string {
	if len(name) > longestName {
		return name
	}
	return cmp.Or(bySpelling[strings.TrimPrefix(unseparated.Replace(strings.ToLower(name)), "kafka")], name)
}
