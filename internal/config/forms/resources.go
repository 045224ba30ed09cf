package forms

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// readResource reads n if it is a KafkaTopic or Strimzi's Kafka, and reports whether it is.
func (y *yamlReader) readResource(n *yaml.Node) bool {
	switch kind := y.text(n, "kind"); {
	case kind == "Kafka" && y.get(n, "spec", "kafka") != nil:
		y.readCluster(n)
	case kind == "KafkaTopic" && y.get(n, "metadata") != nil:
		y.readTopic(n)
	default:
		return false
	}
	return true
}

// whyNotApplied says why Strimzi may not have applied a resource as it stands, or returns "".
func (y *yamlReader) whyNotApplied(n *yaml.Node) string {
	notReady := func(condition *yaml.Node) bool {
		kind, status := y.text(condition, "type"), y.text(condition, "status")
		return kind == "Ready" && status == "False" || kind == "NotReady" && status == "True"
	}
	observed := y.text(n, "status", "observedGeneration")
	switch {
	case !strings.HasPrefix(y.text(n, "apiVersion"), "kafka.strimzi.io/"):
		return "its apiVersion is not Strimzi's, and kseg does not know what another operator adds to it"
	case y.text(n, "metadata", "annotations", "strimzi.io/pause-reconciliation") == "true":
		return "its reconciliation is paused"
	case y.text(n, "kind") == "KafkaTopic" && slices.ContainsFunc(y.items(y.get(n, "status", "conditions")), notReady),
		observed != "" && observed != cmp.Or(y.text(n, "metadata", "generation"), observed):
		return "its status shows that the operator has not applied it"
	}
	return ""
}

func (y *yamlReader) readCluster(n *yaml.Node) {
	b := y.newBrokerFile(facts.FormStrimzi)
	b.setClusterID(y.text(n, "status", "clusterId"))
	config := y.get(n, "spec", "kafka", "config")
	for key, value := range y.fields(config) {
		b.add(key.Line, key.Value, y.text(value))
	}
	b.doubt(y.whyNotSettings(config))
	if y.get(n, "spec", "kafka", "configs") != nil || y.get(n, "spec", "config") != nil {
		b.doubt("Strimzi takes a broker's settings only from spec.kafka.config")
	}
	b.doubt(y.whyNotApplied(n))
	if y.get(n, "spec", "kafka", "listeners") == nil && !b.setsRetentionTime() {
		b.doubt("it has no listeners, so it is only a patch to a Kafka resource")
	}
	b.noteIfOpen("the cluster " + y.text(n, "metadata", "name"))
	b.finish()
}

// whyNotSettings says why a resource's config is no plain mapping of settings, or returns "".
func (y *yamlReader) whyNotSettings(config *yaml.Node) string {
	if !isNull(config) && config.Kind != yaml.MappingNode {
		return fmt.Sprintf("line %d has no mapping of keys to values", config.Line)
	}
	for key, value := range y.fields(config) {
		if key.Kind != yaml.ScalarNode || strings.ContainsAny(key.Value, "${") {
			return fmt.Sprintf("line %d is a template that was not filled in", key.Line)
		}
		if value.Kind == yaml.MappingNode {
			return fmt.Sprintf("line %d has further keys in the place of a value", key.Line)
		}
	}
	return ""
}

var strimziTopicFields = []string{"topicName", "partitions", "replicas", "config"}

func (y *yamlReader) readTopic(n *yaml.Node) {
	spec := y.get(n, "spec")
	name := cmp.Or(y.text(spec, "topicName"), y.text(spec, "name"), y.text(n, "status", "topicName"), y.text(n, "metadata", "name"))
	if !keys.LegalTopic(name) {
		y.err = fmt.Errorf("line %d: the KafkaTopic's name, %q, is not one that a topic can have", n.Line, clip(name))
		return
	}
	s := facts.ConfigSection{
		Form: facts.FormStrimzi, Layer: facts.LayerTopic, Topic: own(name),
		TopicID: clip(y.text(n, "status", "topicId")), Unread: y.whyNotApplied(n),
	}
	if y.text(n, "metadata", "annotations", "strimzi.io/managed") == "false" {
		s.Unread = "the operator does not manage the topic, so its settings are left out"
		y.Sections = append(y.Sections, s)
		return
	}
	for key := range y.fields(spec) {
		if !slices.Contains(strimziTopicFields, key.Value) {
			s.Unread = cmp.Or(s.Unread, "Strimzi has no spec."+clip(key.Value))
		}
	}
	if y.get(n, "config") != nil {
		s.Unread = cmp.Or(s.Unread, "its config is not under spec")
	}
	s.Unread = cmp.Or(s.Unread, y.whyNotSettings(y.get(spec, "config")))
	s.Complete = s.Unread == ""
	for key, value := range y.fields(cmp.Or(y.get(spec, "config"), y.get(spec, "configs"))) {
		y.addOverride(&s, facts.ConfigEntry{Key: key.Value, Value: keys.Trim(y.text(value)), Line: key.Line})
	}
	y.Sections = append(y.Sections, s)
}

// addOverride takes a setting that someone wrote for a topic. If Kafka refuses one, the operator
// applies none, so the topic may still have other overrides.
func (y *yamlReader) addOverride(s *facts.ConfigSection, e facts.ConfigEntry) {
	k := keys.Topic(e.Key)
	if k == nil {
		if meant := keys.MeantTopicKey(e.Key); meant != "" {
			s.Complete = false
			y.note(finding.ConfigUnknownKey, facts.Warning, e.Line,
				fmt.Sprintf("topics have no key %q, so Kafka refuses the settings of %s", e.Key, s.Topic), "Did you mean "+meant+"?")
		}
		return
	}
	if _, err := k.Check(e.Value); err != nil {
		s.Complete, e.Value = false, clip(e.Value)
		y.note(finding.ConfigInvalidValue, facts.Warning, e.Line,
			fmt.Sprintf("Kafka refuses %s=%q for %s: %v", e.Key, e.Value, s.Topic, err), "Correct the value. Kafka takes no units.")
	}
	e.Value = own(e.Value)
	put(s, e)
}
