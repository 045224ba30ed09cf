package kafkacmd

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/text"
)

// Change is a change to one override of a topic.
type Change struct {
	key, value string
	unset      bool
}

// Set gives a topic an override. The value is as Kafka prints it.
func Set(key, value string) Change { return Change{key: key, value: value} }

// SetInt is [Set] for a number.
func SetInt(key string, value int64) Change { return Set(key, strconv.FormatInt(value, 10)) }

// Unset removes an override, so that the broker's value applies at once.
func Unset(key string) Change { return Change{key: key, unset: true} }

// Restore puts a key back to what it is in settings: an old override is set again, not removed. If
// the topic's overrides were not seen, that is a guess, and sure is false.
func Restore(key string, settings *config.Settings) (change Change, sure bool) {
	old, now := settings.Override(key), settings.Get(key)
	switch {
	case old.Set:
		return Set(key, old.Value), true
	case now.Source == config.SourceListed, now.Source == config.SourceInternal:
		return Set(key, now.Value), true
	}
	return Unset(key), old.Known
}

// Alter makes all the changes in one command. Made one by one, a state on the way may be refused, as
// with the limits of a tiered topic, or may delete records, as a limit does before cleanup.policy=compact.
func (t Tools) Alter(topic string, changes ...Change) string {
	var set, unset []string
	for _, c := range changes {
		switch {
		case c.unset:
			unset = append(unset, c.key)
		case deletesEverything(t.Release, c.key, c.value):
			set = append(set, c.key+"="+strconv.FormatInt(math.MaxInt64, 10))
		case strings.Contains(c.value, ",") || c.value == "":
			set = append(set, c.key+"=["+c.value+"]")
		default:
			set = append(set, c.key+"="+c.value)
		}
	}
	if !t.Release.AtLeast(0, 9) {
		remove := "--delete-config"
		if !t.Release.AtLeast(0, 8, 2) {
			remove = "--deleteConfig"
		}
		return t.topics("--alter", topic, slices.Concat(repeated("--config", set), repeated(remove, unset))...)
	}
	return t.configs("--alter", topic, slices.Concat(joined("--add-config", set), joined("--delete-config", unset))...)
}

// DescribeConfig prints the settings in force for a topic, in a form that --config reads. Before
// Kafka 2.5 it prints only the overrides.
func (t Tools) DescribeConfig(topic string) string {
	switch {
	case t.Release.AtLeast(2, 5):
		return t.configs("--describe --all", topic)
	case t.Release.AtLeast(0, 9):
		return t.configs("--describe", topic)
	}
	return t.topics("--describe", topic)
}

func (t Tools) configs(action, topic string, words ...string) string {
	if t.Release.AtLeast(2, 5) {
		return t.viaBroker("kafka-configs", slices.Concat([]string{action, text.Flag("--topic", topic)}, words)...)
	}
	entity := []string{action, "--entity-type topics", text.Flag("--entity-name", topic)}
	return t.viaZooKeeper("kafka-configs", slices.Concat(entity, words)...)
}

func repeated(flag string, values []string) (words []string) {
	for _, value := range values {
		words = append(words, text.Flag(flag, value))
	}
	return words
}

func joined(flag string, values []string) []string {
	if len(values) == 0 {
		return nil
	}
	return []string{text.Flag(flag, strings.Join(values, ","))}
}
