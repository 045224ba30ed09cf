package config

import (
	"errors"
	"path/filepath"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/segment/facts"
)

// Source says at which level a value is set. Sources are stable, so scripts may match on them.
type Source string

// The sources.
const (
	SourceSet            Source = "set"             // --set
	SourceTopic          Source = "topic-override"  // the topic's own setting
	SourceListed         Source = "listed"          // shown by kafka-topics: an override, or inherited
	SourceInternal       Source = "internal-topic"  // the override with which Kafka creates this topic
	SourceDynamicBroker  Source = "dynamic-broker"  // this broker's dynamic setting
	SourceClusterDefault Source = "cluster-default" // the dynamic setting of all brokers
	SourceBroker         Source = "broker"          // in force on the broker, at a level that is not told
	SourceStatic         Source = "static"          // server.properties, or what it is made from
	SourceDefault        Source = "default"         // built into Kafka
)

// OfTopic reports whether the source is the topic's own, or may be, rather than its broker's.
func (s Source) OfTopic() bool {
	return s == SourceSet || s == SourceTopic || s == SourceListed || s == SourceInternal
}

// Setting is a key's value at one level.
type Setting struct {
	// Value is as Kafka prints it, in the unit of the key that was asked for. If there is a
	// Problem, it is as it was written.
	Value  string
	Source Source
	// Origin says in a few words where the value is from: "server.properties", "topic override".
	Origin string
	// Key is the name under which it is set, such as log.retention.hours for retention.ms.
	Key string
	// Path and Line say where it was read, as far as they apply.
	Path string
	Line int
	// Problem says why the value is not usable, or is empty.
	Problem string
	// Assumed is set if a level that was not seen could outrank the value.
	Assumed bool
	// Outranked are the values that would apply without this one, strongest first.
	Outranked []Setting
}

var origins = map[Source]string{
	SourceSet:            "--set",
	SourceTopic:          "topic override",
	SourceListed:         "kafka-topics output",
	SourceInternal:       "internal topic",
	SourceDynamicBroker:  "dynamic broker setting",
	SourceClusterDefault: "cluster default",
	SourceBroker:         "broker setting",
	SourceStatic:         "static broker setting",
	SourceDefault:        "Kafka default",
}

// topicSetting makes a Setting of an entry that has the topic's key.
func topicSetting(k *keys.Key, e entry, source Source) Setting {
	value, err := k.Stored(e.Value)
	return newSetting(e, source, value, err)
}

// brokerSetting makes a Setting of an entry that has one of the key's synonyms.
func brokerSetting(k *keys.Key, e entry, source Source) Setting {
	value, err := k.FromBroker(e.Key, e.Value)
	if k.Name == keys.RetentionMs && value == "0" {
		err = errors.New("a broker's retention time must be at least 1, or -1 for no limit")
	}
	return newSetting(e, source, value, err)
}

func newSetting(e entry, source Source, value string, err error) Setting {
	s := Setting{Value: value, Source: source, Origin: origins[source], Key: e.Key, Path: e.path, Line: e.Line}
	if err != nil {
		s.Value, s.Problem = e.Value, err.Error()
	}
	if e.form == facts.FormBrokerLog || source == SourceStatic && e.form != facts.FormKafkaConfigs {
		s.Origin = filepath.Base(e.path)
	}
	return s
}

func fixedSetting(key, value string, source Source) Setting {
	return Setting{Value: value, Source: source, Origin: origins[source], Key: key}
}
