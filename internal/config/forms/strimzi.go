package forms

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// readResource reads n if it is a Strimzi Kafka or KafkaTopic, and reports whether it is.
func (w *walker) readResource(n *yaml.Node) bool {
	kind := w.get(n, "kind")
	if kind == nil {
		return false
	}
	switch spec := w.get(n, "spec"); {
	case kind.Value == "Kafka" && w.get(spec, "kafka") != nil:
		b := w.newBrokerFile(facts.FormStrimzi)
		b.genuine = true
		for key, value := range w.fields(w.get(spec, "kafka", "config")) {
			b.add(key.Line, key.Value, w.text(value))
		}
		b.finish()
	case kind.Value == "KafkaTopic" && w.get(n, "metadata") != nil:
		w.readTopic(n)
	default:
		return false
	}
	return true
}

func (w *walker) readTopic(n *yaml.Node) {
	name := cmp.Or(w.text(w.get(n, "spec", "topicName")), w.text(w.get(n, "status", "topicName")), w.text(w.get(n, "metadata", "name")))
	if !keys.LegalTopic(name) {
		w.err = fmt.Errorf("line %d: the KafkaTopic's name, %q, is not one that a topic can have", n.Line, clip(name))
		return
	}
	s := facts.ConfigSection{Form: facts.FormStrimzi, Layer: facts.LayerTopic, Topic: own(name)}
	if w.text(w.get(n, "metadata", "annotations", "strimzi.io/managed")) == "false" {
		w.note(finding.ConfigPartial, facts.Info, n.Line, "the settings of "+name+" are left out, since the operator does not manage it",
			"Give the output of kafka-configs --describe for the topic.")
		w.Sections = append(w.Sections, s)
		return
	}
	s.Complete = true
	for key, value := range w.fields(w.get(n, "spec", "config")) {
		w.addOverride(&s, facts.ConfigEntry{Key: key.Value, Value: keys.Trim(w.text(value)), Line: key.Line})
	}
	w.Sections = append(w.Sections, s)
}

// addOverride takes a setting that someone wrote for a topic. If Kafka refuses one, the operator
// applies none, so the topic may still have other overrides.
func (w *walker) addOverride(s *facts.ConfigSection, e facts.ConfigEntry) {
	k := keys.Topic(e.Key)
	if k == nil {
		if meant := keys.MeantTopicKey(e.Key); meant != "" {
			s.Complete = false
			w.note(finding.ConfigUnknownKey, facts.Warning, e.Line,
				fmt.Sprintf("topics have no key %q, so Kafka refuses the settings of %s", e.Key, s.Topic), "Did you mean "+meant+"?")
		}
		return
	}
	if _, err := k.Check(e.Value); err != nil {
		s.Complete, e.Value = false, clip(e.Value)
		w.note(finding.ConfigInvalidValue, facts.Warning, e.Line,
			fmt.Sprintf("Kafka refuses %s=%q for %s: %v", e.Key, e.Value, s.Topic, err), "Correct the value. Kafka takes no units.")
	}
	e.Value = own(e.Value)
	put(s, e)
}
